"""A whole document as a form, built from its JSON Schema."""

from collections import defaultdict
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from voicelab_gui.core.problems import Place, Problem
from voicelab_gui.ui.forms import values
from voicelab_gui.ui.forms.editor import Editor, Slot, Surroundings
from voicelab_gui.ui.forms.lists import ListEditor
from voicelab_gui.ui.forms.maps import MapEditor
from voicelab_gui.ui.forms.objects import ObjectEditor
from voicelab_gui.ui.forms.schema import Node
from voicelab_gui.ui.forms.unions import UnionEditor
from voicelab_gui.ui.widgets import Page

_WIDEST_FORM = 860


def make_editor(node: Node, value: Any, around: Surroundings) -> Editor:
    node = node.narrowed()
    return _editor_class(node)(node, value, around)  # type: ignore[no-any-return]


def _editor_class(node: Node) -> Any:
    if len(node.variants()) > 1:
        return UnionEditor
    if widget := node.get("x-widget"):
        return {"long-text": values.ParagraphEditor, "json": values.JsonEditor}[widget]
    if node.get("enum"):
        return values.OptionEditor
    return {
        "object": ObjectEditor if node.get("properties") else MapEditor,
        "array": ListEditor,
        "string": values.SuggestionEditor if node.get("examples") else values.LineEditor,
        "integer": values.NumberEditor,
        "number": values.NumberEditor,
        "boolean": values.SwitchEditor,
    }.get(node.get("type"), values.JsonEditor)


class Form(Page):
    edited = Signal()

    def __init__(self) -> None:
        super().__init__(margin=18)
        self._root: Slot | None = None
        self._marked: list[Slot] = []

    def load(self, schema: dict[str, Any], data: Any, around: Surroundings) -> None:
        self.unload()
        self._root = self.add(Slot(around.editor(Node.root(schema), data)))
        self._root.setMaximumWidth(_WIDEST_FORM)
        self._root.editor.changed.connect(self.edited)

    def unload(self) -> None:
        self.clear()
        self._root, self._marked = None, []

    @property
    def value(self) -> Any:
        return self.slot_at(()).editor.value

    def slot_at(self, place: Place) -> Slot:
        assert self._root
        return self._root.find_slot(place)

    def show_problems(self, problems: list[Problem]) -> None:
        if self._root is None:
            return
        by_slot: dict[Slot, list[Problem]] = defaultdict(list)
        for problem in problems:
            by_slot[self.slot_at(problem.place)].append(problem)
        for slot in {*filter(isValid, self._marked), *by_slot}:
            slot.show_problems(by_slot.get(slot, []))
        self._marked = list(by_slot)

    def go_to(self, place: Place) -> None:
        if self._root:
            slot = self.slot_at(place)
            slot.setFocus()
            # After the layout has made room for anything that was unfolded.
            QTimer.singleShot(50, slot, lambda: self._scroll_to(slot))

    def _scroll_to(self, widget: QWidget) -> None:
        self.ensureWidgetVisible(widget, 0, 120)
