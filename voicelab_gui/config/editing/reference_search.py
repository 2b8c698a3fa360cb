"""Where one file names another, by path or by name. Works on files that are half finished."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.header import get_document_kind
from voicelab_gui.core.problems import KeyPath

_HOLDS = {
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
    """Each place where an object or its path stands, with its kind. Free JSON is not entered."""
    if not place:
        yield place, get_document_kind(data), data
    for key, value in data.items() if isinstance(data, dict) else ():
        if kind := _HOLDS.get(key):
            items = enumerate(value) if isinstance(value, list) else [(None, value)]
            for index, item in items:
                here = (*place, key) if index is None else (*place, key, index)
                yield here, kind, item
                yield from iter_members(item, here)


def find_path_references(target: Path, data: Any, folder: Path) -> list[KeyPath]:
    """The places in a file of `folder` that name `target`."""
    return [
        place
        for place, _, value in iter_members(data)
        if isinstance(value, str)
        and value.endswith(target.name)
        and resolve_reference_path(folder, value) == target
    ]


def iter_path_places(data: Any) -> Iterator[KeyPath]:
    """Every place that names a file: a document, a table, a recording, a state or code."""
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


def resolve_reference_path(folder: Path, name: str) -> Path:
    return Path(os.path.realpath(folder / name.replace("\\", "/")))


def find_inline_definitions(kind: str, name: str, data: Any) -> list[KeyPath]:
    """Where a file has an object of its own by that name."""
    return [
        place
        for place, its, value in iter_members(data)
        if place and its == kind and isinstance(value, dict) and value.get("name") == name
    ]


def find_name_references(kind: str, name: str, data: Any) -> list[KeyPath]:
    """The places that mention a tool or an agent by its name, unless it is one of their own."""
    if find_inline_definitions(kind, name, data):
        return []
    objects = [each for each in iter_members(data) if isinstance(each[2], dict)]
    if kind == "tool":
        return [
            (*place, "tool")
            for place, its, value in objects
            if its in ("metric", "mock") and value.get("tool") == name
        ]
    return [
        (*place, "only_agents", index)
        for place, its, value in objects
        if kind == "agent" and isinstance(value.get("only_agents"), list)
        for index, agent in enumerate(value["only_agents"])
        if agent == name
    ]
