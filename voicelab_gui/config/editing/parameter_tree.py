"""Adds, moves and edits the parameters in a tool's JSON Schema, leaving the rest unchanged."""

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

_STRUCTURE_KEYWORDS = {
    "object": ("properties", "required", "additionalProperties"),
    "array": ("items",),
}
_KEYWORDS_WITH_WIDGETS = ("type", "description", "enum")


def is_property(place: KeyPath) -> bool:
    """Return whether `place`, a path of keys into a JSON Schema, leads to a named property.

    For example, ("properties", "city") does. The root schema and an array's "items" do not.
    """
    steps = list(place)
    while len(steps) > 2 or steps[:1] == ["items"]:
        del steps[: 1 if steps[0] == "items" else 2]
    return bool(steps)


class ParameterTree:
    """A tool's parameter schema, with operations for editing it as a tree.

    Each edit replaces `schema` with a changed copy, so an earlier value of `schema` never changes.
    """

    def __init__(self, schema: Any) -> None:
        self.schema: JsonSchema = schema if isinstance(schema, dict) else {"type": "object"}
        self._keywords_by_type: dict[tuple[KeyPath, str], JsonSchema] = {}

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
        """Return the JSON Schema keywords at the key path `place` that the editor cannot show."""
        subschema = self.get_subschema(place)
        return {key: value for key, value in subschema.items() if not _is_shown(key, value)}

    def add(self, parent: KeyPath, name: str = "", schema: Any = None) -> KeyPath:
        """Add a property to the schema at `parent`, and return the new property's key path.

        If `name` is already in use, a number is appended to it.
        """
        subschema = self._copy_for_editing(parent)
        name = name or "parameter"
        number = 1
        while (unique_name := f"{name}_{number}" if number > 1 else name) in get_properties(
            subschema
        ):
            number += 1
        added = {"type": "string"} if schema is None else copy.deepcopy(schema)
        subschema["properties"] = get_properties(subschema) | {unique_name: added}
        return *parent, "properties", unique_name

    def duplicate(self, place: KeyPath) -> KeyPath:
        added = self.add(place[:-2], str(place[-1]), get_value_at(self.schema, place))
        self.set_required(added, self.is_required(place))
        return added

    def remove(self, place: KeyPath) -> None:
        self.set_required(place, False)
        del self._copy_for_editing(place[:-2])["properties"][place[-1]]

    def move(self, place: KeyPath, step: int) -> None:
        """Move the parameter at `place` down its list by `step` positions, or up if negative.

        Nothing changes if that would move the parameter past either end of the list.
        """
        parent = self._copy_for_editing(place[:-2])
        names = list(parent["properties"])
        if 0 <= (index := names.index(place[-1]) + step) < len(names):
            names.remove(place[-1])
            names.insert(index, place[-1])
            parent["properties"] = {name: parent["properties"][name] for name in names}

    def rename(self, place: KeyPath, name: str) -> KeyPath | None:
        """Rename a property and return its new key path, or None if `name` is empty or in use."""
        old = place[-1]
        if not name or (name != old and name in get_properties(self.get_subschema(place[:-2]))):
            return None
        parent = self._copy_for_editing(place[:-2])
        parent["properties"] = {
            name if key == old else key: value for key, value in parent["properties"].items()
        }
        if old in get_required_names(parent):
            parent["required"] = [name if key == old else key for key in parent["required"]]
        return *place[:-1], name

    def set_required(self, place: KeyPath, required: bool) -> None:
        if required != self.is_required(place):
            parent = self._copy_for_editing(place[:-2])
            others = [name for name in get_required_names(parent) if name != place[-1]]
            parent["required"] = [*others, place[-1]] if required else others

    def set_keyword(self, place: KeyPath, keyword: str, value: Any) -> None:
        """Set a keyword of the subschema at `place`. An empty value removes the keyword."""
        subschema = self._copy_for_editing(place)
        if value:
            subschema[keyword] = value
        else:
            subschema.pop(keyword, None)

    def set_other_keywords(self, place: KeyPath, keywords: JsonSchema) -> None:
        """Replace the JSON Schema keywords at `place` that have no widget in the editor."""
        removed = self.other_keywords(place).keys() - keywords.keys()
        subschema = self._copy_for_editing(place)
        subschema.update(keywords)
        for keyword in removed:
            del subschema[keyword]

    def set_type(self, place: KeyPath, name: str) -> None:
        """Set the JSON Schema type of the parameter at the key path `place`, such as to "string".

        The old type's properties or items are remembered, and are restored if that type is chosen
        again.
        """
        subschema = self._copy_for_editing(place)
        old_type = get_main_type(subschema)
        may_be_null = "null" in get_declared_types(subschema)
        structure = {
            key: subschema.pop(key)
            for key in _STRUCTURE_KEYWORDS.get(old_type, ())
            if key in subschema
        }
        self._keywords_by_type[place, old_type] = structure
        declared = [name, "null"] if may_be_null else name
        if name == "any":
            subschema.pop("type", None)
        else:
            subschema["type"] = declared
        defaults: JsonSchema = {
            "object": {"properties": {}},
            "array": {"items": {"type": "string"}},
        }
        subschema.update(self._keywords_by_type.get((place, name)) or defaults.get(name, {}))

    def set_nullable(self, place: KeyPath, may_be_null: bool) -> None:
        subschema = self._copy_for_editing(place)
        types = [name for name in get_declared_types(subschema) if name != "null"]
        if may_be_null:
            make_nullable(subschema)
        elif types:
            subschema["type"] = types if len(types) > 1 else types[0]
            if isinstance(subschema.get("enum"), list):
                subschema["enum"] = [choice for choice in subschema["enum"] if choice is not None]

    def _copy_for_editing(self, place: KeyPath) -> JsonSchema:
        """Deep-copy the tool's schema before an edit, and return the part at key path `place`."""
        subschema = self.schema = copy.deepcopy(self.schema)
        for key in place:
            if not isinstance(subschema.get(str(key)), dict):
                subschema[str(key)] = {}  # A schema can also be `true`, which has no keywords.
            subschema = subschema[str(key)]
        return subschema


def _is_shown(keyword: str, value: Any) -> bool:
    """Return whether the tool parameter editor has a widget or rows for a JSON Schema keyword."""
    shapes: dict[str, Any] = {"properties": dict, "items": dict, "required": list}
    return keyword in _KEYWORDS_WITH_WIDGETS or isinstance(value, shapes.get(keyword, ()))
