"""The editor for an object with known fields."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QVBoxLayout

from voicelab_gui.ui.forms.editor import ABSENT, Editor, Slot, Surroundings
from voicelab_gui.ui.forms.schema import Node
from voicelab_gui.ui.theme import icon
from voicelab_gui.ui.widgets import STRETCH, column, frame, label, link, row

_LABEL_WIDTH = 132


class ObjectEditor(Editor):
    """Fields that the form does not know are kept as they are."""

    compact = False

    def __init__(self, node: Node, value: Any, around: Surroundings) -> None:
        super().__init__(value)
        self._around = around
        self._order = dict.fromkeys(self._fields)
        self._slots: dict[str | int, Slot] = {}
        fields = node.fields()
        self._rare = {name: field for name, field in fields.items() if field.get("x-advanced")}
        self._fold: QFrame | None = None
        self._column = column(spacing=10)
        self.setLayout(self._column)
        self._add_fields(
            self._column, {n: field for n, field in fields.items() if n not in self._rare}
        )
        if self._slots:
            self.setFocusProxy(next(iter(self._slots.values())))
        if self._rare:
            in_use = ", ".join(
                field.title for name, field in self._rare.items() if name in self._fields
            )
            self._more = link("More options", self._toggle_fold, "chevron-right")
            self._in_use = label(in_use, "muted")
            self._in_use.setMinimumWidth(1)
            self._column.addLayout(row(self._more, self._in_use, STRETCH))

    @property
    def _fields(self) -> dict[str, Any]:
        return self.value if isinstance(self.value, dict) else {}

    def slot(self, key: str | int) -> Slot | None:
        if key in self._rare and (self._fold is None or self._fold.isHidden()):
            self._toggle_fold()
        return self._slots.get(key)

    def _toggle_fold(self) -> None:
        opening = self._fold is None or self._fold.isHidden()
        if self._fold is None:
            inside = column(spacing=10)
            self._fold = frame(inside)
            self._column.addWidget(self._fold)
            self._add_fields(inside, self._rare)
        self._fold.setVisible(opening)
        self._in_use.hide()
        self._more.setIcon(icon("chevron-down" if opening else "chevron-right"))

    def _add_fields(self, layout: QVBoxLayout, fields: dict[str, Node]) -> None:
        for name, field in fields.items():
            editor = self._around.editor(field, self._fields.get(name, ABSENT))
            editor.changed.connect(
                lambda name=name, editor=editor: self._update(name, editor.value)
            )
            slot = self._slots[name] = Slot(editor, field.get("description", ""), field.title)
            if editor.compact:
                title = label(field.title, wrap=True)
                title.setFixedWidth(_LABEL_WIDTH)
                title.setAlignment(Qt.AlignmentFlag.AlignTop)
                title.setContentsMargins(0, 5, 0, 0)
                layout.addLayout(row(title, slot))
                continue
            heading = label(field.title, "heading")
            heading.setContentsMargins(0, 6, 0, 0)
            body = (
                frame(column(slot, margin=10), "card") if isinstance(editor, ObjectEditor) else slot
            )
            layout.addLayout(column(heading, body, spacing=4))

    def _update(self, name: str, value: Any) -> None:
        fields = {**self._fields, name: value}
        # An object with nothing in it says no more than its absence does.
        if value is ABSENT or (value == {} and isinstance(self._slots[name].editor, ObjectEditor)):
            del fields[name]
        # A field that is cleared and filled in again goes back to its place in the file.
        self._order.setdefault(name)
        self.commit({key: fields[key] for key in self._order if key in fields})
