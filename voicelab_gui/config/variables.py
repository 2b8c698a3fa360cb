"""`{{name}}` in a scenario's texts, and the rows of values that fill it."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

from voicelab_gui.config.base import Config
from voicelab_gui.config.datafile import WrittenNumber
from voicelab_gui.config.table import plain_name
from voicelab_gui.core.problems import Place

Row = Mapping[str, Any]

_VARIABLE = re.compile(r"\{\{([^{}|]+)(?:\|([^{}]*))?\}\}")
# A tool's definition belongs to the agent, and may use braces for its own ends.
_LEFT_ALONE = {"parameters", "variables", "tags", "only_agents", "agent", "schema_address"}


def variables_in(value: Any, place: Place = ()) -> Iterator[tuple[Place, str, str]]:
    """Each use: its place, the variable's name, and what follows its bar, if anything."""
    if isinstance(value, str):
        if "{{" in value:
            for use in _VARIABLE.finditer(value):
                yield place, use[1].strip(), (use[2] or "").strip()
    elif isinstance(value, Config):
        for name in _fillable(value):
            yield from variables_in(getattr(value, name), (*place, name))
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from variables_in(item, (*place, key))


def by_plain_name(row: Row) -> dict[str, Any]:
    return {plain_name(name): value for name, value in row.items()}


def as_number(value: Any) -> int | float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    if not math.isfinite(number):
        return None
    return int(value) if re.fullmatch(r"-?\d+", str(value)) else number


def filled(value: Any, row: Row, *, free: bool = False) -> Any:
    """`row` is keyed by plain name. Only in `free` JSON can a variable become a number."""
    if isinstance(value, Config):
        changes = {name: filled(getattr(value, name), row) for name in _fillable(value)}
        return value.model_copy(update=changes)
    if isinstance(value, dict):
        return {key: filled(item, row, free=True) for key, item in value.items()}
    if isinstance(value, list):
        return [filled(item, row, free=free) for item in value]
    if not isinstance(value, str) or "{{" not in value:
        return value
    if free and (whole := _VARIABLE.fullmatch(value)):
        cell = row.get(plain_name(whole[1]), "")
        return as_number(cell) if whole[2] else cell
    return _VARIABLE.sub(lambda use: as_text(row.get(plain_name(use[1]), "")), value)


def as_text(cell: Any) -> str:
    return (
        str(cell) if isinstance(cell, str | WrittenNumber) else json.dumps(cell, ensure_ascii=False)
    )


def _fillable(part: Config) -> list[str]:
    is_tool = getattr(part, "KIND", "") == "tool"
    names = part.model_fields_set & {"mock"} if is_tool else part.model_fields_set - _LEFT_ALONE
    return sorted(names)
