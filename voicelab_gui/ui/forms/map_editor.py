"""The editor for an object whose keys the user chooses, such as a tool call's arguments."""

import json
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from voicelab_gui.ui.forms.base import ABSENT, Editor, EditorContext
from voicelab_gui.ui.forms.schema_node import SchemaNode
from voicelab_gui.ui.forms.value_editors import parse_json
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    ComboBox,
    MessageLabel,
    column,
    delete_widget,
    icon_button,
    link_button,
    row,
)
from voicelab_gui.ui.widgets.text_fields import line_field


class _Pair(QWidget):
    """One row of a `MapEditor`: a name, a value, and whether the value is text or JSON."""

    def __init__(self, owner: "MapEditor", key: str, value: Any) -> None:
        super().__init__()
        is_text = isinstance(value, str)
        value_text = value if is_text else json.dumps(value, ensure_ascii=False)
        self.key = line_field(key, "Name", "Name")
        self.text = line_field(value_text, "Value", "Value")
        self.text.returnPressed.connect(owner.add_button.click)
        # The text "4417" and the number 4417 are different arguments, so the user chooses the type.
        self.form = ComboBox("Value type")
        self.form.addItems(["Text", "JSON"])
        self.form.setToolTip("Choose JSON if the value is not text, such as 42, true or a list.")
        self.form.setCurrentIndex(0 if is_text else 1)
        self.form.setFixedWidth(76)
        for signal in (self.key.textChanged, self.text.textChanged, self.form.currentIndexChanged):
            signal.connect(owner.commit_pairs)
        remove = icon_button("close", "Remove", partial(owner.remove, self))
        layout = row(self.key, self.text, self.form, remove)
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        self.setLayout(layout)

    @property
    def parsed(self) -> Any:
        """The value typed in this row, or the `ABSENT` marker if it should be JSON but is not."""
        return parse_json(self.text.text()) if self.form.currentIndex() else self.text.text()


class MapEditor(Editor):
    """A form widget that edits a JSON object as rows of names and values."""

    is_compact = False

    def __init__(self, node: SchemaNode, value: Any, context: EditorContext) -> None:
        super().__init__(value)
        self.pairs: list[_Pair] = []
        self._column = column(spacing=4)
        self._warning_label = MessageLabel()
        self.add_button = link_button("Add", lambda: self._append("", "").key.setFocus(), "plus")
        self.add_button.setAccessibleName(f"Add to {node.title}")
        self.setLayout(
            column(self._column, self._warning_label, row(self.add_button, STRETCH), spacing=4)
        )
        self.setFocusProxy(self.add_button)
        initial = node.get("default") if value is ABSENT else value
        for key, item in initial.items() if isinstance(initial, dict) else ():
            self._append(key, item)

    def remove(self, pair: _Pair) -> None:
        self.pairs.remove(pair)
        self.add_button.setFocus()
        delete_widget(pair)
        self.commit_pairs()

    def commit_pairs(self) -> None:
        """Store the name and value rows as a JSON object, warning of duplicates and bad JSON."""
        result = {}
        warnings = []
        for pair in self.pairs:
            key, text, value = pair.key.text(), pair.text.text(), pair.parsed
            if key in result:
                warnings.append(f'"{key}" is listed twice. Only its last value is saved.')
            if value is ABSENT:
                warnings.append(f'The value of "{key}" is not valid JSON, so it is saved as text.')
            if key or text:
                result[key] = text if value is ABSENT else value
        self._warning_label.show_message("\n".join(warnings), "warning")
        self.commit(result)

    def _append(self, key: str, value: Any) -> _Pair:
        pair = _Pair(self, key, value)
        self.pairs.append(pair)
        self._column.addWidget(pair)
        return pair
