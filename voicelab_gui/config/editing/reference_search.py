"""Finds where one file refers to another, by path or by name.

These functions work on raw data, so they also work on files that are incomplete or invalid.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.data_file import resolve_reference_path
from voicelab_gui.config.parsing.header import get_document_kind
from voicelab_gui.core.problems import KeyPath

_MEMBER_KIND_BY_KEY = {
    "agents": "agent",
    "agent": "agent",
    "scenarios": "scenario",
    "metrics": "metric",
    "tools": "tool",
    "personas": "persona",
    "persona": "persona",
    "mocks": "mock",
    "caller": "caller",
    "matrix": "matrix",
}


def iter_members(data: Any, place: KeyPath = ()) -> Iterator[tuple[KeyPath, str, Any]]:
    """Yield (path of keys, kind, value) for a file's data, and for each item nested in it.

    For a suite, the items include its scenarios (of kind "scenario") and their metrics. An item's
    value is either its definition or the path of the file that defines it. Free-form JSON, such as
    an agent's context, is not searched.
    """
    if not place:
        yield place, get_document_kind(data), data
    for key, value in data.items() if isinstance(data, dict) else ():
        if kind := _MEMBER_KIND_BY_KEY.get(key):
            items = enumerate(value) if isinstance(value, list) else [(None, value)]
            for index, item in items:
                item_place = (*place, key) if index is None else (*place, key, index)
                yield item_place, kind, item
                yield from iter_members(item, item_place)


def find_path_references(target: Path, data: Any, folder: Path) -> list[KeyPath]:
    """Return the key paths in `data` whose values are paths to the file `target`.

    Relative paths are resolved from `folder`, which holds the file that `data` was read from.
    """
    return [
        place
        for place, _, value in iter_members(data)
        if isinstance(value, str)
        and value.endswith(target.name)
        and resolve_reference_path(folder, value) == target
    ]


def iter_path_places(data: Any) -> Iterator[KeyPath]:
    """Yield the location of each value in a project file's data that names another file.

    That file may be another project file, a CSV table, a recording, mock data or a script.
    """
    for place, _, value in iter_members(data):
        if isinstance(value, str):
            yield place
        elif isinstance(value, dict):
            for key in ("variables", "state_file", "expected_file"):
                if isinstance(value.get(key), str):
                    yield *place, key
            for inner, holder in (((), value), (("mock",), value.get("mock"))):
                if isinstance(holder, dict) and str(holder.get("source")).endswith(".py"):
                    yield *place, *inner, "source"
            lines = value.get("lines")
            for index, line in enumerate(lines if isinstance(lines, list) else ()):
                for key in ("audio", "noise_file", "talker_file"):
                    if isinstance(line, dict) and isinstance(line.get(key), str):
                        yield *place, "lines", index, key


def find_inline_definitions(kind: str, name: str, data: Any) -> list[KeyPath]:
    """Return the places where `data` defines an inline object of `kind` that is called `name`."""
    return [
        place
        for place, member_kind, value in iter_members(data)
        if place and member_kind == kind and isinstance(value, dict) and value.get("name") == name
    ]


def find_name_references(kind: str, name: str, data: Any) -> list[KeyPath]:
    """Return the places in `data` that refer to the tool or agent called `name`.

    The result is empty if `data` itself defines a tool or agent called `name`, because its
    references then point to that definition and not to one in another file.
    """
    if find_inline_definitions(kind, name, data):
        return []
    objects = [member for member in iter_members(data) if isinstance(member[2], dict)]
    if kind == "tool":
        return [
            (*place, "tool")
            for place, member_kind, value in objects
            if member_kind in ("metric", "mock") and value.get("tool") == name
        ]
    return [
        (*place, "only_agents", index)
        for place, _, value in objects
        if kind == "agent" and isinstance(value.get("only_agents"), list)
        for index, agent in enumerate(value["only_agents"])
        if agent == name
    ]
