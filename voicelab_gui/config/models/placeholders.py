"""Finds and fills in the `{{name}}` placeholders in a connector's settings."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.problems import KeyPath

_PLACEHOLDER = re.compile(r"\{\{\s*([^{}]+?)\s*\}\}")


def iter_strings(value: Any, place: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """Yield each string in parsed JSON, with the path of keys and indexes that leads to it."""
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from iter_strings(item, (*place, key))


def iter_placeholders(value: Any) -> Iterator[tuple[KeyPath, str]]:
    """Yield the key path and the name of each `{{name}}` placeholder in parsed JSON."""
    for place, text in iter_strings(value):
        yield from ((place, name) for name in _PLACEHOLDER.findall(text))


def fill_placeholders(template: Any, values: Mapping[str, Any]) -> Any:
    """Return a copy of parsed JSON with the placeholders in its strings filled in.

    Because the JSON is already parsed, a value that contains quotes or braces cannot break its
    syntax. A string that is exactly one placeholder takes the value's type: "{{count}}" can become
    the number 3.
    """
    if isinstance(template, dict):
        return {key: fill_placeholders(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill_placeholders(item, values) for item in template]
    if not isinstance(template, str):
        return template
    whole = _PLACEHOLDER.fullmatch(template)
    return _get_value(whole[1], values) if whole else fill_text_placeholders(template, values)


def fill_text_placeholders(
    template: str, values: Mapping[str, Any], escape: Callable[[str], str] = str
) -> str:
    """Return `template` with its placeholders filled in, passing each value through `escape`.

    None becomes empty text, and any other value that is not a string is written as JSON. Raises
    CallFaultError if a placeholder has no value.
    """

    def format_value(use: re.Match[str]) -> str:
        value = _get_value(use[1], values)
        if value is None or isinstance(value, str):
            return escape(value or "")
        return escape(json.dumps(value, ensure_ascii=False))

    return _PLACEHOLDER.sub(format_value, template)


def fill_url_placeholders(template: str, values: Mapping[str, Any]) -> str:
    """Return a URL with its placeholders filled in and each value percent-encoded."""
    return fill_text_placeholders(template, values, lambda text: quote(text, safe=""))


def _get_value(name: str, values: Mapping[str, Any]) -> Any:
    if name not in values:
        message = f"The placeholder {{{{{name}}}}} has no value."
        if name.startswith("context."):
            message += ' Add it to the scenario\'s "Agent context" ("agent_context" in the file).'
        raise CallFaultError(message)
    return values[name]
