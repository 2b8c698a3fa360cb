"""Turns pydantic's validation errors into plain messages, each with advice on how to fix it.

A message names a field by its label in the window's forms. Where the user has to type the field's
key, the message gives the key too. Labels are known for every subclass of `Config`, which
includes the types that plug-ins add.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from voicelab_gui.config.models.base import (
    ERROR_ORIGIN_KEY,
    EXPLAINED_ERROR,
    FIELD_ERROR,
    ErrorOrigin,
    describe_field,
    get_field_label,
)
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.util.text import find_closest_name, format_count, suggest_closest

ALREADY_REPORTED = "already_reported"
"""The type of an error that is not shown, because its cause is reported in another file."""

_API_KEY_NAME = re.compile(r"api_?key|key|token", re.IGNORECASE)
# Each key is the first word of a family of pydantic's error types, such as "int_parsing".
_EXPECTED_TYPES = {
    "string": ("text", "Put it in double quotes."),
    "path": ("the path of a file", "Put it in double quotes."),
    "int": ("a whole number", "Write it in digits, such as 3."),
    "float": ("a number", "Write it in digits, with no unit, such as 1.5."),
    "finite": ("a number", "Write it in digits, with no unit, such as 1.5."),
    "bool": ("true or false", "Write true or false, without quotes."),
    "list": ("a list", "Put it in square brackets."),
    "dict": ("an object", 'Write it in braces, as in {"key": "value"}.'),
    "model": ("an object", 'Write it in braces, as in {"key": "value"}.'),
}
_BOUNDS = {
    "greater_than": ("small", "more than {gt:g}"),
    "greater_than_equal": ("small", "at least {ge:g}"),
    "less_than": ("large", "less than {lt:g}"),
    "less_than_equal": ("large", "at most {le:g}"),
}


class _Field(NamedTuple):
    """The pydantic field that a validation error is about, used to name it in the message."""

    model: type[BaseModel]
    key: str
    inner_place: KeyPath
    """The path from the field to the error. It is empty if the error is in the field itself."""

    @property
    def label(self) -> str:
        return get_field_label(self.key, self.model.model_fields[self.key])


def explain_validation_error(error: ValidationError) -> Iterator[tuple[KeyPath, str, str]]:
    """Yield the key path, message and suggested fix of each mistake in a pydantic error.

    The invalid value is not repeated in the message, because it might be an API key.
    """
    for details in _list_unreported(error):
        yield tuple(details["loc"]), *_explain(details)


def summarise_validation_error(error: ValidationError) -> str:
    """Return the messages of a validation error as one paragraph, without their fixes.

    The paragraph is shown without the location of each mistake. A message that does not say which
    field it is about is therefore prefixed with the field's label.
    """
    messages = []
    for details in _list_unreported(error):
        message, _ = _explain(details)
        field = _find_field(details)
        if details["type"] == EXPLAINED_ERROR and field:
            message = f"{field.label}: {message}"
        messages.append(message)
    return " ".join(messages)


def _list_unreported(error: ValidationError) -> list[ErrorDetails]:
    errors = error.errors(include_url=False)
    return [details for details in errors if details["type"] != ALREADY_REPORTED]


def _explain(details: ErrorDetails) -> tuple[str, str]:
    """Turn one pydantic error into a plain message and a suggested fix."""
    kind = details["type"]
    context = details.get("ctx", {})
    if kind == EXPLAINED_ERROR:
        return context["message"], context["fix"]
    if kind == "extra_forbidden":
        return _explain_unknown_key(details)
    field = _find_field(details)
    if kind == "missing":
        if field and not field.inner_place:
            return f"{describe_field(field.model, field.key)} is missing.", "Fill it in."
        return f'"{details["loc"][-1]}" is missing.', "Fill it in."
    predicate, fix = _explain_value(details)
    return f"{_describe_subject(field)} {predicate}", fix


def _explain_value(details: ErrorDetails) -> tuple[str, str]:
    """Return the end of an error sentence, such as "is empty.", and a suggested fix."""
    kind = details["type"]
    context = details.get("ctx", {})
    if kind == FIELD_ERROR:
        return context["predicate"], context["fix"]
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"]) or [context["expected"]]
        return "is not one of the allowed choices.", suggest_closest(details["input"], choices)
    if kind == "too_short":
        predicate = "has too few items." if details["input"] else "is empty."
        minimum = context["min_length"]
        return predicate, f"Add at least {'one item' if minimum == 1 else f'{minimum} items'}."
    if kind == "too_long":
        return f"has over {format_count(context['max_length'], 'item')}.", "Split it up."
    if kind == "string_too_long":
        return f"has over {format_count(context['max_length'], 'character')}.", "Shorten it."
    if kind in _BOUNDS:
        size, bound = _BOUNDS[kind]
        return f"is too {size}.", f"Make it {bound.format(**context)}."
    is_constraint = kind in ("string_too_short", "string_pattern_mismatch")
    if not is_constraint and (expected := _EXPECTED_TYPES.get(kind.split("_")[0])):
        description, fix = expected
        return f"should be {description}.", fix
    # For a ValueError that a validator raised, pydantic keeps the exception in the context.
    cause = str(context.get("error", details["msg"])) if kind == "value_error" else details["msg"]
    return f"is not valid: {cause.rstrip('.')}.", "Correct it."


def _explain_unknown_key(details: ErrorDetails) -> tuple[str, str]:
    key = str(details["loc"][-1])
    if _API_KEY_NAME.fullmatch(key):
        return (
            "API keys must not be written in project files.",
            "Put the key in an environment variable or a .env file, and enter the variable's name "
            'in "API key variable" ("api_key_env" in the file).',
        )
    message = f'"{key}" is not a setting here.'
    if (model := _find_model_with_unknown_key(details)) is None:
        return message, "Correct its spelling, or remove it."
    keys = [name for name, field in model.model_fields.items() if not field.alias]
    if (closest := find_closest_name(key, keys)) is None:
        return message, suggest_closest(key, keys)
    label = get_field_label(closest, model.model_fields[closest])
    if label.lower() == closest:
        return message, f'Did you mean "{closest}"?'
    return message, f'Did you mean "{closest}" ("{label}" in the form)?'


def _describe_subject(field: _Field | None) -> str:
    """Return the opening words of a validation message, such as the invalid field's label."""
    if field is None:
        return "This value"
    match field.inner_place:
        case ():
            return f'"{field.label}"'
        case (int(index),):
            return f'Item {index + 1} of "{field.label}"'
        case _:
            return f'A value in "{field.label}"'


