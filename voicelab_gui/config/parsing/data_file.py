"""The base class of parsed JSON and YAML files, and helpers for reading files and their data."""

import json
import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import KeyPath, Problem, Severity

MAX_FILE_MB = 50
MAX_VALUES = 5_000_000
"""The most values that a file may hold. A value of 2 or 3 bytes can take 70 bytes in memory."""
MAX_NESTING_DEPTH = 64
TOO_DEEP_MESSAGE_AND_FIX = (
    f"This value is nested more than {MAX_NESTING_DEPTH} levels deep.",
    "Reduce the nesting.",
)


class VerbatimNumber(float):
    """A number such as 12.50 or 1e3 that remembers how it was written in its file.

    `str()` returns the original spelling. A text field that is given 12.50 therefore holds "12.50",
    and not "12.5".
    """

    def __init__(self, text: str) -> None:
        self._text = text

    def __str__(self) -> str:
        return self._text

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return VerbatimNumber, (self._text,)


def parse_verbatim_float(text: str) -> float:
    """Read a number with a fraction or an exponent. `str()` of the result gives `text` back."""
    number = float(text)
    return number if repr(number) == text else VerbatimNumber(text)


def resolve_reference_path(folder: Path, name: str) -> Path:
    """Return the absolute form of `name`, a path that is written in a file in `folder`.

    Backslashes count as separators, so that a project written on Windows works in CI on Linux.
    """
    return Path(os.path.realpath(folder / name.replace("\\", "/")))


def read_text_and_encoding(path: Path) -> tuple[str, str]:
    """Return a file's text and the name of its encoding.

    Raises FileError if the file is missing, unreadable, too large or not Unicode text.
    """
    max_bytes = MAX_FILE_MB * 1_000_000
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            # A pipe or a device reports no size and may never end, so the read is limited.
            raw = b"" if size > max_bytes else file.read(-1 if size else max_bytes + 1)
        if max(size, len(raw)) > max_bytes:
            problem = Problem(
                path, f"This file is over {MAX_FILE_MB} MB.", "Split it into smaller files."
            )
            raise FileError([problem])
        encoding = json.detect_encoding(raw)
        return raw.decode(encoding), encoding
    except FileNotFoundError:
        problem = Problem(path, "There is no such file.", "Check the path.")
    except OSError as error:
        problem = Problem(path, f"This file cannot be read: {error.strerror}.", "Check the path.")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = Problem(path, "This file is not UTF-8 text.", "Save it again as UTF-8.", line)
    raise FileError([problem])


class DataFile(ABC):
    """A parsed file of any syntax, which gives its data and the line number of any value in it."""

    path: Path
    data: Any

    @abstractmethod
    def find_line(self, place: KeyPath) -> int | None:
        """Return the line on which the value at `place` begins, or None if it is not known."""

    def make_problem(
        self, place: KeyPath, message: str, fix: str, severity: Severity = "error"
    ) -> Problem:
        """Create an error report that points to the line of the value at the key path `place`.

        If the file has no such value, the line of its nearest parent is used.
        """
        ancestors = (place[:length] for length in range(len(place), -1, -1))
        lines = (self.find_line(ancestor) for ancestor in ancestors if _exists(self.data, ancestor))
        return Problem(self.path, message, fix, next(filter(None, lines), 1), place, severity)


def _exists(data: Any, place: KeyPath) -> bool:
    parent = get_value_at(data, place[:-1])
    keys = range(len(parent)) if isinstance(parent, list) else parent
    return not place or (isinstance(keys, dict | range) and place[-1] in keys)


def get_value_at(data: Any, place: KeyPath) -> Any:
    """Return the value at `place`, a path of keys and indexes, or None if there is no value."""
    for key in place:
        if isinstance(data, dict):
            data = data.get(key)
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        else:
            return None
    return data


def to_comparison_key(value: Any) -> str:
    """Return `value` as JSON text, so that two values can be compared strictly.

    Python's `==` is too loose for this: it treats 1, 1.0 and True as equal, and ignores key order.
    """
    return json.dumps(value)


def find_first_difference(old: Any, new: Any) -> KeyPath:
    """Return the path of keys to the first value that differs between `old` and `new`."""
    if isinstance(old, dict) and isinstance(new, dict):
        keys: list[Any] = [*new, *old]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        keys = list(range(len(new)))
    else:
        return ()
    for key in keys:
        before, after = get_value_at(old, (key,)), get_value_at(new, (key,))
        if to_comparison_key(before) != to_comparison_key(after):
            return key, *find_first_difference(before, after)
    return ()
