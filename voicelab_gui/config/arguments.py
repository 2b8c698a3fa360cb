"""Compares the arguments that a test expects with those of a tool call, or of a tool's schema.

An expected key may be a path into nested arguments, such as `patient.name` or `items[0].id`.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from voicelab_gui.config.tool_schema import properties_of
from voicelab_gui.core.words import folded

MISSING: Any = object()
"""What `argument_at` gives for a path that leads nowhere."""


def argument_at(arguments: Any, path: str) -> Any:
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


def paths_in(expected: Mapping[str, Any]) -> Iterator[str]:
    """The path of each expected value, through any nested objects."""
    for key, value in expected.items():
        if isinstance(value, dict) and value:
            yield from (f"{key}.{path}" for path in paths_in(value))
        else:
            yield key


def arguments_match(expected: Any, actual: Any) -> bool:
    """Whether `actual` includes `expected`. Text ignores letter case; 7 is not "7"."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            arguments_match(value, argument_at(actual, key)) for key, value in expected.items()
        )
    if isinstance(expected, list):
        return (
            isinstance(actual, list)
            and len(actual) == len(expected)
            and all(map(arguments_match, expected, actual))
        )
    if isinstance(expected, str) and isinstance(actual, str):
        return folded(expected.strip()) == folded(actual.strip())
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def arguments_resemble(forbidden: Any, actual: Any, language: str) -> bool:
    """Whether `actual` holds a forbidden value in any form.

    An agent must not get past a ban on 500 by sending "500", "$500.00" or [500].
    """
    from voicelab_gui.core.values import find, is_same, read

    if arguments_match(forbidden, actual):
        return True
    if isinstance(forbidden, list):
        return bool(forbidden) and all(
            arguments_resemble(each, actual, language) for each in forbidden
        )
    if isinstance(actual, list):
        return any(arguments_resemble(forbidden, each, language) for each in actual)
    if isinstance(forbidden, dict):
        return isinstance(actual, dict) and all(
            arguments_resemble(value, argument_at(_nested(actual), key), language)
            for key, value in forbidden.items()
        )
    if actual is MISSING or isinstance(actual, dict):
        return False
    texts = [each if isinstance(each, str) else json.dumps(each) for each in (actual, forbidden)]
    if [term.kind for term in read(texts[1], language).main] == ["date"]:
        return bool(find(texts[0], texts[1], language))  # A date may come with its time.
    return any(map(str.isalnum, texts[1])) and is_same(texts[0], texts[1], language)


def _nested(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments, with a key such as "patient.name" also present as an object."""
    nested = dict(arguments)
    for key, value in arguments.items():
        outer, dot, inner = key.partition(".")
        if dot and isinstance(held := nested.get(outer, {}), dict):
            nested[outer] = held | {inner: value}
    return nested


def unknown_arguments(expected: Mapping[str, Any], schema: Any) -> Iterator[tuple[str, list[str]]]:
    """Each expected path that a schema lacks, with the paths that it has at that place."""
    for path in paths_in(expected):
        here, walked = schema, ""
        for step in [path] if path in properties_of(schema) else _steps(path):
            known = properties_of(here)
            if step in known:
                here = known[step]
            elif isinstance(here, dict) and "items" in here:
                here = here["items"] if step.isdecimal() else properties_of(here["items"]).get(step)
            else:
                if known and not here.get("additionalProperties") and "{{" not in step:
                    yield path, [walked + name for name in known]
                break
            walked += f"{step}."


def _steps(path: str) -> list[str]:
    return [step for step in re.split(r"[.\[\]]", path) if step] or [path]
