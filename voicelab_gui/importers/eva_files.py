"""The files of one of EVA's folders. Any may be missing or cut off, which is noted and no more."""

import json
import re
from pathlib import Path
from typing import Any

from voicelab_gui.config.datafile import read_text
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.secrets import without_keys

_SECRET_NAME = re.compile(r"(key|token|secret|password|authorization|credentials?)$", re.I)


class EvaFiles:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problems: list[str] = []
        self._read: dict[str, Any] = {}

    def text(self, *names: str, needed: bool = False) -> tuple[str, str | None]:
        """Of the first of these that exists, with its name."""
        for name in (name for name in names if (self.folder / name).is_file()):
            try:
                return name, read_text(self.folder / name)[0]
            except FileError as error:
                self.note(f"{name}: {error.problems[0].message}")
                return name, None
        if needed:
            self.note(f"{names[0]} is missing.")
        return names[0], None

    def object(self, name: str, *, needed: bool = False) -> dict[str, Any]:
        if name not in self._read:
            text = self.text(name, needed=needed)[1]
            self._read[name] = (
                self._parsed(text, f"{name} is cut off or damaged.") if text is not None else {}
            )
        return self._read[name]  # type: ignore[no-any-return]

    def lines(self, *names: str, needed: bool = False) -> list[dict[str, Any]]:
        name, text = self.text(*names, needed=needed)
        problem = f"{name} is cut off or damaged; its whole lines were read."
        parsed = (self._parsed(line, problem) for line in (text or "").split("\n") if line.strip())
        return list(filter(None, parsed))

    def note(self, problem: str) -> None:
        self.problems += [problem] * (problem not in self.problems)

    def _parsed(self, text: str, problem: str) -> dict[str, Any]:
        try:
            if isinstance(value := json.loads(text, parse_constant=lambda name: None), dict):
                return value
        except (ValueError, RecursionError):
            pass
        self.note(problem)
        return {}


def part(data: Any, *keys: str) -> dict[str, Any]:
    """The object under these keys, or an empty one."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def keyless(value: Any) -> Any:
    """A run's settings can hold the keys that it was made with."""
    if isinstance(value, dict):
        return {
            key: "[hidden]" if _SECRET_NAME.search(key) and isinstance(item, str) else keyless(item)
            for key, item in value.items()
        }
    if isinstance(value, list):
        return list(map(keyless, value))
    return without_keys(value) if isinstance(value, str) else value
