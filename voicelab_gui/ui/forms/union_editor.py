"""The editor for a field that accepts several types of value, such as an object or a file path."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtGui import QIcon

from voicelab_gui.ui.forms.base import ABSENT, Editor, EditorContext, FieldContainer
from voicelab_gui.ui.forms.schema_node import SchemaNode
from voicelab_gui.ui.icons import icon
from voicelab_gui.ui.widgets.basic import (
    LABEL_WIDTH,
    ComboBox,
    column,
    delete_widget,
    frame,
    icon_button,
    label,
    labelled_row,
    row,
)
from voicelab_gui.ui.widgets.file_picker import pick_files
from voicelab_gui.util.text import quote_names

_MIN_LOST_CHARACTERS = 40
"""The user is told when changing the type removes a value that is longer than this."""


@dataclass(frozen=True)
class UnionOption:
    """One entry in a UnionEditor's drop-down list: a type of value, or a file to refer to."""

    title: str
    initial_value: Any
    """The value that the field takes when this option is first chosen."""
    node: SchemaNode | None = None
    """The option's schema, or None if the option has nothing to edit."""
    is_file: bool = False


def list_union_options(node: SchemaNode, context: EditorContext) -> list[UnionOption]:
    """Return the drop-down choices for a field that accepts several types of value.

    There is one choice for each type, and one for each project file that the field can refer to.
    """
    options = []
    for variant in node.variants():
        if kind := variant.get("x-file-kind"):
            for file in context.workspace.files_of_kind(kind):
                path = context.make_reference(file.path)
                options.append(UnionOption(f"{file.name}  ({file.path.name})", path, is_file=True))
        elif variant.get("type") == "null":
            # If leaving the field out would select a default model, turning it off needs an
            # explicit null.
            is_default = "default" in node.keywords
            options.append(UnionOption("None", ABSENT) if is_default else UnionOption("Off", None))
        elif variant.type_tag:
            options.append(UnionOption(variant.title, {"type": variant.type_tag}, variant))
        elif variant.get("properties"):
            title = variant.get("x-choice", f"{variant.title} defined here")
            options.append(UnionOption(title, {}, variant))
        else:
            options.append(UnionOption(variant.title, "", variant))
    return options


