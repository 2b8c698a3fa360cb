"""A run's calls in SQLite, so that a large run is listed without being read. It is only a cache."""

import hashlib
import os
import sqlite3
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_cache_path
from pydantic import BaseModel

from voicelab_gui.core.errors import InputError, WriteError
from voicelab_gui.core.outcomes import OUTCOMES, Outcome, ScoreStatus
from voicelab_gui.util.files import translate_write_errors

SORT_COLUMNS = (
    "outcome",
    "scenario",
    "agent",
    "repeat",
    "seconds",
    "latency_ms",
    "cost_usd",
    "cause",
)
_BEST_LAST = ("fail", "error", "invalid", "not_applicable", "pass")
_SHORTEST_INDEXED = 3
_SIGNS_OF_DAMAGE = (sqlite3.Error, LookupError, ValueError)
T = TypeVar("T")


class IndexCell(BaseModel, frozen=True, defer_build=True):
    status: ScoreStatus
    value: float | None = None
    share: float | None = None
    """From 0 for the worst to 1 for the best, where the metric says how good the call was."""
    advisory: bool = False


class IndexRow(BaseModel, frozen=True, defer_build=True):
    """All that a table or chart needs of one call."""

    id: str
    scenario: str
    agent: str
    repeat: int
    outcome: Outcome
    reason: str
    cause: str
    tags: list[str]
    persona: str
    line: str
    seconds: float | None
    latencies_ms: list[int]
    latency_ms: float | None
    cost_usd: float | None
    costs: dict[str, float | None]
    """By role."""
    means: dict[str, float]
    composites: dict[str, bool | None]
    scores: dict[str, IndexCell]
    flaky: bool = False
    checks_ran: int = 0
    checks_total: int = 0
    """Neither count includes advisory checks."""


@dataclass(frozen=True)
class IndexQuery:
    search: str = ""
    outcome: str = ""
    """One of the four, or "flaky"."""
    cause: str = ""
    agent: str = ""
    sort_by: str = ""
    """One of COLUMNS; or with `by_metric`, a metric's name."""
    by_metric: bool = False
    descending: bool = False


class RunIndex:
    """No connection is kept, so any thread may ask, and the file can be replaced at any time."""

    def __init__(self, run: Path, rebuild: Callable[[], None] | None = None) -> None:
        """`rebuild` is called when the file turns out to be damaged or gone."""
        self._rebuild = rebuild
        home = os.environ.get("VOICELAB_HOME") or user_cache_path("voicelab", appauthor=False)
        self._file = Path(home, "index", f"{hashlib.sha256(bytes(run)).hexdigest()[:24]}.sqlite")

    def write(self, rows: Sequence[tuple[IndexRow, str]], metadata: Mapping[str, str]) -> None:
        """Each row comes with the words to find it by. Raises WriteError."""
        draft = self._file.with_suffix(f".{uuid.uuid4().hex}.tmp")
        with translate_write_errors(self._file):
            draft.parent.mkdir(parents=True, exist_ok=True)
            try:
                with closing(sqlite3.connect(draft)) as database, database:
                    _fill(database, rows, metadata)
                draft.replace(self._file)
            except sqlite3.Error as error:
                raise WriteError(f"Could not write {self._file}: {error}.") from error
            finally:
                draft.unlink(missing_ok=True)

    def delete(self) -> None:
        with suppress(OSError):
            self._file.unlink()

    def read_metadata(self, name: str) -> str:
        """Raises InputError, as do the others, if the index cannot be read or mended."""
        asked = "SELECT value FROM facts WHERE name = ?"
        return self._mending(lambda: str(self._ask(asked, name)[0][0]))

    def read_rows(self) -> list[IndexRow]:
        asked = "SELECT row FROM rows"
        return self._mending(
            lambda: [IndexRow.model_validate_json(row) for [row] in self._ask(asked)]
        )

    def count(self, query: IndexQuery) -> int:
        where, values = _where(query)
        asked = f"SELECT count(*) FROM calls WHERE {where}"
        return self._mending(lambda: int(self._ask(asked, *values)[0][0]))

    def read_page(self, query: IndexQuery, offset: int, length: int) -> list[IndexRow]:
        return self._mending(lambda: self._page(query, offset, length))

    def _mending(self, read: Callable[[], T]) -> T:
        if self._rebuild:
            with suppress(*_SIGNS_OF_DAMAGE):
                return read()
            self._rebuild()
        try:
            return read()
        except _SIGNS_OF_DAMAGE as error:
            raise InputError(f"The index {self._file} cannot be read.") from error

    def _page(self, query: IndexQuery, offset: int, length: int) -> list[IndexRow]:
        (where, values), way = _where(query), " DESC" if query.descending else ""
        source, order = "calls", "n"
        if query.by_metric and self._ask(
            "SELECT 1 FROM places WHERE metric = ? LIMIT 1", query.sort_by
        ):
            # CROSS makes SQLite walk the stored order, and stop when the page is full.
            source = "places CROSS JOIN calls ON call = n AND metric = ? AND descending = ?"
            order, values = "place", [query.sort_by, query.descending, *values]
        elif query.sort_by in SORT_COLUMNS and not query.by_metric:
            order = f"{query.sort_by}{way} NULLS LAST, n"
        chosen = f"SELECT n FROM {source} WHERE {where} ORDER BY {order} LIMIT ? OFFSET ?"
        numbers = [number for [number] in self._ask(chosen, *values, length, offset)]
        marks = ",".join("?" * len(numbers))
        found = dict(self._ask(f"SELECT n, row FROM rows WHERE n IN ({marks})", *numbers))
        return [IndexRow.model_validate_json(found[number]) for number in numbers]

    def _ask(self, statement: str, *values: Any) -> list[Any]:
        address = f"{self._file.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True)) as database:
            return database.execute(statement, values).fetchall()


