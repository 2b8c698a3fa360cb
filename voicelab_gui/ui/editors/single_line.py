"""One-line editors for a comma-separated list, a number with a slider, and a tool name."""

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
    """An editor that shows a list of strings as one comma-separated line."""

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(node, ", ".join(value if isinstance(value, list) else ()), context)
        self.field.setPlaceholderText("")
        self.value = value

    def _read(self, text: str) -> Any:
        return [word.strip() for word in text.split(",") if word.strip()] or ABSENT


def make_word_list_editor(node: SchemaNode, value: Any, context: EditorContext) -> Editor:
    """Return an editor that shows a list as one comma-separated line.

    If the value cannot be shown that way, such as when an item contains a comma, the editor has one
    row per item.
    """
    is_numbers = (node.get("items") or {}).get("type") == "number"
    if is_numbers and isinstance(value, list):
        value = [f"{item:g}" if isinstance(item, int | float) else item for item in value]
    fits_one_line = value in (ABSENT, None) or (
        isinstance(value, list) and all(isinstance(word, str) and "," not in word for word in value)
    )
    return (_WordsEditor if fits_one_line else ListEditor)(node, value, context)


class _Slider(QSlider):
    """A slider that ignores the mouse wheel, so that scrolling a form cannot change its value."""

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # The wheel scrolls the form instead.


class SliderEditor(NumberEditor):
    """A number field with a slider that covers the schema's minimum to maximum."""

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
        self._sync_slider()
        self.changed.connect(self._sync_slider)
        self.slider.valueChanged.connect(
            lambda step: self.field.setText(f"{step / _STEPS_PER_UNIT:g}")
        )

    def _sync_slider(self) -> None:
        number = self.value if isinstance(self.value, int | float) else self._default
        self.slider.blockSignals(True)
        self.slider.setValue(round(max(-1000, min(1000, number)) * _STEPS_PER_UNIT))
        self.slider.blockSignals(False)


def make_tool_name_editor(node: SchemaNode, value: Any, context: EditorContext) -> Editor:
    """Return an editor for a tool name that suggests the project's tools.

    The suggestions include tools that are defined inside the open file or inside an agent's file.
    """
    workspace = context.workspace
    paths = [context.path, *(file.path for file in workspace.files_of_kind("agent"))]
    inline_names = (
        str(member["name"])
        for path in paths
        for _, kind, member in iter_members(workspace.parsed_data(path))
        if kind == "tool" and isinstance(member, dict) and member.get("name")
    )
    names = list(
        dict.fromkeys([*inline_names, *(file.name for file in workspace.files_of_kind("tool"))])
    )
    return SuggestionEditor(node.resolve(node.keywords | {"examples": names}), value, context)
