"""The fields of the one parameter that is chosen in the tree."""

import json
from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QFrame

from voicelab_gui.config.editing.parameter_tree import ParameterTree, is_property
from voicelab_gui.config.tools.parameter_schema import (
    JSON_SCHEMA_TYPES,
    get_declared_types,
    get_main_type,
)
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.ui.forms.base import ABSENT
from voicelab_gui.ui.forms.value_editors import format_field_value, parse_json
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    ComboBox,
    MessageLabel,
    column,
    frame,
    labelled_row,
    row,
)
from voicelab_gui.ui.widgets.text_fields import GrowingTextArea, line_field

_LABEL_WIDTH = 84


class ParameterDetail(QFrame):
    edited = Signal()
    renamed = Signal(str, str)
    """For a parameter at the top: its old name and its new."""

    def __init__(self, parameters: ParameterTree) -> None:
        super().__init__()
        self._parameters = parameters
        self._filling = False
        self.place: KeyPath = ()
        self.name = line_field(accessible_name="Parameter name")
        self.type = ComboBox("Parameter type")
        self.required, self.nullable = QCheckBox("Required"), QCheckBox("May be null")
        self.description = GrowingTextArea(accessible_name="Parameter description")
        self.choices = GrowingTextArea(accessible_name="Allowed values")
        self.choices.setPlaceholderText("One to a line. Empty allows any.")
        self.other_keywords = GrowingTextArea(accessible_name="Other keywords", monospace=True)
        self.other_keywords.setPlaceholderText('{"default": 1, "minimum": 1}')
        self.message_label = MessageLabel()
        self._choices_row = frame(labelled_row("Allowed values", self.choices, _LABEL_WIDTH))
        self.setLayout(
            column(
                labelled_row("Name", self.name, _LABEL_WIDTH),
                labelled_row("Type", self.type, _LABEL_WIDTH),
                labelled_row("", frame(row(self.required, self.nullable, STRETCH)), _LABEL_WIDTH),
                labelled_row("Description", self.description, _LABEL_WIDTH),
                self._choices_row,
                labelled_row("Other keywords", self.other_keywords, _LABEL_WIDTH),
                self.message_label,
                STRETCH,
            )
        )
        for signal, edit in (
            (self.name.textChanged, self._rename),
            (self.type.currentIndexChanged, self._retype),
            (self.required.toggled, self._require),
            (self.nullable.toggled, self._allow_null),
            (self.description.textChanged, self._describe),
            (self.choices.textChanged, self._restrict),
            (self.other_keywords.textChanged, self._set_other),
        ):
            signal.connect(lambda *_, edit=edit: self._take(edit))

    def show_parameter(self, place: KeyPath) -> None:
        self._filling, self.place = True, place
        part, named = self._parameters.get_subschema(place), is_property(place)
        self.name.setText(str(place[-1]) if named else "each item")
        self.name.setEnabled(named)
        self.required.setEnabled(named)
        self.required.setChecked(self._parameters.is_required(place))
        self.nullable.setChecked("null" in get_declared_types(part))
        self.type.clear()
        self.type.addItems(list(dict.fromkeys([*JSON_SCHEMA_TYPES, "any", get_main_type(part)])))
        self.type.setCurrentText(get_main_type(part))
        self.description.setPlainText(format_field_value(part.get("description")))
        choices = part["enum"] if isinstance(part.get("enum"), list) else []
        self.choices.setPlainText(
            "\n".join(format_field_value(each) for each in choices if each is not None)
        )
        other = self._parameters.other_keywords(place)
        self.other_keywords.setPlainText(json.dumps(other, ensure_ascii=False) if other else "")
        self.message_label.show_message("")
        self._fit_type()
        self._filling = False

    def _take(self, edit: Callable[[], str | None]) -> None:
        if not self._filling:
            self.message_label.show_message(refusal := edit() or "", "warning")
            if not refusal:
                self._fit_type()
                self.edited.emit()

    def _fit_type(self) -> None:
        part = self._parameters.get_subschema(self.place)
        is_plain = get_main_type(part) not in ("object", "array", "boolean")
        self._choices_row.setVisible(is_plain or "enum" in part)
        self.nullable.setEnabled(bool(get_declared_types(part)))

    def _rename(self) -> str | None:
        if place := self._parameters.rename(self.place, self.name.text()):
            old, self.place = self.place, place
            if len(place) == 2:
                self.renamed.emit(old[-1], place[-1])
            return None
        cause = "Another parameter here has that name" if self.name.text() else "It needs a name"
        return f'{cause}, so it is still "{self.place[-1]}".'

    def _retype(self) -> None:
        self._parameters.set_type(self.place, self.type.currentText())
        if self.choices.text and self.type.currentText() in ("string", "integer", "number"):
            self._restrict()

    def _require(self) -> None:
        self._parameters.set_required(self.place, self.required.isChecked())

    def _allow_null(self) -> None:
        self._parameters.set_nullable(self.place, self.nullable.isChecked())

    def _describe(self) -> None:
        self._parameters.set_keyword(self.place, "description", self.description.text)

    def _restrict(self) -> None:
        part = self._parameters.get_subschema(self.place)
        is_text = get_main_type(part) in ("string", "array")
        values = [
            line if is_text or (parsed := parse_json(line)) is ABSENT else parsed
            for line in self.choices.text.split("\n")
            if line.strip()
        ]
        null = [None] if values and "null" in get_declared_types(part) else []
        self._parameters.set_keyword(self.place, "enum", [*values, *null])

    def _set_other(self) -> str | None:
        keywords = parse_json(self.other_keywords.text.strip() or "{}")
        if not isinstance(keywords, dict):
            return "These are not a JSON object yet, so the earlier keywords stand."
        self._parameters.set_other_keywords(self.place, keywords)
        return None
