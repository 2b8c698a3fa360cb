"""The field that holds a scenario's rows of variables, or names their CSV file."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, WithJsonSchema

from voicelab_gui.config.base import Config, Finding, existing_file, invalid
from voicelab_gui.config.datafile import WrittenNumber, read_float
from voicelab_gui.config.table import MOST_ROWS, plain_name, read_table
from voicelab_gui.config.variables import Row, as_number, variables_in
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.files import Stamp, stamp
from voicelab_gui.core.problems import suggest


@lru_cache(maxsize=16)
def _table(path: Path, version: Stamp, wanted: frozenset[str]) -> list[dict[str, str]]:
    """Kept, since a scenario is checked again at every keystroke."""
    return read_table(path, wanted)


def _from_csv(value: Any, info: ValidationInfo) -> Any:
    if not isinstance(value, str):
        return value
    path = existing_file(value, info)
    try:
        return _table(path, stamp(path), frozenset(use[1] for use in variables_in(info.data)))
    except FileError as error:
        [problem] = error.problems
        raise invalid(f"{path.name}, line {problem.line}: {problem.message}", problem.fix) from None


def stored_rows(rows: Sequence[Row]) -> list[dict[str, Any]]:
    """Return the rows for an export or a run, whose JSON would turn 12.50 into 12.5.

    A cell can be used both as a number and in a text, so it is stored as {"$number": "12.50"}.
    """
    return [
        {
            name: {"$number": str(cell)} if isinstance(cell, WrittenNumber) else cell
            for name, cell in row.items()
        }
        for row in rows
    ]


def _from_stored(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    def read(cell: Any) -> Any:
        text = cell.get("$number") if isinstance(cell, dict) else None
        return read_float(text) if isinstance(text, str) and as_number(text) is not None else cell

    return [{name: read(cell) for name, cell in row.items()} for row in rows]


_SCHEMA = {"anyOf": [{"type": "array", "items": {"type": "object"}}, {"type": "string"}]}
Rows = Annotated[
    list[dict[str, Any]],
    Field(max_length=MOST_ROWS),
    BeforeValidator(_from_csv),
    AfterValidator(_from_stored),
    WithJsonSchema(_SCHEMA),
]


def review_rows(scenario: Config, rows: Sequence[Row]) -> Iterator[Finding]:
    uses = list(variables_in(scenario))
    if not rows:
        for place, name, _ in uses[:1]:
            message = f'This scenario has no variables, so "{name}" is not filled in.'
            yield Finding(place, message, "Add a row under Variables.", "warning")
        return
    if not uses:
        example = "{{" + next(iter(rows[0]), "name") + "}}"
        message = "No text uses these variables, so every row makes the same call."
        yield Finding(("variables",), message, f"Write {example} where it belongs.", "warning")
    spellings = {name: plain_name(name) for name in {name: None for row in rows for name in row}}
    for place, name, form in uses:
        if form not in ("", "number"):
            yield Finding(place, f'"|{form}" means nothing here.', 'Only "|number" does.')
        columns = [column for column, plain in spellings.items() if plain == plain_name(name)]
        if not columns:
            yield Finding(place, f'No column is called "{name}".', suggest(name, spellings))
            continue
        for number, row in enumerate(rows, 1):
            cell = next((row[column] for column in columns if column in row), "")
            if form and as_number(cell) is None:
                message = f'In row {number}, "{name}" is not a number.'
                yield Finding(("variables",), message, "Write it in digits, such as 1.5.")
                break
            if cell in ("", None):
                # An empty phrase to look for would decide the verdict by itself.
                severity: Any = "error" if place[0] == "metrics" else "warning"
                message = f'Row {number} has no "{name}".'
                yield Finding(("variables",), message, "Fill it in.", severity)
                break
