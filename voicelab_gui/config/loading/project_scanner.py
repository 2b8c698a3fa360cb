"""Finds the Voice Lab files among the JSON and YAML files in a project's folder."""

import difflib
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from voicelab_gui.config.loading.loader import ConfigLoader
from voicelab_gui.config.parsing.data_file import read_text_and_encoding
from voicelab_gui.config.parsing.formats import DOCUMENT_SUFFIXES, is_yaml, read_data_file
from voicelab_gui.config.parsing.header import DOCUMENT_KINDS, get_document_kind
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Problem
from voicelab_gui.util.files import FileStamp, read_file_stamp

MAX_FOLDER_DEPTH = 6
_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "site-packages"}
_JSON_KIND = re.compile(r'"kind"\s*:\s*"([^"]*)"')
_YAML_VERSION = re.compile(r"""(?m)(?:^|[{,] *)["']?version["']?[ \t]*:""")
_YAML_KIND = re.compile(r"""\bkind["']?[ \t]*:[ \t]*["']?(\w+)""")


@dataclass(frozen=True)
class ProjectFile:
    """A Voice Lab file that a scan has identified, but has not validated."""

    path: Path
    kind: str
    name: str
    is_exported: bool = False
    text: str = field(default="", compare=False, repr=False)


def walk_project(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Yield each folder of a project with the sorted names of its files.

    The walk does not enter hidden folders or installed packages, or the subfolders of a stored run
    or a virtual environment. It stops at `MAX_FOLDER_DEPTH`.
    """
    for root, folders, files in os.walk(folder):
        directory = Path(root)
        is_run = "run.json" in files and "calls" in folders
        too_deep = len(directory.relative_to(folder).parts) >= MAX_FOLDER_DEPTH
        if is_run or too_deep or "pyvenv.cfg" in files:
            folders.clear()
        folders[:] = sorted(
            name for name in folders if not name.startswith(".") and name not in _SKIPPED_FOLDERS
        )
        yield directory, sorted(files)


def looks_like_project(folder: Path) -> bool:
    """Return whether `folder` has a Voice Lab file at its top or in a folder such as suites/.

    Only those places are searched, because the folder could be as large as a user's home folder.
    Exported suites do not count.
    """
    places = (folder, *(folder / f"{kind}s" for kind in DOCUMENT_KINDS))
    files = (
        path
        for place in places
        for suffix in DOCUMENT_SUFFIXES
        for path in place.glob(f"*{suffix}")
    )
    return any(file and not file.is_exported for file in map(identify_project_file, files))


def find_project_files(folder: Path) -> list[ProjectFile]:
    """Return the Voice Lab files under `folder`, including invalid ones, and no other files."""
    return ProjectScanner(folder).scan()


class ProjectScanner:
    """Lists a project's files. After the first scan, it reads only the files that have changed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._seen: dict[Path, tuple[FileStamp, ProjectFile | None]] = {}

    def scan(self) -> list[ProjectFile]:
        seen = {}
        for directory, names in walk_project(self._folder):
            for name in names:
                if name.lower().endswith(DOCUMENT_SUFFIXES) and not name.startswith("."):
                    path = directory / name
                    path = Path(os.path.realpath(path)) if path.is_symlink() else path
                    stamp = read_file_stamp(path)
                    previous = self._seen.get(path)
                    if previous and previous[0] == stamp:
                        seen[path] = previous
                    else:
                        seen[path] = stamp, identify_project_file(path) if stamp else None
        self._seen = seen
        return [file for _, file in seen.values() if file]


def identify_project_file(path: Path, text: str | None = None) -> ProjectFile | None:
    """Return a file's kind and name, or None if it is not a Voice Lab file.

    If `text` is given, it is used instead of the file's content on disk.
    """
    try:
        text = read_text_and_encoding(path)[0] if text is None else text
    except FileError:
        return None
    if not (kind_match := (_YAML_KIND if is_yaml(path) else _JSON_KIND).search(text)):
        return None
    if is_yaml(path) and not _YAML_VERSION.search(text):
        return None  # Kubernetes and other tools also write YAML files with "kind: Agent".
    try:
        data = json.loads(text)  # The strict parser is much faster, and projects can be large.
    except (ValueError, RecursionError):
        data = _parse_leniently(path, text) or {"kind": kind_match[1]}
    if (kind := get_document_kind(data)) not in DOCUMENT_KINDS:
        # A misspelt kind still counts, so that it is reported rather than skipped.
        if not (closest := difflib.get_close_matches(kind, DOCUMENT_KINDS, n=1, cutoff=0.8)):
            return None
        [kind] = closest
    name = str(data.get("name") or path.stem)
    return ProjectFile(path, kind, name, data.get("exported") is True, text)


def _parse_leniently(path: Path, text: str) -> Any:
    """Parse YAML, or JSON that has comments. Return None if the text cannot be parsed."""
    try:
        return read_data_file(path, text).data
    except FileError:
        return None


def validate_paths(paths: Iterable[Path]) -> tuple[int, list[Problem]]:
    """Validate files and folders, and return the number of files read and their problems."""
    loader = ConfigLoader()
    folder_problems = []
    for path in paths:
        files = [file.path for file in find_project_files(path)] if path.is_dir() else [path]
        if not files:
            fix = "Check the path. If another tool wrote its files, use voicelab import."
            folder_problems.append(Problem(path, "This folder holds no Voice Lab files.", fix))
        for file in files:
            loader.load(file)
    return len(loader.files), [*folder_problems, *loader.problems]
