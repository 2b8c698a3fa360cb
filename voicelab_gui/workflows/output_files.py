"""Refuses an output file that would replace an input, a project's file or part of a run."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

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
"""The protected kinds of file that some command writes itself."""

_REPORT_SUFFIXES = (".html", ".xml", ".md", ".png")


def check_outputs(
    outputs: Iterable[Path | None],
    inputs: Iterable[Path | None] = (),
    *,
    new_run: Path | None = None,
    may_replace: ReplaceableFileKind | None = None,
) -> None:
    """Raise InputError if writing one of `outputs` would destroy something. Call it before work.

    `inputs` are the files that the command reads. `new_run` is the folder of a run that it is about
    to make. An earlier report, or any other file that Voice Lab has no use for, may be replaced.
    """
    files = [path for path in outputs if path and not _is_device(path)]
    if len({os.path.realpath(path) for path in files}) < len(files):
        raise InputError("Two outputs would be written to one file. Give each its own.")
    read = {_identity(path) for path in inputs if path and path.is_file()} if files else set()
    for path in files:
        if path.is_file() and _identity(path) in read:
            what: str | None = "one of the files that are read"
        elif is_part_of_run(path, new_run):
            what = "part of a run"
        else:
            what = _kind_of_file(path.resolve()) if path.is_file() else None
        if what and what != may_replace:
            raise InputError(
                f"{shorten_path(path)} is {what}, so nothing was written. Name another file."
            )


def find_referenced_files(*documents: Path | None) -> set[Path]:
    """Return each suite, metric or other file, with every file that it names."""
    loader, found = ConfigLoader(), set()
    for path in filter(None, documents):
        if path.is_file():
            loader.load(path)
            found |= loader.collect_dependencies(path.resolve())
    return found


def find_run_source_files(*runs: RunFolder | None) -> set[Path]:
    """Return the files that stored runs were made from, and those of another tool's run."""
    found: set[Path] = set()
    for run in filter(None, runs):
        if run.info.origin and (suite := run.info.origin.request.get("suite")):
            found |= find_referenced_files(run.path / str(suite))
        if run.is_read_only:
            found |= {path for path in run.path.rglob("*") if path.suffix not in _REPORT_SUFFIXES}
    return found


def _is_device(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir())


def _identity(path: Path) -> tuple[int, int] | Path:
    """This is the same for every name of a file, whatever its links or letter case."""
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def _kind_of_file(path: Path) -> str | None:
    """Say what an existing file is, if a project needs it."""
    if not path.stat().st_size:
        return None
    name = path.name.lower()
    if name == ".env":
        return "a file of keys"
    if name.endswith(".py"):
        return "Python code"
    if name.endswith(AUDIO_SUFFIXES):
        return "a recording"
    if name.endswith(".log.jsonl"):
        return "an evidence log"
    if name.endswith(".utterances.jsonl") or path.match("runs/shelf.json"):
        return "part of a project's results"
    if path.match(f"{PROMPTS_FOLDER.as_posix()}/*.md"):
        return "one of a project's prompts"
    if name.endswith(DOCUMENT_SUFFIXES) and (document := identify_project_file(path)):
        return f"a Voice Lab {document.kind}"
    if looks_like_classifier(path):
        return "an intent classifier"
    return (
        "an intent test set" if looks_like_intent_set(path) and not _lists_results(path) else None
    )


def _lists_results(path: Path) -> bool:
    """An export of utterances has the columns of a test set, and the classifier's answers too."""
    with suppress(OSError), path.open("rb") as file:
        return b",predicted," in file.readline(1000)
    return False
