"""Lists the ready-made files that ship with Voice Lab, and plans copying them into a project."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from voicelab_gui.config.registry import load_kind_class
from voicelab_gui.config.schemas.project_copies import add_schema_reference, remove_schema_reference
from voicelab_gui.core.errors import InputError
from voicelab_gui.util.files import RESOURCES_DIR, find_unused_path
from voicelab_gui.util.text import format_duration

LIBRARY_FOLDER = (RESOURCES_DIR / "library").resolve()
# Every reference from one library file to another has this form.
_REFERENCE = re.compile(r'"\.\./(\w+/[\w-]+\.json)"')


@dataclass(frozen=True)
class LibraryEntry:
    """A ready-made file, such as a persona, that ships with Voice Lab for use in projects."""

    path: Path
    kind: str
    name: str
    description: str
    """A one-sentence description of the file."""


def list_library_files(kind: str) -> list[LibraryEntry]:
    """Return the library's files of one kind, such as "persona", sorted by name."""
    entries = []
    for path in (LIBRARY_FOLDER / f"{kind}s").glob("*.json"):
        data = json.loads(path.read_bytes())
        entries.append(LibraryEntry(path, kind, data["name"], _describe_document(data)))
    return sorted(entries, key=lambda entry: entry.name.casefold())


def plan_library_copy(
    paths: Iterable[Path], project: Path, read_project_text: Callable[[Path], str | None]
) -> tuple[list[Path], dict[Path, str]]:
    """Plan copying library files, and the files that they refer to, into a project.

    Returns the project path for each of `paths`, and the text of every file to create. Nothing is
    written. `read_project_text` returns the current text of a project file, or None if there is no
    such file.

    A project file with the same text is reused. A file that differs is kept: the copy then gets
    another name, and references to the copy are updated.
    """
    planner = _CopyPlanner(project, read_project_text)
    return [planner.place(path.resolve()) for path in paths], planner.texts


@dataclass
class _CopyPlanner:
    """Chooses a project path for each library file, and collects the texts of new files."""

    project: Path
    read_project_text: Callable[[Path], str | None]
    texts: dict[Path, str] = field(default_factory=dict)

    def place(self, source: Path) -> Path:
        """Plan the copy of one library file, and return its path in the project."""
        if source.parent.parent != LIBRARY_FOLDER or not source.is_file():
            raise InputError(f"{source} is not in the library. Choose a library file.")
        # Referenced files are placed first, because their new names become part of this text.
        text = _REFERENCE.sub(self._rewrite_reference, source.read_text("utf-8"))
        target = find_unused_path(
            self.project / source.parent.name,
            source.stem,
            source.suffix,
            is_taken=lambda path: self._read_comparable_text(path) not in (None, text),
        )
        if self._read_comparable_text(target) is None:
            kind = source.parent.name.removesuffix("s")
            self.texts[target] = add_schema_reference(text, kind, in_subfolder=True)
        return target

    def _rewrite_reference(self, reference: re.Match[str]) -> str:
        target = self.place(LIBRARY_FOLDER / reference[1])
        return f'"../{target.parent.name}/{target.name}"'

    def _read_comparable_text(self, path: Path) -> str | None:
        text = self.texts[path] if path in self.texts else self.read_project_text(path)
        # Git on Windows changes line endings, which does not count as an edit.
        return text and remove_schema_reference(text.replace("\r\n", "\n"))


def _describe_document(data: dict[str, Any]) -> str:
    """Return a one-sentence description of a ready-made file, such as a persona, from its data."""
    if data.get("type") == "latency":
        share = "Every reply begins"
        if data["percentile"] < 100:
            share = f"{data['percentile']}% of replies begin"
        return f"{share} within {format_duration(data['max_ms'] / 1000, exact=True)}."
    if data.get("type") == "contains":
        return f'The agent {"never says" if data.get("never") else "says"} "{data["text"]}".'
    written = data.get("description") or data.get("criterion") or data.get("prompt")
    text: str = written or str(load_kind_class("metric", data["type"]).__doc__)
    return re.split(r"(?<=\.)\s", text, maxsplit=1)[0]
