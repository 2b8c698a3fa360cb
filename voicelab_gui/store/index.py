"""An SQLite index of a run's calls, for listing a large run without reading every call.

The index is only a cache, and can be rebuilt from the run at any time.
"""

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
_STATUS_SORT_ORDER = ("fail", "error", "invalid", "not_applicable", "pass")
_MIN_TRIGRAM_SEARCH_LENGTH = 3
"""The trigram index cannot find a search text that has fewer characters than this."""
_DAMAGE_ERRORS = (sqlite3.Error, LookupError, ValueError)
T = TypeVar("T")


class IndexCell(BaseModel, frozen=True, defer_build=True):
    """The score of one metric on one call, as the index stores it."""

    status: ScoreStatus
    value: float | None = None
    share: float | None = None
    """The call's rating from 0 for the worst to 1 for the best, if the metric gives one."""
    advisory: bool = False


class IndexRow(BaseModel, frozen=True, defer_build=True):
    """The facts about one call that the results table and the charts need."""

    id: str
    scenario: str
    agent: str
    repeat: int
    outcome: Outcome
    reason: str
    cause: str
    """A short description of what went wrong, shared by calls that went wrong in the same way."""
    tags: list[str]
    persona: str
    line: str
    seconds: float | None
    latencies_ms: list[int]
    latency_ms: float | None
    cost_usd: float | None
    costs: dict[str, float | None]
    """The cost in US dollars for each model role, such as "agent" or "judge"."""
    means: dict[str, float]
    composites: dict[str, bool | None]
    scores: dict[str, IndexCell]
    is_timing_reliable: bool = True
    """Whether the timing can be trusted. If not, the row has no latencies."""
    flaky: bool = False
    checks_ran: int = 0
    """The number of metrics that passed or failed, not counting advisory metrics."""
    checks_total: int = 0
    """The number of metrics that the call has, not counting advisory metrics."""


@dataclass(frozen=True)
class IndexQuery:
    """The filters and sort order for a list of calls. An empty filter matches every call."""

    search: str = ""
    outcome: str = ""
    """The outcome to filter by, or "flaky" to list only flaky calls."""
    cause: str = ""
    agent: str = ""
    sort_by: str = ""
    """The name of a column in SORT_COLUMNS, or the name of a metric if `by_metric` is true."""
    by_metric: bool = False
    descending: bool = False


class RunIndex:
    """The SQLite index of one run's calls.

    No connection stays open, so any thread can query the index and its file can be replaced at any
    time. The methods that read raise InputError if the index cannot be read or rebuilt.
    """

    def __init__(self, run: Path, rebuild: Callable[[], None] | None = None) -> None:
        """Locate the index of a run. `rebuild` is called if the index is damaged or missing."""
        self._rebuild = rebuild
        cache_folder = os.environ.get("VOICELAB_HOME") or user_cache_path(
            "voicelab", appauthor=False
        )
        self._file = Path(
            cache_folder, "index", f"{hashlib.sha256(bytes(run)).hexdigest()[:24]}.sqlite"
        )

    def write(self, rows: Sequence[tuple[IndexRow, str]], metadata: Mapping[str, str]) -> None:
        """Replace the index with these rows, each paired with the text that a search looks through.

        Raises WriteError if the index cannot be written.
        """
        temporary = self._file.with_suffix(f".{uuid.uuid4().hex}.tmp")
        with translate_write_errors(self._file):
            temporary.parent.mkdir(parents=True, exist_ok=True)
            try:
                with closing(sqlite3.connect(temporary)) as database, database:
                    _fill_database(database, rows, metadata)
                temporary.replace(self._file)
            except sqlite3.Error as error:
                raise WriteError(f"Could not write {self._file}: {error}.") from error
            finally:
                temporary.unlink(missing_ok=True)

    def delete(self) -> None:
        with suppress(OSError):
            self._file.unlink()

    def read_metadata(self, name: str) -> str:
        """Return a metadata value that was stored with the index."""
        statement = "SELECT value FROM facts WHERE name = ?"
        return self._read_or_rebuild(lambda: str(self._execute(statement, name)[0][0]))

    def read_rows(self) -> list[IndexRow]:
        statement = "SELECT row FROM rows"
        return self._read_or_rebuild(
            lambda: [IndexRow.model_validate_json(row) for [row] in self._execute(statement)]
        )

    def count(self, query: IndexQuery) -> int:
        where, values = _build_where_clause(query)
        statement = f"SELECT count(*) FROM calls WHERE {where}"
        return self._read_or_rebuild(lambda: int(self._execute(statement, *values)[0][0]))

    def read_page(self, query: IndexQuery, offset: int, length: int) -> list[IndexRow]:
        """Return up to `length` rows that match the query, skipping the first `offset` rows."""
        return self._read_or_rebuild(lambda: self._select_page(query, offset, length))

    def _read_or_rebuild(self, read: Callable[[], T]) -> T:
        """Return the result of `read`. If the index is damaged, rebuild it and try once more."""
        if self._rebuild:
            with suppress(*_DAMAGE_ERRORS):
                return read()
            self._rebuild()
        try:
            return read()
        except _DAMAGE_ERRORS as error:
            raise InputError(
                f"Could not list this run's calls, because its cache file {self._file} "
                "cannot be read."
            ) from error

    def _select_page(self, query: IndexQuery, offset: int, length: int) -> list[IndexRow]:
        where, values = _build_where_clause(query)
        direction = " DESC" if query.descending else ""
        source, order = "calls", "n"
        if query.by_metric and self._execute(
            "SELECT 1 FROM places WHERE metric = ? LIMIT 1", query.sort_by
        ):
            # CROSS JOIN makes SQLite follow the precomputed order and stop when the page is full.
            source = "places CROSS JOIN calls ON call = n AND metric = ? AND descending = ?"
            order = "place"
            values = [query.sort_by, query.descending, *values]
        elif query.sort_by in SORT_COLUMNS and not query.by_metric:
            order = f"{query.sort_by}{direction} NULLS LAST, n"
        statement = f"SELECT n FROM {source} WHERE {where} ORDER BY {order} LIMIT ? OFFSET ?"
        numbers = [number for [number] in self._execute(statement, *values, length, offset)]
        placeholders = ",".join("?" for _ in numbers)
        rows_by_number = dict(
            self._execute(f"SELECT n, row FROM rows WHERE n IN ({placeholders})", *numbers)
        )
        return [IndexRow.model_validate_json(rows_by_number[number]) for number in numbers]

    def _execute(self, statement: str, *values: Any) -> list[Any]:
        uri = f"{self._file.absolute().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as database:
            return database.execute(statement, values).fetchall()


