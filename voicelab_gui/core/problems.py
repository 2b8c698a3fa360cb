"""Describes a problem in a project file: where it is, what is wrong and how to fix it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from voicelab_gui.util.text import shorten_path

Severity = Literal["error", "warning"]
KeyPath = tuple[str | int, ...]
"""The keys and indexes that lead from the top of a document to one value."""


@dataclass(frozen=True)
class Problem:
    """Something that is wrong in a project file, with its location and a suggested fix."""

    file: Path
    message: str
    fix: str = ""
    line: int = 1
    place: KeyPath = ()
    """The path from the top of the file to the value that is wrong."""
    severity: Severity = "error"

    @property
    def pointer(self) -> str:
        """The path to the wrong value, as a JSON pointer (RFC 6901)."""
        return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in self.place)

    @property
    def message_with_fix(self) -> str:
        return f"{self.message} {self.fix}".strip()

    def __str__(self) -> str:
        location = f"{shorten_path(self.file)}:{self.line}"
        pointer = f"{self.pointer}: " if self.place else ""
        return f"{location}: {self.severity}: {pointer}{self.message_with_fix}"


def has_errors(problems: Iterable[Problem]) -> bool:
    """Return whether any of the problems is an error rather than a warning."""
    return any(problem.severity == "error" for problem in problems)
