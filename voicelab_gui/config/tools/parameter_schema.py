"""Reads and checks a tool's JSON Schema, adapts it for OpenAI, and makes example arguments."""

import copy
import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from voicelab_gui.core.problems import KeyPath

JsonSchema = dict[str, Any]
SchemaProblem = tuple[KeyPath, str, str]
"""The place, message and fix of a problem in a parameter schema."""

JSON_SCHEMA_TYPES = ("string", "integer", "number", "boolean", "object", "array")
_TYPE_ALIASES = {
    **{"str": "string", "int": "integer", "float": "number", "double": "number"},
    **{"bool": "boolean", "dict": "object", "list": "array", "tuple": "array"},
}
# OpenAI's strict mode rejects these keywords. Anthropic's strict mode rejects a few more, such as
# bounds on numbers.
_KEYWORDS_REJECTED_IN_STRICT_MODE = (
    "allOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "dependentRequired",
    "dependentSchemas",
    "patternProperties",
    "uniqueItems",
)
_MAX_STRICT_DEPTH = 10
_KEYWORDS_WITH_SUBSCHEMAS = (
    "properties",
    "$defs",
    "definitions",
    "anyOf",
    "oneOf",
    "allOf",
    "prefixItems",
)


def iter_subschemas(schema: Any, place: KeyPath = ()) -> Iterator[tuple[KeyPath, JsonSchema]]:
    """Yield a JSON Schema and every schema nested in it, each with its path of keys."""
    if not isinstance(schema, dict):
        return
    yield place, schema
    for keyword in ("items", "additionalProperties"):
        yield from iter_subschemas(schema.get(keyword), (*place, keyword))
    for keyword in _KEYWORDS_WITH_SUBSCHEMAS:
        inner = schema.get(keyword)
        if isinstance(inner, dict | list):
            for key, item in inner.items() if isinstance(inner, dict) else enumerate(inner):
                yield from iter_subschemas(item, (*place, keyword, key))


def get_declared_types(schema: Any) -> list[str]:
    """Return a schema's "type" as a list of names, exactly as they are written."""
    declared = schema.get("type", []) if isinstance(schema, dict) else []
    return [str(name) for name in (declared if isinstance(declared, list) else [declared])]


def get_main_type(schema: Any) -> str:
    """Return a schema's first type other than null, by its JSON Schema name.

    A schema that declares no such type gives "object" if it has properties, and otherwise "any".
    """
    for name in get_declared_types(schema):
        if (name := _TYPE_ALIASES.get(name.lower(), name.lower())) != "null":
            return name
    return "object" if get_properties(schema) else "any"


def get_properties(schema: Any) -> dict[str, Any]:
    """Return a schema's "properties", or {} if they are missing or malformed."""
    properties = schema.get("properties") if isinstance(schema, dict) else None
    return properties if isinstance(properties, dict) else {}


def get_required_names(schema: Any) -> list[Any]:
    """Return a schema's "required" list, or [] if it is missing or malformed."""
    required = schema.get("required") if isinstance(schema, dict) else None
    return required if isinstance(required, list) else []


def normalize_schema(schema: JsonSchema) -> JsonSchema:
    """Return a copy of `schema` with Python type names, such as "str", changed to JSON Schema's."""
    schema = copy.deepcopy(schema)
    for _, subschema in iter_subschemas(schema):
        names = [
            _TYPE_ALIASES.get(name.lower(), name.lower()) for name in get_declared_types(subschema)
        ]
        if "any" in names:
            del subschema["type"]
        elif names:
            subschema["type"] = names if isinstance(subschema["type"], list) else names[0]
    return schema


def find_schema_problem(schema: JsonSchema) -> SchemaProblem | None:
    """Return the first reason why `schema` is not valid JSON Schema, or None if it is valid.

    Python type names, such as "str", are accepted.
    """
    for place, subschema in iter_subschemas(normalize_schema(schema)):
        # Each subschema is checked and cached separately, so that a keystroke causes only the
        # changed subschema to be checked again.
        shallow = {
            key: value for key, value in subschema.items() if not _is_checked_elsewhere(key, value)
        }
        if _is_obviously_valid(shallow):
            continue
        if error := _check_against_metaschema(json.dumps(shallow)):
            inner_place, cause = error
            fix = (
                "Providers may reject the tool. The valid types are "
                f"{', '.join(JSON_SCHEMA_TYPES)} and null."
            )
            return (*place, *inner_place), f"This is not valid JSON Schema: {cause}.", fix
    return None


def _is_checked_elsewhere(keyword: str, value: Any) -> bool:
    """Return whether `keyword` can be left out when a schema is checked for being valid.

    A "description" that is text is always valid. The schemas nested under "properties" and "items"
    are checked separately, one at a time.
    """
    if keyword == "properties" and isinstance(value, dict):
        return all(isinstance(item, dict) for item in value.values())
    if keyword == "description":
        return isinstance(value, str)
    return keyword == "items" and isinstance(value, dict)


