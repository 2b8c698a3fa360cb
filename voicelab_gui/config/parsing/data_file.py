"""What every parsed file offers, whatever its syntax: its data, and the line of any value."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import KeyPath, Problem, Severity

MAX_FILE_MB = 50
MAX_VALUES = 5_000_000
"""A value of two or three bytes in a file can take seventy in memory."""
MAX_NESTING_DEPTH = 64
TOO_DEEP_MESSAGE_AND_FIX = (
    f"This is nested more than {MAX_NESTING_DEPTH} levels deep.",
    "Flatten it.",
)


class VerbatimNumber(float):
    """A number such as 12.50 or 1e3, whose text is the one in its file.

    A field that expects text takes `str()` of a number, which would otherwise be 12.5 or 1000.0.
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


def read_text_and_encoding(path: Path) -> tuple[str, str]:
    """The file's text, and its encoding."""
    try:
        most, size = MAX_FILE_MB * 1_000_000, path.stat().st_size
        with path.open("rb") as file:  # A pipe or a device has no size, and may have no end.
            raw = b"" if size > most else file.read(-1 if size else most + 1)
        if max(size, len(raw)) > most:
            problem = Problem(path, f"This file is over {MAX_FILE_MB} MB.", "Split it up.")
            raise FileError([problem])
        encoding = json.detect_encoding(raw)
        return raw.decode(encoding), encoding
    except FileNotFoundError:
        problem = Problem(path, "There is no such file.", "Check the path.")
    except OSError as error:
        problem = Problem(path, f"This cannot be read: {error.strerror}.", "Check the path.")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = Problem(path, "This is not UTF-8 text.", "Save it again as UTF-8.", line)
    raise FileError([problem])


class DataFile(ABC):
    path: Path
    data: Any

    @abstractmethod
    def find_line(self, place: KeyPath) -> int | None:
        """Where the value at `place` begins, if that is known."""

    def make_problem(
        self, place: KeyPath, message: str, fix: str, severity: Severity = "error"
    ) -> Problem:
        """A problem on the line of `place`, or of the nearest value around it that exists."""
        around = (place[:length] for length in range(len(place), -1, -1))
        lines = (self.find_line(each) for each in around if _exists(self.data, each))
        return Problem(self.path, message, fix, next(filter(None, lines), 1), place, severity)


def _exists(data: Any, place: KeyPath) -> bool:
    parent = get_value_at(data, place[:-1])
    keys = range(len(parent)) if isinstance(parent, list) else parent
    return not place or (isinstance(keys, dict | range) and place[-1] in keys)


def get_value_at(data: Any, place: KeyPath) -> Any:
    """None if there is nothing there."""
    for key in place:
        if isinstance(data, dict):
            data = data.get(key)
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        else:
            return None
    return data


def to_comparison_key(value: Any) -> str:
    """For comparing: to Python, 1, 1.0 and true are all equal, and key order is nothing."""
    return json.dumps(value)


def find_first_difference(old: Any, new: Any) -> KeyPath:
    """Where to look to see what changed."""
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
