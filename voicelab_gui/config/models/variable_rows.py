"""Defines and validates a scenario's `variables`: rows of test data, or a CSV file's path."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, WithJsonSchema

from voicelab_gui.config.models.base import (
    Config,
    FieldProblem,
    make_validation_error,
    resolve_existing_file,
)
from voicelab_gui.config.models.variables import VariableRow, iter_variable_uses, parse_cell_number
from voicelab_gui.config.parsing.csv_table import MAX_ROWS, normalize_column_name, read_table
from voicelab_gui.config.parsing.data_file import VerbatimNumber, parse_verbatim_float
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Severity
from voicelab_gui.util.files import FileStamp, read_file_stamp
from voicelab_gui.util.text import suggest_closest


@lru_cache(maxsize=16)
def _read_cached_table(
    path: Path, version: FileStamp, wanted: frozenset[str]
) -> list[dict[str, str]]:
    """Read a CSV table, with caching, because a scenario is validated on every keystroke.

    `version` is part of the cache key, so that a changed file is read again.
    """
    return read_table(path, wanted)


def _load_rows_if_path(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str):
        return value
    path = resolve_existing_file(value, info)
    try:
        return _read_cached_table(
            path, read_file_stamp(path), frozenset(use[1] for use in iter_variable_uses(info.data))
        )
    except FileError as error:
        [problem] = error.problems
        raise make_validation_error(
            f"{path.name}, line {problem.line}: {problem.message}", problem.fix
        ) from None


def serialize_rows(rows: Sequence[VariableRow]) -> list[dict[str, Any]]:
    """Return variable rows in the form that is stored in an export or a run.

    A number such as 12.50 is stored as {"$number": "12.50"}. As a plain JSON number it would lose
    its last zero, and "It costs {{price}}" would then become "It costs 12.5".
    """
    return [
        {
            name: {"$number": str(cell)} if isinstance(cell, VerbatimNumber) else cell
            for name, cell in row.items()
        }
        for row in rows
    ]


def _deserialize_rows(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Turn each {"$number": "12.50"} cell that `serialize_rows` wrote back into a number."""

    def read(cell: Any) -> Any:
        text = cell.get("$number") if isinstance(cell, dict) else None
        return (
            parse_verbatim_float(text)
            if isinstance(text, str) and parse_cell_number(text) is not None
            else cell
        )

    return [{name: read(cell) for name, cell in row.items()} for row in rows]


_SCHEMA = {"anyOf": [{"type": "array", "items": {"type": "object"}}, {"type": "string"}]}
VariableRows = Annotated[
    list[dict[str, Any]],
    Field(max_length=MAX_ROWS),
    BeforeValidator(_load_rows_if_path),
    AfterValidator(_deserialize_rows),
    WithJsonSchema(_SCHEMA),
]


def find_row_problems(scenario: Config, rows: Sequence[VariableRow]) -> Iterator[FieldProblem]:
    """Yield the problems in a scenario's use of variables, such as an unknown column."""
    uses = list(iter_variable_uses(scenario))
    if not rows:
        for place, name, _ in uses[:1]:
            message = f'This scenario has no variables, so "{name}" is not filled in.'
            yield FieldProblem(
                place, message, 'Add a row under "Variables" ("variables" in the file).', "warning"
            )
        return
    if not uses:
        example = "{{" + next(iter(rows[0]), "name") + "}}"
        message = "The scenario does not use these variables, so every row makes the same call."
        yield FieldProblem(
            ("variables",),
            message,
            f"Write {example} in the scenario where the value should appear.",
            "warning",
        )
    normalized_names = {
        name: normalize_column_name(name) for name in {name: None for row in rows for name in row}
    }
    for place, name, modifier in uses:
        if modifier not in ("", "number"):
            yield FieldProblem(
                place,
                f'"|{modifier}" is not a known variable modifier.',
                "Write {{name|number}} to insert the value as a number, or just {{name}}.",
            )
        columns = [
            column
            for column, normalized in normalized_names.items()
            if normalized == normalize_column_name(name)
        ]
        if not columns:
            yield FieldProblem(
                place,
                f'No column is called "{name}" in the scenario variables.',
                suggest_closest(name, normalized_names),
            )
            continue
        for number, row in enumerate(rows, 1):
            cell = next((row[column] for column in columns if column in row), "")
            if modifier and parse_cell_number(cell) is None:
                message = f'In row {number}, "{name}" is not a number.'
                yield FieldProblem(
                    ("variables",), message, "Write the number in digits, such as 1.5."
                )
                break
            if cell in ("", None):
                # An empty cell is an error in a metric, because searching for empty text would
                # decide the score whatever the agent said.
                severity: Severity = "error" if place[0] == "metrics" else "warning"
                message = f'Row {number} has no value for "{name}".'
                yield FieldProblem(
                    ("variables",), message, "Enter a value in the empty cell.", severity
                )
                break
