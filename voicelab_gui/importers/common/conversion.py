"""Converts another tool's file or folder into Voice Lab documents and calls, in memory only."""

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
    UNPARSABLE_FILE,
    UnsupportedFile,
    identify_unsupported_data,
    identify_unsupported_file,
)
from voicelab_gui.util.files import format_json
from voicelab_gui.util.secrets import remove_api_keys
from voicelab_gui.util.text import format_count

_POSSIBLE_DATA_SUFFIXES = (*DATA_SUFFIXES, ".txt", "")


@dataclass(frozen=True)
class ConversionResult:
    """A successful conversion: the files still to be written, their suites, and any warnings."""

    draft: ImportDraft
    suites: list[Suite]
    warnings: list[Problem]


def find_importer(data: Any) -> Importer | None:
    """Return the first importer that recognises a parsed file.

    The result is None if the format is unknown, or if the file is already a Voice Lab file.
    """
    if get_document_kind(data) in (*DOCUMENT_KINDS, "run"):
        return None
    importers: list[Importer] = [
        load_kind_class("importer", name)() for name in list_kind_names("importer")
    ]
    return next((importer for importer in importers if importer.recognises(data)), None)


def convert(source: Path) -> ConversionResult:
    """Convert a file, or every recognised file in a folder, into Voice Lab files in memory.

    Raises FileError if there is any error. Each problem points to a place in the source files.
    """
    draft = ImportDraft()
    try:
        if source.is_dir():
            _convert_folder(source, draft)
        elif unsupported := _convert_file(source, draft):
            message = f"This file is {unsupported.description}."
            draft.problems.append(Problem(source, message, unsupported.fix))
    except FileError as error:
        draft.problems += error.problems
    if not (draft.files or draft.calls or has_errors(draft.problems)):
        draft.problems.append(
            Problem(
                source, "Nothing in this file or folder can be imported.", SUPPORTED_FORMATS_HINT
            )
        )
    suites = [] if has_errors(draft.problems) else _load_draft(draft, source)
    problems = list(dict.fromkeys(map(_redact_problem, draft.problems)))
    if has_errors(problems):
        raise FileError(problems)
    return ConversionResult(draft, suites, problems)


def _convert_file(path: Path, draft: ImportDraft) -> UnsupportedFile | None:
    """Convert one file of another tool, and collect the resulting documents in `draft`.

    If no importer recognises the file, return what kind of file it is instead.

    Raises FileError if the file is invalid JSON or YAML.
    """
    try:
        file = draft.read(path)
    except NotDataError:
        return identify_unsupported_file(path)
    if importer := find_importer(file.data):
        if draft.claim(path):
            importer.convert(ImportSource(file, draft))
        return None
    unsupported = identify_unsupported_data(file.data)
    # Prose that begins with "Note: …" is also valid YAML, so parsing it proves little.
    may_be_prose = path.suffix.lower() not in DATA_SUFFIXES and not unsupported.advice
    return identify_unsupported_file(path) if may_be_prose else unsupported


def _convert_folder(folder: Path, draft: ImportDraft) -> None:
    skipped: dict[UnsupportedFile, list[Path]] = defaultdict(list)
    for directory, names in walk_project(folder):
        # The transcript of an EVA call looks like chat messages, but importing it as a chat
        # would lose the call's times and scores.
        if {"audit_log.json", "result.json", "transcript.jsonl"} <= set(names):
            skipped[EVA_RUN_FILE] += [directory / name for name in names]
            continue
        for path in (directory / name for name in names if not name.startswith(".")):
            unsupported = _convert_file_in_folder(path, draft) if path.is_file() else None
            if unsupported and unsupported not in (NATIVE_FILE, PLAIN_TEXT_FILE):
                skipped[unsupported].append(path)
    for unsupported, paths in skipped.items():
        if unused := [path for path in paths if path.resolve() not in draft.used_paths]:
            message = f"This file was skipped because it is {unsupported.description}."
            if len(unused) > 1:
                others = format_count(len(unused) - 1, "similar file")
                message += f" The import also skipped {others}."
            problem = Problem(unused[0], message, unsupported.advice, severity="warning")
            draft.problems.append(problem)


def _convert_file_in_folder(path: Path, draft: ImportDraft) -> UnsupportedFile | None:
    """Convert one file during the import of a whole folder, and add the result to `draft`.

    If the file is not in a supported format, return what kind of file it is instead.

    A file that cannot be parsed stops the import only if it resembles a supported format.
    """
    if path.suffix.lower() not in _POSSIBLE_DATA_SUFFIXES:
        return identify_unsupported_file(path)
    try:
        return _convert_file(path, draft)
    except FileError as error:
        if looks_importable(path):
            draft.problems += error.problems
            return None
        return UNPARSABLE_FILE if path.suffix else None


def _load_draft(draft: ImportDraft, source: Path) -> list[Suite]:
    """Validate the documents in `draft` before they are written, and return the suites.

    Any errors are added to `draft.problems`. They stop the import, so that it never writes a
    project that has an error.
    """
    root = source.resolve().parent / ".imported"
    loader = ConfigLoader(
        {root / path: format_json(document) for path, document in draft.files.items()}
    )
    documents = [loader.load(root / path) for path in draft.files]
    origins = {root / path: origin for path, origin in draft.origins.items()}
    for problem in (problem for problem in loader.problems if problem.severity == "error"):
        if problem.file in origins:
            file, place = origins[problem.file]
            message = (
                f"Importing this would create a file with an error at {problem.pointer}: "
                f"{problem.message}"
            )
            problem = file.make_problem(place, message, problem.fix)
        draft.problems.append(problem)
    return [document for document in documents if isinstance(document, Suite)]


def _redact_problem(problem: Problem) -> Problem:
    """Remove API keys from a problem, because a syntax error can quote the raw file."""
    place = tuple(remove_api_keys(key) if isinstance(key, str) else key for key in problem.place)
    return replace(problem, message=remove_api_keys(problem.message), place=place)
