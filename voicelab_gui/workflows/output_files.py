"""Refuses an output file that would replace an input, a project's file or part of a run."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from voicelab_gui.audio.media import AUDIO_SUFFIXES
from voicelab_gui.config.loading import Loader
from voicelab_gui.config.project import recognise
from voicelab_gui.config.prompts import PROMPTS_FOLDER
from voicelab_gui.config.syntax import DOCUMENT_SUFFIXES
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.problems import short_path
from voicelab_gui.intents.recognising import looks_like_classifier, looks_like_set
from voicelab_gui.store.runs import RunFolder, is_part_of_run

Replaceable = Literal["an intent test set", "an evidence log"]
"""The protected kinds of file that some command writes itself."""

_REPORT_SUFFIXES = (".html", ".xml", ".md", ".png")


def check_outputs(
    outputs: Iterable[Path | None],
    inputs: Iterable[Path | None] = (),
    *,
    new_run: Path | None = None,
    may_replace: Replaceable | None = None,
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
                f"{short_path(path)} is {what}, so nothing was written. Name another file."
            )


def files_of(*documents: Path | None) -> set[Path]:
    """Return each suite, metric or other file, with every file that it names."""
    loader, found = Loader(), set()
    for path in filter(None, documents):
        if path.is_file():
            loader.load(path)
            found |= loader.files_under(path.resolve())
    return found


def files_behind(*runs: RunFolder | None) -> set[Path]:
    """Return the files that stored runs were made from, and those of another tool's run."""
    found: set[Path] = set()
    for run in filter(None, runs):
        if run.info.origin and (suite := run.info.origin.request.get("suite")):
            found |= files_of(run.path / str(suite))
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
    if name.endswith(DOCUMENT_SUFFIXES) and (document := recognise(path)):
        return f"a Voice Lab {document.kind}"
    if looks_like_classifier(path):
        return "an intent classifier"
    return "an intent test set" if looks_like_set(path) and not _lists_results(path) else None


def _lists_results(path: Path) -> bool:
    """An export of utterances has the columns of a test set, and the classifier's answers too."""
    with suppress(OSError), path.open("rb") as file:
        return b",predicted," in file.readline(1000)
    return False
