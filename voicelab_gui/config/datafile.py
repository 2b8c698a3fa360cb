"""What every parsed file offers, whatever its syntax: its data, and the line of any value."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Place, Problem, Severity

LARGEST_FILE_MB = 50
DEEPEST_NESTING = 64
TOO_DEEP = (f"This is nested more than {DEEPEST_NESTING} levels deep.", "Flatten it.")


def read_text(path: Path) -> tuple[str, str]:
    """The file's text, and its encoding."""
    try:
        if path.stat().st_size > LARGEST_FILE_MB * 1_000_000:
            problem = Problem(path, f"This file is over {LARGEST_FILE_MB} MB.", "Split it up.")
            raise FileError([problem])
        raw = path.read_bytes()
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

    @property
    @abstractmethod
    def lines(self) -> Mapping[Place, int]:
        """The line on which each value begins."""

    def problem(
        self, place: Place, message: str, fix: str, severity: Severity = "error"
    ) -> Problem:
        """A problem on the line of `place`, or of the nearest value around it that exists."""
        known = place
        while known and known not in self.lines:
            known = known[:-1]
        return Problem(self.path, message, fix, self.lines.get(known, 1), place, severity)


def value_at(data: Any, place: Place) -> Any:
    """None if there is nothing there."""
    for key in place:
        if isinstance(data, dict):
            data = data.get(key)
        elif isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        else:
            return None
    return data


def exact(value: Any) -> str:
    """For comparing: to Python, 1, 1.0 and true are all equal, and key order is nothing."""
    return json.dumps(value)


def first_difference(old: Any, new: Any) -> Place:
    """Where to look to see what changed."""
    if isinstance(old, dict) and isinstance(new, dict):
        keys: list[Any] = [*new, *old]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        keys = list(range(len(new)))
    else:
        return ()
    for key in keys:
        before, after = value_at(old, (key,)), value_at(new, (key,))
        if exact(before) != exact(after):
            return key, *first_difference(before, after)
    return ()
