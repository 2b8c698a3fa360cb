"""The cases of a draft, before they are files."""

from dataclasses import dataclass, field
from typing import Any, Literal

CaseCategory = Literal["happy", "awkward", "out-of-scope"]
CASE_CATEGORIES: tuple[CaseCategory, ...] = ("happy", "awkward", "out-of-scope")


@dataclass(frozen=True)
class DraftCase:
    name: str
    category: CaseCategory
    goal: str
    expected: str
    """What a good agent does. It becomes the judge's criterion."""
    facts: dict[str, Any] = field(default_factory=dict)
    tool: str | None = None
    """One that a good agent must call."""
    extra_fields: dict[str, Any] = field(default_factory=dict)
    """Further `metrics`, `mocks` or a `persona`."""


@dataclass(frozen=True)
class DraftOutline:
    brief: str
    """Who every caller is ringing, and what to expect of them."""
    cases: list[DraftCase]
    mock_results: dict[str, Any] = field(default_factory=dict)
    """A mocked result for each tool."""
    notes: list[str] = field(default_factory=list)
