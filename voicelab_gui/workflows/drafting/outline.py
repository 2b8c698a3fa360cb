"""The outline of a drafted suite, before it is written to files."""

from dataclasses import dataclass, field
from typing import Any, Literal

CaseCategory = Literal["happy", "awkward", "out-of-scope"]
CASE_CATEGORIES: tuple[CaseCategory, ...] = ("happy", "awkward", "out-of-scope")


@dataclass(frozen=True)
class DraftCase:
    """One test case of a draft, which becomes a scenario."""

    name: str
    category: CaseCategory
    goal: str
    expected: str
    """The behaviour that is expected of the agent. It becomes the judge's criterion."""
    facts: dict[str, Any] = field(default_factory=dict)
    tool: str | None = None
    """The name of a tool that the agent must call, if there is one."""
    extra_fields: dict[str, Any] = field(default_factory=dict)
    """Any extra `metrics`, `mocks` or `persona` for the scenario."""


@dataclass(frozen=True)
class DraftOutline:
    """The cases of a drafted suite, with the instructions that all of its callers share."""

    brief: str
    """The instructions for every caller: which agent they are calling, and what it may ask."""
    cases: list[DraftCase]
    mock_results: dict[str, Any] = field(default_factory=dict)
    """The result that each tool's mock returns, by the tool's name."""
    notes: list[str] = field(default_factory=list)
