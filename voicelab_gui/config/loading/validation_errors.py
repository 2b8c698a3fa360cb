"""pydantic's errors, in plain words and with a fix."""

import re
from collections.abc import Iterator

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from voicelab_gui.core.problems import KeyPath
from voicelab_gui.util.text import suggest_closest

ALREADY_REPORTED = "already_reported"

_EXPECTED = {
    "string": ("text", "Put it in double quotes."),
    "path": ("the path of a file", "Put it in double quotes."),
    "int": ("a whole number", "Write it in digits, such as 3."),
    "float": ("a number", "Write it in digits, with no unit, such as 1.5."),
    "finite": ("a number", "Write it in digits, with no unit, such as 1.5."),
    "bool": ("true or false", "Write one of those."),
    "list": ("a list", "Put it in square brackets."),
    "dict": ("an object", 'Write it as {"name": value}.'),
    "model": ("an object", 'Write it as {"name": value}.'),
}
_BOUNDS = {
    "greater_than": ("small", "more than {gt:g}"),
    "greater_than_equal": ("small", "at least {ge:g}"),
    "less_than": ("large", "less than {lt:g}"),
    "less_than_equal": ("large", "at most {le:g}"),
}


def explain_validation_error(error: ValidationError) -> Iterator[tuple[KeyPath, str, str]]:
    """Each fault's place, cause and fix. Values are not repeated, since one might be a key."""
    for details in error.errors(include_url=False):
        if details["type"] != ALREADY_REPORTED:
            yield tuple(details["loc"]), *_in_words(details)


def _in_words(details: ErrorDetails) -> tuple[str, str]:
    kind, context = details["type"], details.get("ctx", {})
    field = details["loc"][-1] if details["loc"] else ""
    if kind == "explained":
        return context["message"], context["fix"]
    if kind == "missing":
        return f'"{field}" is missing.', "Fill it in."
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"]) or [context["expected"]]
        return "This is not one of the choices.", suggest_closest(details["input"], choices)
    if kind == "too_short":
        return "This list is empty.", "Add at least one."
    if kind == "too_long":
        return f"This has over {context['max_length']:,} entries.", "Split it up."
    if kind == "string_too_long":
        return f"This has over {context['max_length']:,} characters.", "Shorten it."
    if kind in _BOUNDS:
        fault, bound = _BOUNDS[kind]
        return f"This is too {fault}.", f"Make it {bound.format(**context)}."
    if expected := _EXPECTED.get(kind.split("_")[0]):
        return f"This should be {expected[0]}.", expected[1]
    return details["msg"].removeprefix("Value error, ").rstrip(".") + ".", "Correct it."
