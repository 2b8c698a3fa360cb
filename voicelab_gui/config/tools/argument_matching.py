"""Checks a test's expected tool arguments against a real tool call or the tool's schema.

An expected key may be a path into nested arguments, such as `patient.name` or `items[0].id`.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from voicelab_gui.config.tools.parameter_schema import get_properties
from voicelab_gui.util.words import fold_case

MISSING: Any = object()
"""The value that `get_argument` returns when there is no argument at the path."""


def get_argument(arguments: Any, path: str) -> Any:
    """Return the argument at `path`, such as "id" or "patient.name", or MISSING if absent."""
    if isinstance(arguments, dict) and path in arguments:
        return arguments[path]
    for step in _split_path(path):
        if isinstance(arguments, dict) and step in arguments:
            arguments = arguments[step]
        elif isinstance(arguments, list) and step.isdecimal() and int(step) < len(arguments):
            arguments = arguments[int(step)]
        else:
            return MISSING
    return arguments


def iter_argument_paths(expected: Mapping[str, Any]) -> Iterator[str]:
    """Yield the dotted path of each expected value, descending into nested objects."""
    for key, value in expected.items():
        if isinstance(value, dict) and value:
            yield from (f"{key}.{path}" for path in iter_argument_paths(value))
        else:
            yield key


def arguments_match(expected: Any, actual: Any) -> bool:
    """Return whether `actual` includes every value in `expected`.

    Text is compared in any letter case. Types must match, so 7 does not match "7".
    """
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            arguments_match(value, get_argument(actual, key)) for key, value in expected.items()
        )
    if isinstance(expected, list):
        return (
            isinstance(actual, list)
            and len(actual) == len(expected)
            and all(map(arguments_match, expected, actual))
        )
    if isinstance(expected, str) and isinstance(actual, str):
        return fold_case(expected.strip()) == fold_case(actual.strip())
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def arguments_match_loosely(forbidden: Any, actual: Any, language: str) -> bool:
    """Return whether `actual` contains a forbidden value, however that value is written.

    For example, if a test forbids the argument 500, then "500", "$500.00" and [500] also match.
    """
    from voicelab_gui.util.values import find_phrase, is_same_text, parse_text

    if arguments_match(forbidden, actual):
        return True
    if isinstance(forbidden, list):
        return bool(forbidden) and all(
            arguments_match_loosely(item, actual, language) for item in forbidden
        )
    if isinstance(actual, list):
        return any(arguments_match_loosely(forbidden, item, language) for item in actual)
    if isinstance(forbidden, dict):
        return isinstance(actual, dict) and all(
            arguments_match_loosely(value, get_argument(_expand_dotted_keys(actual), key), language)
            for key, value in forbidden.items()
        )
    if actual is MISSING or isinstance(actual, dict):
        return False
    actual_text, forbidden_text = (
        item if isinstance(item, str) else json.dumps(item) for item in (actual, forbidden)
    )
    if [term.kind for term in parse_text(forbidden_text, language).main_terms] == ["date"]:
        # The agent may send a time along with the forbidden date.
        return bool(find_phrase(actual_text, forbidden_text, language))
    return any(map(str.isalnum, forbidden_text)) and is_same_text(
        actual_text, forbidden_text, language
    )


def _expand_dotted_keys(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of the arguments in which each dotted key is also a nested object.

    For example, {"patient.name": "Ann"} gains "patient": {"name": "Ann"}.
    """
    nested = dict(arguments)
    for key, value in arguments.items():
        outer, dot, inner = key.partition(".")
        if dot and isinstance(existing := nested.get(outer, {}), dict):
            nested[outer] = existing | {inner: value}
    return nested


def find_unknown_arguments(
    expected: Mapping[str, Any], schema: Any
) -> Iterator[tuple[str, list[str]]]:
    """Yield each argument that a test expects but the tool's `schema` does not define.

    Each result is the unknown path, such as "patient.nmae", and a list of the paths that could have
    been meant, such as "patient.name" and "patient.age".
    """
    for path in iter_argument_paths(expected):
        subschema = schema
        prefix = ""
        for step in [path] if path in get_properties(schema) else _split_path(path):
            known = get_properties(subschema)
            if step in known:
                subschema = known[step]
            elif isinstance(subschema, dict) and "items" in subschema:
                subschema = (
                    subschema["items"]
                    if step.isdecimal()
                    else get_properties(subschema["items"]).get(step)
                )
            else:
                if known and not subschema.get("additionalProperties") and "{{" not in step:
                    yield path, [prefix + name for name in known]
                break
            prefix += f"{step}."


def _split_path(path: str) -> list[str]:
    return [step for step in re.split(r"[.\[\]]", path) if step] or [path]
