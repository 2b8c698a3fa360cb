"""The cases of a draft, before they are files."""

from dataclasses import dataclass, field
from typing import Any, Literal

Sort = Literal["happy", "awkward", "out-of-scope"]
SORTS: tuple[Sort, ...] = ("happy", "awkward", "out-of-scope")


@dataclass(frozen=True)
class Case:
    name: str
    sort: Sort
    goal: str
    expected: str
    """What a good agent does. It becomes the judge's criterion."""
    facts: dict[str, Any] = field(default_factory=dict)
    tool: str | None = None
    """One that a good agent must call."""
    more: dict[str, Any] = field(default_factory=dict)
    """Further `metrics`, `mocks` or a `persona`."""


@dataclass(frozen=True)
class Outline:
    brief: str
    """Who every caller is ringing, and what to expect of them."""
    cases: list[Case]
    results: dict[str, Any] = field(default_factory=dict)
    """A mocked result for each tool."""
    notes: list[str] = field(default_factory=list)
