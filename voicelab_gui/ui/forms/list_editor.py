"""The editor for a list, in which items can be added, duplicated, moved, removed and searched."""

import copy
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QLineEdit, QMenu

from voicelab_gui.config.parsing.header import new_document
from voicelab_gui.ui.forms.base import ABSENT, Editor, EditorContext, FieldContainer
from voicelab_gui.ui.forms.list_item import FileLink, ListItem, ListItemCommand, format_item_title
from voicelab_gui.ui.forms.schema_node import SchemaNode
from voicelab_gui.ui.forms.union_editor import list_union_options
from voicelab_gui.ui.icons import icon
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    column,
    delete_widget,
    escape_ampersands,
    link_button,
    row,
    with_menu,
)
from voicelab_gui.ui.widgets.file_picker import pick_files
from voicelab_gui.ui.widgets.text_fields import matches_query, search_field
from voicelab_gui.ui.widgets.tool_paste import ask_for_tools

# In a list with more items than this, every item starts collapsed. The list is then easier to scan
# and quicker to build.
_MAX_EXPANDED_ITEMS = 1
_PAGE_SIZE = 20
_MAX_FILES_IN_MENU = 10


@dataclass(eq=False)
class _Entry:
    """One item in a list editor: its value, and its widget once the item has been shown."""

    value: Any
    item: ListItem | None = None
    """The widget, which is created when first shown because a suite can list thousands of files."""


