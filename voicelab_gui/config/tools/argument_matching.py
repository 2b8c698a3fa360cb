"""Compares the arguments that a test expects with those of a tool call, or of a tool's schema.

An expected key may be a path into nested arguments, such as `patient.name` or `items[0].id`.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from voicelab_gui.config.tools.parameter_schema import get_properties
from voicelab_gui.util.words import fold_case

MISSING: Any = object()
"""What `argument_at` gives for a path that leads nowhere."""


def get_argument(arguments: Any, path: str) -> Any:
    """The argument with this key or at this path, or MISSING."""
    if isinstance(arguments, dict) and path in arguments:
        return arguments[path]
    for step in _steps(path):
        if isinstance(arguments, dict) and step in arguments:
            arguments = arguments[step]
        elif isinstance(arguments, list) and step.isdecimal() and int(step) < len(arguments):
            arguments = arguments[int(step)]
        else:
            return MISSING
    return arguments


def iter_argument_paths(expected: Mapping[str, Any]) -> Iterator[str]:
    """The path of each expected value, through any nested objects."""
    for key, value in expected.items():
        if isinstance(value, dict) and value:
            yield from (f"{key}.{path}" for path in iter_argument_paths(value))
        else:
            yield key


def arguments_match(expected: Any, actual: Any) -> bool:
    """Whether `actual` includes `expected`. Text ignores letter case; 7 is not "7"."""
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
    """Whether `actual` holds a forbidden value in any form.

    An agent must not get past a ban on 500 by sending "500", "$500.00" or [500].
    """
    from voicelab_gui.util.values import find_phrase, is_same_text, parse_text

    if arguments_match(forbidden, actual):
        return True
    if isinstance(forbidden, list):
        return bool(forbidden) and all(
            arguments_match_loosely(each, actual, language) for each in forbidden
        )
    if isinstance(actual, list):
        return any(arguments_match_loosely(forbidden, each, language) for each in actual)
    if isinstance(forbidden, dict):
        return isinstance(actual, dict) and all(
            arguments_match_loosely(value, get_argument(_nested(actual), key), language)
            for key, value in forbidden.items()
        )
    if actual is MISSING or isinstance(actual, dict):
        return False
    texts = [each if isinstance(each, str) else json.dumps(each) for each in (actual, forbidden)]
    if [term.kind for term in parse_text(texts[1], language).main_terms] == ["date"]:
        return bool(find_phrase(texts[0], texts[1], language))  # A date may come with its time.
    return any(map(str.isalnum, texts[1])) and is_same_text(texts[0], texts[1], language)


def _nested(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments, with a key such as "patient.name" also present as an object."""
    nested = dict(arguments)
    for key, value in arguments.items():
        outer, dot, inner = key.partition(".")
        if dot and isinstance(held := nested.get(outer, {}), dict):
            nested[outer] = held | {inner: value}
    return nested


def find_unknown_arguments(
    expected: Mapping[str, Any], schema: Any
) -> Iterator[tuple[str, list[str]]]:
    """Each expected path that a schema lacks, with the paths that it has at that place."""
    for path in iter_argument_paths(expected):
        here, walked = schema, ""
        for step in [path] if path in get_properties(schema) else _steps(path):
            known = get_properties(here)
            if step in known:
                here = known[step]
            elif isinstance(here, dict) and "items" in here:
                here = (
                    here["items"] if step.isdecimal() else get_properties(here["items"]).get(step)
                )
            else:
                if known and not here.get("additionalProperties") and "{{" not in step:
                    yield path, [walked + name for name in known]
                break
            walked += f"{step}."


def _steps(path: str) -> list[str]:
    return [step for step in re.split(r"[.\[\]]", path) if step] or [path]
