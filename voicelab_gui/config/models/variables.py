"""`{{name}}` in a scenario's texts, and the rows of values that fill it."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from voicelab_gui.config.models.base import Config
from voicelab_gui.config.parsing.csv_table import normalize_column_name
from voicelab_gui.config.parsing.data_file import VerbatimNumber
from voicelab_gui.core.problems import KeyPath

VariableRow = Mapping[str, Any]

_VARIABLE = re.compile(r"\{\{([^{}|]+)(?:\|([^{}]*))?\}\}")
# A tool's definition belongs to the agent, and may use braces for its own ends.
_LEFT_ALONE = {"parameters", "variables", "tags", "only_agents", "agent", "schema_address"}


def iter_variable_uses(value: Any, place: KeyPath = ()) -> Iterator[tuple[KeyPath, str, str]]:
    """Each use: its place, the variable's name, and what follows its bar, if anything."""
    if isinstance(value, str):
        if "{{" in value:
            for use in _VARIABLE.finditer(value):
                yield place, use[1].strip(), (use[2] or "").strip()
    elif isinstance(value, Config):
        for name in _fillable(value):
            yield from iter_variable_uses(getattr(value, name), (*place, name))
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from iter_variable_uses(item, (*place, key))


def normalize_row_keys(row: VariableRow) -> dict[str, Any]:
    return {normalize_column_name(name): value for name, value in row.items()}


def parse_cell_number(value: Any) -> int | float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    if not math.isfinite(number):
        return None
    return int(value) if re.fullmatch(r"-?\d+", str(value)) else number


def fill_variables(value: Any, row: VariableRow, *, is_free_json: bool = False) -> Any:
    """`row` is keyed by plain name. Only in `free` JSON can a variable become a number."""
    if isinstance(value, Config):
        changes = {name: fill_variables(getattr(value, name), row) for name in _fillable(value)}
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
    return (
        str(cell)
        if isinstance(cell, str | VerbatimNumber)
        else json.dumps(cell, ensure_ascii=False)
    )


def _fillable(part: Config) -> list[str]:
    is_tool = getattr(part, "KIND", "") == "tool"
    names = part.model_fields_set & {"mock"} if is_tool else part.model_fields_set - _LEFT_ALONE
    return sorted(names)
