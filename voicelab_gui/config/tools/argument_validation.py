"""Validates a tool call's arguments against the tool's JSON Schema, with time and depth limits."""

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
    """Return a message for each way in which `arguments` do not match `schema`.

    Raises InputError if the schema itself is invalid. A "$ref" to a URL or a file is never fetched.
    """
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    if problem := find_schema_problem(schema):
        raise InputError(f"The tool's parameters cannot be checked. {problem[1]}")
    schema = normalize_schema(schema)
    for _, subschema in iter_subschemas(schema):
        # "$schema" would make jsonschema switch back to its own keywords, which have no limits.
        subschema.pop("$schema", None)
    keywords = _BoundedKeywords(Draft202012Validator.VALIDATORS).get_overrides()
    validator = validators.extend(Draft202012Validator, keywords)  # type: ignore[no-untyped-call]
    try:
        return [
            f"{'.'.join(map(str, error.absolute_path)) or 'The arguments'}: {error.message}."
            for error in validator(schema, registry=Registry()).iter_errors(arguments)
        ]
    except (Unresolvable, RecursionError):
        raise InputError(
            'The tool\'s schema has a "$ref" reference that cannot be followed.'
        ) from None


class _BoundedKeywords:
    """Validators for JSON Schema's `$ref` and patterns, with limits so that they cannot hang.

    The jsonschema library's validators follow any number of references and have no timeout.
    """

    def __init__(self, originals: Any) -> None:
        self._originals = originals
        self._followed = self._depth = 0

    def get_overrides(self) -> dict[str, Any]:
        return {
            "$ref": self._check_reference,
            "pattern": self._check_pattern,
            "patternProperties": self._check_pattern_properties,
            "additionalProperties": self._check_additional_properties,
        }

    def _check_reference(
        self, validator: Any, reference: str, value: Any, schema: JsonSchema
    ) -> list[Any]:
        self._followed += 1
        self._depth += 1
        if self._depth > MAX_REFERENCE_DEPTH:
            raise InputError(
                f'The schema\'s "$ref" to {reference} is over {MAX_REFERENCE_DEPTH} references '
                "deep. "
                "Look for a reference that leads back to itself."
            )
        if self._followed > MAX_REFERENCES:
            raise InputError(
                f'This schema follows "$ref" over {MAX_REFERENCES:,} times. Simplify it.'
            )
        errors = list(self._originals["$ref"](validator, reference, value, schema))
        self._depth -= 1
        return errors

    def _check_pattern(
        self, validator: Any, pattern: str, value: Any, schema: JsonSchema
    ) -> Iterator[Any]:
        from jsonschema import ValidationError

        if isinstance(value, str) and search_pattern(pattern, value) is None:
            yield ValidationError(f"{value!r} does not match {pattern!r}")

    def _check_pattern_properties(
        self, validator: Any, patterns: JsonSchema, value: Any, schema: JsonSchema
    ) -> Iterator[Any]:
        for name in value if isinstance(value, dict) else ():
            for pattern, inner in patterns.items():
                if search_pattern(pattern, name) is not None:
                    yield from validator.descend(value[name], inner, path=name)

    def _check_additional_properties(
        self, validator: Any, allowed: Any, value: Any, schema: JsonSchema
    ) -> Any:
        patterns = schema.get("patternProperties", ())
        if isinstance(value, dict):
            value = {
                name: item
                for name, item in value.items()
                if all(search_pattern(pattern, name) is None for pattern in patterns)
            }
        named = {"properties": schema.get("properties", {})}
        return self._originals["additionalProperties"](validator, allowed, value, named)
