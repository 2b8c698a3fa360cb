"""One-line editors: words with commas between, a slider, and the name of a tool."""

from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QSlider

from voicelab_gui.config.editing.reference_search import iter_members
from voicelab_gui.ui.forms.base import ABSENT, Editor, EditorContext
from voicelab_gui.ui.forms.list_editor import ListEditor
from voicelab_gui.ui.forms.schema_node import SchemaNode
from voicelab_gui.ui.forms.value_editors import LineEditor, NumberEditor, SuggestionEditor

_STEPS_PER_UNIT = 20


class _WordsEditor(LineEditor):
    def __init__(self, node: SchemaNode, value: Any, around: EditorContext) -> None:
        super().__init__(node, ", ".join(value if isinstance(value, list) else ()), around)
        self.field.setPlaceholderText("")
        self.value = value

    def _read(self, text: str) -> Any:
        return [word.strip() for word in text.split(",") if word.strip()] or ABSENT


def make_word_list_editor(node: SchemaNode, value: Any, context: EditorContext) -> Editor:
    """Entries that hold commas themselves get a row each."""
    is_numbers = (node.get("items") or {}).get("type") == "number"
    if is_numbers and isinstance(value, list):
        value = [f"{each:g}" if isinstance(each, int | float) else each for each in value]
    fits = value in (ABSENT, None) or (
        isinstance(value, list) and all(isinstance(w, str) and "," not in w for w in value)
    )
    return (_WordsEditor if fits else ListEditor)(node, value, context)


class _Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # It belongs to the page.


class SliderEditor(NumberEditor):
    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(node, value, context)
        self._default = node.get("default")
        self.slider = _Slider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(node.title)
        self.slider.setRange(
            *(round(node.get(end) * _STEPS_PER_UNIT) for end in ("minimum", "maximum"))
        )
        self.slider.setFixedWidth(180)
        self.row_layout.addWidget(self.slider)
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


def make_tool_name_editor(node: SchemaNode, value: Any, context: EditorContext) -> Editor:
    """Offers the project's tools, and those written inside this file or an agent's."""
    workspace = context.workspace
    holders = [context.path, *(file.path for file in workspace.files_of_kind("agent"))]
    inline = (
        str(member["name"])
        for path in holders
        for _, kind, member in iter_members(workspace.parsed_data(path))
        if kind == "tool" and isinstance(member, dict) and member.get("name")
    )
    names = list(dict.fromkeys([*inline, *(file.name for file in workspace.files_of_kind("tool"))]))
    return SuggestionEditor(node.resolve(node.keywords | {"examples": names}), value, context)
