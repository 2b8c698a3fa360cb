"""Turns another tool's files into a project, whole or not at all."""

from dataclasses import dataclass
from pathlib import Path

from voicelab_gui.config.header import KINDS, kind_of
from voicelab_gui.config.jsonfile import JsonFile
from voicelab_gui.config.project import validate_paths, walk_project
from voicelab_gui.config.registry import kind_class, kind_names
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.files import json_text, write_atomically
from voicelab_gui.core.problems import Problem, Severity, has_errors
from voicelab_gui.importers.importer import Draft, Importer

_READABLE = "It reads voice-lab's matrix, nested and flat scenario files, and its metrics file."


@dataclass(frozen=True)
class Imported:
    files: list[Path]
    suites: list[Path]
    problems: list[Problem]


def import_files(source: Path, out: Path) -> Imported:
    """`source` is a file, or a folder whose recognised files are all taken. Overwrites nothing."""
    draft = Draft()
    if source.is_dir():
        _convert_folder(source, draft)
    elif not _convert(file := JsonFile(source), draft):
        raise FileError([_unrecognised(file, "error")])
    problems = list(dict.fromkeys(draft.problems))
    if has_errors(problems):
        raise FileError(problems)
    if not draft.files:
        nothing = Problem(source, "Nothing here can be imported.", _READABLE)
        raise FileError([*problems, nothing])

    texts = {out / path: json_text(document) for path, document in draft.files.items()}
    for path, text in texts.items():
        if path.is_file() and path.read_bytes() != text.encode(errors="backslashreplace"):
            raise InputError(
                f"{path} exists and differs, so nothing was written. Use another folder."
            )
    for path, text in texts.items():
        write_atomically(path, text)
    suites = [path for path in texts if path.parent.name == "suites"]
    errors = [problem for problem in validate_paths(texts)[1] if problem.severity == "error"]
    return Imported(list(texts), suites, [*problems, *errors])


def _convert_folder(folder: Path, draft: Draft) -> None:
    for here, names in walk_project(folder):
        for path in (here / name for name in names if name.lower().endswith(".json")):
            try:
                file = JsonFile(path)
                if not _convert(file, draft) and kind_of(file.data) not in (*KINDS, "run"):
                    draft.problems.append(_unrecognised(file, "warning"))
            except FileError as error:
                draft.problems += error.problems


def _convert(file: JsonFile, draft: Draft) -> bool:
    if kind_of(file.data) in KINDS:
        return False
    for name in kind_names("importer"):
        importer: Importer = kind_class("importer", name)()
        if importer.recognises(file.data):
            importer.convert(file, draft)
            return True
    return False


def _unrecognised(file: JsonFile, severity: Severity) -> Problem:
    if kind_of(file.data) in KINDS:
        return file.problem((), "This is a Voice Lab file already.", "Use it as it is.", severity)
    return file.problem((), "This is not a shape that Voice Lab imports.", _READABLE, severity)
