"""Defines what every importer of another tool's files implements, reads and produces."""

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
from voicelab_gui.importers.common.api_keys import (
    remove_api_keys_from_data,
    remove_api_keys_from_text,
)
from voicelab_gui.importers.common.files import read_data_file
from voicelab_gui.importers.common.models import ImportModel
from voicelab_gui.util.files import slugify
from voicelab_gui.util.text import suggest_closest

ImportModelT = TypeVar("ImportModelT", bound=ImportModel)


class Importer(Protocol):
    """Converts one format of another tool into Voice Lab documents or stored calls.

    An importer is a class whose constructor takes no arguments. Register it as an entry point in
    the group `voicelab.importers`. Importers are tried in alphabetical order of their entry
    point names, and the first importer that recognises a file converts it.

    Example:
        This importer turns `{"customers": ["Ana", "Bo"]}` into two personas::

            class CustomerListImporter:
                def recognises(self, data: Any) -> bool:
                    return isinstance(get_field(data, "customers"), list)

                def convert(self, source: ImportSource) -> None:
                    key = find_key(source.data, "customers")
                    for place, name in iter_records(source.data[key], (key,)):
                        if isinstance(name, str):
                            source.add_document(place, "persona", name)
                        else:
                            source.fail(place, "This name is not text.", "Put it in quotes.")
    """

    def recognises(self, data: Any) -> bool:
        """Return whether a file is in this importer's format.

        Args:
            data: The parsed JSON, JSON Lines or YAML file. It can be any value, so this method
                must not assume a structure.

        Returns:
            True for a file in this format, even if the file has mistakes. `convert` can then
            report those mistakes precisely.
        """

    def convert(self, source: "ImportSource") -> None:
        """Convert a recognised file, and collect the results in memory without writing to disk.

        Args:
            source: The file to convert. Add documents with `source.add_document`, and calls with
                `source.draft.calls.append`. Report whatever cannot be imported with
                `source.warn`, or with `source.fail` if the import must stop.
        """


class DraftReference(str):
    """A relative path from one imported file to another, such as from a suite to its agent.

    The separate type lets the import update the path if the target file has to be renamed.
    """


@dataclass(frozen=True)
class ImportedCall:
    """A call that another testing tool ran and scored.

    An imported run is identified by a hash of its calls' scenarios, events and scores. If a new
    version of an importer words any of these differently, the hash changes, and importing the same
    file again creates a duplicate run.
    """

    source_tool: str
    scenario: str
    started_at: datetime
    events: list[Event]
    verdict: Verdict


@dataclass
class ImportDraft:
    """The documents, calls and problems that an import collects before anything is written."""

    files: dict[PurePosixPath, dict[str, Any]] = field(default_factory=dict)
    """The documents by path. A document comes after the documents that it refers to."""
    calls: list[ImportedCall] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    """Warnings about what could not be imported, and errors that stop the import."""
    origins: dict[PurePosixPath, tuple[DataFile, KeyPath]] = field(default_factory=dict)
    """The source file, and the place in that file, that each document was made from."""
    used_paths: set[Path] = field(default_factory=set)
    """Every source file that the import has used, directly or through another source file."""
    _parsed_files: dict[Path, DataFile] = field(default_factory=dict)
    _claimed_paths: set[Path] = field(default_factory=set)

    def read(self, path: Path) -> DataFile:
        """Parse a source file and cache the result. Raises FileError if it cannot be parsed."""
        if (real_path := path.resolve()) not in self._parsed_files:
            self._parsed_files[real_path] = read_data_file(path)
        return self._parsed_files[real_path]

    def claim(self, path: Path) -> bool:
        """Mark a source file as converted, and return False if it was already marked.

        An import can reach a file both directly and through a related file, and must convert it
        only once.
        """
        is_first_claim = path.resolve() not in self._claimed_paths
        self._claimed_paths.add(path.resolve())
        return is_first_claim


