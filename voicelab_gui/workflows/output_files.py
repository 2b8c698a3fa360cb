"""Prevents an output from overwriting an input, a project's file or part of a stored run."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from voicelab_gui.audio.media_files import AUDIO_SUFFIXES
from voicelab_gui.config.loading.loader import ConfigLoader
from voicelab_gui.config.loading.project_scanner import identify_project_file
from voicelab_gui.config.loading.prompts import PROMPTS_FOLDER
from voicelab_gui.config.parsing.formats import DOCUMENT_SUFFIXES
from voicelab_gui.core.errors import InputError
from voicelab_gui.intents.file_detection import looks_like_classifier, looks_like_intent_set
from voicelab_gui.store.run_folder import RunFolder, is_part_of_run
from voicelab_gui.util.text import shorten_path

ReplaceableFileKind = Literal["an intent test set", "an evidence log"]
"""The kinds of protected file that a command may overwrite, because they are its output."""

_REPORT_SUFFIXES = (".html", ".xml", ".md", ".png")
_PREDICTION_COLUMN = b"predicted"
"""The column that an export of intent results has, but a test set does not."""


class _ProtectedFile(NamedTuple):
    """The reason why a file must not be overwritten."""

    description: str
    """What the file is, in words that complete the sentence "FILE is ..."."""
    replaceable_kind: ReplaceableFileKind | None = None


def check_outputs(
    outputs: Iterable[Path | None],
    inputs: Iterable[Path | None] = (),
    *,
    new_run: Path | None = None,
    may_replace: ReplaceableFileKind | None = None,
) -> None:
    """Raise InputError if writing one of `outputs` would overwrite a file that must be kept.

    Call this before doing any work. `inputs` are the files that the command reads. `new_run` is the
    folder of a run that the command is about to create. An earlier report may be overwritten, and
    so may any file that Voice Lab does not use.
    """
    files = [path for path in outputs if path and not _is_device(path)]
    if len({os.path.realpath(path) for path in files}) < len(files):
        raise InputError(
            "Two outputs would be written to the same file. Choose another file for one of them."
        )
    if not files:
        return
    input_ids = {_get_file_id(path) for path in inputs if path and path.is_file()}
    for path in files:
        protected: _ProtectedFile | None
        if path.is_file() and _get_file_id(path) in input_ids:
            protected = _ProtectedFile("one of the files that are read")
        elif is_part_of_run(path, new_run):
            protected = _ProtectedFile("part of a run")
        else:
            protected = _identify_protected_file(path.resolve()) if path.is_file() else None
        if not protected or (may_replace and protected.replaceable_kind == may_replace):
            continue
        raise InputError(
            f"{shorten_path(path)} is {protected.description}, so nothing was written. "
            "Choose another output file."
        )


def find_referenced_files(*documents: Path | None) -> set[Path]:
    """Return the given suite, metric or other files, and every file that they refer to."""
    loader, found = ConfigLoader(), set()
    for path in filter(None, documents):
        if path.is_file():
            loader.load(path)
            found |= loader.collect_dependencies(path.resolve())
    return found


def find_run_source_files(*runs: RunFolder | None) -> set[Path]:
    """Return the files that stored runs were made from, such as their suites and scenarios.

    If a run is another tool's folder that was opened without being imported, every file in that
    folder is included, apart from reports.
    """
    found: set[Path] = set()
    for run in filter(None, runs):
        if run.info.origin and (suite := run.info.origin.request.get("suite")):
            found |= find_referenced_files(run.path / str(suite))
        if run.is_read_only:
            found |= {path for path in run.path.rglob("*") if path.suffix not in _REPORT_SUFFIXES}
    return found


def _is_device(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir())


def _get_file_id(path: Path) -> tuple[int, int] | Path:
    """Return an id that is the same for every path to a file, whatever its links or case."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def _identify_protected_file(path: Path) -> _ProtectedFile | None:
    """Return why an existing file must not be overwritten, or None if Voice Lab does not use it."""
    if not path.stat().st_size:
        return None
    name = path.name.lower()
    if name == ".env":
        return _ProtectedFile("a file of API keys")
    if name.endswith(".py"):
        return _ProtectedFile("Python code")
    if name.endswith(AUDIO_SUFFIXES):
        return _ProtectedFile("a recording")
    if name.endswith(".log.jsonl"):
        return _ProtectedFile("an evidence log", replaceable_kind="an evidence log")
    if name.endswith(".utterances.jsonl") or path.match("runs/shelf.json"):
        return _ProtectedFile("part of a project's results")
    if path.match(f"{PROMPTS_FOLDER.as_posix()}/*.md"):
        return _ProtectedFile("one of a project's prompts")
    if name.endswith(DOCUMENT_SUFFIXES) and (document := identify_project_file(path)):
        return _ProtectedFile(f"a Voice Lab {document.kind}")
    if looks_like_classifier(path):
        return _ProtectedFile("an intent classifier")
    if looks_like_intent_set(path) and not _is_results_export(path):
        return _ProtectedFile("an intent test set", replaceable_kind="an intent test set")
    return None


def _is_results_export(path: Path) -> bool:
    """Return whether a CSV file holds exported intent results, and so is not a test set.

    Both have utterances and expected intents, but only results have a column of predictions.
    """
    with suppress(OSError), path.open("rb") as file:
        # An export never has that column first or last, but a user's test set might.
        return _PREDICTION_COLUMN in file.readline(1000).split(b",")[1:-1]
    return False
