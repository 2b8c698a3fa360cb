"""The field that holds a scenario's rows of variables, or names their CSV file."""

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
from voicelab_gui.util.files import FileStamp, read_file_stamp
from voicelab_gui.util.text import suggest_closest


@lru_cache(maxsize=16)
def _table(path: Path, version: FileStamp, wanted: frozenset[str]) -> list[dict[str, str]]:
    """Kept, since a scenario is checked again at every keystroke."""
    return read_table(path, wanted)


def _from_csv(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str):
        return value
    path = resolve_existing_file(value, info)
    try:
        return _table(
            path, read_file_stamp(path), frozenset(use[1] for use in iter_variable_uses(info.data))
        )
    except FileError as error:
        [problem] = error.problems
        raise make_validation_error(
            f"{path.name}, line {problem.line}: {problem.message}", problem.fix
        ) from None


def serialize_rows(rows: Sequence[VariableRow]) -> list[dict[str, Any]]:
    """Return the rows for an export or a run, whose JSON would turn 12.50 into 12.5.

    A cell can be used both as a number and in a text, so it is stored as {"$number": "12.50"}.
    """
    return [
        {
            name: {"$number": str(cell)} if isinstance(cell, VerbatimNumber) else cell
            for name, cell in row.items()
        }
        for row in rows
    ]


def _from_stored(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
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
    BeforeValidator(_from_csv),
    AfterValidator(_from_stored),
    WithJsonSchema(_SCHEMA),
]


def find_row_problems(scenario: Config, rows: Sequence[VariableRow]) -> Iterator[FieldProblem]:
    uses = list(iter_variable_uses(scenario))
    if not rows:
        for place, name, _ in uses[:1]:
            message = f'This scenario has no variables, so "{name}" is not filled in.'
            yield FieldProblem(place, message, "Add a row under Variables.", "warning")
        return
    if not uses:
        example = "{{" + next(iter(rows[0]), "name") + "}}"
        message = "No text uses these variables, so every row makes the same call."
        yield FieldProblem(("variables",), message, f"Write {example} where it belongs.", "warning")
    spellings = {
        name: normalize_column_name(name) for name in {name: None for row in rows for name in row}
    }
    for place, name, form in uses:
        if form not in ("", "number"):
            yield FieldProblem(place, f'"|{form}" means nothing here.', 'Only "|number" does.')
        columns = [
            column for column, plain in spellings.items() if plain == normalize_column_name(name)
        ]
        if not columns:
            yield FieldProblem(
                place, f'No column is called "{name}".', suggest_closest(name, spellings)
            )
            continue
        for number, row in enumerate(rows, 1):
            cell = next((row[column] for column in columns if column in row), "")
            if form and parse_cell_number(cell) is None:
                message = f'In row {number}, "{name}" is not a number.'
                yield FieldProblem(("variables",), message, "Write it in digits, such as 1.5.")
                break
            if cell in ("", None):
                # An empty phrase to look for would decide the verdict by itself.
                severity: Any = "error" if place[0] == "metrics" else "warning"
                message = f'Row {number} has no "{name}".'
                yield FieldProblem(("variables",), message, "Fill it in.", severity)
                break
