"""Finds `{{name}}` variables in a scenario, and fills them in from a row of values."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from voicelab_gui.config.models.base import Config
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.config.parsing.csv_table import normalize_column_name
from voicelab_gui.config.parsing.data_file import VerbatimNumber
from voicelab_gui.core.problems import KeyPath

VariableRow = Mapping[str, Any]

_VARIABLE = re.compile(r"\{\{([^{}|]+)(?:\|([^{}]*))?\}\}")
# Variables are not filled in within these fields. Tool and agent definitions may use double braces
# for other purposes.
_FIELDS_WITHOUT_VARIABLES = {
    "parameters",
    "variables",
    "tags",
    "only_agents",
    "agent",
    "schema_address",
}


def iter_variable_uses(value: Any, place: KeyPath = ()) -> Iterator[tuple[KeyPath, str, str]]:
    """Yield the key path, name and modifier of each `{{name}}` variable in `value`.

    The modifier is the text after the bar, as in `{{price|number}}`, or "" if there is no bar.
    """
    if isinstance(value, str):
        if "{{" in value:
            for use in _VARIABLE.finditer(value):
                yield place, use[1].strip(), (use[2] or "").strip()
    elif isinstance(value, Config):
        for name in _list_fillable_fields(value):
            yield from iter_variable_uses(getattr(value, name), (*place, name))
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from iter_variable_uses(item, (*place, key))


def normalize_row_keys(row: VariableRow) -> dict[str, Any]:
    """Return a row with its column names normalised, so "First Name" matches `{{first_name}}`."""
    return {normalize_column_name(name): value for name, value in row.items()}


def parse_cell_number(value: Any) -> int | float | None:
    """Return a cell's value as a number, or None if it is not a finite number."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    if not math.isfinite(number):
        return None
    return int(value) if re.fullmatch(r"-?\d+", str(value)) else number


def fill_variables(value: Any, row: VariableRow, *, is_free_json: bool = False) -> Any:
    """Return a copy of `value` with its variables filled in from `row`.

    The keys of `row` must come from `normalize_row_keys`. `is_free_json` means that `value` is
    inside JSON of any shape, such as tool arguments. In such JSON, a string that is exactly one
    variable, such as "{{count}}", takes the cell's type and can become a number. Everywhere else, a
    string stays a string.
    """
    if isinstance(value, Config):
        changes = {
            name: fill_variables(getattr(value, name), row) for name in _list_fillable_fields(value)
        }
        return value.model_copy(update=changes)
    if isinstance(value, dict):
        return {key: fill_variables(item, row, is_free_json=True) for key, item in value.items()}
    if isinstance(value, list):
        return [fill_variables(item, row, is_free_json=is_free_json) for item in value]
    if not isinstance(value, str) or "{{" not in value:
        return value
    if is_free_json and (whole := _VARIABLE.fullmatch(value)):
        cell = row.get(normalize_column_name(whole[1]), "")
        return parse_cell_number(cell) if whole[2] else cell
    return _VARIABLE.sub(
        lambda use: format_cell_value(row.get(normalize_column_name(use[1]), "")), value
    )


def format_cell_value(cell: Any) -> str:
    """Return a cell as text. A string is unchanged, and any other value is written as JSON."""
    return (
        str(cell)
        if isinstance(cell, str | VerbatimNumber)
        else json.dumps(cell, ensure_ascii=False)
    )


def _list_fillable_fields(model: Config) -> list[str]:
    """Return the fields of a pydantic object that are set and may hold `{{name}}` variables."""
    if isinstance(model, Tool):
        return sorted(model.model_fields_set & {"mock"})
    return sorted(model.model_fields_set - _FIELDS_WITHOUT_VARIABLES)
