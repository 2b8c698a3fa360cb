"""Takes keys out of another tool's file, and says which variable to set instead."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voicelab_gui.config.parsing.data_file import DataFile
from voicelab_gui.core.problems import KeyPath, Problem
from voicelab_gui.importers.common.models import get_field, normalise_key
from voicelab_gui.util.secrets import remove_api_keys as without_keys

_KEY_FIELD = re.compile(r"(?:(\w+)_)?(?:api_?(?:key|token|secret)|secret_key|auth_token)")
_LEFT_OUT = "A key here was left out."
# A shorter one is a placeholder, which may well be an ordinary word elsewhere in the file.
_SHORTEST_KEY = 12
_PREFIXES = {
    "sk-ant-": "anthropic",
    "sk-or-": "openrouter",
    "sk-": "openai",
    "gsk_": "groq",
    "xai-": "xai",
    "AIza": "gemini",
}


def remove_api_keys(file: DataFile) -> list[Problem]:
    """Changes the file's data, not the file."""
    keys = [key for key in _key_values(file.data) if len(key) >= _SHORTEST_KEY]
    warnings: list[Problem] = []

    def note(place: KeyPath, text: str, provider: Any = None) -> None:
        warnings.append(file.make_problem(place, _LEFT_OUT, _advice(text, provider), "warning"))

    def cleared(value: Any, place: KeyPath) -> Any:
        if isinstance(value, str):
            text = without_keys(value)
            for key in keys:
                text = text.replace(key, "[key left out]")
            if text != value:
                note(place, value)
            return text
        if isinstance(value, list):
            return [cleared(item, (*place, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict):
            return value
        kept = {}
        for written, item in value.items():
            name = cleared(written, place)
            if not (match := _key_field(name, item)):
                kept[name] = cleared(item, (*place, name))
            elif item.strip():
                note((*place, name), item, get_field(value, "provider") or match[1])
        return kept

    file.data = cleared(file.data, ())
    return warnings


def remove_api_keys_from_text(path: Path, text: str) -> tuple[str, list[Problem]]:
    warnings = [
        Problem(path, _LEFT_OUT, _advice(line), number, severity="warning")
        for number, line in enumerate(text.splitlines(), 1)
        if without_keys(line) != line
    ]
    return without_keys(text), warnings


def _key_field(name: str, value: Any) -> re.Match[str] | None:
    """A tool's parameter called api_key holds a schema, not text, and so stays."""
    return _KEY_FIELD.fullmatch(normalise_key(name)) if isinstance(value, str) else None


def _key_values(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from [item.strip()] if _key_field(name, item) else _key_values(item)
    elif isinstance(value, list):
        for item in value:
            yield from _key_values(item)


def _advice(text: str, provider: Any = None) -> str:
    if not isinstance(provider, str) or not re.fullmatch(r"[A-Za-z][\w -]{1,19}", provider.strip()):
        known = (name for start, name in _PREFIXES.items() if re.search(rf"\b{start}", text))
        provider = next(known, "")
    if not provider:
        return "Set its provider's variable, such as OPENAI_API_KEY, in the environment or .env."
    variable = re.sub(r"\W", "_", provider.strip().upper())
    return f"Set {variable}_API_KEY in the environment or a .env file."
