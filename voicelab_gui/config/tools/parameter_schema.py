"""What a tool's parameter schema means: to JSON Schema, to strict mode, and to an example call."""

import copy
import json
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from voicelab_gui.core.problems import KeyPath

JsonSchema = dict[str, Any]
SchemaProblem = tuple[KeyPath, str, str]

JSON_SCHEMA_TYPES = ("string", "integer", "number", "boolean", "object", "array")
_ALIASES = {
    **{"str": "string", "int": "integer", "float": "number", "double": "number"},
    **{"bool": "boolean", "dict": "object", "list": "array", "tuple": "array"},
}
# OpenAI's strict mode. Anthropic's refuses a few more, such as bounds on numbers.
_NOT_STRICT = ("allOf", "oneOf", "not", "if", "then", "else", "dependentRequired")
_NOT_STRICT += ("dependentSchemas", "patternProperties", "uniqueItems")  # type: ignore[assignment]
_DEEPEST_STRICT = 10
_MANY = ("properties", "$defs", "definitions", "anyOf", "oneOf", "allOf", "prefixItems")


def iter_subschemas(schema: Any, place: KeyPath = ()) -> Iterator[tuple[KeyPath, JsonSchema]]:
    if not isinstance(schema, dict):
        return
    yield place, schema
    for keyword in ("items", "additionalProperties"):
        yield from iter_subschemas(schema.get(keyword), (*place, keyword))
    for keyword in _MANY:
        inner = schema.get(keyword)
        if isinstance(inner, dict | list):
            for key, item in inner.items() if isinstance(inner, dict) else enumerate(inner):
                yield from iter_subschemas(item, (*place, keyword, key))


def get_declared_types(schema: Any) -> list[str]:
    written = schema.get("type", []) if isinstance(schema, dict) else []
    return [str(name) for name in (written if isinstance(written, list) else [written])]


def get_main_type(schema: Any) -> str:
    """JSON Schema's name for it, whatever the file calls it; "any" if it has none."""
    for name in get_declared_types(schema):
        if (name := _ALIASES.get(name.lower(), name.lower())) != "null":
            return name
    return "object" if get_properties(schema) else "any"


def get_properties(schema: Any) -> dict[str, Any]:
    properties = schema.get("properties") if isinstance(schema, dict) else None
    return properties if isinstance(properties, dict) else {}


def get_required_names(schema: Any) -> list[Any]:
    required = schema.get("required") if isinstance(schema, dict) else None
    return required if isinstance(required, list) else []


def normalize_schema(schema: JsonSchema) -> JsonSchema:
    """With Python's type names, which many definitions use, put into JSON Schema's."""
    schema = copy.deepcopy(schema)
    for _, part in iter_subschemas(schema):
        names = [_ALIASES.get(name.lower(), name.lower()) for name in get_declared_types(part)]
        if "any" in names:
            del part["type"]
        elif names:
            part["type"] = names if isinstance(part["type"], list) else names[0]
    return schema


def find_schema_problem(schema: JsonSchema) -> SchemaProblem | None:
    """The first way in which it is not JSON Schema, once standardised."""
    for place, part in iter_subschemas(normalize_schema(schema)):
        # Checked a piece at a time, so that a keystroke re-checks only the piece that it changed.
        shallow = {key: value for key, value in part.items() if not _is_walked(key, value)}
        if not _is_plain(shallow) and (fault := _own_fault(json.dumps(shallow))):
            fix = f"Providers may refuse the tool. The types are {', '.join(JSON_SCHEMA_TYPES)} and null."
            return (*place, *fault[0]), f"This is not valid JSON Schema: {fault[1]}.", fix
    return None


def _is_walked(keyword: str, value: Any) -> bool:
    if keyword == "properties" and isinstance(value, dict):
        return all(isinstance(item, dict) for item in value.values())
    return isinstance(
        value, str if keyword == "description" else dict if keyword == "items" else ()
    )


def _is_plain(part: JsonSchema) -> bool:
    """Most pieces are, and the full check takes a tenth of a second to import."""
    required = part.get("required", [])
    return (
        part.keys() <= {"type", "required", "enum", "additionalProperties"}
        and part.get("type", "object") in JSON_SCHEMA_TYPES
        and isinstance(part.get("enum", []), list)
        and isinstance(part.get("additionalProperties", True), bool)
        and isinstance(required, list)
        and len({name for name in required if isinstance(name, str)}) == len(required)
    )


@lru_cache(maxsize=4096)
def _own_fault(text: str) -> tuple[KeyPath, str] | None:
    from jsonschema import Draft202012Validator, SchemaError

    try:
        Draft202012Validator.check_schema(json.loads(text))
    except SchemaError as error:
        return tuple(error.absolute_path), error.message[:200]
    return None


def find_strict_mode_problems(schema: JsonSchema) -> Iterator[SchemaProblem]:
    """What OpenAI's strict mode would reject."""
    if get_main_type(schema) != "object" or "anyOf" in schema:
        yield (), "Strict mode needs one object at the top.", "Put the parameters in an object."
    for place, part in iter_subschemas(schema):
        steps = [place[n + 1] for n, key in enumerate(place[:-1]) if key == "properties"]
        name = f'"{steps[-1]}"' if steps else "the top object"
        kind = get_main_type(part)
        if kind == "object":
            if part.get("additionalProperties") is not False:
                message = f"Strict mode needs {name} to allow no other properties."
                yield place, message, 'Set "additionalProperties" to false.'
            for optional in (
                key for key in get_properties(part) if key not in get_required_names(part)
            ):
                message = f'Strict mode needs "{optional}" to be required.'
                yield (*place, "properties", optional), message, "Require it, and let it be null."
            if len(steps) == _DEEPEST_STRICT:
                message = f"Strict mode allows {_DEEPEST_STRICT} levels of objects."
                yield place, message, "Flatten it."
        elif kind == "array" and "items" not in part:
            yield place, f"Strict mode needs to know what {name} holds.", "Give its items a type."
        elif kind == "any" and not get_declared_types(part) and part.keys() & {"$ref", "anyOf"}:
            pass
        elif kind == "any" and get_declared_types(part) != ["null"]:
            yield place, f"Strict mode needs a type for {name}.", "Choose one."
        for keyword in (keyword for keyword in _NOT_STRICT if keyword in part):
            yield place, f'Strict mode does not take "{keyword}" in {name}.', "Remove it."


def make_strict(schema: JsonSchema) -> JsonSchema:
    """Objects are closed, and what was optional becomes required but may be null."""
    schema = normalize_schema(schema)
    for _, part in list(iter_subschemas(schema)):
        if get_main_type(part) != "object":
            continue
        for name, inner in get_properties(part).items():
            if name not in get_required_names(part):
                get_properties(part)[name] = make_nullable(inner)
        part["required"] = list(get_properties(part))
        part["additionalProperties"] = False
    return schema


def make_nullable(schema: Any) -> Any:
    """Changes `schema`, where it can."""
    if not (types := get_declared_types(schema)):
        is_typed = isinstance(schema, dict) and schema.keys() & {"$ref", "anyOf"}
        return {"anyOf": [schema, {"type": "null"}]} if is_typed else schema
    if "null" not in types:
        schema["type"] = [*types, "null"]
        if isinstance(schema.get("enum"), list) and None not in schema["enum"]:
            schema["enum"].append(None)
    return schema


def make_example_value(schema: Any) -> Any:
    """A value of the right shape to start from: the schema's own example, where it has one."""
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
