"""The evidence log, an append-only file that keeps the results of every intent test run.

It consists of two JSON Lines files. The main file has a line for each run, in the format of
Memoriant, another intent tester. The second file has a line for each utterance.
"""

import json
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import AliasChoices, BaseModel, Field, ValidationError, field_validator

from voicelab_gui.config.parsing.csv_table import normalize_column_name, read_numbered_table
from voicelab_gui.core.errors import InputError
from voicelab_gui.intents.results import UtteranceResult, count_outcomes
from voicelab_gui.util.files import encode_csv, find_unused_path, translate_write_errors
from voicelab_gui.util.secrets import redact

DEFAULT_LOG_PATH = Path("runs", "evidence.log.jsonl")
_MEMORIANT_CSV_COLUMNS = (
    "timestamp",
    "test_set_id",
    "classifier",
    "total",
    "pass",
    "fail",
    "ambiguous",
    "pass_rate",
    "note",
)


class EvidenceEntry(BaseModel, frozen=True, coerce_numbers_to_str=True, defer_build=True):
    """The totals of one run of an intent test set, as stored in the log of such runs.

    The format is compatible with Memoriant, another intent tester, whose command-line tool writes
    the fields from `timestamp` to `note`. Memoriant also comes as a skill for AI assistants, which
    writes the keys "pass" and "fail". These are read as `passes` and `fails`.
    """

    timestamp: datetime
    test_set_id: str
    total: int = Field(ge=0)
    passes: int = Field(ge=0, validation_alias=AliasChoices("passes", "pass"))
    fails: int = Field(0, validation_alias=AliasChoices("fails", "fail"))
    ambiguous: int = 0
    note: str | None = ""
    errors: int = 0
    classifier: str = ""
    classifier_version: str = ""
    score: float | None = None
    run_id: str = ""
    offset: int = Field(0, ge=0)
    """The byte offset at which this run's lines begin in the utterance log."""

    @field_validator("timestamp")
    @classmethod
    def _default_to_utc(cls, timestamp: datetime) -> datetime:
        return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)

    @property
    def pass_rate(self) -> float | None:
        """The share of the classified utterances that passed, or None if there were none."""
        classified = self.total - self.errors
        return self.passes / classified if classified > 0 else None

    @property
    def classifier_label(self) -> str:
        """The classifier's name and version, for display."""
        name = self.classifier
        # The Memoriant tool has no field for the classifier. It writes "classifier=NAME" as a note.
        if not name and self.note and "classifier=" in self.note:
            name = self.note.removeprefix("classifier=")
        return f"{name} {self.classifier_version}".strip()


def new_run_id() -> str:
    """Return a random id that links an intent run's logged totals to its utterances' results."""
    return uuid.uuid4().hex[:10]


