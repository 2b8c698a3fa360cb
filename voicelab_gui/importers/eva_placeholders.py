"""Fills the names, numbers and places that an EVA record leaves open, such as <FIRST_NAME>."""

import re
from collections.abc import Iterator
from typing import Any

from voicelab_gui.importers.eva_shapes import Record
from voicelab_gui.importers.shapes import plain_key

_PLACEHOLDER = re.compile(r"<LOC:([^<>]+)>|<((?:[A-Z]+_)*(?:NAME|PHONE)(?:_ROMANIZED)?)>")


class Placeholders:
    def __init__(self, record: Record) -> None:
        language = record.languages[0]
        self._values = dict(_flattened(record.culture_overrides.get(language, {})))
        romanized = dict(_flattened(record.romanized_culture_overrides.get(language, {})))
        for name, value in (self._values | romanized).items():
            self._values[f"{name}_ROMANIZED"] = value.lower()
        self.unfilled: set[str] = set()

    def fill(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.fill(key): self.fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item) for item in value]
        is_open = isinstance(value, str) and "<" in value
        return _PLACEHOLDER.sub(self._value, value) if is_open else value

    def _value(self, match: re.Match[str]) -> str:
        if match[1]:
            return match[1]  # A place goes by its English name; its aliases only translate it.
        if match[2] not in self._values:
            self.unfilled.add(match[0])
        return self._values.get(match[2], match[0])


def _flattened(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        name = prefix + plain_key(key).upper()
        if isinstance(value, dict):
            yield from _flattened(value, f"{name}_")
        elif value is not None:
            yield name, str(value)
