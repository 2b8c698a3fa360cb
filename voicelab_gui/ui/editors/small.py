"""One-line editors: words with commas between, a slider, and the name of a tool."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QSlider

from voicelab_gui.config.editing.mentions import members
from voicelab_gui.ui.forms.editor import ABSENT, Editor, Surroundings
from voicelab_gui.ui.forms.lists import ListEditor
from voicelab_gui.ui.forms.schema import Node
from voicelab_gui.ui.forms.values import LineEditor, NumberEditor, SuggestionEditor

_STEPS_PER_UNIT = 20


class _WordsEditor(LineEditor):
    def __init__(self, node: Node, value: Any, around: Surroundings) -> None:
        super().__init__(node, ", ".join(value if isinstance(value, list) else ()), around)
        self.field.setPlaceholderText("")
        self.value = value

    def _read(self, text: str) -> Any:
        return [word.strip() for word in text.split(",") if word.strip()] or ABSENT


def words_editor(node: Node, value: Any, around: Surroundings) -> Editor:
    """Entries that hold commas themselves get a row each."""
    is_numbers = (node.get("items") or {}).get("type") == "number"
    if is_numbers and isinstance(value, list):
        value = [f"{each:g}" if isinstance(each, int | float) else each for each in value]
    fits = value in (ABSENT, None) or (
        isinstance(value, list) and all(isinstance(w, str) and "," not in w for w in value)
    )
    return (_WordsEditor if fits else ListEditor)(node, value, around)


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # It belongs to the page.


class SliderEditor(NumberEditor):
    def __init__(self, node: Node, value: Any, around: Surroundings) -> None:
        super().__init__(node, value, around)
        self._default = node.get("default")
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(node.title)
        self.slider.setRange(
            *(round(node.get(end) * _STEPS_PER_UNIT) for end in ("minimum", "maximum"))
        )
        self.slider.setFixedWidth(180)
        self.line.addWidget(self.slider)
        self._follow()
        self.changed.connect(self._follow)
        self.slider.valueChanged.connect(
            lambda step: self.field.setText(f"{step / _STEPS_PER_UNIT:g}")
        )

    def _follow(self) -> None:
        number = self.value if isinstance(self.value, int | float) else self._default
        self.slider.blockSignals(True)
        self.slider.setValue(round(max(-1000, min(1000, number)) * _STEPS_PER_UNIT))
        self.slider.blockSignals(False)


def tool_name_editor(node: Node, value: Any, around: Surroundings) -> Editor:
    """Offers the project's tools, and those written inside this file or an agent's."""
    workspace = around.workspace
    holders = [around.path, *(file.path for file in workspace.of_kind("agent"))]
    inline = (
        str(member["name"])
        for path in holders
        for _, kind, member in members(workspace.data(path))
        if kind == "tool" and isinstance(member, dict) and member.get("name")
    )
    names = list(dict.fromkeys([*inline, *(file.name for file in workspace.of_kind("tool"))]))
    return SuggestionEditor(node.at(node.keywords | {"examples": names}), value, around)