def _is_obviously_valid(subschema: JsonSchema) -> bool:
    """Return whether a subschema is simple enough to accept without the jsonschema library.

    Most subschemas are this simple, and the library takes a tenth of a second to import.
    """
    required = subschema.get("required", [])
    return (
        subschema.keys() <= {"type", "required", "enum", "additionalProperties"}
        and subschema.get("type", "object") in JSON_SCHEMA_TYPES
        and isinstance(subschema.get("enum", []), list)
        and isinstance(subschema.get("additionalProperties", True), bool)
        and isinstance(required, list)
        and len({name for name in required if isinstance(name, str)}) == len(required)
    )


@lru_cache(maxsize=4096)
def _check_against_metaschema(text: str) -> tuple[KeyPath, str] | None:
    """Return the place and the cause of the first error in a schema's JSON text, if any."""
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(json.loads(text))
    except SchemaError as error:
        return tuple(error.absolute_path), error.message[:200]
    return None


def find_strict_mode_problems(schema: JsonSchema) -> Iterator[SchemaProblem]:
    """Yield each part of `schema` that OpenAI's strict mode would reject."""
    if get_main_type(schema) != "object" or "anyOf" in schema:
        yield (
            (),
            "Strict mode needs the tool's parameter schema to be a single object.",
            "Put the parameters in an object.",
        )
    for place, subschema in iter_subschemas(schema):
        steps = [place[n + 1] for n, key in enumerate(place[:-1]) if key == "properties"]
        name = f'"{steps[-1]}"' if steps else "the top-level object"
        kind = get_main_type(subschema)
        if kind == "object":
            if subschema.get("additionalProperties") is not False:
                message = f"Strict mode needs {name} to allow no other properties."
                yield place, message, 'Set "additionalProperties" to false.'
            for optional in (
                key for key in get_properties(subschema) if key not in get_required_names(subschema)
            ):
                message = f'Strict mode needs "{optional}" to be required.'
                yield (
                    (*place, "properties", optional),
                    message,
                    "Make the parameter required, and allow null so that the agent can still give "
                    "no value.",
                )
            if len(steps) == _MAX_STRICT_DEPTH:
                message = (
                    f"Strict mode allows at most {_MAX_STRICT_DEPTH} levels of nested objects."
                )
                yield place, message, "Reduce the nesting of the tool's parameters."
        elif kind == "array" and "items" not in subschema:
            yield (
                place,
                f"Strict mode needs a type for the items of {name}.",
                "Give its items a type.",
            )
        elif (
            kind == "any"
            and not get_declared_types(subschema)
            and subschema.keys() & {"$ref", "anyOf"}
        ):
            pass
        elif kind == "any" and get_declared_types(subschema) != ["null"]:
            yield place, f"Strict mode needs a type for {name}.", "Choose a type."
        for keyword in (
            keyword for keyword in _KEYWORDS_REJECTED_IN_STRICT_MODE if keyword in subschema
        ):
            yield place, f'Strict mode does not allow "{keyword}" in {name}.', "Remove it."


def make_strict(schema: JsonSchema) -> JsonSchema:
    """Return a copy of `schema` that is adapted to OpenAI's strict mode.

    Objects allow no additional properties, and each optional property becomes required but may be
    null.
    """
    schema = normalize_schema(schema)
    for _, subschema in list(iter_subschemas(schema)):
        if get_main_type(subschema) != "object":
            continue
        for name, inner in get_properties(subschema).items():
            if name not in get_required_names(subschema):
                get_properties(subschema)[name] = make_nullable(inner)
        subschema["required"] = list(get_properties(subschema))
        subschema["additionalProperties"] = False
    return schema


def make_nullable(schema: Any) -> Any:
    """Return a version of `schema` that also allows null.

    If `schema` has a "type", it is modified and returned, and no copy is made.
    """
    if not (types := get_declared_types(schema)):
        is_typed = isinstance(schema, dict) and schema.keys() & {"$ref", "anyOf"}
        return {"anyOf": [schema, {"type": "null"}]} if is_typed else schema
    if "null" not in types:
        schema["type"] = [*types, "null"]
        if isinstance(schema.get("enum"), list) and None not in schema["enum"]:
            schema["enum"].append(None)
    return schema


def make_example_value(schema: Any) -> Any:
    """Return an example value that has the shape of `schema`.

    The schema's first example, first allowed value or default is used if it has one.
    """
    if not isinstance(schema, dict):
        return ""
    for keyword in ("examples", "enum"):
        if isinstance(schema.get(keyword), list) and schema[keyword]:
            return schema[keyword][0]
    if schema.get("default") is not None:
        return schema["default"]
    if (kind := get_main_type(schema)) == "object":
        names = [name for name in get_properties(schema) if name in get_required_names(schema)]
        return {
            name: make_example_value(schema["properties"][name])
            for name in names or get_properties(schema)
        }
    if kind == "array":
        return [make_example_value(schema.get("items"))]
    return {"integer": 1, "number": 1, "boolean": True}.get(kind, "")
