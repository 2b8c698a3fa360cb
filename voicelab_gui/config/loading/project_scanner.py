"""A project is a folder of JSON and YAML files. This finds them."""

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
_NOT_OURS = {"node_modules", "__pycache__", "site-packages"}
_JSON_KIND = re.compile(r'"kind"\s*:\s*"([^"]*)"')
_YAML_VERSION = re.compile(r"""(?m)(?:^|[{,] *)["']?version["']?[ \t]*:""")
_YAML_KIND = re.compile(r"""\bkind["']?[ \t]*:[ \t]*["']?(\w+)""")


@dataclass(frozen=True)
class ProjectFile:
    path: Path
    kind: str
    name: str
    is_exported: bool = False
    text: str = field(default="", compare=False, repr=False)


def walk_project(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its file names, leaving out hidden and installed ones and runs' insides."""
    for root, folders, files in os.walk(folder):
        here = Path(root)
        is_run = "run.json" in files and "calls" in folders
        too_deep = len(here.relative_to(folder).parts) >= MAX_FOLDER_DEPTH
        if is_run or too_deep or "pyvenv.cfg" in files:
            folders.clear()
        folders[:] = sorted(f for f in folders if not f.startswith(".") and f not in _NOT_OURS)
        yield here, sorted(files)


def looks_like_project(folder: Path) -> bool:
    """A glance at the usual places, since the folder may be someone's whole home."""
    places = (folder, *(folder / f"{kind}s" for kind in DOCUMENT_KINDS))
    files = (
        path for place in places for end in DOCUMENT_SUFFIXES for path in place.glob(f"*{end}")
    )
    return any(file and not file.is_exported for file in map(identify_project_file, files))


def find_project_files(folder: Path) -> list[ProjectFile]:
    """The Voice Lab files under `folder`, broken ones included. Other data is passed over."""
    return ProjectScanner(folder).scan()


class ProjectScanner:
    """Lists a project again and again, reading only the files that have changed."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._seen: dict[Path, tuple[FileStamp, ProjectFile | None]] = {}

    def scan(self) -> list[ProjectFile]:
        seen = {}
        for here, names in walk_project(self._folder):
            for name in names:
                if name.lower().endswith(DOCUMENT_SUFFIXES) and not name.startswith("."):
                    path = here / name
                    path = Path(os.path.realpath(path)) if path.is_symlink() else path
                    now, before = read_file_stamp(path), self._seen.get(path)
                    is_same = before is not None and before[0] == now
                    seen[path] = (
                        before if before and is_same else (now, now and identify_project_file(path))
                    )
        self._seen = seen
        return [file for _, file in seen.values() if file]


def identify_project_file(path: Path, text: str | None = None) -> ProjectFile | None:
    try:
        text = read_text_and_encoding(path)[0] if text is None else text
    except FileError:
        return None
    if not (claim := (_YAML_KIND if is_yaml(path) else _JSON_KIND).search(text)):
        return None
    if is_yaml(path) and not _YAML_VERSION.search(text):
        return None  # Kubernetes and others have kinds called Agent too.
    try:
        data = json.loads(text)  # Much the quickest, for a project of thousands.
    except (ValueError, RecursionError):
        data = _carefully(path, text) or {"kind": claim[1]}
    if (kind := get_document_kind(data)) not in DOCUMENT_KINDS:
        # A misspelt kind still counts, so that it is reported rather than skipped.
        if not (near := difflib.get_close_matches(kind, DOCUMENT_KINDS, n=1, cutoff=0.8)):
            return None
        [kind] = near
    name = str(data.get("name") or path.stem)
    return ProjectFile(path, kind, name, data.get("exported") is True, text)


def _carefully(path: Path, text: str) -> Any:
    try:
        return read_data_file(path, text).data
    except FileError:
        return None


def validate_paths(paths: Iterable[Path]) -> tuple[int, list[Problem]]:
    """Check files and project folders. Returns how many files were read, and their problems."""
    loader = ConfigLoader()
    empty = []
    for path in paths:
        files = [file.path for file in find_project_files(path)] if path.is_dir() else [path]
        if not files:
            fix = "Check the path. If another tool wrote its files, use voicelab import."
            empty.append(Problem(path, "This folder holds no Voice Lab files.", fix))
        for file in files:
            loader.load(file)
    return len(loader.files), [*empty, *loader.problems]
