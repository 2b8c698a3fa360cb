"""From another tool's file or folder to a checked draft. Nothing is written."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from voicelab_gui.config.loading.loader import ConfigLoader
from voicelab_gui.config.loading.project_scanner import walk_project
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.config.parsing.header import DOCUMENT_KINDS, get_document_kind
from voicelab_gui.config.registry import list_kind_names, load_kind_class
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Problem, has_errors
from voicelab_gui.importers.common.base import ImportDraft, Importer, ImportSource
from voicelab_gui.importers.common.files import DATA_SUFFIXES, NotDataError, looks_importable
from voicelab_gui.importers.common.unsupported_files import (
    EVA_RUN_FILE,
    NATIVE_FILE,
    PLAIN_TEXT_FILE,
    SUPPORTED_FORMATS_HINT,
    UnsupportedFile,
    identify_unsupported_data,
    identify_unsupported_file,
)
from voicelab_gui.util.files import format_json
from voicelab_gui.util.secrets import remove_api_keys

_MAY_BE_DATA = (*DATA_SUFFIXES, ".txt", "")


@dataclass(frozen=True)
class ConversionResult:
    draft: ImportDraft
    suites: list[Suite]
    warnings: list[Problem]


def find_importer(data: Any) -> Importer | None:
    if get_document_kind(data) in (*DOCUMENT_KINDS, "run"):
        return None
    importers: list[Importer] = [
        load_kind_class("importer", name)() for name in list_kind_names("importer")
    ]
    return next((importer for importer in importers if importer.recognises(data)), None)


def convert(source: Path) -> ConversionResult:
    """Raises FileError, with every problem placed in the other tool's files."""
    draft = ImportDraft()
    try:
        if source.is_dir():
            _convert_folder(source, draft)
        elif other := _convert_file(source, draft):
            draft.problems.append(Problem(source, f"This is {other.description}.", other.fix))
    except FileError as error:
        draft.problems += error.problems
    if not (draft.files or draft.calls or has_errors(draft.problems)):
        draft.problems.append(
            Problem(source, "Nothing here can be imported.", SUPPORTED_FORMATS_HINT)
        )
    suites = [] if has_errors(draft.problems) else _load(draft, source)
    problems = list(dict.fromkeys(map(_without_keys, draft.problems)))
    if has_errors(problems):
        raise FileError(problems)
    return ConversionResult(draft, suites, problems)


def _convert_file(path: Path, draft: ImportDraft) -> UnsupportedFile | None:
    """What the file is instead, if no importer takes it. Raises FileError."""
    try:
        file = draft.read(path)
    except NotDataError:
        return identify_unsupported_file(path)
    if importer := find_importer(file.data):
        if draft.claim(path):
            importer.convert(ImportSource(file, draft))
        return None
    other = identify_unsupported_data(file.data)
    # Prose that begins "Note: …" is YAML too.
    is_guess = path.suffix.lower() not in DATA_SUFFIXES and other.fix == SUPPORTED_FORMATS_HINT
    return identify_unsupported_file(path) if is_guess else other


def _convert_folder(folder: Path, draft: ImportDraft) -> None:
    passed_over: dict[UnsupportedFile, list[Path]] = defaultdict(list)
    unreadable = UnsupportedFile(
        "broken JSON or YAML, of no shape that is imported", "Import it to see why."
    )
    for here, names in walk_project(folder):
        # The transcript there is chat messages, but as those it would lose its times and scores.
        if {"audit_log.json", "result.json", "transcript.jsonl"} <= set(names):
            passed_over[EVA_RUN_FILE] += [here / name for name in names]
            continue
        for path in (here / name for name in names if not name.startswith(".")):
            if not path.is_file():
                continue
            try:
                may_be_data = path.suffix.lower() in _MAY_BE_DATA
                other = (
                    _convert_file(path, draft) if may_be_data else identify_unsupported_file(path)
                )
            except FileError as error:
                draft.problems += error.problems if looks_importable(path) else []
                other = None if looks_importable(path) or not path.suffix else unreadable
            if other and other not in (NATIVE_FILE, PLAIN_TEXT_FILE):
                passed_over[other].append(path)
    for other, paths in passed_over.items():
        if unused := [path for path in paths if path.resolve() not in draft.used_paths]:
            more = f", with {len(unused) - 1:,} more like it" if len(unused) > 1 else ""
            message = f"This was passed over{more}. It is {other.description}."
            fix = "" if other.fix == SUPPORTED_FORMATS_HINT else other.fix
            draft.problems.append(Problem(unused[0], message, fix, severity="warning"))


def _load(draft: ImportDraft, source: Path) -> list[Suite]:
    """Loads the draft from memory, so that no import can write a project with an error in it."""
    root = source.resolve().parent / ".imported"
    loader = ConfigLoader(
        {root / path: format_json(document) for path, document in draft.files.items()}
    )
    documents = [loader.load(root / path) for path in draft.files]
    origins = {root / path: origin for path, origin in draft.origins.items()}
    for problem in (problem for problem in loader.problems if problem.severity == "error"):
        if problem.file in origins:
            file, place = origins[problem.file]
            message = f"This would be imported with a fault at {problem.pointer}: {problem.message}"
            problem = file.make_problem(place, message, problem.fix)
        draft.problems.append(problem)
    return [document for document in documents if isinstance(document, Suite)]


def _without_keys(problem: Problem) -> Problem:
    """A syntax error may quote its file, which has not been cleared of keys by then."""
    place = tuple(remove_api_keys(key) if isinstance(key, str) else key for key in problem.place)
    return replace(problem, message=remove_api_keys(problem.message), place=place)