def _fill(
    database: sqlite3.Connection, rows: Sequence[tuple[IndexRow, str]], facts: Mapping[str, str]
) -> None:
    names = ", ".join(
        f"{name} COLLATE NOCASE" if name == "scenario" else name for name in SORT_COLUMNS
    )
    database.executescript(f"""
        PRAGMA journal_mode = OFF;
        CREATE TABLE facts (name PRIMARY KEY, value);
        CREATE TABLE calls (n INTEGER PRIMARY KEY, flaky, {names});
        CREATE TABLE rows (n INTEGER PRIMARY KEY, row);
        CREATE TEMP TABLE scores (metric TEXT, call INTEGER, rank, value, UNIQUE (call, metric));
        CREATE TABLE places (
            metric TEXT, descending INTEGER, place INTEGER, call INTEGER,
            PRIMARY KEY (metric, descending, place)
        ) WITHOUT ROWID;
        CREATE VIRTUAL TABLE said USING fts5(words, tokenize = 'trigram case_sensitive 1');
    """)
    database.executemany("INSERT INTO facts VALUES (?, ?)", facts.items())
    for n, (row, words) in enumerate(rows):
        values = [
            n,
            row.flaky,
            _BEST_LAST.index(row.outcome),
            *(getattr(row, name) for name in SORT_COLUMNS[1:]),
        ]
        database.execute(f"INSERT INTO calls VALUES ({','.join('?' * len(values))})", values)
        database.execute("INSERT INTO rows VALUES (?, ?)", (n, row.model_dump_json()))
        database.execute("INSERT INTO said (rowid, words) VALUES (?, ?)", (n, _searchable(words)))
        database.executemany(
            "INSERT INTO scores VALUES (?, ?, ?, ?)",
            (
                (name, n, _BEST_LAST.index(cell.status), cell.value)
                for name, cell in row.scores.items()
            ),
        )
    for descending, way in enumerate(("", "DESC")):
        order = f"value {way} NULLS LAST, rank {way} NULLS LAST, n"
        database.execute(f"""
            INSERT INTO places
            SELECT name, {descending}, row_number() OVER (PARTITION BY name ORDER BY {order}), n
            FROM (SELECT DISTINCT metric AS name FROM scores) CROSS JOIN calls
            LEFT JOIN scores ON call = n AND metric = name
        """)
    for name in (*SORT_COLUMNS, "flaky"):
        database.execute(f"CREATE INDEX by_{name} ON calls ({name})")


def _searchable(text: str) -> str:
    return text.replace("\0", " ").replace("’", "'").casefold()


def _where(query: IndexQuery) -> tuple[str, list[Any]]:
    tests: list[tuple[str, Any]] = [("? ", 1)]
    if query.outcome:
        is_outcome = query.outcome in OUTCOMES
        tests.append(
            ("outcome = ?", _BEST_LAST.index(query.outcome)) if is_outcome else ("flaky = ?", 1)
        )
    tests += [
        (f"{name} = ?", value) for name in ("cause", "agent") if (value := getattr(query, name))
    ]
    if text := _searchable(query.search.strip()):
        phrase = '"{}"'.format(text.replace('"', '""'))
        test, value = (
            ("said MATCH ?", phrase)
            if len(text) >= _SHORTEST_INDEXED
            else ("instr(words, ?)", text)
        )
        tests.append((f"n IN (SELECT rowid FROM said WHERE {test})", value))
    return " AND ".join(test for test, _ in tests), [value for _, value in tests]
