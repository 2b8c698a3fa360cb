"""The editors for single values, such as text, numbers, choices and JSON."""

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
    """Return a value as the text to show in a field. An absent or null value gives ""."""
    return "" if value is ABSENT or value is None else variables.format_cell_value(value)


def parse_json(text: str) -> Any:
    """Return the JSON value in `text`, or `ABSENT` if `text` is not valid JSON."""
    with suppress(FileError, ValueError):
        value = JsonFile(Path(), text).data
        json.dumps(value, allow_nan=False)
        return value
    return ABSENT


class _SingleWidgetEditor(Editor):
    """The base class of editors that consist of one input widget in a row."""

    field_width: int | None = None
    """A fixed width in pixels for a narrow field. Such a field has its help text next to it."""

    def show_help(self, text: str) -> bool:
        if self.field_width is None:
            return False
        self.row_layout.addSpacing(4)
        self.row_layout.addWidget(label(text, "muted", wrap=True), 1)
        return True

    def _set_field_widget(self, widget: QWidget, node: SchemaNode, *buttons: QWidget) -> None:
        widget.setAccessibleName(node.title)
        self.row_layout = row(widget, *buttons)
        if self.field_width:
            widget.setFixedWidth(self.field_width)
        self._column = column(self.row_layout, spacing=3)
        self.setLayout(self._column)
        self.setFocusProxy(widget)

    def add_button_and_message(self, button: QWidget, remark: QWidget) -> None:
        """Add a button next to the field, and the message widget `remark` under the field."""
        self.row_layout.addWidget(button)
        self.row_layout.setStretch(0, 1)
        self._column.addWidget(remark)


class LineEditor(_SingleWidgetEditor):
    """Edits one line of text. A field that holds a path also gets a button for choosing a file."""

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self._context = context
        self.field = line_field(
            format_field_value(value), placeholder=format_field_value(node.get("default"))
        )
        self.field.textChanged.connect(
            lambda text: self.commit(self._read(text) if text else ABSENT)
        )
        if node.get("format") == "path":
            browse = icon_button(
                "folder-outline", "Choose a file", lambda: context.start_job(self, self._browse())
            )
            self._set_field_widget(self.field, node, browse)
        else:
            self._set_field_widget(self.field, node)

    def _read(self, text: str) -> Any:
        """Convert the text that the user typed to the field's value."""
        return text

    async def _browse(self) -> None:
        context = self._context
        if path := await dialogs.ask_file(self.window(), "Choose a file", context.workspace.folder):
            self.field.setText(context.make_reference(path))


class NumberEditor(LineEditor):
    """A text box for a numeric form field."""

    field_width = 150

    def _read(self, text: str) -> Any:
        """Parse a number. Other text is returned as typed, so that validation can report it."""
        with suppress(ValueError):
            return int(text)
        with suppress(ValueError):
            if math.isfinite(number := float(text)):
                return number
        return text


class SuggestionEditor(_SingleWidgetEditor):
    """Edits free text, and offers the schema's examples in a drop-down list."""

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self.field = ComboBox()
        line = line_field(placeholder=format_field_value(node.get("default")))
        self.field.setLineEdit(line)
        self.field.setCompleter(None)  # type: ignore[arg-type, unused-ignore]
        self.field.addItems(node.get("examples"))
        self.field.setCurrentIndex(-1)
        self.field.setEditText(format_field_value(value))
        self.field.setInsertPolicy(ComboBox.InsertPolicy.NoInsert)
        self.field.editTextChanged.connect(lambda text: self.commit(text or ABSENT))
        self._set_field_widget(self.field, node)


_OPTION_LABELS = {
    "webrtc": "WebRTC",
    "websocket": "WebSocket",
    "server_vad": "After a silence",
    "semantic_vad": "When the sentence is complete",
}


class EnumEditor(_SingleWidgetEditor):
    """Edits a choice among fixed values with a drop-down list."""

    field_width = 150

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        options = node.get("enum")
        self.field = ComboBox()
        self.field.addItems(
            [
                _OPTION_LABELS.get(option) or str(option).replace("_", " ").capitalize()
                for option in options
            ]
        )
        current = str(node.get("default") if value is ABSENT else value).lower()
        self.field.setCurrentIndex(options.index(current) if current in options else -1)
        self.field.currentIndexChanged.connect(lambda index: self.commit(options[index]))
        self._set_field_widget(self.field, node)


class BooleanEditor(_SingleWidgetEditor):
    """Edits a true or false value with a check box."""

    field_width = 24

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self.field = QCheckBox()
        self.field.setChecked(bool(node.get("default") if value is ABSENT else value))
        self.field.setMinimumHeight(26)
        self.field.toggled.connect(self.commit)
        self._set_field_widget(self.field, node)


class MultilineEditor(_SingleWidgetEditor):
    """Edits long text in an area that grows as the user types."""

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self.field = GrowingTextArea(format_field_value(value))
        self.field.textChanged.connect(lambda: self.commit(self.field.text or ABSENT))
        self._set_field_widget(self.field, node)


class JsonEditor(Editor):
    """A text area for entering a form field's value as JSON.

    Input that is not valid JSON is stored as a string, so that nothing typed is lost.
    """

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        is_plain_text = isinstance(value, str) and parse_json(value) is ABSENT
        json_text = "" if value is ABSENT else json.dumps(value, indent=2, ensure_ascii=False)
        self.field = GrowingTextArea(value if is_plain_text else json_text, monospace=True)
        self.field.setPlaceholderText(format_field_value(node.get("default")))
        self.field.setAccessibleName(node.title)
        self.field.textChanged.connect(self._read)
        self._warning_label = MessageLabel()
        self.setLayout(column(self.field, self._warning_label, spacing=3))
        self._show_syntax_warning(self.field.text)
        self.setFocusProxy(self.field)

    def _read(self) -> None:
        text = self.field.text
        parsed = parse_json(text)
        self._show_syntax_warning(text)
        self.commit(text if parsed is ABSENT and text.strip() else parsed)

    def _show_syntax_warning(self, text: str) -> None:
        """Warn if `text` starts like a JSON object or list but is not valid JSON."""
        self._warning_label.show_message("")
        if text.lstrip().startswith(("{", "[")):
            try:
                JsonFile(Path(), text)
            except FileError as error:
                [problem] = error.problems
                self._warning_label.show_message(
                    f"Line {problem.line}: {problem.message_with_fix}", "warning"
                )