class EvidenceLog:
    """Reads and appends to the evidence log, the file that keeps every intent run's results.

    Several processes can safely append at once.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        stem = path.name.removesuffix(".jsonl").removesuffix(".log")
        self.utterance_log_path = path.with_name(f"{stem}.utterances.jsonl")
        self.audio_folder = path.with_name(f"{stem}.audio")
        self.damaged_lines: list[int] = []
        """The numbers of the lines that the last `read_entries` skipped because of damage."""

    def append(self, results: Sequence[UtteranceResult], **fields: Any) -> EvidenceEntry:
        """Add an intent run's results to the log, and return the entry that holds its totals.

        `fields` are the entry's other fields, and must include `test_set_id` and `run_id`.

        The entry is written after the utterances, so a run that has an entry is always complete.
        Raises WriteError if the log cannot be written.
        """
        counts = count_outcomes(results)
        rows = (_build_utterance_row(fields["run_id"], result) for result in results)
        with translate_write_errors(self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._lock():
                entry = EvidenceEntry(
                    timestamp=datetime.now(UTC),
                    total=len(results),
                    passes=counts["pass"],
                    fails=counts["fail"],
                    ambiguous=counts["ambiguous"],
                    errors=counts["error"],
                    offset=_append_rows(self.utterance_log_path, rows),
                    **redact(fields),
                )
                entry_row = entry.model_dump() | {"timestamp": entry.timestamp.isoformat()}
                _append_rows(self.path, [entry_row])
        return entry

    def read_entries(self) -> list[EvidenceEntry]:
        """Return the logged runs, oldest first, and list any damaged lines in `damaged_lines`.

        Raises InputError if the file has lines but none of them is valid.
        """
        entries = []
        self.damaged_lines = []
        for number, row in self._iter_rows():
            try:
                entries.append(
                    EvidenceEntry.model_validate(json.loads(row) if isinstance(row, str) else row)
                )
            except (ValidationError, ValueError, RecursionError):
                self.damaged_lines.append(number)
        if self.damaged_lines and not entries:
            raise InputError(f"{self.path} is not an evidence log: no line in it describes a run.")
        return sorted(entries, key=lambda entry: entry.timestamp)

    def read_results(self, entry: EvidenceEntry) -> list[UtteranceResult]:
        """Return the result of each utterance in a run. Raises InputError if any is missing."""
        if not entry.run_id:
            raise InputError(
                "The result of each utterance is not available for this run. "
                "It was made by Memoriant, another intent tester, which saved only its totals."
            )
        # Editing or merging a log moves its lines, so a second search starts at the beginning.
        for offset in (entry.offset, 0):
            results = list(self._iter_results(entry, offset))
            if len(results) == entry.total:
                return results
        raise InputError(
            "This run's results cannot be read, because some of them are missing from "
            f"the log file {self.utterance_log_path.name}."
        )

    def archive(self) -> Path:
        """Move the log of intent runs to a new archive folder, and return the log's new path.

        The per-utterance results and their audio are moved too.

        The archived log can still be opened. Raises InputError if there is no log.
        """
        if not self.path.is_file():
            raise InputError(f"There is no log of intent runs to archive at {self.path}.")
        with translate_write_errors(self.path), self._lock():
            folder = find_unused_path(
                self.path.parent / "archive", f"{datetime.now():%Y%m%d-%H%M%S}"
            )
            folder.mkdir(parents=True)
            for path in (self.path, self.utterance_log_path, self.audio_folder):
                if path.exists():
                    path.rename(folder / path.name)
        return folder / self.path.name

    def _lock(self) -> FileLock:
        return FileLock(self.path.with_name(f".{self.path.name}.lock"))

    def _iter_rows(self) -> Iterator[tuple[int, str | dict[str, str]]]:
        """Yield each line's number with its JSON text or, for a CSV export, with its cells."""
        if self.path.suffix.lower() == ".csv":
            table = read_numbered_table(self.path, _MEMORIANT_CSV_COLUMNS)
            for number, row in zip(table.line_numbers, table.rows, strict=True):
                cells = {normalize_column_name(name): cell for name, cell in row.items() if cell}
                yield number, cells
            return
        with suppress(FileNotFoundError):
            raw = self.path.read_bytes()
            # An undecodable byte becomes an escape that JSON rejects, so it damages only its line.
            text = raw.decode(json.detect_encoding(raw), "backslashreplace")
            lines = enumerate(re.split(r"\r*\n|\r", text), 1)
            yield from ((number, line.lstrip("\ufeff")) for number, line in lines if line.strip())

    def _iter_results(self, entry: EvidenceEntry, offset: int) -> Iterator[UtteranceResult]:
        run_id = entry.run_id.encode()
        remaining = entry.total
        # The buffer is large because many small reads keep retaking the GIL and freeze the window.
        with (
            suppress(FileNotFoundError),
            self.utterance_log_path.open("rb", buffering=2**22) as file,
        ):
            file.seek(offset)
            # `splitlines` also splits at a lone carriage return, which iterating a file does not.
            lines = chain.from_iterable(map(bytes.splitlines, file))
            while remaining and (line := next(lines, None)) is not None:
                with suppress(ValueError, TypeError, KeyError):
                    if run_id in line and (row := json.loads(line))["run_id"] == entry.run_id:
                        row["tags"] = tuple(row.get("tags", ()))
                        yield UtteranceResult(
                            **{key: row[key] for key in UtteranceResult._fields if key in row}
                        )
                        remaining -= 1


def _build_utterance_row(run_id: str, result: UtteranceResult) -> dict[str, Any]:
    """Return the JSON object that is logged for one utterance's result.

    Fields that have their default value are left out, except "outcome".
    """
    return {"run_id": run_id} | {
        key: value
        for key, value in zip(result._fields, result, strict=True)
        if key == "outcome" or value != UtteranceResult._field_defaults.get(key, ...)
    }


def _append_rows(path: Path, rows: Iterable[dict[str, Any]]) -> int:
    """Append rows to a JSON Lines file, and return the byte offset of the first new row.

    If a killed process left the last line unfinished, a newline is added first.
    """
    with path.open("a+b") as file:
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            if file.read(1) != b"\n":
                file.write(b"\n")
        start = file.tell()
        for row in rows:
            text = json.dumps(row, ensure_ascii=False, separators=(",", ":"))
            file.write(text.encode(errors="backslashreplace") + b"\n")
        file.flush()
        os.fsync(file.fileno())
    return start


def format_entries_csv(entries: Iterable[EvidenceEntry]) -> bytes:
    """Return the totals of intent test runs as CSV, with one row for each run.

    The columns are those that Memoriant, another intent tester, exports, followed by "errors" and
    "score".
    """
    rows = (
        (
            entry.timestamp.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
            entry.test_set_id,
            entry.classifier_label,
            entry.total,
            entry.passes,
            entry.fails,
            entry.ambiguous,
            None if entry.pass_rate is None else round(entry.pass_rate, 3),
            entry.note,
            entry.errors,
            entry.score,
        )
        for entry in entries
    )
    return encode_csv([(*_MEMORIANT_CSV_COLUMNS, "errors", "score"), *rows])


def format_results_csv(results: Iterable[UtteranceResult]) -> bytes:
    """Return utterance results as CSV, with one column for each field."""
    rows = ((*result[:3], ", ".join(result.tags), *result[4:]) for result in results)
    return encode_csv([UtteranceResult._fields, *rows])
