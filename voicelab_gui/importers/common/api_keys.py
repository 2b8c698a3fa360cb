"""Removes API keys from imported files, and says which environment variable to set instead."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.data_file import DataFile
from voicelab_gui.core.problems import KeyPath, Problem
from voicelab_gui.importers.common.models import get_field, normalise_key
from voicelab_gui.util.secrets import remove_api_keys

_KEY_FIELD = re.compile(r"(?:(\w+)_)?(?:api_?(?:key|token|secret)|secret_key|auth_token)")
_KEY_REMOVED_MESSAGE = "This API key was not imported."
# A shorter value is a placeholder, which may also be an ordinary word elsewhere in the file.
_MIN_KEY_LENGTH = 12
_PROVIDERS_BY_KEY_PREFIX = {
    "sk-ant-": "anthropic",
    "sk-or-": "openrouter",
    "sk-": "openai",
    "gsk_": "groq",
    "xai-": "xai",
    "AIza": "gemini",
}


def remove_api_keys_from_data(file: DataFile) -> list[Problem]:
    """Remove API keys from a file's parsed data, and return a warning for each key.

    The file on disk is not changed.
    """
    keys = [key for key in _iter_api_keys(file.data) if len(key) >= _MIN_KEY_LENGTH]
    warnings: list[Problem] = []

    def warn(place: KeyPath, text: str, provider: Any = None) -> None:
        fix = _suggest_variable(text, provider)
        warnings.append(file.make_problem(place, _KEY_REMOVED_MESSAGE, fix, "warning"))

    def clean(value: Any, place: KeyPath) -> Any:
        if isinstance(value, str):
            text = remove_api_keys(value)
            for key in keys:
                text = text.replace(key, "[key left out]")
            if text != value:
                warn(place, value)
            return text
        if isinstance(value, list):
            return [clean(item, (*place, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        cleaned = {}
        for original_name, item in value.items():
            name = clean(original_name, place)
            if not (match := _match_key_field(name, item)):
                cleaned[name] = clean(item, (*place, name))
            elif item.strip():
                warn((*place, name), item, get_field(value, "provider") or match[1])
        return cleaned

    file.data = clean(file.data, ())
    return warnings


def remove_api_keys_from_text(path: Path, text: str) -> tuple[str, list[Problem]]:
    """Return `text` without its API keys, and a warning for each line that contained a key."""
    warnings = [
        Problem(path, _KEY_REMOVED_MESSAGE, _suggest_variable(line), number, severity="warning")
        for number, line in enumerate(text.splitlines(), 1)
        if remove_api_keys(line) != line
    ]
    return remove_api_keys(text), warnings


def _match_key_field(name: str, value: Any) -> re.Match[str] | None:
    """Return a regex match if the field `name` holds an API key, or else None.

    Group 1 of the match is the provider, such as "openai", if `name` includes one. `value` must be
    text, so that the schema of a tool parameter called "api_key" is not mistaken for a key.
    """
    return _KEY_FIELD.fullmatch(normalise_key(name)) if isinstance(value, str) else None


def _iter_api_keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            if _match_key_field(name, item):
                yield item.strip()
            else:
                yield from _iter_api_keys(item)
    elif isinstance(value, list):
        for item in value:
            yield from _iter_api_keys(item)


def _suggest_variable(text: str, provider: Any = None) -> str:
    """Return advice on which environment variable to set for the API key in `text`.

    If `provider` is not a plausible name, the provider is guessed from the key's prefix.
    """
    if not isinstance(provider, str) or not re.fullmatch(r"[A-Za-z][\w -]{1,19}", provider.strip()):
        matching_providers = (
            name
            for prefix, name in _PROVIDERS_BY_KEY_PREFIX.items()
            if re.search(rf"\b{prefix}", text)
        )
        provider = next(matching_providers, "")
    if not provider:
        return (
            "Set the provider's key variable, such as OPENAI_API_KEY, "
            "in the environment or a .env file."
        )
    variable = re.sub(r"\W", "_", provider.strip().upper())
    return f"Set {variable}_API_KEY in the environment or a .env file."
