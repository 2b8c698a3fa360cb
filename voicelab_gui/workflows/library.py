"""The ready-made files that ship with Voice Lab, and what copying them into a project takes."""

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

LIBRARY_FOLDER = (RESOURCES_DIR / "library").resolve()
# The only way in which one library file names another.
_REFERENCE = re.compile(r'"\.\./(\w+/[\w-]+\.json)"')


@dataclass(frozen=True)
class LibraryEntry:
    path: Path
    kind: str
    name: str
    description: str
    """One line that describes it."""


def list_library_files(kind: str) -> list[LibraryEntry]:
    """In order of name."""
    entries = []
    for path in (LIBRARY_FOLDER / f"{kind}s").glob("*.json"):
        data = json.loads(path.read_bytes())
        entries.append(LibraryEntry(path, kind, data["name"], _about(data)))
    return sorted(entries, key=lambda entry: entry.name.casefold())


def plan_library_copy(
    paths: Iterable[Path], project: Path, read_project_text: Callable[[Path], str | None]
) -> tuple[list[Path], dict[Path, str]]:
    """Where each file will be in the project, and the text of every new file. Writes nothing.

    `text_at` gives the project's present text at a path, or None. A file with the same text is
    reused, and one that differs is kept: the copy takes another name, and references follow it.
    """
    copier = _Copier(project, read_project_text)
    return [copier.place(path.resolve()) for path in paths], copier.texts


@dataclass
class _Copier:
    project: Path
    text_at: Callable[[Path], str | None]
    texts: dict[Path, str] = field(default_factory=dict)

    def place(self, source: Path) -> Path:
        if source.parent.parent != LIBRARY_FOLDER or not source.is_file():
            raise InputError(f"{source} is not in the library. Choose one of its files.")
        # What it names is placed first, since their new names are part of its text.
        text = _REFERENCE.sub(self._follow, source.read_text("utf-8"))
        target = find_unused_path(
            self.project / source.parent.name,
            source.stem,
            source.suffix,
            is_taken=lambda path: self._present_text(path) not in (None, text),
        )
        if self._present_text(target) is None:
            kind = source.parent.name.removesuffix("s")
            self.texts[target] = add_schema_reference(text, kind, in_subfolder=True)
        return target

    def _follow(self, reference: re.Match[str]) -> str:
        target = self.place(LIBRARY_FOLDER / reference[1])
        return f'"../{target.parent.name}/{target.name}"'

    def _present_text(self, path: Path) -> str | None:
        text = self.texts[path] if path in self.texts else self.text_at(path)
        # Git on Windows changes line endings, which is no edit.
        return text and remove_schema_reference(text.replace("\r\n", "\n"))


def _about(data: dict[str, Any]) -> str:
    if data.get("type") == "latency":
        share = "Every reply begins"
        if data["percentile"] < 100:
            share = f"{data['percentile']}% of replies begin"
        return f"{share} within {data['max_ms']:,} ms."
    if data.get("type") == "contains":
        return f'The agent {"never says" if data.get("never") else "says"} "{data["text"]}".'
    own = data.get("description") or data.get("criterion") or data.get("prompt")
    text: str = own or str(load_kind_class("metric", data["type"]).__doc__)
    return re.split(r"(?<=\.)\s", text, maxsplit=1)[0]