class UnionEditor(Editor):
    """Edits a field that accepts several types of value, with a drop-down list to pick the type."""

    is_compact = False

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self._context = context
        self._options = list_union_options(node, context)
        self._file_kind = node.file_kind
        self._inner: Editor | None = None
        self._opens_panel = False
        self._values_by_option: dict[int, Any] = {}
        """The value last entered under each option, which is restored if it is chosen again."""
        self._index = self._find_matching_option()

        self.field = ComboBox("Type" if "$schema" in node.keywords else node.title or "Format")
        for option in self._options:
            self.field.addItem(icon("file-outline") if option.is_file else QIcon(), option.title)
        self.field.setPlaceholderText("Choose…")
        self.field.setCurrentIndex(self._index)
        self.field.currentIndexChanged.connect(self._switch)
        self._open_button = icon_button("open-in-app", "Open this file", self._open_file)
        self._description_label = label(role="muted", wrap=True)
        # A union with no description only chooses a type. It needs no card, because the surrounding
        # list or page already frames it.
        is_unframed = not node.get("description")
        self._body = column(self._description_label, margin=0 if is_unframed else 10, spacing=8)
        self._card = frame(self._body, "" if is_unframed else "card")
        self._head = row(self.field, self._open_button)
        if self._file_kind:
            purpose = "Choose a project file or built-in item"
            self._head.addWidget(
                icon_button(
                    "bookshelf", purpose, lambda: context.start_job(self, self._pick_file())
                )
            )
        is_type = is_unframed and all(
            option.node and option.node.type_tag for option in self._options
        )
        head = labelled_row("Type", frame(self._head)) if is_type else self._head
        if is_type:
            self._description_label.setIndent(LABEL_WIDTH + head.spacing())
        self.setLayout(column(head, self._card, spacing=4))
        self._show_option()

    def child_container(self, key: str | int) -> FieldContainer | None:
        return self._inner.child_container(key) if self._inner else None

    def open_panel(self) -> None:
        self._opens_panel = True
        if self._inner:
            self._inner.open_panel()

    async def _pick_file(self) -> None:
        assert self._file_kind
        workspace = self._context.workspace
        for path in await pick_files(self, workspace, self._file_kind, multiple=False):
            name = self._context.make_reference(path)
            if all(option.initial_value != name for option in self._options):
                title = f"{workspace.files[path].name}  ({path.name})"
                self._options.append(UnionOption(title, name, is_file=True))
                self.field.addItem(icon("file-outline"), title)
            self.field.setCurrentIndex(
                [option.initial_value for option in self._options].index(name)
            )

    def _find_matching_option(self) -> int:
        """Return the index of the option that matches the current value, or -1 if none does.

        A file path that is not among the options is added as a new option.
        """
        value = self.value
        options = self._options
        if isinstance(value, str) and self._file_kind:
            if all(option.initial_value != value for option in options):
                options.append(UnionOption(value, value, is_file=True))
            matches = [option.initial_value == value for option in options]
        elif value is ABSENT or value is None:
            matches = [
                option.initial_value is ABSENT or option.initial_value is value
                for option in options
            ]
            matches = (
                matches if any(matches) else [option.initial_value == {} for option in options]
            )
        elif isinstance(value, dict):
            tagged = {"type": str(value.get("type")).lower()}
            matches = [option.initial_value in ({}, tagged) for option in options]
        else:
            matches = [option.initial_value == "" for option in options]
        return matches.index(True) if any(matches) else -1

    def _switch(self, index: int) -> None:
        self._values_by_option[self._index] = self.value
        self._index = index
        option = self._options[index]
        initial = option.initial_value
        if option.node and isinstance(initial, dict):
            initial = _carry_over_fields(self.value, option.node, initial)
        elif option.node and isinstance(self.value, dict):
            initial = self.value.get("text") or self.value.get("model") or initial
        old = self.value
        self.value = self._values_by_option.get(index, initial)
        if isinstance(old, dict) and isinstance(self.value, dict):
            lost = [
                key
                for key in old
                if key not in self.value and len(str(old[key])) > _MIN_LOST_CHARACTERS
            ]
            if lost:
                self._context.workspace.banner.show_message(
                    f'Changing to "{option.title}" removed {quote_names(lost)}, which the new '
                    "type does not use. Undo restores what was removed."
                )
        self._show_option()
        self.changed.emit()

    def _show_option(self) -> None:
        self.setFocusProxy(self.field)
        if self._inner:
            delete_widget(self._inner)
            self._inner = None
        option = self._options[self._index] if self._index >= 0 else UnionOption("", ABSENT)
        self._open_button.setVisible(option.is_file)
        self._card.hide()
        self._head.setStretch(0, 1)
        if option.node is None:
            return
        inner = self._inner = self._context.create_editor(option.node, self.value)
        inner.changed.connect(lambda: self.commit(inner.value))
        if inner.is_compact:
            self._head.insertWidget(1, inner, 4)
            self.setFocusProxy(inner)
            return
        self._description_label.setText(option.node.get("x-about", "").replace("`", ""))
        self._description_label.setVisible(bool(option.node.type_tag))
        self._body.addWidget(inner)
        if self._opens_panel:
            inner.open_panel()
        self._card.show()

    def _open_file(self) -> None:
        self._context.open_file(self._context.resolve_reference(self.value))


def _carry_over_fields(old: Any, node: SchemaNode, initial: dict[str, Any]) -> dict[str, Any]:
    """Return a field's new value after the user changes its type, keeping shared settings.

    `initial` is the new type's starting value. Keys of `old` that the new type also has, such as
    the name, are added to it.
    """
    known = node.get("properties")
    if (
        isinstance(old, str)
        and old
        and (key := next((name for name in ("text", "model") if name in known), None))
    ):
        return {key: old}
    if not isinstance(old, dict):
        return initial
    return {key: value for key, value in old.items() if key in known} | initial
