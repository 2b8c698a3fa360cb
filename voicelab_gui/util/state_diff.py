"""Compares the expected and actual JSON data of a back end, and describes each difference."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from voicelab_gui.util.secrets import redact_and_truncate

StatePath = tuple[str, ...]
"""The object keys that lead to a value in a state. List indexes are not included."""


@dataclass(frozen=True)
class StateComparer:
    """A set of rules for comparing an expected JSON state with the actual state."""

    is_ordered: Callable[[StatePath], bool] = lambda path: False
    """A function that says whether the order of items matters in the list at a path."""
    is_ignored: Callable[[StatePath], bool] = lambda path: False
    """A function that says whether the value at a path is left out of the comparison."""
    allows_extra_keys: bool = False
    """Whether an object in the actual state may have keys that the expected state lacks."""

    def find_differences(
        self, expected: Any, actual: Any, path: StatePath = (), location: str = ""
    ) -> Iterator[str]:
        """Yield a sentence for each difference between the expected and the actual value.

        `path` and `location` say where the two values are in the whole state. `location` is the
        form shown in messages, such as "orders[0].status".
        """
        subject = location or "The state"
        if isinstance(expected, dict) and isinstance(actual, dict):
            for key in expected | actual:
                key_location = f"{location}.{key}" if location else key
                if self.is_ignored((*path, key)):
                    continue
                if key not in actual:
                    yield f"{key_location} is missing; {_format_value(expected[key])} was expected."
                elif key in expected:
                    yield from self.find_differences(
                        expected[key], actual[key], (*path, key), key_location
                    )
                elif not self.allows_extra_keys:
                    yield f"{key_location} was not expected: {_format_value(actual[key])}."
        elif isinstance(expected, list) and isinstance(actual, list):
            yield from self._compare_lists(expected, actual, path, subject)
        elif _canonicalise_scalar(expected) != _canonicalise_scalar(actual):
            yield f"{subject} is {_format_value(actual)}, not {_format_value(expected)}."

    def _compare_lists(
        self, expected: list[Any], actual: list[Any], path: StatePath, location: str
    ) -> Iterator[str]:
        if self.is_ordered(path):
            if len(expected) != len(actual):
                yield f"{location} has {len(actual)} items, not {len(expected)}."
            for index, (expected_item, actual_item) in enumerate(
                zip(expected, actual, strict=False)
            ):
                yield from self.find_differences(
                    expected_item, actual_item, path, f"{location}[{index}]"
                )
            return
        missing, extra = self._find_unmatched(expected, actual, path)
        if len(missing) == len(extra) == 1 and isinstance(missing[0], dict):
            yield from self.find_differences(
                missing[0], extra[0], path, f"{location}[{actual.index(extra[0])}]"
            )
            return
        yield from (f"{location} is missing the item {_format_value(item)}." for item in missing)
        yield from (f"{location} has an extra {_format_value(item)}." for item in extra)

    def _find_unmatched(
        self, expected: list[Any], actual: list[Any], path: StatePath
    ) -> tuple[list[Any], list[Any]]:
        """Return the expected items that are missing, and the actual items that are extra.

        Equal items are paired first. If extra keys are allowed, the remaining items are then
        compared with each other.
        """
        missing = self._subtract_items(expected, actual, path)
        extra = self._subtract_items(actual, expected, path)
        if not self.allows_extra_keys:
            return missing, extra
        pairs: dict[int, int] = {}

        def assign(missing_index: int, tried: set[int]) -> bool:
            """Pair an expected list item with a matching actual item, and return True on success.

            If the matching item is already paired, this tries to find its partner another match.
            """
            for index, candidate in enumerate(extra):
                if index not in tried and not any(
                    self.find_differences(missing[missing_index], candidate, path)
                ):
                    tried.add(index)
                    if index not in pairs or assign(pairs[index], tried):
                        pairs[index] = missing_index
                        return True
            return False

        unpaired = [item for index, item in enumerate(missing) if not assign(index, set())]
        return unpaired, [item for index, item in enumerate(extra) if index not in pairs]

    def _subtract_items(self, items: list[Any], others: list[Any], path: StatePath) -> list[Any]:
        """Return the items that remain after removing one equal item for each item in `others`."""
        available = Counter(self._canonicalise(other, path) for other in others)
        remaining = []
        for item in items:
            key = self._canonicalise(item, path)
            if available[key]:
                available[key] -= 1
            else:
                remaining.append(item)
        return remaining

    def _canonicalise(self, value: Any, path: StatePath) -> str:
        """Return a string that is the same for any two JSON values that count as equal.

        The string leaves out ignored keys, and sorts the lists whose order does not matter.
        """
        if isinstance(value, dict):
            keys = (key for key in sorted(value) if not self.is_ignored((*path, key)))
            entries = (f"{key!r}:{self._canonicalise(value[key], (*path, key))}" for key in keys)
            return "{" + ",".join(entries) + "}"
        if isinstance(value, list):
            items = [self._canonicalise(item, path) for item in value]
            return "[" + ",".join(items if self.is_ordered(path) else sorted(items)) + "]"
        return _canonicalise_scalar(value)


def _canonicalise_scalar(value: Any) -> str:
    """Return a string by which a single JSON value is compared.

    7.0 equals 7, but "7" and true do not equal any number. Accented letters are equal however they
    are encoded.
    """
    if isinstance(value, str):
        value = unicodedata.normalize("NFC", value)
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def _format_value(value: Any) -> str:
    return redact_and_truncate(json.dumps(value, ensure_ascii=False), 120)
