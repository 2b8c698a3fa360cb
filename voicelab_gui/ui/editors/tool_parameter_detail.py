"""The form for the selected parameter in a tool's parameter editor."""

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
    """A form that edits one tool parameter: its name, type, description and allowed values."""

    edited = Signal()
    renamed = Signal(str, str)
    """Emitted with the old name and the new name when a top-level parameter is renamed."""

    def __init__(self, parameters: ParameterTree) -> None:
        super().__init__()
        self._parameters = parameters
        self._is_loading = False
        self.place: KeyPath = ()
        self.name = line_field(accessible_name="Parameter name")
        self.type = ComboBox("Parameter type")
        self.required = QCheckBox("Required")
        self.nullable = QCheckBox("May be null")
        self.description = GrowingTextArea(accessible_name="Parameter description")
        self.choices = GrowingTextArea(accessible_name="Allowed values")
        self.choices.setPlaceholderText("One value per line. Leave empty to allow any value.")
        self.other_keywords = GrowingTextArea(accessible_name="Other rules", monospace=True)
        self.other_keywords.setPlaceholderText('{"default": 1, "minimum": 1}')
        self.other_keywords.setToolTip(
            'Extra JSON Schema rules for this parameter, such as {"minimum": 1}.'
        )
        self.message_label = MessageLabel()
        self._choices_row = frame(labelled_row("Allowed values", self.choices, _LABEL_WIDTH))
        self.setLayout(
            column(
                labelled_row("Name", self.name, _LABEL_WIDTH),
                labelled_row("Type", self.type, _LABEL_WIDTH),
                labelled_row("", frame(row(self.required, self.nullable, STRETCH)), _LABEL_WIDTH),
                labelled_row("Description", self.description, _LABEL_WIDTH),
                self._choices_row,
                labelled_row("Other rules", self.other_keywords, _LABEL_WIDTH),
                self.message_label,
                STRETCH,
            )
        )
        for signal, edit in (
            (self.name.textChanged, self._rename),
            (self.type.currentIndexChanged, self._change_type),
            (self.required.toggled, self._set_required),
            (self.nullable.toggled, self._set_nullable),
            (self.description.textChanged, self._set_description),
            (self.choices.textChanged, self._set_allowed_values),
            (self.other_keywords.textChanged, self._set_other_keywords),
        ):
            signal.connect(lambda *_, edit=edit: self._apply_edit(edit))

    def show_parameter(self, place: KeyPath) -> None:
        """Show the tool parameter at the key path `place`, such as ("properties", "date")."""
        self._is_loading = True
        self.place = place
        subschema = self._parameters.get_subschema(place)
        has_name = is_property(place)
        self.name.setText(str(place[-1]) if has_name else "each item")
        self.name.setEnabled(has_name)
        self.required.setEnabled(has_name)
        self.required.setChecked(self._parameters.is_required(place))
        self.nullable.setChecked("null" in get_declared_types(subschema))
        self.type.clear()
        self.type.addItems(
            list(dict.fromkeys([*JSON_SCHEMA_TYPES, "any", get_main_type(subschema)]))
        )
        self.type.setCurrentText(get_main_type(subschema))
        self.description.setPlainText(format_field_value(subschema.get("description")))
        choices = subschema["enum"] if isinstance(subschema.get("enum"), list) else []
        self.choices.setPlainText(
            "\n".join(format_field_value(choice) for choice in choices if choice is not None)
        )
        other = self._parameters.other_keywords(place)
        self.other_keywords.setPlainText(json.dumps(other, ensure_ascii=False) if other else "")
        self.message_label.show_message("")
        self._update_fields_for_type()
        self._is_loading = False

    def _apply_edit(self, edit: Callable[[], str | None]) -> None:
        """Apply a change to the parameter by calling `edit`, and show any warning it returns.

        A warning, such as that a name is already taken, means that the change was refused.
        """
        if not self._is_loading:
            warning = edit() or ""
            self.message_label.show_message(warning, "warning")
            if not warning:
                self._update_fields_for_type()
                self.edited.emit()

    def _update_fields_for_type(self) -> None:
        subschema = self._parameters.get_subschema(self.place)
        can_have_choices = get_main_type(subschema) not in ("object", "array", "boolean")
        self._choices_row.setVisible(can_have_choices or "enum" in subschema)
        self.nullable.setEnabled(bool(get_declared_types(subschema)))

    def _rename(self) -> str | None:
        if place := self._parameters.rename(self.place, self.name.text()):
            old = self.place
            self.place = place
            if len(place) == 2:
                self.renamed.emit(old[-1], place[-1])
            return None
        cause = (
            "Another parameter has that name" if self.name.text() else "A parameter needs a name"
        )
        return f'{cause}, so the name is still "{self.place[-1]}".'

    def _change_type(self) -> None:
        self._parameters.set_type(self.place, self.type.currentText())
        if self.choices.text and self.type.currentText() in ("string", "integer", "number"):
            self._set_allowed_values()

    def _set_required(self) -> None:
        self._parameters.set_required(self.place, self.required.isChecked())

    def _set_nullable(self) -> None:
        self._parameters.set_nullable(self.place, self.nullable.isChecked())

    def _set_description(self) -> None:
        self._parameters.set_keyword(self.place, "description", self.description.text)

    def _set_allowed_values(self) -> None:
        subschema = self._parameters.get_subschema(self.place)
        is_text = get_main_type(subschema) in ("string", "array")
        values = [
            line if is_text or (parsed := parse_json(line)) is ABSENT else parsed
            for line in self.choices.text.split("\n")
            if line.strip()
        ]
        null = [None] if values and "null" in get_declared_types(subschema) else []
        self._parameters.set_keyword(self.place, "enum", [*values, *null])

    def _set_other_keywords(self) -> str | None:
        keywords = parse_json(self.other_keywords.text.strip() or "{}")
        if not isinstance(keywords, dict):
            return '"Other rules" is not a JSON object, so its last valid value is used.'
        self._parameters.set_other_keywords(self.place, keywords)
        return None
