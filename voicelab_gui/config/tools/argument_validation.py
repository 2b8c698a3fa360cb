"""Holds a tool call's arguments to its schema, however that schema loops or backtracks."""

from collections.abc import Iterator
from typing import Any

from voicelab_gui.config.tools.parameter_schema import (
    JsonSchema,
    find_schema_problem,
    iter_subschemas,
    normalize_schema,
)
from voicelab_gui.core.errors import InputError
from voicelab_gui.util.safe_regex import search_pattern

MAX_REFERENCES = 10_000
MAX_REFERENCE_DEPTH = 64


def find_argument_errors(schema: JsonSchema, arguments: Any) -> list[str]:
    """Raises InputError if the fault is the schema's. No other address is ever fetched."""
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    if fault := find_schema_problem(schema):
        raise InputError(f"The tool's parameters cannot be checked. {fault[1]}")
    schema = normalize_schema(schema)
    for _, part in iter_subschemas(schema):
        part.pop("$schema", None)  # It would bring back the library's own keywords.
    keywords = _Keywords(Draft202012Validator.VALIDATORS).bounded()
    validator = validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
    try:
        return [
            f"{'.'.join(map(str, error.absolute_path)) or 'The arguments'}: {error.message}."
            for error in validator(schema, registry=Registry()).iter_errors(arguments)
        ]
    except (Unresolvable, RecursionError):
        raise InputError("The schema has a reference that cannot be followed.") from None


class _Keywords:
    """The library's own have no limit on references, and search with no time-out."""

    def __init__(self, usual: Any) -> None:
        self._usual = usual
        self._followed = self._depth = 0

    def bounded(self) -> dict[str, Any]:
        return {
            "$ref": self._follow,
            "pattern": self._match,
            "patternProperties": self._check_by_name,
            "additionalProperties": self._check_others,
        }

    def _follow(self, validator: Any, reference: str, value: Any, schema: JsonSchema) -> list[Any]:
        self._followed += 1
        self._depth += 1
        if self._depth > MAX_REFERENCE_DEPTH:
            raise InputError(
                f'The schema\'s "$ref" to {reference} is over {MAX_REFERENCE_DEPTH} references deep. '
                "Look for one that leads back to itself."
            )
        if self._followed > MAX_REFERENCES:
            raise InputError(
                f'This schema follows "$ref" over {MAX_REFERENCES:,} times. Simplify it.'
            )
        errors = list(self._usual["$ref"](validator, reference, value, schema))
        self._depth -= 1
        return errors

    def _match(self, validator: Any, pattern: str, value: Any, schema: JsonSchema) -> Iterator[Any]:
        from jsonschema import ValidationError

        if isinstance(value, str) and search_pattern(pattern, value) is None:
            yield ValidationError(f"{value!r} does not match {pattern!r}")

    def _check_by_name(
        self, validator: Any, patterns: JsonSchema, value: Any, schema: JsonSchema
    ) -> Iterator[Any]:
        for name in value if isinstance(value, dict) else ():
            for pattern, inner in patterns.items():
                if search_pattern(pattern, name) is not None:
                    yield from validator.descend(value[name], inner, path=name)

    def _check_others(self, validator: Any, allowed: Any, value: Any, schema: JsonSchema) -> Any:
        patterns = schema.get("patternProperties", ())
        if isinstance(value, dict):
            value = {
                name: item
                for name, item in value.items()
                if all(search_pattern(pattern, name) is None for pattern in patterns)
            }
        named = {"properties": schema.get("properties", {})}
        return self._usual["additionalProperties"](validator, allowed, value, named)
