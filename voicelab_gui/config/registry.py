"""The kinds of agent, caller, metric and importer, found by entry point and loaded on first use."""

from functools import cache
from importlib.metadata import EntryPoint, EntryPoints, entry_points
from typing import Any, Literal

Family = Literal["agent", "caller", "metric", "importer"]


@cache
def _installed() -> EntryPoints:
    return entry_points()  # type: ignore[return-value, unused-ignore]


@cache
def _entries(family: Family) -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in _installed().select(group=f"voicelab.{family}s")}


def has_plug_ins() -> bool:
    """Whether another package adds a kind that can stand in a file."""
    families: tuple[Family, ...] = ("agent", "caller", "metric")
    entries = (entry for family in families for entry in _entries(family).values())
    return any(not entry.module.startswith("voicelab_gui.") for entry in entries)


def kind_names(family: Family) -> list[str]:
    return sorted(_entries(family))


@cache
def kind_class(family: Family, name: str) -> Any:
    return _entries(family)[name].load()
