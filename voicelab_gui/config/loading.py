"""From files to models, collecting every problem on the way. Runs none of a project's code."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticCustomError

from voicelab_gui.config.base import FORMAT_VERSION, KINDS, Document, Finding, invalid
from voicelab_gui.config.explain import ALREADY_REPORTED, explain
from voicelab_gui.config.jsonfile import JsonFile
from voicelab_gui.config.kinds import AnyAgent, AnyMetric
from voicelab_gui.config.persona import Persona
from voicelab_gui.config.scenario import Scenario
from voicelab_gui.config.suite import Suite
from voicelab_gui.config.tool import Tool
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.problems import Place, Problem, has_errors, quoted, suggest


@cache
def adapter(kind: str) -> TypeAdapter[Any]:
    types = {
        "suite": Suite,
        "scenario": Scenario,
        "persona": Persona,
        "tool": Tool,
        "metric": AnyMetric,
        "agent": AnyAgent,
    }
    return TypeAdapter(types[kind])


def kind_of(data: Any) -> str:
    return str(data.get("kind", "")).strip().lower() if isinstance(data, dict) else ""


class Loader:
    """Loads each file once. `drafts` holds unsaved text, which stands in for the file."""

    def __init__(self, drafts: Mapping[Path, str] | None = None) -> None:
        self._drafts = drafts or {}
        self._files: dict[Path, JsonFile] = {}
        self._documents: dict[Path, Document | None] = {}
        self._named: dict[Path, set[Path]] = defaultdict(set)
        self._problems: dict[Problem, None] = {}

    @property
    def problems(self) -> list[Problem]:
        return sorted(self._problems, key=lambda problem: (problem.file, problem.line))

    @property
    def files(self) -> list[Path]:
        """Every file that has been read, named or referred to."""
        return list(self._documents)

    def load(self, path: Path) -> Document | None:
        """None if the file, or one that it names, cannot be understood."""
        path = path.resolve()
        if path not in self._documents:
            file = self._read(path)
            self._documents[path] = self._validate(file) if file else None
        return self._documents[path]

    def files_under(self, path: Path) -> set[Path]:
        """A loaded file, and every file that it names, directly or not."""
        return {path}.union(*map(self.files_under, self._named[path]))

    def follow(self, path: Path, kind: str, source: Path) -> Document:
        # Checking the kind first also rules out cycles: no kind can name itself or a larger one.
        file = self._read(path)
        if file and (found := kind_of(file.data)) in KINDS and found != kind:
            raise invalid(f"{path.name} is of kind {found}, not {kind}.", "Name another file.")
        self._named[source].add(path)
        document = self.load(path)
        if document is None:
            raise PydanticCustomError(ALREADY_REPORTED, "")
        return document

    def _read(self, path: Path) -> JsonFile | None:
        if path not in self._files:
            try:
                self._files[path] = JsonFile(path, self._drafts.get(path))
            except FileError as error:
                self._report(*error.problems)
        return self._files.get(path)

    def _validate(self, file: JsonFile) -> Document | None:
        if problem := _header_problem(file):
            self._report(problem)
            return None
        try:
            document: Document = adapter(kind_of(file.data)).validate_python(
                file.data, context=_Reading(self, file.path)
            )
        except ValidationError as error:
            self._report(*(file.problem(*fault) for fault in explain(error)))
            return None
        for place, part in document.parts():
            # What came from another file was reviewed when that file was loaded.
            if isinstance(_value_at(file.data, place), dict):
                self._report(*(self._locate(file, place, finding) for finding in part.review()))
        return document

    def _locate(self, file: JsonFile, start: Place, finding: Finding) -> Problem:
        """Follow a place in the resolved document to the file that really holds it."""
        place: Place = ()
        for key in (*start, *finding.place):
            value = _value_at(file.data, place)
            if isinstance(value, str):
                named = (file.path.parent / value.replace("\\", "/")).resolve()
                if named in self._files:
                    file, place = self._files[named], ()
            place += (key,)
        return file.problem(place, finding.message, finding.fix, finding.severity)

    def _report(self, *problems: Problem) -> None:
        self._problems.update(dict.fromkeys(problems))


@dataclass(frozen=True)
class _Reading:
    """The validation context: lets fields find files relative to the one being read."""

    loader: Loader
    file: Path

    @property
    def folder(self) -> Path:
        return self.file.parent

    def follow(self, path: Path, kind: str) -> Document:
        return self.loader.follow(path, kind, self.file)


def _value_at(data: Any, place: Place) -> Any:
    for key in place:
        if isinstance(data, dict):
            data = data.get(key)
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        else:
            return None
    return data


def _header_problem(file: JsonFile) -> Problem | None:
    kind = kind_of(file.data)
    if not kind:
        return file.problem(
            ("kind",),
            'This is not a Voice Lab file: it has no "kind".',
            f"If another tool wrote it, use voicelab import. The kinds are {quoted(KINDS)}.",
        )
    if kind not in KINDS:
        return file.problem(("kind",), f'There is no kind "{kind}".', suggest(kind, KINDS))
    version = file.data.get("version")
    if version == str(FORMAT_VERSION):
        version = file.data["version"] = FORMAT_VERSION
    if isinstance(version, int) and version > FORMAT_VERSION:
        message = f"This file has format version {version}, from a newer Voice Lab."
        return file.problem(("version",), message, "Upgrade Voice Lab to open it.")
    if version != FORMAT_VERSION:
        message = '"version" is missing.' if version is None else "This is not a format version."
        return file.problem(("version",), message, f'Write "version": {FORMAT_VERSION}.')
    return None


def load_suite(path: Path, loader: Loader | None = None) -> tuple[Suite, list[Problem]]:
    """The suite with every reference resolved, and its warnings. Raises FileError."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a suite's file; voicelab list shows them.")
    loader = loader or Loader()
    document = loader.load(path)
    if document is None or has_errors(loader.problems):
        raise FileError(loader.problems)
    if not isinstance(document, Suite):
        fix = "Name a suite instead; voicelab list shows them."
        raise FileError([Problem(path, f"This file is of kind {document.KIND}, not suite.", fix)])
    return document, loader.problems
