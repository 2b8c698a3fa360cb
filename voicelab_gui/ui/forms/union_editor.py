"""The editor for a value that can be one of several things: a type, a file, or nothing."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtGui import QIcon

from voicelab_gui.ui.forms.base import ABSENT, Editor, EditorContext, FieldContainer
from voicelab_gui.ui.forms.schema_node import SchemaNode
from voicelab_gui.ui.theme import icon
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

_WORTH_A_WORD = 40
"""Characters. Losing more than this to a change of type gets a notice."""


@dataclass(frozen=True)
class UnionOption:
    title: str
    initial_value: Any
    """The value that choosing it begins with."""
    node: SchemaNode | None = None
    """Its schema, if it has anything to edit."""
    is_file: bool = False


def list_union_options(node: SchemaNode, context: EditorContext) -> list[UnionOption]:
    options = []
    for variant in node.variants():
        if kind := variant.get("x-file-kind"):
            for file in context.workspace.files_of_kind(kind):
                path = context.make_reference(file.path)
                options.append(UnionOption(f"{file.name}  ({file.path.name})", path, is_file=True))
        elif variant.get("type") == "null":
            # Where leaving it out means something else, null has to be written.
            is_default = "default" in node.keywords
            options.append(UnionOption("None", ABSENT) if is_default else UnionOption("Off", None))
        elif variant.type_tag:
            options.append(UnionOption(variant.title, {"type": variant.type_tag}, variant))
        elif variant.get("properties"):
            title = variant.get("x-choice", f"A {variant.title.lower()} written here")
            options.append(UnionOption(title, {}, variant))
        else:
            options.append(UnionOption(variant.title, "", variant))
    return options


class UnionEditor(Editor):
    is_compact = False

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self._around = context
        self._options = list_union_options(node, context)
        self._file_kind = node.file_kind
        self._inner: Editor | None = None
        self._opens_panel = False
        self._set_aside: dict[int, Any] = {}
        """What was typed under each option, so that trying another loses nothing."""
        self._index = self._matching_option()

        self.field = ComboBox("Type" if "$schema" in node.keywords else node.title or "Form")
        for option in self._options:
            self.field.addItem(icon("file-outline") if option.is_file else QIcon(), option.title)
        self.field.setPlaceholderText("Choose…")
        self.field.setCurrentIndex(self._index)
        self.field.currentIndexChanged.connect(self._switch)
        self._open = icon_button("open-in-app", "Open this file", self._open_file)
        self._about = label(role="muted", wrap=True)
        # Where all that is chosen is a type, the list or the page around it is frame enough.
        is_bare = not node.get("description")
        self._body = column(self._about, margin=0 if is_bare else 10, spacing=8)
        self._card = frame(self._body, "" if is_bare else "card")
        self._head = row(self.field, self._open)
        if self._file_kind:
            purpose = "Choose from the project or the library"
            self._head.addWidget(
                icon_button("bookshelf", purpose, lambda: context.start_job(self._pick()))
            )
        is_type = is_bare and all(option.node and option.node.type_tag for option in self._options)
        head = labelled_row("Type", frame(self._head)) if is_type else self._head
        if is_type:
            self._about.setIndent(LABEL_WIDTH + head.spacing())
        self.setLayout(column(head, self._card, spacing=4))
        self._show_option()

    def child_container(self, key: str | int) -> FieldContainer | None:
        return self._inner.child_container(key) if self._inner else None

    def open_panel(self) -> None:
        self._opens_panel = True
        if self._inner:
            self._inner.open_panel()

    async def _pick(self) -> None:
        assert self._file_kind
        workspace = self._around.workspace
        for path in await pick_files(self, workspace, self._file_kind, multiple=False):
            name = self._around.make_reference(path)
            if all(option.initial_value != name for option in self._options):
                title = f"{workspace.files[path].name}  ({path.name})"
                self._options.append(UnionOption(title, name, is_file=True))
                self.field.addItem(icon("file-outline"), title)
            self.field.setCurrentIndex(
                [option.initial_value for option in self._options].index(name)
            )

    def _matching_option(self) -> int:
        value, options = self.value, self._options
        if isinstance(value, str) and self._file_kind:
            if all(option.initial_value != value for option in options):
                options.append(UnionOption(value, value, is_file=True))
            fits = [option.initial_value == value for option in options]
        elif value is ABSENT or value is None:
            fits = [
                option.initial_value is ABSENT or option.initial_value is value
                for option in options
            ]
            fits = fits if any(fits) else [option.initial_value == {} for option in options]
        elif isinstance(value, dict):
            tagged = {"type": str(value.get("type")).lower()}
            fits = [option.initial_value in ({}, tagged) for option in options]
        else:
            fits = [option.initial_value == "" for option in options]
        return fits.index(True) if any(fits) else -1

    def _switch(self, index: int) -> None:
        self._set_aside[self._index], self._index = self.value, index
        option = self._options[index]
        start = option.initial_value
        if option.node and isinstance(start, dict):
            start = _carried_over(self.value, option.node, start)
        elif option.node and isinstance(self.value, dict):
            start = self.value.get("text") or self.value.get("model") or start
        old, self.value = self.value, self._set_aside.get(index, start)
        if isinstance(old, dict) and isinstance(self.value, dict):
            lost = [
                key for key in old if key not in self.value and len(str(old[key])) > _WORTH_A_WORD
            ]
            if lost:
                self._around.workspace.banner.show_message(
                    f"{option.title} has no {quote_names(lost)}, so that has gone. Undo brings it back."
                )
        self._show_option()
        self.changed.emit()

    def _show_option(self) -> None:
        self.setFocusProxy(self.field)
        if self._inner:
            delete_widget(self._inner)
            self._inner = None
        option = self._options[self._index] if self._index >= 0 else UnionOption("", ABSENT)
        self._open.setVisible(option.is_file)
        self._card.hide()
        self._head.setStretch(0, 1)
        if option.node is None:
            return
        inner = self._inner = self._around.create_editor(option.node, self.value)
        inner.changed.connect(lambda: self.commit(inner.value))
        if inner.is_compact:
            self._head.insertWidget(1, inner, 4)
            self.setFocusProxy(inner)
            return
        self._about.setText(option.node.get("x-about", "").replace("`", ""))
        self._about.setVisible(bool(option.node.type_tag))
        self._body.addWidget(inner)
        if self._opens_panel:
            inner.open_panel()
        self._card.show()

    def _open_file(self) -> None:
        self._around.open_file(self._around.resolve_reference(self.value))


def _carried_over(old: Any, node: SchemaNode, start: dict[str, Any]) -> dict[str, Any]:
    """Keep the fields that the new type has too, such as the name."""
    known = node.get("properties")
    if (
        isinstance(old, str)
        and old
        and (key := next((k for k in ("text", "model") if k in known), None))
    ):
        return {key: old}
    if not isinstance(old, dict):
        return start
    return {key: value for key, value in old.items() if key in known} | start
