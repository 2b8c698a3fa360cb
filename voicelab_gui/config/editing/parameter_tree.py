"""A tool's parameters as a tree to edit. Each edit leaves every other keyword where it was."""

import copy
from collections.abc import Iterator
from typing import Any

from voicelab_gui.config.parsing.data_file import get_value_at
from voicelab_gui.config.tools.parameter_schema import (
    JsonSchema,
    get_declared_types,
    get_main_type,
    get_properties,
    get_required_names,
    make_nullable,
)
from voicelab_gui.core.problems import KeyPath

_STRUCTURE = {"object": ("properties", "required", "additionalProperties"), "array": ("items",)}
_HAS_WIDGET = ("type", "description", "enum")


def is_property(place: KeyPath) -> bool:
    """As against the top, or the items of an array."""
    steps = list(place)
    while len(steps) > 2 or steps[:1] == ["items"]:
        del steps[: 1 if steps[0] == "items" else 2]
    return bool(steps)


class ParameterTree:
    """`schema` is replaced at each edit, never changed, so earlier values stay as they were."""

    def __init__(self, schema: Any) -> None:
        self.schema: JsonSchema = schema if isinstance(schema, dict) else {"type": "object"}
        self._set_aside: dict[tuple[KeyPath, str], JsonSchema] = {}

    def get_subschema(self, place: KeyPath) -> JsonSchema:
        found = get_value_at(self.schema, place)
        return found if isinstance(found, dict) else {}

    def children(self, place: KeyPath) -> Iterator[KeyPath]:
        for name in get_properties(self.get_subschema(place)):
            yield *place, "properties", name
        if isinstance(self.get_subschema(place).get("items"), dict):
            yield *place, "items"

    def is_required(self, place: KeyPath) -> bool:
        return is_property(place) and place[-1] in get_required_names(
            self.get_subschema(place[:-2])
        )

    def other_keywords(self, place: KeyPath) -> JsonSchema:
        """Those that have neither a widget nor a row of their own."""
        part = self.get_subschema(place)
        return {key: value for key, value in part.items() if not _is_shown(key, value)}

    def add(self, parent: KeyPath, name: str = "", schema: Any = None) -> KeyPath:
        part = self._edit(parent)
        name, number = name or "parameter", 1
        while (free := f"{name}_{number}" if number > 1 else name) in get_properties(part):
            number += 1
        added = {"type": "string"} if schema is None else copy.deepcopy(schema)
        part["properties"] = get_properties(part) | {free: added}
        return *parent, "properties", free

    def duplicate(self, place: KeyPath) -> KeyPath:
        added = self.add(place[:-2], str(place[-1]), get_value_at(self.schema, place))
        self.set_required(added, self.is_required(place))
        return added

    def remove(self, place: KeyPath) -> None:
        self.set_required(place, False)
        del self._edit(place[:-2])["properties"][place[-1]]

    def move(self, place: KeyPath, step: int) -> None:
        parent = self._edit(place[:-2])
        names = list(parent["properties"])
        if 0 <= (index := names.index(place[-1]) + step) < len(names):
            names.remove(place[-1])
            names.insert(index, place[-1])
            parent["properties"] = {name: parent["properties"][name] for name in names}

    def rename(self, place: KeyPath, name: str) -> KeyPath | None:
        """None if the name is empty, or a neighbour has it."""
        old = place[-1]
        if not name or (name != old and name in get_properties(self.get_subschema(place[:-2]))):
            return None
        parent = self._edit(place[:-2])
        parent["properties"] = {
            name if key == old else key: value for key, value in parent["properties"].items()
        }
        if old in get_required_names(parent):
            parent["required"] = [name if key == old else key for key in parent["required"]]
        return *place[:-1], name

    def set_required(self, place: KeyPath, required: bool) -> None:
        if required != self.is_required(place):
            parent = self._edit(place[:-2])
            others = [name for name in get_required_names(parent) if name != place[-1]]
            parent["required"] = [*others, place[-1]] if required else others

    def set_keyword(self, place: KeyPath, keyword: str, value: Any) -> None:
        """An empty value takes the keyword out."""
        part = self._edit(place)
        if value:
            part[keyword] = value
        else:
            part.pop(keyword, None)

    def set_other_keywords(self, place: KeyPath, keywords: JsonSchema) -> None:
        gone = self.other_keywords(place).keys() - keywords.keys()
        part = self._edit(place)
        part.update(keywords)
        for keyword in gone:
            del part[keyword]

    def set_type(self, place: KeyPath, name: str) -> None:
        """What belonged to the old type is set aside, so that trying another loses nothing."""
        part = self._edit(place)
        old, may_be_null = get_main_type(part), "null" in get_declared_types(part)
        own = {key: part.pop(key) for key in _STRUCTURE.get(old, ()) if key in part}
        self._set_aside[place, old] = own
        written = [name, "null"] if may_be_null else name
        if name == "any":
            part.pop("type", None)
        else:
            part["type"] = written
        fresh: JsonSchema = {"object": {"properties": {}}, "array": {"items": {"type": "string"}}}
        part.update(self._set_aside.get((place, name)) or fresh.get(name, {}))

    def set_nullable(self, place: KeyPath, may_be_null: bool) -> None:
        part = self._edit(place)
        types = [name for name in get_declared_types(part) if name != "null"]
        if may_be_null:
            make_nullable(part)
        elif types:
            part["type"] = types if len(types) > 1 else types[0]
            if isinstance(part.get("enum"), list):
                part["enum"] = [choice for choice in part["enum"] if choice is not None]

    def _edit(self, place: KeyPath) -> JsonSchema:
        """A copy of the schema takes its place; this is that copy's part, to be changed."""
        part = self.schema = copy.deepcopy(self.schema)
        for key in place:
            if not isinstance(part.get(str(key)), dict):
                part[str(key)] = {}  # `true` is a schema too.
            part = part[str(key)]
        return part


def _is_shown(keyword: str, value: Any) -> bool:
    shapes: dict[str, Any] = {"properties": dict, "items": dict, "required": list}
    return keyword in _HAS_WIDGET or isinstance(value, shapes.get(keyword, ()))
