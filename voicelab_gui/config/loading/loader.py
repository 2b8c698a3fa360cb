"""Loads and validates project files, collecting their mistakes without running project code."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import PydanticCustomError

from voicelab_gui.config.loading.prompts import find_prompt_problems, load_project_prompts
from voicelab_gui.config.loading.validation_errors import (
    ALREADY_REPORTED,
    explain_validation_error,
    summarise_validation_error,
)
from voicelab_gui.config.models.base import Document, FieldProblem, make_validation_error
from voicelab_gui.config.models.kind_bases import AnyAgent, AnyMetric
from voicelab_gui.config.models.persona import Persona
from voicelab_gui.config.models.scenario import Scenario
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.config.parsing.data_file import (
    DataFile,
    get_value_at,
    read_text_and_encoding,
    resolve_reference_path,
)
from voicelab_gui.config.parsing.formats import read_data_file
from voicelab_gui.config.parsing.header import (
    DOCUMENT_KINDS,
    find_header_problem,
    get_document_kind,
)
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.problems import KeyPath, Problem, has_errors
from voicelab_gui.util.files import FileStamp, read_file_stamp


class InvalidObjectError(InputError):
    """An error for an invalid object, such as a tool, that is defined inside another file.

    `causes` says what is wrong with the object.
    """

    def __init__(self, causes: str) -> None:
        super().__init__(f"Correct these settings first. {causes}")
        self.causes = causes


@dataclass(frozen=True)
class ValidationContext:
    """The context that pydantic's validators use to find and load the files that one file names.

    It records those files in `referenced_files`, and implements `FileResolver` and
    `ReferenceLoader`.
    """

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
        """Return the text of the file at `path`, or None if the file does not exist."""
        return self.loader.read_text(found) if (found := self.resolve_path(str(path))) else None

    def load_reference(self, path: Path, kind: str) -> Document:
        return self.loader.load_reference(path, kind)


@cache
def get_type_adapter(kind: str) -> TypeAdapter[Any]:
    """Return the pydantic validator for documents of `kind`, such as "suite" or "metric"."""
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
class _LoadResult:
    """The document that was loaded from one file, if it is valid, and the problems found in it."""

    document: Document | None = None
    problems: list[Problem] = field(default_factory=list)
    references: set[Path] = field(default_factory=set)
    """Every file that this file refers to, whether or not that file exists."""


class ConfigLoader:
    """Loads and validates project files, and caches each result until `invalidate` is called.

    `drafts` maps a path to unsaved text, which is used instead of the file on disk. A draft of None
    means that the file is to be deleted.
    """

    def __init__(self, drafts: Mapping[Path, str | None] | None = None) -> None:
        self._drafts = {} if drafts is None else drafts
        self._parsed: dict[Path, DataFile | FileError] = {}
        self._loaded: dict[Path, _LoadResult] = {}
        self._latest: dict[Path, Document | None] = {}
        self._problems: dict[Path, list[Problem]] = {}
        """The problems, keyed by the file whose loading found them. A problem can be in a different
        file from the one that it is keyed by.
        """
        self._scenarios: dict[Path, tuple[Any, list[Scenario]]] = {}
        """Each suite's scenarios, as raw data and as models, so that a keystroke in the suite does
        not load every scenario again.
        """
        self._referrers: dict[Path, set[Path]] = defaultdict(set)
        self._stamps: dict[Path, FileStamp] = {}
        self._paths: dict[Path, dict[str, Path]] = defaultdict(dict)

    @property
    def problems(self) -> list[Problem]:
        """Every error and warning in the loaded files, once each, sorted by file and line."""
        found = {problem: None for problems in self._problems.values() for problem in problems}
        return sorted(found, key=lambda problem: (problem.file.parts, problem.line))

    def problems_in(self, path: Path) -> list[Problem]:
        """Return the problems that are located in the file `path`."""
        found = (problem for problems in self._problems.values() for problem in problems)
        return list(dict.fromkeys(problem for problem in found if problem.file.parts == path.parts))

    @property
    def files(self) -> list[Path]:
        """The path of every document that has been loaded, directly or through a reference."""
        return list(self._loaded)

    def load(self, path: Path) -> Document | None:
        """Load the document in `path`, together with the files that it refers to.

        Returns None if that file or a file that it refers to is invalid. The reasons are added to
        `problems`.
        """
        if path not in self._loaded and (path := path.resolve()) not in self._loaded:
            file = self._read(path)
            loaded = self._loaded[path] = self._validate(file)
            if isinstance(file, DataFile) and (document := loaded.document):
                loaded.problems += self._locate_problems(file, (), document.find_member_problems())
                if isinstance(document, Suite):
                    self._scenarios[path] = file.data["scenarios"], document.scenarios
            self._store_result(path, loaded)
        return self._loaded[path].document

    def get_cached(self, path: Path) -> Document | None:
        """Return the cached object that was last loaded from `path`, without reading the file."""
        return self._latest.get(path)

    def is_loaded(self, path: Path) -> bool:
        return path in self._loaded

    def validate_shallow(self, path: Path) -> None:
        """Validate one project file, quickly enough to run on every keystroke.

        This skips the slow checks that involve several objects, such as checking each of a suite's
        scenarios against each of its agents. Call `load` to run those checks.
        """
        file = self._read(path)
        raw_scenarios, scenarios = self._scenarios.get(path, (None, None))
        has_same_scenarios = (
            isinstance(file, DataFile) and get_value_at(file.data, ("scenarios",)) == raw_scenarios
        )
        loaded = self._validate(file, scenarios if has_same_scenarios else None)
        if has_same_scenarios and scenarios and loaded.document:
            loaded.problems += [
                problem
                for problem in self._problems.get(path, ())
                if problem.file != path or problem.place[:1] == ("scenarios",)
            ]
        self._store_result(path, loaded)

    def invalidate(self, path: Path, *, is_gone: bool = False) -> None:
        """Drop the cached results for a file that has changed, and for the files that refer to it.

        Their problems are kept until they are loaded again, so that the window's list of problems
        does not flicker. Pass `is_gone` if the file was deleted.
        """
        self._parsed.pop(path, None)
        self._stamps.pop(path, None)
        self._invalidate_with_referrers(path)
        if is_gone:
            self._store_result(path, _LoadResult())

    def changed_files(self, among: Iterable[Path] | None = None) -> list[Path]:
        """Return the files that have changed on disk since this loader last looked at them."""
        stamps = self._stamps
        return [
            path
            for path in list(among or stamps)
            if path in stamps and read_file_stamp(path) != stamps[path]
        ]

    def collect_dependencies(self, path: Path) -> set[Path]:
        """Return `path` and every file that it refers to, directly or through other files.

        Call `load` first, because only the references of loaded files are known.
        """
        found = {path}
        pending = [path]
        while pending:
            if loaded := self._loaded.get(pending.pop()):
                pending += loaded.references - found
                found |= loaded.references
        return found

    def blocking_errors(self, path: Path) -> list[Problem]:
        """Return the errors that prevent the file `path` from being run.

        Two suites can share a file, such as a scenario. An error that arises in the shared file
        only when the other suite uses it is left out.
        """
        dependencies = self.collect_dependencies(path)
        return [
            problem
            for file, problems in self._problems.items()
            if file in dependencies
            for problem in problems
            if problem.severity == "error"
        ]

    def validate_inline(self, model: Any, data: Any, source: Path) -> Any:
        """Validate `data` as if it were written in the file `source`, and return the result.

        `model` is a type, or a kind such as "tool". Raises InvalidObjectError if `data` is invalid.
        """
        try:
            validator = get_type_adapter(model) if isinstance(model, str) else TypeAdapter(model)
            return validator.validate_python(data, context=ValidationContext(self, source, set()))
        except ValidationError as error:
            raise InvalidObjectError(summarise_validation_error(error)) from None

    def try_read_data(self, path: Path) -> Any:
        """Return a file's parsed data, or None if it cannot be parsed.

        The data is cached, so the caller must not change it.
        """
        return file.data if isinstance(file := self._read(path), DataFile) else None

    def read_document_data(self, path: Path) -> dict[str, Any]:
        """Return a document's data without validating its fields.

        Raises FileError if the file cannot be parsed, or has no valid `kind` and `version`.
        """
        if isinstance(file := self._read(path), FileError):
            raise file
        if problem := find_header_problem(file):
            raise FileError([problem])
        return dict(file.data)

    def read_text(self, path: Path) -> str:
        """Return a file's unsaved text if it has any, and otherwise its text on disk."""
        draft = self._drafts.get(path)
        return read_text_and_encoding(path)[0] if draft is None else draft

    def load_prompts(self, folder: Path) -> dict[str, str]:
        """Return the project's overrides of the built-in prompts that apply in `folder`.

        Raises FileError if an override is invalid.
        """
        prompts, problems = load_project_prompts(
            folder, ValidationContext(self, folder / "any", set()).read_text
        )
        if problems:
            raise FileError(problems)
        return prompts

    def resolve_path(self, folder: Path, name: str) -> Path:
        """Return the absolute form of `name`, a path relative to `folder`. Results are cached."""
        paths = self._paths[folder]
        if name not in paths:
            paths[name] = resolve_reference_path(folder, name)
        return paths[name]

    def exists(self, path: Path) -> bool:
        """Return whether a file exists, counting unsaved creations and deletions.

        The file is also remembered, so that `changed_files` reports any later change to it.
        """
        if path in self._drafts:
            return self._drafts[path] is not None
        if path not in self._stamps:
            self._stamps[path] = read_file_stamp(path)
        return self._stamps[path] is not None

    def load_reference(self, path: Path, kind: str) -> Document:
        """Load a linked file, and fail validation unless it is a valid `kind`, such as "tool"."""
        known = self._loaded.get(path)
        if known and known.document and kind == known.document.KIND:
            return known.document
        # Checking the kind before loading also prevents cycles, because a document cannot refer to
        # its own kind or to a kind that can contain it.
        file = self._read(path)
        if (
            isinstance(file, DataFile)
            and (found := get_document_kind(file.data)) in DOCUMENT_KINDS
            and found != kind
        ):
            raise make_validation_error(
                f"{path.name} is of kind {found}, not {kind}.",
                f'Choose a file whose "kind" is "{kind}".',
            )
        if (document := self.load(path)) is None:
            raise PydanticCustomError(ALREADY_REPORTED, "")
        return document

    def _store_result(self, path: Path, loaded: _LoadResult) -> None:
        self._latest[path] = loaded.document
        if loaded.problems:
            self._problems[path] = list(dict.fromkeys(loaded.problems))
        else:
            self._problems.pop(path, None)

    def _invalidate_with_referrers(self, path: Path) -> None:
        self._loaded.pop(path, None)
        for referrer in self._referrers.pop(path, ()):
            self._scenarios.pop(referrer, None)
            self._invalidate_with_referrers(referrer)

    def _read(self, path: Path) -> DataFile | FileError:
        if path not in self._parsed:
            self.exists(path)  # This records the file's stamp for `changed_files`.
            try:
                self._parsed[path] = read_data_file(path, self._drafts.get(path))
            except FileError as error:
                self._parsed[path] = error
        return self._parsed[path]

    def _validate(
        self, file: DataFile | FileError, scenarios: list[Scenario] | None = None
    ) -> _LoadResult:
        """Validate a parsed project file against its pydantic class.

        If `scenarios` is given, the file is a suite whose scenarios are already loaded. Only the
        first scenario is then passed to pydantic, to save time.
        """
        if isinstance(file, FileError):
            return _LoadResult(problems=list(file.problems))
        loaded = _LoadResult()
        path = file.path
        if problem := find_header_problem(file):
            loaded.problems.append(problem)
            return loaded
        data = file.data | {"scenarios": scenarios[:1]} if scenarios else file.data
        try:
            document = get_type_adapter(get_document_kind(data)).validate_python(
                data, context=ValidationContext(self, path, loaded.references)
            )
        except ValidationError as error:
            loaded.problems += [
                file.make_problem(*explained) for explained in explain_validation_error(error)
            ]
        else:
            if scenarios:
                document = document.model_copy(update={"scenarios": scenarios})
            for place, model in document.iter_inline_models(data):
                loaded.problems += self._locate_problems(file, place, model.find_problems())
            if isinstance(document, Suite):
                document = self._attach_prompts(document, file, loaded)
            loaded.document = document
        for referenced in loaded.references:
            self._referrers[referenced].add(path)
        return loaded

    def _attach_prompts(self, suite: Suite, file: DataFile, loaded: _LoadResult) -> Suite:
        """Check a suite's prompts, and return the suite with the project's prompt overrides added.

        An exported suite already contains its prompts, so any prompt files near the exported file
        are ignored.
        """
        for name, text in suite.prompts.items():
            loaded.problems += [
                file.make_problem(("prompts", name), problem.message, problem.fix)
                for problem in find_prompt_problems(file.path, name, text)
            ]
        if suite.exported:
            return suite
        context = ValidationContext(self, file.path, loaded.references)
        prompts, problems = load_project_prompts(file.path.parent, context.read_text)
        loaded.problems += problems
        return suite.model_copy(update={"prompts": prompts | suite.prompts}) if prompts else suite

    def _locate_problems(
        self, root_file: DataFile, start: KeyPath, field_problems: Iterable[FieldProblem]
    ) -> list[Problem]:
        """Add a file name and line number to each validation problem.

        A problem inside a referenced file, such as a suite's scenario, is located in that file.
        """
        problems = []
        for problem in field_problems:
            file, place = root_file, start
            for key in problem.place:
                if isinstance(value := get_value_at(file.data, place), str):
                    referenced = self._parsed.get(self.resolve_path(file.path.parent, value))
                    if isinstance(referenced, DataFile):
                        file, place = referenced, ()
                place += (key,)
            problems.append(
                file.make_problem(place, problem.message, problem.fix, problem.severity)
            )
        return problems


def load_suite(path: Path, loader: ConfigLoader | None = None) -> tuple[Suite, list[Problem]]:
    """Load a suite file, and return the suite, with its references resolved, and its warnings.

    Raises FileError if the file is not a valid suite, and InputError if `path` is a folder.
    """
    if path.is_dir():
        raise InputError(
            f"{path} is a folder. Give the path of a suite file. To see the suites, run voicelab "
            "list."
        )
    loader = loader or ConfigLoader()
    document = loader.load(path)
    if document is None or has_errors(loader.problems):
        raise FileError(loader.problems)
    if not isinstance(document, Suite):
        fix = "Give the path of a suite file. To see the suites, run voicelab list."
        raise FileError(
            [
                Problem(
                    path,
                    f"This file is of kind {document.KIND}, not suite, so it cannot be run.",
                    fix,
                )
            ]
        )
    return document, loader.problems
