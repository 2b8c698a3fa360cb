"""Editors for single values."""

import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from voicelab_gui.config import variables
from voicelab_gui.config.jsonfile import JsonFile
from voicelab_gui.core.errors import FileError
from voicelab_gui.ui import dialogs
from voicelab_gui.ui.fields import GrowingText, line_field
from voicelab_gui.ui.forms.editor import ABSENT, Editor, Surroundings
from voicelab_gui.ui.forms.schema import Node
from voicelab_gui.ui.widgets import Choices, Remark, column, icon_button, label, row


def as_text(value: Any) -> str:
    return "" if value is ABSENT or value is None else variables.as_text(value)


def parse_json(text: str) -> Any:
    """ABSENT if `text` is not JSON."""
    with suppress(FileError, ValueError):
        value = JsonFile(Path(), text).data
        json.dumps(value, allow_nan=False)
        return value
    return ABSENT


class _OneWidget(Editor):
    width_of_field: int | None = None
    """For a field that needs little room, and so has its help beside it."""

    def show_help(self, text: str) -> bool:
        if self.width_of_field is None:
            return False
        self.line.addSpacing(4)
        self.line.addWidget(label(text, "muted", wrap=True), 1)
        return True

    def _hold(self, widget: QWidget, node: Node, *beside: QWidget) -> None:
        widget.setAccessibleName(node.title)
        self.line = row(widget, *beside)
        if self.width_of_field:
            widget.setFixedWidth(self.width_of_field)
        self._column = column(self.line, spacing=3)
        self.setLayout(self._column)
        self.setFocusProxy(widget)

    def beside(self, button: QWidget, remark: QWidget) -> None:
        self.line.addWidget(button)
        self.line.setStretch(0, 1)
        self._column.addWidget(remark)


class LineEditor(_OneWidget):
    def __init__(self, node: Node, value: Any, around: Surroundings) -> None:
        super().__init__(value)
        self._around = around
        self.field = line_field(as_text(value), placeholder=as_text(node.get("default")))
        self.field.textChanged.connect(
            lambda text: self.commit(self._read(text) if text else ABSENT)
        )
        if node.get("format") == "path":
            browse = icon_button(
                "folder-outline", "Choose a file", lambda: around.start(self._browse())
            )
            self._hold(self.field, node, browse)
        else:
            self._hold(self.field, node)

    def _read(self, text: str) -> Any:
        return text

    async def _browse(self) -> None:
        around = self._around
        if path := await dialogs.ask_file(self.window(), "Choose a file", around.workspace.folder):
            self.field.setText(around.name_for(path))


class NumberEditor(LineEditor):
    width_of_field = 150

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

    def __init__(self, node: Node, value: Any, around: Surroundings) -> None:
        super().__init__(value)
        self.field, line = Choices(), line_field(placeholder=as_text(node.get("default")))
        self.field.setLineEdit(line)
        self.field.setCompleter(None)  # type: ignore[arg-type, unused-ignore]
        self.field.addItems(node.get("examples"))
        self.field.setCurrentIndex(-1)
        self.field.setEditText(as_text(value))
        self.field.setInsertPolicy(Choices.InsertPolicy.NoInsert)
        self.field.editTextChanged.connect(lambda text: self.commit(text or ABSENT))
        self._hold(self.field, node)


_SPELLINGS = {
    "webrtc": "WebRTC",
    "websocket": "WebSocket",
    "server_vad": "By silence",
    "semantic_vad": "By meaning",
}


class OptionEditor(_OneWidget):
    width_of_field = 150

    def __init__(self, node: Node, value: Any, around: Surroundings) -> None:
        super().__init__(value)
        options = node.get("enum")
        self.field = Choices()
        self.field.addItems(
            [_SPELLINGS.get(each) or str(each).replace("_", " ").capitalize() for each in options]
        )
        current = str(node.get("default") if value is ABSENT else value).lower()
        self.field.setCurrentIndex(options.index(current) if current in options else -1)
        self.field.currentIndexChanged.connect(lambda index: self.commit(options[index]))
        self._hold(self.field, node)


class SwitchEditor(_OneWidget):
    width_of_field = 24

    def __init__(self, node: Node, value: Any, around: Surroundings) -> None:
        super().__init__(value)
        self.field = QCheckBox()
        self.field.setChecked(bool(node.get("default") if value is ABSENT else value))
        self.field.setMinimumHeight(26)
        self.field.toggled.connect(self.commit)
        self._hold(self.field, node)


class ParagraphEditor(_OneWidget):
    def __init__(self, node: Node, value: Any, around: Surroundings) -> None:
        super().__init__(value)
        self.field = GrowingText(as_text(value))
        self.field.textChanged.connect(lambda: self.commit(self.field.text or ABSENT))
        self._hold(self.field, node)


class JsonEditor(Editor):
    """Any value. What is not JSON is kept as text, so that nothing typed is lost."""

    def __init__(self, node: Node, value: Any, around: Surroundings) -> None:
        super().__init__(value)
        is_prose = isinstance(value, str) and parse_json(value) is ABSENT
        written = "" if value is ABSENT else json.dumps(value, indent=2, ensure_ascii=False)
        self.field = GrowingText(value if is_prose else written, code=True)
        self.field.setPlaceholderText(as_text(node.get("default")))
        self.field.setAccessibleName(node.title)
        self.field.textChanged.connect(self._read)
        self._remark = Remark()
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
        self._remark.say("")
        if text.lstrip().startswith(("{", "[")):
            try:
                JsonFile(Path(), text)
            except FileError as error:
                [problem] = error.problems
                self._remark.say(f"Line {problem.line}: {problem.advice}", "warning")
