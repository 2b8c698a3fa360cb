"""What every importer does: another tool's file in, a project's files out."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any, Protocol, TypeVar

from pydantic import ValidationError

from voicelab_gui.config.loading.validation_errors import explain_validation_error
from voicelab_gui.config.parsing.data_file import DataFile, get_value_at, read_text_and_encoding
from voicelab_gui.config.parsing.header import new_document
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.events import Event
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.core.problems import KeyPath, Problem
from voicelab_gui.importers.common.api_keys import remove_api_keys, remove_api_keys_from_text
from voicelab_gui.importers.common.files import read_data_file
from voicelab_gui.importers.common.models import ImportModel
from voicelab_gui.util.files import slugify
from voicelab_gui.util.text import suggest_closest

ImportModelT = TypeVar("ImportModelT", bound=ImportModel)


class DraftReference(str):
    """How one file of a draft names another. Its type lets it follow a file that is renamed."""


@dataclass(frozen=True)
class ImportedCall:
    """A call that another tool held and scored."""

    source_tool: str
    scenario: str
    started_at: datetime
    events: list[Event]
    verdict: Verdict


@dataclass
class ImportDraft:
    """A project that is not on disk yet."""

    files: dict[PurePosixPath, dict[str, Any]] = field(default_factory=dict)
    """Each comes after those that it names."""
    calls: list[ImportedCall] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """Warnings say what could not be carried over. An error stops the import."""
    origins: dict[PurePosixPath, tuple[DataFile, KeyPath]] = field(default_factory=dict)
    used_paths: set[Path] = field(default_factory=set)
    """Every file that has had a part in it, as a companion or in its own right."""
    _read: dict[Path, DataFile] = field(default_factory=dict)
    _converted: set[Path] = field(default_factory=set)

    def read(self, path: Path) -> DataFile:
        """Raises FileError."""
        if (real := path.resolve()) not in self._read:
            self._read[real] = read_data_file(path)
        return self._read[real]

    def claim(self, path: Path) -> bool:
        """True only the first time, since a file can be reached through its companions too."""
        is_first = path.resolve() not in self._converted
        self._converted.add(path.resolve())
        return is_first


class ImportSource:
    """One of the other tool's files, cleared of keys, and the draft that it goes into."""

    def __init__(self, file: DataFile, draft: ImportDraft) -> None:
        if file.path.resolve() not in draft.used_paths:
            draft.used_paths.add(file.path.resolve())
            draft.problems += remove_api_keys(file)
        self.file, self.draft = file, draft
        self.path, self.data = file.path, file.data

    def warn(self, place: KeyPath, message: str, fix: str = "") -> None:
        self.draft.problems.append(self.file.make_problem(place, message, fix, "warning"))

    def fail(self, place: KeyPath, message: str, fix: str) -> None:
        self.draft.problems.append(self.file.make_problem(place, message, fix))

    def add_document(
        self, place: KeyPath, kind: str, name: str, *, stem: str = "", **fields: Any
    ) -> str:
        """Add a file made from `place`, without its empty fields. Returns how others name it."""
        filled = {key: value for key, value in fields.items() if value not in (None, "", [], {})}
        document = new_document(kind, name, **filled)
        stem, number = slugify(stem or name, 64), 1
        path = PurePosixPath(f"{kind}s/{stem}.json")
        while self.draft.files.setdefault(path, document) != document:
            number += 1
            path = path.with_stem(f"{stem}-{number}")
        self.draft.origins.setdefault(path, (self.file, place))
        return DraftReference(f"../{path}")

    def parse_as(self, shape: type[ImportModelT], place: KeyPath = ()) -> ImportModelT | None:
        """None if there is a fault, which is noted."""
        try:
            part = shape.model_validate(get_value_at(self.data, place))
        except ValidationError as error:
            for inner, message, fix in explain_validation_error(error):
                self.fail((*place, *inner), message, fix)
            return None
        self._warn_of_extras(part, place)
        return part

    def open_related(self, path: Path) -> "ImportSource | None":
        """None if it cannot be read, which is an error in that file."""
        try:
            return ImportSource(self.draft.read(path), self.draft)
        except FileError as error:
            self.draft.problems += error.problems
            return None

    def read_related_text(self, path: Path) -> str:
        """A companion that holds prose. Empty if it cannot be read, which is an error."""
        self.draft.used_paths.add(path.resolve())
        try:
            text, warnings = remove_api_keys_from_text(path, read_text_and_encoding(path)[0])
        except FileError as error:
            text, warnings = "", error.problems
        self.draft.problems += warnings
        return text.replace("\r\n", "\n").strip()

    def _warn_of_extras(self, part: ImportModel, place: KeyPath) -> None:
        fields = type(part).model_fields
        for key, value in part:
            if key not in fields and not key.startswith(("_", "$")):
                message = f'"{key}" is not part of this format, and was left out.'
                self.warn((*place, key), message, suggest_closest(key, fields))
            elif isinstance(value, ImportModel):
                self._warn_of_extras(value, (*place, key))


class Importer(Protocol):
    def recognises(self, data: Any) -> bool:
        """Whether the parsed file has a shape that this importer reads."""

    def convert(self, source: ImportSource) -> None: ...


def warn_missing_model(source: ImportSource, place: KeyPath, subject: str) -> None:
    source.warn(
        place,
        f"{subject} names no model, so it runs on the embedded one, whose verdicts are advisory.",
        "Name models in its agent and under models.judge in its suite.",
    )