def _fill_database(
    database: sqlite3.Connection, rows: Sequence[tuple[IndexRow, str]], metadata: Mapping[str, str]
) -> None:
    """Create the tables of a new index and insert the rows.

    The `places` table holds the precomputed sort order for each metric, and the `said` table holds
    the searchable text.
    """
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
    database.executemany("INSERT INTO facts VALUES (?, ?)", metadata.items())
    for n, (row, words) in enumerate(rows):
        values = [
            n,
            row.flaky,
            _STATUS_SORT_ORDER.index(row.outcome),
            *(getattr(row, name) for name in SORT_COLUMNS[1:]),
        ]
        placeholders = ",".join("?" for _ in values)
        database.execute(f"INSERT INTO calls VALUES ({placeholders})", values)
        database.execute("INSERT INTO rows VALUES (?, ?)", (n, row.model_dump_json()))
        database.execute(
            "INSERT INTO said (rowid, words) VALUES (?, ?)", (n, _normalise_search_text(words))
        )
        database.executemany(
            "INSERT INTO scores VALUES (?, ?, ?, ?)",
            (
                (name, n, _STATUS_SORT_ORDER.index(cell.status), cell.value)
                for name, cell in row.scores.items()
            ),
        )
    for descending, direction in enumerate(("", "DESC")):
        order = f"value {direction} NULLS LAST, rank {direction} NULLS LAST, n"
        database.execute(f"""
            INSERT INTO places
            SELECT name, {descending}, row_number() OVER (PARTITION BY name ORDER BY {order}), n
            FROM (SELECT DISTINCT metric AS name FROM scores) CROSS JOIN calls
            LEFT JOIN scores ON call = n AND metric = name
        """)
    for name in (*SORT_COLUMNS, "flaky"):
        database.execute(f"CREATE INDEX by_{name} ON calls ({name})")


def _normalise_search_text(text: str) -> str:
    return text.replace("\0", " ").replace("’", "'").casefold()


def _build_where_clause(query: IndexQuery) -> tuple[str, list[Any]]:
    """Return the SQL condition for a query's filters, and the values of its placeholders."""
    conditions: list[tuple[str, Any]] = []
    if query.outcome in OUTCOMES:
        conditions.append(("outcome = ?", _STATUS_SORT_ORDER.index(query.outcome)))
    elif query.outcome:
        conditions.append(("flaky = ?", 1))
    if query.cause:
        conditions.append(("cause = ?", query.cause))
    if query.agent:
        conditions.append(("agent = ?", query.agent))
    text = _normalise_search_text(query.search.strip())
    if len(text) >= _MIN_TRIGRAM_SEARCH_LENGTH:
        phrase = '"{}"'.format(text.replace('"', '""'))
        conditions.append(("n IN (SELECT rowid FROM said WHERE said MATCH ?)", phrase))
    elif text:
        conditions.append(("n IN (SELECT rowid FROM said WHERE instr(words, ?))", text))
    clause = " AND ".join(condition for condition, _ in conditions) or "1"
    return clause, [value for _, value in conditions]
