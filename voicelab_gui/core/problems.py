"""Something wrong in a file: where it is, what it is and how to fix it."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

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


def shorten_path(path: Path) -> str:
    """`path` relative to the working folder when it lies inside it."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quote_names(names: Iterable[object]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def suggest_closest(word: object, choices: Iterable[str]) -> str:
    """Advice for a misspelt name: the nearest choice, or else all of them."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(str(word).lower(), by_lower_case, n=1, cutoff=0.7)
    if near:
        return f'Did you mean "{by_lower_case[near[0]]}"?'
    return f"Use one of {quote_names(by_lower_case.values())}." if by_lower_case else ""
