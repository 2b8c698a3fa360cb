"""What every importer does: another tool's file in, a project's files out."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Protocol

from voicelab_gui.config.header import FORMAT_VERSION
from voicelab_gui.config.jsonfile import JsonFile
from voicelab_gui.core.files import slug
from voicelab_gui.core.problems import Problem


@dataclass
class Draft:
    """A project that is not on disk yet."""

    files: dict[PurePosixPath, dict[str, Any]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    """Warnings say what could not be carried over. An error stops the import."""

    def add(self, kind: str, name: str, *, stem: str | None = None, **fields: Any) -> str:
        """Add a file, leaving out empty fields. Returns how the project's other files name it."""
        filled = {key: value for key, value in fields.items() if value not in (None, "", [], {})}
        document = {"version": FORMAT_VERSION, "kind": kind, "name": name, **filled}
        stem, number = slug(stem or name, 64), 1
        path = PurePosixPath(f"{kind}s/{stem}.json")
        while self.files.setdefault(path, document) != document:
            number += 1
            path = path.with_stem(f"{stem}-{number}")
        return f"../{path}"


class Importer(Protocol):
    def recognises(self, data: Any) -> bool:
        """Whether the parsed file has a shape that this importer reads."""

    def convert(self, file: JsonFile, draft: Draft) -> None: ...
