"""Two logs that only grow: the Memoriant tool's line for each run, and one for each utterance."""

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
_EXPORTED = (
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
    """Down to `note`, these are the original tool's keys. The skill's are read too."""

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
    """Where its utterances begin in their log, in bytes."""

    @field_validator("timestamp")
    @classmethod
    def _in_a_zone(cls, when: datetime) -> datetime:
        return when if when.tzinfo else when.replace(tzinfo=UTC)

    @property
    def pass_rate(self) -> float | None:
        judged = self.total - self.errors
        return self.passes / judged if judged > 0 else None

    @property
    def classifier_label(self) -> str:
        noted = (
            (self.note or "").removeprefix("classifier=")
            if "classifier=" in (self.note or "")
            else ""
        )
        return f"{self.classifier or noted} {self.classifier_version}".strip()


def new_run_id() -> str:
    return uuid.uuid4().hex[:10]


class EvidenceLog:
    def __init__(self, log: Path) -> None:
        self.path = log
        stem = log.name.removesuffix(".jsonl").removesuffix(".log")
        self.utterance_log_path = log.with_name(f"{stem}.utterances.jsonl")
        self.audio_folder = log.with_name(f"{stem}.audio")
        self.damaged_lines: list[int] = []
        """The lines that the last reading passed over."""

    def append(self, results: Sequence[UtteranceResult], **facts: Any) -> EvidenceEntry:
        """The run's line goes last, so a run that has one is whole. Raises WriteError."""
        counts, run_id = count_outcomes(results), facts["run_id"]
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
                    offset=_append(
                        self.utterance_log_path, (_line(run_id, each) for each in results)
                    ),
                    **redact(facts),
                )
                _append(
                    self.path, [entry.model_dump() | {"timestamp": entry.timestamp.isoformat()}]
                )
        return entry

    def read_entries(self) -> list[EvidenceEntry]:
        """Oldest first. Raises InputError."""
        found, self.damaged_lines = [], []
        for number, row in self._rows():
            try:
                found.append(
                    EvidenceEntry.model_validate(json.loads(row) if isinstance(row, str) else row)
                )
            except (ValidationError, ValueError, RecursionError):
                self.damaged_lines.append(number)
        if self.damaged_lines and not found:
            raise InputError(f"{self.path} is not an evidence log: none of its lines is a run's.")
        return sorted(found, key=lambda each: each.timestamp)

    def read_results(self, entry: EvidenceEntry) -> list[UtteranceResult]:
        """Raises InputError."""
        # A log that was edited or merged has moved, and is searched from its start.
        for offset in (entry.offset, 0) if entry.run_id else ():
            if len(found := list(self._results_from(offset, entry))) == entry.total:
                return found
        raise InputError(
            f"The utterances of this run are not all in {self.utterance_log_path.name}."
            if entry.run_id
            else "The original tool logged this run, and kept only its totals."
        )

    def archive(self) -> Path:
        """Moves all of it into a folder of its own, where it can still be opened."""
        if not self.path.is_file():
            raise InputError(f"There is no log at {self.path}.")
        with translate_write_errors(self.path), self._lock():
            folder = find_unused_path(
                self.path.parent / "archive", f"{datetime.now():%Y%m%d-%H%M%S}"
            )
            folder.mkdir(parents=True)
            for path in filter(
                Path.exists, (self.path, self.utterance_log_path, self.audio_folder)
            ):
                path.rename(folder / path.name)
        return folder / self.path.name

    def _lock(self) -> FileLock:
        return FileLock(self.path.with_name(f".{self.path.name}.lock"))

    def _rows(self) -> Iterator[tuple[int, str | dict[str, str]]]:
        if self.path.suffix.lower() == ".csv":
            table = read_numbered_table(self.path, _EXPORTED)
            for number, row in zip(table.line_numbers, table.rows, strict=True):
                yield (
                    number,
                    {normalize_column_name(name): cell for name, cell in row.items() if cell},
                )
            return
        with suppress(FileNotFoundError):
            raw = self.path.read_bytes()
            # A byte that cannot be read becomes an escape that JSON refuses: one damaged line.
            text = raw.decode(json.detect_encoding(raw), "backslashreplace")
            lines = enumerate(re.split(r"\r*\n|\r", text), 1)
            yield from ((number, line.lstrip("\ufeff")) for number, line in lines if line.strip())

    def _results_from(self, offset: int, entry: EvidenceEntry) -> Iterator[UtteranceResult]:
        mark, left = entry.run_id.encode(), entry.total
        # Many small reads would each take the interpreter's lock back, and starve the window.
        with (
            suppress(FileNotFoundError),
            self.utterance_log_path.open("rb", buffering=2**22) as file,
        ):
            file.seek(offset)
            lines = chain.from_iterable(map(bytes.splitlines, file))  # A lone CR ends one too.
            while left and (line := next(lines, None)) is not None:
                with suppress(ValueError, TypeError, KeyError):
                    if mark in line and (row := json.loads(line))["run_id"] == entry.run_id:
                        row["tags"] = tuple(row.get("tags", ()))
                        yield UtteranceResult(
                            **{key: row[key] for key in UtteranceResult._fields if key in row}
                        )
                        left -= 1


def _line(run_id: str, result: UtteranceResult) -> dict[str, Any]:
    own = zip(result._fields, result, strict=True)
    return {"run_id": run_id} | {
        key: value
        for key, value in own
        if key == "outcome" or value != UtteranceResult._field_defaults.get(key, ...)
    }


def _append(path: Path, rows: Iterable[dict[str, Any]]) -> int:
    """Returns where they begin. A line that a kill left unfinished is ended first."""
    with path.open("a+b") as file:
        if file.seek(0, os.SEEK_END):
            file.seek(-1, os.SEEK_END)
            file.write(b"\n" * (file.read(1) != b"\n"))
        start = file.tell()
        for row in rows:
            text = json.dumps(row, ensure_ascii=False, separators=(",", ":"))
            file.write(text.encode(errors="backslashreplace") + b"\n")
        file.flush()
        os.fsync(file.fileno())
    return start


def format_entries_csv(entries: Iterable[EvidenceEntry]) -> bytes:
    """The skill's columns, and then ours."""
    rows = (
        (
            *(
                each.timestamp.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
                each.test_set_id,
                each.classifier_label,
            ),
            *(each.total, each.passes, each.fails, each.ambiguous),
            *(each.pass_rate and round(each.pass_rate, 3), each.note, each.errors, each.score),
        )
        for each in entries
    )
    return encode_csv([(*_EXPORTED, "errors", "score"), *rows])


def format_results_csv(results: Iterable[UtteranceResult]) -> bytes:
    rows = ((*each[:3], ", ".join(each.tags), *each[4:]) for each in results)
    return encode_csv([UtteranceResult._fields, *rows])
