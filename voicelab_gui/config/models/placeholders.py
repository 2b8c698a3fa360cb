"""The {{names}} in a connector's settings, which each call fills in."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.problems import KeyPath

_PLACEHOLDER = re.compile(r"\{\{\s*([^{}]+?)\s*\}\}")


def iter_strings(value: Any, place: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """Each string in parsed JSON, with its place."""
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from iter_strings(item, (*place, key))


def iter_placeholders(value: Any) -> Iterator[tuple[KeyPath, str]]:
    for place, text in iter_strings(value):
        yield from ((place, name) for name in _PLACEHOLDER.findall(text))


def fill_placeholders(template: Any, values: Mapping[str, Any]) -> Any:
    """Into parsed JSON, so that no text can break out. A lone placeholder keeps its type."""
    if isinstance(template, dict):
        return {key: fill_placeholders(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill_placeholders(item, values) for item in template]
    if not isinstance(template, str):
        return template
    whole = _PLACEHOLDER.fullmatch(template)
    return _value(whole[1], values) if whole else fill_text_placeholders(template, values)


def fill_text_placeholders(
    template: str, values: Mapping[str, Any], escape: Callable[[str], str] = str
) -> str:
    def text(use: re.Match[str]) -> str:
        value = _value(use[1], values)
        if value is None or isinstance(value, str):
            return escape(value or "")
        return escape(json.dumps(value, ensure_ascii=False))

    return _PLACEHOLDER.sub(text, template)


def fill_url_placeholders(template: str, values: Mapping[str, Any]) -> str:
    return fill_text_placeholders(template, values, lambda text: quote(text, safe=""))


def _value(name: str, values: Mapping[str, Any]) -> Any:
    if name not in values:
        fix = ' Add it to the scenario\'s "agent_context".' if name.startswith("context.") else ""
        raise CallFaultError(f"Nothing fills in {{{{{name}}}}}.{fix}")
    return values[name]
