"""A project is a folder of JSON files. This finds them."""

import difflib
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from voicelab_gui.config.base import KINDS
from voicelab_gui.config.jsonfile import JsonFile, read_text
from voicelab_gui.config.loading import Loader, kind_of
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Problem

DEEPEST_FOLDER = 6
_NOT_OURS = {"node_modules", "__pycache__", "site-packages"}


@dataclass(frozen=True)
class ProjectFile:
    path: Path
    kind: str
    name: str
    exported: bool = False


def walk_project(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its file names, leaving out hidden and installed ones and runs' insides."""
    for root, folders, files in os.walk(folder):
        here = Path(root)
        is_run = "run.json" in files and "calls" in folders
        too_deep = len(here.relative_to(folder).parts) >= DEEPEST_FOLDER
        if is_run or too_deep or "pyvenv.cfg" in files:
            folders.clear()
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f not in _NOT_OURS)
        yield here, sorted(files)


def project_files(folder: Path) -> list[ProjectFile]:
    """The Voice Lab files under `folder`, broken ones included. Other JSON is passed over."""
    paths = (
        here / name
        for here, names in walk_project(folder.resolve())
        for name in names
        if name.lower().endswith(".json") and not name.startswith(".")
    )
    return [file for path in paths if path.is_file() and (file := recognise(path))]


def recognise(path: Path) -> ProjectFile | None:
    try:
        text, _ = read_text(path)
    except FileError:
        return None
    if not (claim := re.search(r'"kind"\s*:\s*"([^"]*)"', text)):
        return None
    try:
        data = JsonFile(path, text).data
    except FileError:
        data = {"kind": claim[1]}
    # A misspelt kind still counts, so that it is reported rather than skipped.
    kinds = difflib.get_close_matches(kind_of(data), KINDS, n=1, cutoff=0.8)
    if not kinds:
        return None
    return ProjectFile(
        path, kinds[0], str(data.get("name") or path.stem), data.get("exported") is True
    )


def validate_paths(paths: Iterable[Path]) -> tuple[int, list[Problem]]:
    """Check files and project folders. Returns how many files were read, and their problems."""
    loader = Loader()
    empty = []
    for path in paths:
        files = [file.path for file in project_files(path)] if path.is_dir() else [path]
        if not files:
            fix = "Check the path. If another tool wrote its files, use voicelab import."
            empty.append(Problem(path, "This folder holds no Voice Lab files.", fix))
        for file in files:
            loader.load(file)
    return len(loader.files), [*empty, *loader.problems]