def _find_field(details: ErrorDetails) -> _Field | None:
    """Return the pydantic field that a validation error is about, or None if it is unknown."""
    origin: ErrorOrigin | None = details.get("ctx", {}).get(ERROR_ORIGIN_KEY)
    if origin is None:
        return None
    field = None
    model: type[BaseModel] | None = origin.model
    # A plug-in's field can hold a plain pydantic model, which does not record itself as an origin.
    for depth, key in enumerate(origin.place, 1):
        if model and isinstance(key, str) and key in model.model_fields:
            field = _Field(model, key, origin.place[depth:])
            model = _find_nested_model(model.model_fields[key].annotation)
    return field


def _find_model_with_unknown_key(details: ErrorDetails) -> type[BaseModel] | None:
    if field := _find_field(details):
        return _find_nested_model(field.model.model_fields[field.key].annotation)
    origin: ErrorOrigin | None = details.get("ctx", {}).get(ERROR_ORIGIN_KEY)
    return origin.model if origin else None


def _find_nested_model(annotation: Any) -> type[BaseModel] | None:
    """Return the first model class in a type annotation such as `list[Model] | None`."""
    if arguments := get_args(annotation):
        return next(filter(None, map(_find_nested_model, arguments)), None)
    is_model = isinstance(annotation, type) and issubclass(annotation, BaseModel)
    return annotation if is_model else None
