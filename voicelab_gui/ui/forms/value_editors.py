"""Editors for single values."""

import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from voicelab_gui.config.models import variables
from voicelab_gui.config.parsing.json_file import JsonFile
from voicelab_gui.core.errors import FileError
from voicelab_gui.ui.forms.base import ABSENT, Editor, EditorContext
from voicelab_gui.ui.forms.schema_node import SchemaNode
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import ComboBox, MessageLabel, column, icon_button, label, row
from voicelab_gui.ui.widgets.text_fields import GrowingTextArea, line_field


def format_field_value(value: Any) -> str:
    return "" if value is ABSENT or value is None else variables.format_cell_value(value)


def parse_json(text: str) -> Any:
    """ABSENT if `text` is not JSON."""
    with suppress(FileError, ValueError):
        value = JsonFile(Path(), text).data
        json.dumps(value, allow_nan=False)
        return value
    return ABSENT


class _OneWidget(Editor):
    field_width: int | None = None
    """For a field that needs little room, and so has its help beside it."""

    def show_help(self, text: str) -> bool:
        if self.field_width is None:
            return False
        self.row_layout.addSpacing(4)
        self.row_layout.addWidget(label(text, "muted", wrap=True), 1)
        return True

    def _hold(self, widget: QWidget, node: SchemaNode, *beside: QWidget) -> None:
        widget.setAccessibleName(node.title)
        self.row_layout = row(widget, *beside)
        if self.field_width:
            widget.setFixedWidth(self.field_width)
        self._column = column(self.row_layout, spacing=3)
        self.setLayout(self._column)
        self.setFocusProxy(widget)

    def add_button_and_message(self, button: QWidget, remark: QWidget) -> None:
        self.row_layout.addWidget(button)
        self.row_layout.setStretch(0, 1)
        self._column.addWidget(remark)


class LineEditor(_OneWidget):
    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self._around = context
        self.field = line_field(
            format_field_value(value), placeholder=format_field_value(node.get("default"))
        )
        self.field.textChanged.connect(
            lambda text: self.commit(self._read(text) if text else ABSENT)
        )
        if node.get("format") == "path":
            browse = icon_button(
                "folder-outline", "Choose a file", lambda: context.start_job(self._browse())
            )
            self._hold(self.field, node, browse)
        else:
            self._hold(self.field, node)

    def _read(self, text: str) -> Any:
        return text

    async def _browse(self) -> None:
        around = self._around
        if path := await dialogs.ask_file(self.window(), "Choose a file", around.workspace.folder):
            self.field.setText(around.make_reference(path))


class NumberEditor(LineEditor):
    field_width = 150

    def _read(self, text: str) -> Any:
        """What is not a number is kept as typed, for validation to explain."""
        with suppress(ValueError):
            return int(text)
        with suppress(ValueError):
            if math.isfinite(number := float(text)):
                return number
        return text


class SuggestionEditor(_OneWidget):
    """Free text, with some usual answers on offer."""

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self.field, line = (
            ComboBox(),
            line_field(placeholder=format_field_value(node.get("default"))),
        )
        self.field.setLineEdit(line)
        self.field.setCompleter(None)  # type: ignore[arg-type, unused-ignore]
        self.field.addItems(node.get("examples"))
        self.field.setCurrentIndex(-1)
        self.field.setEditText(format_field_value(value))
        self.field.setInsertPolicy(ComboBox.InsertPolicy.NoInsert)
        self.field.editTextChanged.connect(lambda text: self.commit(text or ABSENT))
        self._hold(self.field, node)


_SPELLINGS = {
    "webrtc": "WebRTC",
    "websocket": "WebSocket",
    "server_vad": "By silence",
    "semantic_vad": "By meaning",
}


class EnumEditor(_OneWidget):
    field_width = 150

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        options = node.get("enum")
        self.field = ComboBox()
        self.field.addItems(
            [_SPELLINGS.get(each) or str(each).replace("_", " ").capitalize() for each in options]
        )
        current = str(node.get("default") if value is ABSENT else value).lower()
        self.field.setCurrentIndex(options.index(current) if current in options else -1)
        self.field.currentIndexChanged.connect(lambda index: self.commit(options[index]))
        self._hold(self.field, node)


class BooleanEditor(_OneWidget):
    field_width = 24

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self.field = QCheckBox()
        self.field.setChecked(bool(node.get("default") if value is ABSENT else value))
        self.field.setMinimumHeight(26)
        self.field.toggled.connect(self.commit)
        self._hold(self.field, node)


class MultilineEditor(_OneWidget):
    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self.field = GrowingTextArea(format_field_value(value))
        self.field.textChanged.connect(lambda: self.commit(self.field.text or ABSENT))
        self._hold(self.field, node)


class JsonEditor(Editor):
    """Any value. What is not JSON is kept as text, so that nothing typed is lost."""

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        is_prose = isinstance(value, str) and parse_json(value) is ABSENT
        written = "" if value is ABSENT else json.dumps(value, indent=2, ensure_ascii=False)
        self.field = GrowingTextArea(value if is_prose else written, monospace=True)
        self.field.setPlaceholderText(format_field_value(node.get("default")))
        self.field.setAccessibleName(node.title)
        self.field.textChanged.connect(self._read)
        self._remark = MessageLabel()
        self.setLayout(column(self.field, self._remark, spacing=3))
        self._explain(self.field.text)
        self.setFocusProxy(self.field)

    def _read(self) -> None:
        text = self.field.text
        parsed = parse_json(text)
        self._explain(text)
        self.commit(text if parsed is ABSENT and text.strip() else parsed)

    def _explain(self, text: str) -> None:
        """Plain words are a fine result; only what was meant as JSON needs a remark."""
        self._remark.show_message("")
        if text.lstrip().startswith(("{", "[")):
            try:
                JsonFile(Path(), text)
            except FileError as error:
                [problem] = error.problems
                self._remark.show_message(
                    f"Line {problem.line}: {problem.message_with_fix}", "warning"
                )
