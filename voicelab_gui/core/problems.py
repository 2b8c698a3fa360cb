"""Something wrong in a file: where it is, what it is and how to fix it."""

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
    file: Path
    message: str
    fix: str = ""
    line: int = 1
    place: KeyPath = ()
    severity: Severity = "error"

    @property
    def pointer(self) -> str:
        """`place` as a JSON pointer (RFC 6901)."""
        return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in self.place)

    @property
    def message_with_fix(self) -> str:
        return f"{self.message} {self.fix}".strip()

    def __str__(self) -> str:
        where = f"{self.pointer}: " if self.place else ""
        return f"{shorten_path(self.file)}:{self.line}: {self.severity}: {where}{self.message_with_fix}"


def has_errors(problems: Iterable[Problem]) -> bool:
    return any(problem.severity == "error" for problem in problems)
