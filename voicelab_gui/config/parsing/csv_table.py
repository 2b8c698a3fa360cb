"""Reads CSV files, allowing for the separators, encodings and title rows of spreadsheets."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple, NoReturn

from voicelab_gui.config.parsing.data_file import MAX_VALUES, read_text_and_encoding
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Problem

MAX_ROWS = 100_000
_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_ROWS_TO_SEARCH = 20
_TOO_MANY_CELLS = (f"This table has over {MAX_VALUES:,} cells.", "Split it up.")
_Row = tuple[int, list[str]]


class CsvTable(NamedTuple):
    """The rows of a CSV file, each keyed by column name, and their line numbers."""

    rows: list[dict[str, str]]
    line_numbers: list[int]
    """The line of the file on which each row begins."""
    header_line: int


def normalize_column_name(name: str) -> str:
    """Normalise a column name, so that "First Name", "first_name" and "first-name" are equal."""
    return "_".join(re.split(r"[\s_-]+", name.strip().casefold()))


def read_table(path: Path, wanted: Collection[str] = ()) -> list[dict[str, str]]:
    """Return the rows of a CSV file, each as a dictionary keyed by column name.

    `wanted` lists the columns that the caller expects, which helps to tell the header row from a
    title above it. Raises FileError if the file is not a valid table.
    """
    return read_numbered_table(path, wanted).rows


def read_numbered_table(path: Path, wanted: Collection[str] = ()) -> CsvTable:
    """Read a CSV file as `read_table` does, and also return the line number of each row."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        _raise_problem(path, "This is a spreadsheet, not a CSV file.", "Save it as CSV UTF-8.")
    text = read_text_and_encoding(path)[0]
    if max(map(text.count, _SEPARATORS)) > MAX_VALUES:
        _raise_problem(path, *_TOO_MANY_CELLS)
    names = set(map(normalize_column_name, wanted))
    separator, header_line = _detect_layout(path, text, names)
    rows = list(islice(_iter_rows(path, text, separator), MAX_ROWS + _ROWS_TO_SEARCH + 2))
    rows = [row for row in rows if row[0] >= header_line]
    if len(rows) < 2:
        _raise_problem(
            path,
            "This table has no rows.",
            "Put the column names in the first row, and add at least one row of values.",
        )
    if len(rows) > MAX_ROWS + 1:
        _raise_problem(path, f"This table has over {MAX_ROWS:,} rows.", "Split it up.")
    (line, header), *body = rows
    if len(header) * len(body) > MAX_VALUES:
        _raise_problem(path, *_TOO_MANY_CELLS)
    known = [normalize_column_name(name) for name in header if name]
    if duplicate := next((name for name, uses in Counter(known).items() if uses > 1), None):
        _raise_problem(path, f'Two columns are called "{duplicate}".', "Rename one of them.", line)
    for line, cells in body:
        if len(cells) > len(header):
            message = f"This row has {len(cells)} cells, but only {len(header)} columns are named."
            _raise_problem(
                path, message, f'Put quotes around text that contains "{separator}".', line
            )
    objects = [
        {name: cells[n] if n < len(cells) else "" for n, name in enumerate(header) if name}
        for _, cells in body
    ]
    return CsvTable(objects, [line for line, _ in body], header_line)


def _iter_rows(path: Path, text: str, separator: str, *, strict: bool = True) -> Iterator[_Row]:
    """Yield the first line number and the cells of each row that is not empty.

    Empty cells at the end of a row are dropped.
    """
    source = io.StringIO(text, newline=None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not re.fullmatch("sep=.?", cells[0]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        fix = "Look for a quote that is not closed."
        _raise_problem(path, f"This is not valid CSV: {error}.", fix, line)


def _detect_layout(path: Path, text: str, wanted: set[str]) -> tuple[str, int]:
    """Return the most likely separator, and the line number of the most likely header row."""
    best: tuple[tuple[int, ...], str, int] = ((), ",", 0)
    for separator in _SEPARATORS:
        rows = list(islice(_iter_rows(path, text, separator, strict=False), _ROWS_TO_SEARCH))
        widths = [len(cells) for _, cells in rows]
        for number, (line, cells) in enumerate(rows):
            found = len(wanted.intersection(map(normalize_column_name, cells)))
            is_widest = len(cells) > 1 and len(cells) >= max(widths[number:])
            is_first_wide = len(cells) > 1 and max(widths[:number], default=1) == 1
            is_header = is_first_wide or (is_widest and widths[number + 1 :] > [])
            same_width_rows = widths[number + 1 :].count(len(cells)) if is_header else 0
            rank = (found, is_header, same_width_rows, -number, len(cells))
            if rank > best[0]:
                is_one_column = len(cells) == 1 and separator not in text.splitlines()[line - 1]
                best = rank, _NO_SEPARATOR if is_one_column else separator, line
    return best[1:]


def _raise_problem(path: Path, message: str, fix: str, line: int = 1) -> NoReturn:
    raise FileError([Problem(path, message, fix, line)]) from None
