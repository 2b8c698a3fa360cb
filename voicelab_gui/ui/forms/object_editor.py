"""The editor for an object whose fields are defined by its schema."""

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
    """Edits an object as labelled fields. Keys that are not in the schema are left unchanged."""

    is_compact = False

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self._context = context
        self._nodes = node.fields()
        self._key_order = dict.fromkeys(self.fields)
        self._containers: dict[str | int, FieldContainer] = {}
        self._advanced_names = [
            name for name, field in self._nodes.items() if field.get("x-advanced")
        ]
        layout = column(spacing=10)
        self.setLayout(layout)
        panel = context.panels.get(node.get("x-panel"))
        if panel and not panel.title and not panel.is_after_fields:
            layout.addWidget(panel.make(self, context))
        self._add_fields(layout, [name for name in self._nodes if name not in self._advanced_names])
        if panel and panel.is_after_fields:
            layout.addWidget(panel.make(self, context))
        if self._containers:
            self.setFocusProxy(next(iter(self._containers.values())))
        if self._advanced_names:
            in_use = ", ".join(
                self._nodes[name].title for name in self._advanced_names if name in self.fields
            )
            self._advanced_section = CollapsibleSection(
                node.get("x-more", "More options"), self._build_advanced_fields, in_use
            )
            layout.addWidget(self._advanced_section)
        self.panel: CollapsibleSection | None = None
        if panel and panel.title:
            self.panel = CollapsibleSection(panel.title, partial(panel.make, self, context))
            layout.addWidget(self.panel)

    @property
    def fields(self) -> dict[str, Any]:
        """The object's current keys and values, or {} if the value is not an object."""
        return self.value if isinstance(self.value, dict) else {}

    def child_container(self, key: str | int) -> FieldContainer | None:
        if key in self._advanced_names:
            self._advanced_section.expand()
        return self._containers.get(key)

    def open_panel(self) -> None:
        if self.panel:
            self.panel.expand()

    def set_fields(self, values: dict[str, Any]) -> None:
        """Set several fields as one edit, and rebuild their editors to show the new values."""
        for name, value in values.items():
            self._key_order.setdefault(name)
            if name in self._containers:
                self._containers[name].replace_editor(self._create_field_editor(name, value))
        self.commit(self.fields | values)

    def _build_advanced_fields(self) -> QWidget:
        layout = column(spacing=10)
        widget = frame(layout)
        self._add_fields(layout, self._advanced_names)
        return widget

    def _create_field_editor(self, name: str, value: Any) -> Editor:
        editor = self._context.create_editor(self._nodes[name], value)
        editor.changed.connect(lambda: self._on_field_edited(name, editor.value))
        return editor

    def _add_fields(self, layout: QVBoxLayout, names: list[str]) -> None:
        for name in names:
            field = self._nodes[name]
            editor = self._create_field_editor(name, self.fields.get(name, ABSENT))
            container = self._containers[name] = FieldContainer(
                editor, field.get("description", ""), field.title
            )
            if editor.is_compact:
                layout.addLayout(labelled_row(field.title, container))
                continue
            help_label = label(field.get("description", ""), "muted", wrap=True)
            heading = row(label(field.title, "heading"), help_label, spacing=10)
            heading.setStretch(1, 1)
            heading.setContentsMargins(0, 8, 0, 0)
            body = (
                frame(column(container, margin=10), "card")
                if isinstance(editor, ObjectEditor)
                else container
            )
            layout.addLayout(column(heading, body, spacing=4))

    def _on_field_edited(self, name: str, value: Any) -> None:
        fields = {**self.fields, name: value}
        # An empty nested object means the same as an absent one, so it is removed from the file.
        if value is ABSENT or (
            value == {} and isinstance(self._containers[name].editor, ObjectEditor)
        ):
            del fields[name]
        # A field that is cleared and then filled in again keeps its position in the file.
        self._key_order.setdefault(name)
        self.commit({key: fields[key] for key in self._key_order if key in fields})


def find_parent_editor(widget: QWidget) -> ObjectEditor:
    """Return the closest ancestor of `widget` that edits a JSON object's fields."""
    parent = widget.parentWidget()
    assert parent
    return parent if isinstance(parent, ObjectEditor) else find_parent_editor(parent)
