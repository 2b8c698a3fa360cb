"""From files to models, collecting every problem on the way. Runs none of a project's code."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticCustomError

from voicelab_gui.config.loading.prompts import find_prompt_problems, load_project_prompts
from voicelab_gui.config.loading.validation_errors import ALREADY_REPORTED, explain_validation_error
from voicelab_gui.config.models.base import Document, FieldProblem, make_validation_error
from voicelab_gui.config.models.kind_bases import AnyAgent, AnyMetric
from voicelab_gui.config.models.persona import Persona
from voicelab_gui.config.models.scenario import Scenario
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.config.parsing.data_file import DataFile, get_value_at, read_text_and_encoding
from voicelab_gui.config.parsing.formats import read_data_file
from voicelab_gui.config.parsing.header import (
    DOCUMENT_KINDS,
    find_header_problem,
    get_document_kind,
)
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.problems import KeyPath, Problem, has_errors
from voicelab_gui.util.files import FileStamp, read_file_stamp

if TYPE_CHECKING:
    pass


class InvalidObjectError(InputError):
    """An object that is written inside a file does not fit its model."""

    def __init__(self, causes: str) -> None:
        super().__init__(f"Correct this first. {causes}")
        self.causes = causes


@dataclass(frozen=True)
class ValidationContext:
    """The validation context: lets fields find files relative to the one being read."""

    loader: "ConfigLoader"
    file: Path
    referenced_files: set[Path]

    @cached_property
    def folder(self) -> Path:
        return self.file.parent

    def resolve_path(self, name: str) -> Path | None:
        path = self.loader.resolve_path(self.folder, name)
        self.referenced_files.add(path)
        return path if self.loader.exists(path) else None

    def read_text(self, path: Path) -> str | None:
        return self.loader.read_text(found) if (found := self.resolve_path(str(path))) else None

    def load_reference(self, path: Path, kind: str) -> Document:
        return self.loader.load_reference(path, kind)


@cache
def get_type_adapter(kind: str) -> TypeAdapter[Any]:
    types = {
        "suite": Suite,
        "scenario": Scenario,
        "persona": Persona,
        "tool": Tool,
        "metric": AnyMetric,
        "agent": AnyAgent,
    }
    return TypeAdapter(types[kind])


@dataclass
class _Loaded:
    document: Document | None = None
    problems: list[Problem] = field(default_factory=list)
    named: set[Path] = field(default_factory=set)
    """Every file that it names, whether or not that exists."""


class ConfigLoader:
    """Loads each file once, until told to `forget` it.

    `drafts` holds unsaved text, which stands in for the file; None is a file that is to go.
    """

    def __init__(self, drafts: Mapping[Path, str | None] | None = None) -> None:
        self._drafts = {} if drafts is None else drafts
        self._parsed: dict[Path, DataFile | FileError] = {}
        self._loaded: dict[Path, _Loaded] = {}
        self._latest: dict[Path, Document | None] = {}
        self._problems: dict[Path, list[Problem]] = {}
        """By the file whose loading found them, which need not be the one that holds them."""
        self._scenarios: dict[Path, tuple[Any, list[Scenario]]] = {}
        """Each suite's, as written and as loaded, so that a keystroke need not follow them all."""
        self._users: dict[Path, set[Path]] = defaultdict(set)
        self._stamps: dict[Path, FileStamp] = {}
        self._paths: dict[Path, dict[str, Path]] = defaultdict(dict)

    @property
    def problems(self) -> list[Problem]:
        found = {problem: None for problems in self._problems.values() for problem in problems}
        return sorted(found, key=lambda problem: (problem.file.parts, problem.line))

    def problems_in(self, path: Path) -> list[Problem]:
        found = (problem for problems in self._problems.values() for problem in problems)
        return list(dict.fromkeys(problem for problem in found if problem.file.parts == path.parts))

    @property
    def files(self) -> list[Path]:
        """Every document that has been read, named or referred to."""
        return list(self._loaded)

    def load(self, path: Path) -> Document | None:
        """None if the file, or one that it names, cannot be understood."""
        if path not in self._loaded and (path := path.resolve()) not in self._loaded:
            file = self._read(path)
            loaded = self._loaded[path] = self._validate(file)
            if isinstance(file, DataFile) and (document := loaded.document):
                loaded.problems += self._locate(file, (), document.find_member_problems())
                if isinstance(document, Suite):
                    self._scenarios[path] = file.data["scenarios"], document.scenarios
            self._record(path, loaded)
        return self._loaded[path].document

    def get_cached(self, path: Path) -> Document | None:
        """The document as it was when last checked, without any work."""
        return self._latest.get(path)

    def is_loaded(self, path: Path) -> bool:
        return path in self._loaded

    def validate_shallow(self, path: Path) -> None:
        """Check one file by itself, quickly enough for a keystroke. `load` does the rest."""
        file, (written, scenarios) = self._read(path), self._scenarios.get(path, (None, None))
        is_same = isinstance(file, DataFile) and get_value_at(file.data, ("scenarios",)) == written
        loaded = self._validate(file, scenarios if is_same else None)
        if is_same and scenarios and loaded.document:
            loaded.problems += [
                problem
                for problem in self._problems.get(path, ())
                if problem.file != path or problem.place[:1] == ("scenarios",)
            ]
        self._record(path, loaded)

    def invalidate(self, path: Path, *, is_gone: bool = False) -> None:
        """Call when a file's text has changed. Those that name it are loaded afresh too.

        Their problems stand until then, lest they flicker.
        """
        self._parsed.pop(path, None)
        self._stamps.pop(path, None)
        self._outdate(path)
        if is_gone:
            self._record(path, _Loaded())

    def changed_files(self, among: Iterable[Path] | None = None) -> list[Path]:
        """Those that are no longer on disk as they were when last looked at."""
        seen = self._stamps
        return [
            path
            for path in list(among or seen)
            if path in seen and read_file_stamp(path) != seen[path]
        ]

    def collect_dependencies(self, path: Path) -> set[Path]:
        """A loaded file, and every file that it names, directly or not."""
        found, due = {path}, [path]
        while due:
            named = loaded.named - found if (loaded := self._loaded.get(due.pop())) else set()
            found |= named
            due += named
        return found

    def blocking_errors(self, path: Path) -> list[Problem]:
        """Those that stop this file from running. Another suite's do not, wherever they lie."""
        files = self.collect_dependencies(path)
        found = (each for file, its in self._problems.items() if file in files for each in its)
        return [problem for problem in found if problem.severity == "error"]

    def validate_inline(self, model: Any, data: Any, source: Path) -> Any:
        """An object that stands inside the file `source`. Raises InputError."""
        try:
            validator = get_type_adapter(model) if isinstance(model, str) else TypeAdapter(model)
            return validator.validate_python(data, context=ValidationContext(self, source, set()))
        except ValidationError as error:
            faults = (
                cause if not place or str(place[-1]) in cause else f"{place[-1]}: {cause}"
                for place, cause, _ in explain_validation_error(error)
            )
            raise InvalidObjectError(" ".join(faults)) from None

    def try_read_data(self, path: Path) -> Any:
        """A file's data, which must not be changed; None if it does not parse."""
        return file.data if isinstance(file := self._read(path), DataFile) else None

    def read_document_data(self, path: Path) -> dict[str, Any]:
        """As written, whatever its faults. Raises FileError if it is not an object at all."""
        if isinstance(file := self._read(path), FileError):
            raise file
        if problem := find_header_problem(file):
            raise FileError([problem])
        return dict(file.data)

    def read_text(self, path: Path) -> str:
        draft = self._drafts.get(path)
        return read_text_and_encoding(path)[0] if draft is None else draft

    def load_prompts(self, folder: Path) -> dict[str, str]:
        """The project's own prompts, as a file in `folder` would find them. Raises FileError."""
        prompts, problems = load_project_prompts(
            folder, ValidationContext(self, folder / "any", set()).read_text
        )
        if problems:
            raise FileError(problems)
        return prompts

    def resolve_path(self, folder: Path, name: str) -> Path:
        paths = self._paths[folder]
        if name not in paths:
            # Files written on Windows must work in CI on Linux.
            paths[name] = Path(os.path.realpath(folder / name.replace("\\", "/")))
        return paths[name]

    def exists(self, path: Path) -> bool:
        if path in self._drafts:
            return self._drafts[path] is not None
        if path not in self._stamps:
            self._stamps[path] = read_file_stamp(path)
        return self._stamps[path] is not None

    def load_reference(self, path: Path, kind: str) -> Document:
        known = self._loaded.get(path)
        if known and known.document and kind == known.document.KIND:
            return known.document
        # Checking the kind first also rules out cycles: no kind can name itself or a larger one.
        file = self._read(path)
        if (
            isinstance(file, DataFile)
            and (found := get_document_kind(file.data)) in DOCUMENT_KINDS
            and found != kind
        ):
            raise make_validation_error(
                f"{path.name} is of kind {found}, not {kind}.", "Name another file."
            )
        if (document := self.load(path)) is None:
            raise PydanticCustomError(ALREADY_REPORTED, "")
        return document

    def _record(self, path: Path, loaded: _Loaded) -> None:
        self._latest[path] = loaded.document
        if loaded.problems:
            self._problems[path] = list(dict.fromkeys(loaded.problems))
        else:
            self._problems.pop(path, None)

    def _outdate(self, path: Path) -> None:
        self._loaded.pop(path, None)
        for user in self._users.pop(path, ()):
            self._scenarios.pop(user, None)
            self._outdate(user)

    def _read(self, path: Path) -> DataFile | FileError:
        if path not in self._parsed:
            self.exists(path)
            try:
                self._parsed[path] = read_data_file(path, self._drafts.get(path))
            except FileError as error:
                self._parsed[path] = error
        return self._parsed[path]

    def _validate(
        self, file: DataFile | FileError, scenarios: list[Scenario] | None = None
    ) -> _Loaded:
        if isinstance(file, FileError):
            return _Loaded(problems=list(file.problems))
        loaded, path = _Loaded(), file.path
        if problem := find_header_problem(file):
            loaded.problems.append(problem)
            return loaded
        data = file.data | {"scenarios": scenarios[:1]} if scenarios else file.data
        try:
            document = get_type_adapter(get_document_kind(data)).validate_python(
                data, context=ValidationContext(self, path, loaded.named)
            )
        except ValidationError as error:
            loaded.problems += [
                file.make_problem(*fault) for fault in explain_validation_error(error)
            ]
        else:
            document = (
                document.model_copy(update={"scenarios": scenarios}) if scenarios else document
            )
            for place, part in document.iter_inline_models(data):
                loaded.problems += self._locate(file, place, part.find_problems())
            is_suite = isinstance(document, Suite)
            loaded.document = self._with_prompts(document, file, loaded) if is_suite else document
        for named in loaded.named:
            self._users[named].add(path)
        return loaded

    def _with_prompts(self, suite: Suite, file: DataFile, loaded: _Loaded) -> Suite:
        """An export has its prompts inside it, and takes none from where it happens to lie."""
        for name, text in suite.prompts.items():
            loaded.problems += [
                file.make_problem(("prompts", name), problem.message, problem.fix)
                for problem in find_prompt_problems(file.path, name, text)
            ]
        if suite.exported:
            return suite
        reading = ValidationContext(self, file.path, loaded.named)
        prompts, problems = load_project_prompts(file.path.parent, reading.read_text)
        loaded.problems += problems
        return suite.model_copy(update={"prompts": prompts | suite.prompts}) if prompts else suite

    def _locate(
        self, top: DataFile, start: KeyPath, findings: Iterable[FieldProblem]
    ) -> list[Problem]:
        """Follow each place in the resolved document to the file that really holds it."""
        problems = []
        for finding in findings:
            file, place = top, start
            for key in finding.place:
                if isinstance(value := get_value_at(file.data, place), str):
                    named = self._parsed.get(self.resolve_path(file.path.parent, value))
                    if isinstance(named, DataFile):
                        file, place = named, ()
                place += (key,)
            problems.append(
                file.make_problem(place, finding.message, finding.fix, finding.severity)
            )
        return problems


def load_suite(path: Path, loader: ConfigLoader | None = None) -> tuple[Suite, list[Problem]]:
    """The suite with every reference resolved, and its warnings. Raises FileError."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a suite's file; voicelab list shows them.")
    loader = loader or ConfigLoader()
    document = loader.load(path)
    if document is None or has_errors(loader.problems):
        raise FileError(loader.problems)
    if not isinstance(document, Suite):
        fix = "Name a suite instead; voicelab list shows them."
        raise FileError([Problem(path, f"This file is of kind {document.KIND}, not suite.", fix)])
    return document, loader.problems
