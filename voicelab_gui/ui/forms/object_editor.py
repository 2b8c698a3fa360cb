"""The editor for an object with known fields."""

from functools import partial
from typing import Any

from PySide6.QtWidgets import QVBoxLayout, QWidget

from voicelab_gui.ui.forms.base import ABSENT, Editor, EditorContext, FieldContainer
from voicelab_gui.ui.forms.schema_node import SchemaNode
from voicelab_gui.ui.widgets.basic import (
    CollapsibleSection,
    column,
    frame,
    label,
    labelled_row,
    row,
)


class ObjectEditor(Editor):
    """Fields that the form does not know are kept as they are."""

    is_compact = False

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self._around = context
        self._nodes = node.fields()
        self._order = dict.fromkeys(self.fields)
        self._slots: dict[str | int, FieldContainer] = {}
        self._rare = [name for name, field in self._nodes.items() if field.get("x-advanced")]
        layout = column(spacing=10)
        self.setLayout(layout)
        panel = context.panels.get(node.get("x-panel"))
        if panel and not panel.title and not panel.is_after_fields:
            layout.addWidget(panel.make(self, context))
        self._add_fields(layout, [name for name in self._nodes if name not in self._rare])
        if panel and panel.is_after_fields:
            layout.addWidget(panel.make(self, context))
        if self._slots:
            self.setFocusProxy(next(iter(self._slots.values())))
        if self._rare:
            in_use = ", ".join(
                self._nodes[name].title for name in self._rare if name in self.fields
            )
            self._more = CollapsibleSection(
                node.get("x-more", "More options"), self._rare_fields, in_use
            )
            layout.addWidget(self._more)
        self.panel: CollapsibleSection | None = None
        if panel and panel.title:
            self.panel = CollapsibleSection(panel.title, partial(panel.make, self, context))
            layout.addWidget(self.panel)

    @property
    def fields(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    def child_container(self, key: str | int) -> FieldContainer | None:
        if key in self._rare:
            self._more.expand()
        return self._slots.get(key)

    def open_panel(self) -> None:
        if self.panel:
            self.panel.expand()

    def set_fields(self, values: dict[str, Any]) -> None:
        """As one edit, from something other than those fields' own editors."""
        for name, value in values.items():
            self._order.setdefault(name)
            if name in self._slots:
                self._slots[name].replace_editor(self._editor(name, value))
        self.commit(self.fields | values)

    def _rare_fields(self) -> QWidget:
        layout = column(spacing=10)
        made = frame(layout)
        self._add_fields(layout, self._rare)
        return made

    def _editor(self, name: str, value: Any) -> Editor:
        editor = self._around.create_editor(self._nodes[name], value)
        editor.changed.connect(lambda: self._update(name, editor.value))
        return editor

    def _add_fields(self, layout: QVBoxLayout, names: list[str]) -> None:
        for name in names:
            field, editor = self._nodes[name], self._editor(name, self.fields.get(name, ABSENT))
            slot = self._slots[name] = FieldContainer(
                editor, field.get("description", ""), field.title
            )
            if editor.is_compact:
                layout.addLayout(labelled_row(field.title, slot))
                continue
            about = label(field.get("description", ""), "muted", wrap=True)
            heading = row(label(field.title, "heading"), about, spacing=10)
            heading.setStretch(1, 1)
            heading.setContentsMargins(0, 8, 0, 0)
            body = (
                frame(column(slot, margin=10), "card") if isinstance(editor, ObjectEditor) else slot
            )
            layout.addLayout(column(heading, body, spacing=4))

    def _update(self, name: str, value: Any) -> None:
        fields = {**self.fields, name: value}
        # An object with nothing in it says no more than its absence does.
        if value is ABSENT or (value == {} and isinstance(self._slots[name].editor, ObjectEditor)):
            del fields[name]
        # A field that is cleared and filled in again goes back to its place in the file.
        self._order.setdefault(name)
        self.commit({key: fields[key] for key in self._order if key in fields})


def find_parent_editor(widget: QWidget) -> ObjectEditor:
    """The object that a field belongs to."""
    parent = widget.parentWidget()
    assert parent
    return parent if isinstance(parent, ObjectEditor) else find_parent_editor(parent)