class ImportSource:
    """A file that is being imported, and the `ImportDraft` that collects what it converts to.

    `data` is the parsed file with its API keys removed. In the methods, `place` is the path of keys
    and list indexes to a value in `data`, such as `("tools", 0)`. `place` is used to find the line
    number of a problem.
    """

    def __init__(self, file: DataFile, draft: ImportDraft) -> None:
        if file.path.resolve() not in draft.used_paths:
            draft.used_paths.add(file.path.resolve())
            draft.problems += remove_api_keys_from_data(file)
        self.file = file
        self.draft = draft
        self.path = file.path
        self.data = file.data

    def warn(self, place: KeyPath, message: str, fix: str = "") -> None:
        """Report a warning about the value at `place`. The import continues."""
        self.draft.problems.append(self.file.make_problem(place, message, fix, "warning"))

    def fail(self, place: KeyPath, message: str, fix: str) -> None:
        """Report an error in the value at `place`, so that the import writes nothing.

        This method does not raise, so an importer can go on to report further errors.
        """
        self.draft.problems.append(self.file.make_problem(place, message, fix))

    def add_document(
        self, place: KeyPath, kind: str, name: str, *, stem: str = "", **fields: Any
    ) -> str:
        """Add an agent, scenario or other document to those that the import will write.

        An identical document is added only once.

        Args:
            place: The part of the source file that the document was made from.
            kind: The kind of document, such as "agent", "scenario" or "suite".
            name: The document's name.
            stem: The file name without its extension. It defaults to `name`.
            **fields: The document's other fields. Empty fields are omitted.

        Returns:
            The path that other documents use to refer to the new document.
        """
        filled = {key: value for key, value in fields.items() if value not in (None, "", [], {})}
        document = new_document(kind, name, **filled)
        stem = slugify(stem or name, 64)
        path = PurePosixPath(f"{kind}s/{stem}.json")
        number = 1
        while self.draft.files.setdefault(path, document) != document:
            number += 1
            path = path.with_stem(f"{stem}-{number}")
        self.draft.origins.setdefault(path, (self.file, place))
        return DraftReference(f"../{path}")

    def parse_as(self, model: type[ImportModelT], place: KeyPath = ()) -> ImportModelT | None:
        """Parse the value at the key path `place` with the pydantic class `model`.

        Unknown fields are reported as warnings.

        If the value is invalid, report the errors and return None.
        """
        try:
            parsed = model.model_validate(get_value_at(self.data, place))
        except ValidationError as error:
            for inner_place, message, fix in explain_validation_error(error):
                self.fail((*place, *inner_place), message, fix)
            return None
        self._warn_about_unknown_fields(parsed, place)
        return parsed

    def open_related(self, path: Path) -> "ImportSource | None":
        """Open another data file as part of the same import.

        If the file cannot be parsed, report its errors and return None.
        """
        try:
            return ImportSource(self.draft.read(path), self.draft)
        except FileError as error:
            self.draft.problems += error.problems
            return None

    def read_related_text(self, path: Path) -> str:
        """Return the contents of a related text file, such as a prompt, with API keys removed.

        If the file cannot be read, report an error and return an empty string.
        """
        self.draft.used_paths.add(path.resolve())
        try:
            text, problems = remove_api_keys_from_text(path, read_text_and_encoding(path)[0])
        except FileError as error:
            self.draft.problems += error.problems
            return ""
        self.draft.problems += problems
        return text.replace("\r\n", "\n").strip()

    def _warn_about_unknown_fields(self, parsed: ImportModel, place: KeyPath) -> None:
        fields = type(parsed).model_fields
        for key, value in parsed:
            if key not in fields and not key.startswith(("_", "$")):
                message = f'"{key}" is not a field of this format, so it was not imported.'
                self.warn((*place, key), message, suggest_closest(key, fields))
            elif isinstance(value, ImportModel):
                self._warn_about_unknown_fields(value, (*place, key))


def warn_missing_model(source: ImportSource, place: KeyPath, subject: str) -> None:
    """Warn that an imported test names no language model.

    `subject` is the start of the warning, such as "This scenario".
    """
    source.warn(
        place,
        f"{subject} names no language model, so the embedded model is used. "
        "Scores from the embedded judge are only advisory.",
        'Set "model" in the imported agent, and models.judge in the imported suite.',
    )
