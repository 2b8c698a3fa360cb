"""Comparing two JSON states, in words that say where they differ."""

import json
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from voicelab_gui.util.secrets import redact_and_truncate

StatePath = tuple[str, ...]


@dataclass(frozen=True)
class StateComparer:
    is_ordered: Callable[[StatePath], bool] = lambda path: False
    """For the list at that path. Positions in lists are no part of a path."""
    is_ignored: Callable[[StatePath], bool] = lambda path: False
    allows_extra_keys: bool = False
    """Whether an object may have keys beyond those expected."""

    def find_differences(
        self, expected: Any, actual: Any, path: StatePath = (), at: str = ""
    ) -> Iterator[str]:
        where = at or "The state"
        if isinstance(expected, dict) and isinstance(actual, dict):
            for key in expected | actual:
                inner = f"{at}.{key}" if at else key
                if self.is_ignored((*path, key)):
                    continue
                if key not in actual:
                    yield f"{inner} is missing; {_shown(expected[key])} was expected."
                elif key in expected:
                    yield from self.find_differences(
                        expected[key], actual[key], (*path, key), inner
                    )
                elif not self.allows_extra_keys:
                    yield f"{inner} was not expected: {_shown(actual[key])}."
        elif isinstance(expected, list) and isinstance(actual, list):
            yield from self._in_lists(expected, actual, path, where)
        elif _key(expected) != _key(actual):
            yield f"{where} is {_shown(actual)}, not {_shown(expected)}."

    def _in_lists(
        self, expected: list[Any], actual: list[Any], path: StatePath, at: str
    ) -> Iterator[str]:
        if self.is_ordered(path):
            if len(expected) != len(actual):
                yield f"{at} has {len(actual)} items, not {len(expected)}."
            for number, (wanted, found) in enumerate(zip(expected, actual, strict=False)):
                yield from self.find_differences(wanted, found, path, f"{at}[{number}]")
            return
        missing, extra = self._unmatched(expected, actual, path)
        if len(missing) == len(extra) == 1 and isinstance(missing[0], dict):
            yield from self.find_differences(
                missing[0], extra[0], path, f"{at}[{actual.index(extra[0])}]"
            )
            return
        yield from (f"{at} lacks {_shown(item)}." for item in missing)
        yield from (f"{at} has an extra {_shown(item)}." for item in extra)

    def _unmatched(
        self, expected: list[Any], actual: list[Any], path: StatePath
    ) -> tuple[list[Any], list[Any]]:
        """Equal items pair off at once. Only the rest are tried against each other."""
        missing, extra = (
            self._without(expected, actual, path),
            self._without(actual, expected, path),
        )
        if not self.allows_extra_keys:
            return missing, extra
        taken: dict[int, int] = {}

        def place(wanted: int, tried: set[int]) -> bool:
            """It may move an earlier choice, since one item can fit several."""
            for number, found in enumerate(extra):
                if number not in tried and not any(
                    self.find_differences(missing[wanted], found, path)
                ):
                    tried.add(number)
                    if number not in taken or place(taken[number], tried):
                        taken[number] = wanted
                        return True
            return False

        lacking = [item for number, item in enumerate(missing) if not place(number, set())]
        return lacking, [item for number, item in enumerate(extra) if number not in taken]

    def _without(self, items: list[Any], others: list[Any], path: StatePath) -> list[Any]:
        spare, left = Counter(self._identity(each, path) for each in others), []
        for item in items:
            spare[identity := self._identity(item, path)] -= 1
            left += [item] * (spare[identity] < 0)
        return left

    def _identity(self, value: Any, path: StatePath) -> str:
        if isinstance(value, dict):
            kept = (key for key in sorted(value) if not self.is_ignored((*path, key)))
            return (
                "{"
                + ",".join(f"{key!r}:{self._identity(value[key], (*path, key))}" for key in kept)
                + "}"
            )
        if isinstance(value, list):
            items = [self._identity(item, path) for item in value]
            return "[" + ",".join(items if self.is_ordered(path) else sorted(items)) + "]"
        return _key(value)


def _key(value: Any) -> str:
    """7.0 is 7, but neither "7" nor true. An accent is the same however it is encoded."""
    if isinstance(value, str):
        value = unicodedata.normalize("NFC", value)
    return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)


def _shown(value: Any) -> str:
    return redact_and_truncate(json.dumps(value, ensure_ascii=False), 120)