class ListEditor(Editor):
    """Edits a list whose items are plain values, inline objects or references to files."""

    is_compact = False

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self._context = context
        self._file_kind = node.items.file_kind
        self._inline_node = node.items.without_files()
        self._entries = [_Entry(item) for item in (value if isinstance(value, list) else ())]
        self._visible_limit = _PAGE_SIZE
        self._column = column(spacing=4)
        self.search = search_field(f"Search {node.title.lower()}")
        self.search.textChanged.connect(self._lay_out)
        self._show_more_button = link_button("", self._show_more)
        self.add_button = link_button("Add", None, "plus")
        self.add_button.setAccessibleName(f"Add to {node.title}")
        buttons = row(self.add_button, self._show_more_button, STRETCH)
        self.setLayout(column(self.search, self._column, buttons, spacing=4))
        self.setFocusProxy(self.add_button)
        if self._file_kind:
            menu = with_menu(self.add_button, QMenu(self)).menu()
            menu.aboutToShow.connect(partial(self._fill_add_menu, menu))
        else:
            self._new_item_value: Any = {} if node.items.variants()[0].get("properties") else ""
            self.add_button.clicked.connect(lambda: self.add(self._new_item_value))
        self._lay_out()
        if len(self._entries) <= _MAX_EXPANDED_ITEMS and self._file_kind not in (
            "tool",
            "scenario",
        ):
            for index in range(len(self._entries)):
                self.child_container(index)

    def child_container(self, key: str | int) -> FieldContainer | None:
        if not isinstance(key, int) or key >= len(self._entries):
            return None
        if not (item := self._entries[key].item) or item.isHidden():
            self._get_or_create_item(self._entries[key])
            self._lay_out(also=self._entries[key])
        return self._get_or_create_item(self._entries[key]).open_container()

    def add(self, *values: Any, index: int | None = None) -> None:
        """Insert values at `index`, or at the end of the list, and focus the first of them."""
        index = len(self._entries) if index is None else index
        self._entries[index:index] = map(_Entry, values)
        self._commit_entries()
        if values and (container := self.child_container(index)):
            first = container.find_container(("name",))[0]
            first.setFocus()

    def _move(self, entry: _Entry, step: int) -> None:
        index = self._entries.index(entry) + step
        if 0 <= index < len(self._entries):
            self._entries.remove(entry)
            self._entries.insert(index, entry)
            self._commit_entries()

    def _duplicate(self, entry: _Entry) -> None:
        value = copy.deepcopy(entry.value)
        if isinstance(value, dict) and isinstance(value.get("name"), str):
            value["name"] += "_copy" if self._file_kind == "tool" else " copy"
        self.add(value, index=self._entries.index(entry) + 1)

    def _remove(self, entry: _Entry) -> None:
        self._entries.remove(entry)
        self.add_button.setFocus()
        self._delete_item_widget(entry)
        self._commit_entries()

    def _move_to_file(self, entry: _Entry) -> None:
        """Move a list item, such as a tool, to a new project file that other files can share."""
        assert self._file_kind
        value = copy.deepcopy(entry.value)
        change = self._context.workspace.begin_change()
        document = new_document(self._file_kind, str(value.get("name") or self._file_kind)) | value
        path = change.create(document)
        change.rebase_paths(path, self._context.path.parent)
        self._context.workspace.apply_edit(f"creating {path.name}", change.texts)
        entry.value = self._context.make_reference(path)
        self._delete_item_widget(entry)
        self._get_or_create_item(entry)
        self._commit_entries()

    def _delete_item_widget(self, entry: _Entry) -> None:
        if entry.item:
            self._column.removeWidget(entry.item)
            delete_widget(entry.item)
            entry.item = None

    def _commit_entries(self) -> None:
        self._lay_out()
        self.commit([entry.value for entry in self._entries])

    def _on_item_edited(self, entry: _Entry, editor: Editor) -> None:
        entry.value = "" if editor.value is ABSENT else editor.value
        if entry.item and entry.item.section and isinstance(entry.value, dict):
            entry.item.section.set_title(format_item_title(entry.value))
        self.commit([other.value for other in self._entries])

    def _show_more(self) -> None:
        self._visible_limit += 5 * _PAGE_SIZE
        self._lay_out()

    def _lay_out(self, *_: object, also: _Entry | None = None) -> None:
        """Show the list items that match the search, up to the current limit on visible items.

        The item passed as `also` is shown even if it does not match or is beyond that limit.
        """
        query = self.search.text()
        found = [
            entry
            for entry in self._entries
            if not query or matches_query(query, self._get_search_text(entry))
        ]
        # An entry that has been opened or added stays visible, even beyond the page limit.
        shown = {
            *found[: self._visible_limit],
            *(entry for entry in found if entry.item and not query),
            also,
        }
        for position, entry in enumerate(entry for entry in self._entries if entry in shown):
            if self._column.indexOf(item := self._get_or_create_item(entry)) != position:
                self._column.removeWidget(item)
                self._column.insertWidget(position, item)
            item.show()
        for entry in self._entries:
            if entry.item and entry not in shown:
                self._delete_item_widget(entry)
        hidden = sum(entry not in shown for entry in found)
        self._show_more_button.setText(f"Show more ({hidden:,} not shown)")
        self._show_more_button.setVisible(hidden > 0)
        self.search.setVisible(bool(query) or len(self._entries) > _PAGE_SIZE // 2)

    def _get_search_text(self, entry: _Entry) -> str:
        if self._file_kind and isinstance(entry.value, str):
            file = self._context.workspace.files.get(self._context.resolve_reference(entry.value))
            return f"{entry.value} {file.name if file else ''}"
        return json.dumps(entry.value, ensure_ascii=False)

    def _get_or_create_item(self, entry: _Entry) -> ListItem:
        if entry.item is None:
            is_link = bool(self._file_kind) and isinstance(entry.value, str)
            commands: list[ListItemCommand] = [
                ("Move up", "Alt+Up", partial(self._move, entry, -1)),
                ("Move down", "Alt+Down", partial(self._move, entry, 1)),
            ]
            if not is_link:
                commands.append(("Duplicate", "Alt+D", partial(self._duplicate, entry)))
            if self._file_kind and isinstance(entry.value, dict):
                commands.append(("Move to a separate file", "", partial(self._move_to_file, entry)))
            variants = self._inline_node.variants()
            is_card = isinstance(entry.value, dict) and all(
                variant.get("properties") for variant in variants
            )
            make = (
                partial(FileLink, entry.value, self._context)
                if is_link
                else partial(self._create_item_editor, entry)
            )
            card = entry.value if is_card else None
            entry.item = ListItem(make, card, commands, partial(self._remove, entry))
        return entry.item

    def _create_item_editor(self, entry: _Entry) -> Editor:
        editor = self._context.create_editor(self._inline_node, entry.value)
        editor.changed.connect(partial(self._on_item_edited, entry, editor))
        if editor.findChild(QLineEdit) and not self._file_kind and isinstance(entry.value, str):
            line = editor.findChildren(QLineEdit)[-1]
            line.returnPressed.connect(lambda: self.add("", index=self._entries.index(entry) + 1))
        return editor

    def _fill_add_menu(self, menu: QMenu) -> None:
        assert self._file_kind
        menu.clear()
        for option in list_union_options(self._inline_node, self._context):
            menu.addAction(
                icon("plus"),
                escape_ampersands(option.title),
                partial(self.add, option.initial_value),
            )
        if self._file_kind == "tool":
            paste = "Paste tool definitions…"
            menu.addAction(
                icon("content-paste"),
                paste,
                lambda: self._context.start_job(self, self._paste_tools()),
            )
        menu.addSeparator()
        listed = self._get_listed_paths()
        files = [
            file
            for file in self._context.workspace.files_of_kind(self._file_kind)
            if file.path not in listed
        ]
        for file in files[:_MAX_FILES_IN_MENU]:
            add = partial(self.add, self._context.make_reference(file.path))
            menu.addAction(icon("file-outline"), escape_ampersands(file.name[:70]), add)
        choose = "Choose a project file or built-in item…"
        menu.addAction(
            icon("bookshelf"), choose, lambda: self._context.start_job(self, self._pick_files())
        )

    def _get_listed_paths(self) -> set[Path]:
        values = (entry.value for entry in self._entries)
        return {
            self._context.resolve_reference(value) for value in values if isinstance(value, str)
        }

    async def _pick_files(self) -> None:
        assert self._file_kind
        listed = self._get_listed_paths()
        paths = await pick_files(self, self._context.workspace, self._file_kind, exclude=listed)
        if names := [self._context.make_reference(path) for path in paths if path not in listed]:
            self.add(*dict.fromkeys(names))

    async def _paste_tools(self) -> None:
        if tools := await ask_for_tools(self, self._context.workspace.banner):
            self.add(*tools)
