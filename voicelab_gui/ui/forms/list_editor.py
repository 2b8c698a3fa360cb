"""The editor for a list: add, duplicate, reorder, remove and search."""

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
from voicelab_gui.ui.theme import icon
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

# In a longer list each object starts folded: easier to scan, and quicker to build.
_MOST_UNFOLDED = 1
_PAGE = 20
_MOST_IN_MENU = 10


@dataclass(eq=False)
class _Entry:
    value: Any
    item: ListItem | None = None
    """Made when it first comes into view, since a suite can name thousands of files."""


class ListEditor(Editor):
    is_compact = False

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self._around = context
        self._kind = node.items.file_kind
        self._inline = node.items.without_files()
        self._entries = [_Entry(item) for item in (value if isinstance(value, list) else ())]
        self._room = _PAGE
        self._column = column(spacing=4)
        self.search = search_field(f"Search {node.title.lower()}")
        self.search.textChanged.connect(self._lay_out)
        self._more = link_button("", self._show_more)
        self.add_button = link_button("Add", None, "plus")
        self.add_button.setAccessibleName(f"Add to {node.title}")
        buttons = row(self.add_button, self._more, STRETCH)
        self.setLayout(column(self.search, self._column, buttons, spacing=4))
        self.setFocusProxy(self.add_button)
        if self._kind:
            menu = with_menu(self.add_button, QMenu(self)).menu()
            menu.aboutToShow.connect(partial(self._offer, menu))
        else:
            self._start: Any = {} if node.items.variants()[0].get("properties") else ""
            self.add_button.clicked.connect(lambda: self.add(self._start))
        self._lay_out()
        if len(self._entries) <= _MOST_UNFOLDED and self._kind not in ("tool", "scenario"):
            for index in range(len(self._entries)):
                self.child_container(index)

    def child_container(self, key: str | int) -> FieldContainer | None:
        if not isinstance(key, int) or key >= len(self._entries):
            return None
        if not (item := self._entries[key].item) or item.isHidden():
            self._item(self._entries[key])
            self._lay_out(also=self._entries[key])
        return self._item(self._entries[key]).open_container()

    def add(self, *values: Any, index: int | None = None) -> None:
        index = len(self._entries) if index is None else index
        self._entries[index:index] = map(_Entry, values)
        self._collect()
        if values and (slot := self.child_container(index)):
            first = slot.find_container(("name",))[0]
            first.setFocus()

    def _shift(self, entry: _Entry, step: int) -> None:
        index = self._entries.index(entry) + step
        if 0 <= index < len(self._entries):
            self._entries.remove(entry)
            self._entries.insert(index, entry)
            self._collect()

    def _duplicate(self, entry: _Entry) -> None:
        value = copy.deepcopy(entry.value)
        if isinstance(value, dict) and isinstance(value.get("name"), str):
            value["name"] += "_copy" if self._kind == "tool" else " copy"
        self.add(value, index=self._entries.index(entry) + 1)

    def _remove(self, entry: _Entry) -> None:
        self._entries.remove(entry)
        self.add_button.setFocus()
        self._drop_item(entry)
        self._collect()

    def _move_to_file(self, entry: _Entry) -> None:
        """So that other files can use it too."""
        assert self._kind
        value, change = copy.deepcopy(entry.value), self._around.workspace.begin_change()
        document = new_document(self._kind, str(value.get("name") or self._kind)) | value
        path = change.create(document)
        change.rebase_paths(path, self._around.path.parent)
        self._around.workspace.apply_edit(f"making {path.name}", change.texts)
        entry.value = self._around.make_reference(path)
        self._drop_item(entry)
        self._item(entry)
        self._collect()

    def _drop_item(self, entry: _Entry) -> None:
        if entry.item:
            self._column.removeWidget(entry.item)
            delete_widget(entry.item)
            entry.item = None

    def _collect(self) -> None:
        self._lay_out()
        self.commit([entry.value for entry in self._entries])

    def _update(self, entry: _Entry, editor: Editor) -> None:
        entry.value = "" if editor.value is ABSENT else editor.value
        if entry.item and entry.item.section and isinstance(entry.value, dict):
            entry.item.section.set_title(format_item_title(entry.value))
        self.commit([each.value for each in self._entries])

    def _show_more(self) -> None:
        self._room += 5 * _PAGE
        self._lay_out()

    def _lay_out(self, *_: object, also: _Entry | None = None) -> None:
        query = self.search.text()
        found = [
            each for each in self._entries if not query or matches_query(query, self._words(each))
        ]
        # What has been opened or added stays in view, even past the end of the page.
        shown = {*found[: self._room], *(each for each in found if each.item and not query), also}
        for position, entry in enumerate(each for each in self._entries if each in shown):
            if self._column.indexOf(item := self._item(entry)) != position:
                self._column.removeWidget(item)
                self._column.insertWidget(position, item)
            item.show()
        for entry in self._entries:
            if entry.item and entry not in shown:
                self._drop_item(entry)
        hidden = sum(entry not in shown for entry in found)
        self._more.setText(f"Show more ({hidden:,} not shown)")
        self._more.setVisible(hidden > 0)
        self.search.setVisible(bool(query) or len(self._entries) > _PAGE // 2)

    def _words(self, entry: _Entry) -> str:
        if self._kind and isinstance(entry.value, str):
            file = self._around.workspace.files.get(self._around.resolve_reference(entry.value))
            return f"{entry.value} {file.name if file else ''}"
        return json.dumps(entry.value, ensure_ascii=False)

    def _item(self, entry: _Entry) -> ListItem:
        if entry.item is None:
            is_link = bool(self._kind) and isinstance(entry.value, str)
            commands: list[ListItemCommand] = [
                ("Move up", "Alt+Up", partial(self._shift, entry, -1)),
                ("Move down", "Alt+Down", partial(self._shift, entry, 1)),
            ]
            if not is_link:
                commands.append(("Duplicate", "Alt+D", partial(self._duplicate, entry)))
            if self._kind and isinstance(entry.value, dict):
                commands.append(
                    ("Move to a file of its own", "", partial(self._move_to_file, entry))
                )
            variants = self._inline.variants()
            is_card = isinstance(entry.value, dict) and all(v.get("properties") for v in variants)
            make = (
                partial(FileLink, entry.value, self._around)
                if is_link
                else partial(self._editor, entry)
            )
            card = entry.value if is_card else None
            entry.item = ListItem(make, card, commands, partial(self._remove, entry))
        return entry.item

    def _editor(self, entry: _Entry) -> Editor:
        editor = self._around.create_editor(self._inline, entry.value)
        editor.changed.connect(partial(self._update, entry, editor))
        if editor.findChild(QLineEdit) and not self._kind and isinstance(entry.value, str):
            line = editor.findChildren(QLineEdit)[-1]
            line.returnPressed.connect(lambda: self.add("", index=self._entries.index(entry) + 1))
        return editor

    def _offer(self, menu: QMenu) -> None:
        assert self._kind
        menu.clear()
        for option in list_union_options(self._inline, self._around):
            menu.addAction(
                icon("plus"),
                escape_ampersands(option.title),
                partial(self.add, option.initial_value),
            )
        if self._kind == "tool":
            paste = "Paste definitions…"
            menu.addAction(
                icon("content-paste"), paste, lambda: self._around.start_job(self._paste())
            )
        menu.addSeparator()
        listed = self._listed()
        files = [
            f for f in self._around.workspace.files_of_kind(self._kind) if f.path not in listed
        ]
        for file in files[:_MOST_IN_MENU]:
            add = partial(self.add, self._around.make_reference(file.path))
            menu.addAction(icon("file-outline"), escape_ampersands(file.name[:70]), add)
        choose = "Choose from the project or the library…"
        menu.addAction(icon("bookshelf"), choose, lambda: self._around.start_job(self._pick()))

    def _listed(self) -> set[Path]:
        values = (entry.value for entry in self._entries)
        return {self._around.resolve_reference(value) for value in values if isinstance(value, str)}

    async def _pick(self) -> None:
        assert self._kind
        listed = self._listed()
        paths = await pick_files(self, self._around.workspace, self._kind, exclude=listed)
        if names := [self._around.make_reference(path) for path in paths if path not in listed]:
            self.add(*dict.fromkeys(names))

    async def _paste(self) -> None:
        if tools := await ask_for_tools(self, self._around.workspace.banner):
            self.add(*tools)
