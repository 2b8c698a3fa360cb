"""Copies calls' folders to another disk while they grow.

A copy that is cut off at any point is what a killed call could have left: its scores never come
before its last event, nor that before its sound.
"""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from voicelab_gui.core.errors import RunFaultError
from voicelab_gui.util.files import translate_write_errors, write_atomically

_NAME = re.compile(r"[\w-]+/(attempt-\d+/)?(\w+\.wav|events\.jsonl|scores\.json)")
_ORDER = {".wav": 0, ".jsonl": 1, ".json": 2}
_WAV_HEADER = 44


class FileChunk(NamedTuple):
    name: str
    offset: int | None
    """None for the whole of a file."""
    content: bytes


class FolderSync:
    def __init__(self, calls: Path) -> None:
        self._calls = calls
        self._lengths: dict[str, int] = {}
        self._heads: dict[str, bytes] = {}
        """The part of each file that is rewritten, as it was last sent."""

    def read_changes(self, call_id: str = "*") -> list[FileChunk]:
        """What has changed since this was last asked, in the order to write it."""
        paths = (*self._calls.glob(f"{call_id}/*.*"), *self._calls.glob(f"{call_id}/attempt-*/*"))
        names = (path.relative_to(self._calls).as_posix() for path in paths)
        parts: list[FileChunk] = []
        # Read against the order of writing, so that no file is newer than one that it follows.
        for name in sorted(filter(_NAME.fullmatch, names), key=_place, reverse=True):
            with suppress(OSError):  # It is being replaced, and will be there the next time.
                parts += self._changes(name)
        return parts[::-1]

    def write(self, parts: Iterable[FileChunk]) -> None:
        """Raises WriteError."""
        for name, offset, content in parts:
            if not _NAME.fullmatch(name):
                raise RunFaultError(f"A worker sent {name!r}, which is no file of a call.")
            path = self._calls / name
            if offset is None:
                write_atomically(path, content)
                continue
            with translate_write_errors(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("r+b" if path.exists() else "wb") as file:
                    file.seek(offset)
                    file.write(content)

    def write_as_synced(self, parts: list[FileChunk]) -> None:
        """What the other side has already, so that it is not sent back."""
        self.write(parts)
        for call_id in {part.name.partition("/")[0] for part in parts}:
            self.read_changes(call_id)

    def discard(self, call_id: str) -> None:
        shutil.rmtree(self._calls / call_id, ignore_errors=True)
        for known in (self._lengths, self._heads):
            for name in [name for name in known if name.startswith(f"{call_id}/")]:
                del known[name]

    def _changes(self, name: str) -> Iterator[FileChunk]:
        path = self._calls / name
        is_replaced = path.suffix == ".json"
        with path.open("rb") as file:
            head = file.read(-1 if is_replaced else _WAV_HEADER * (path.suffix == ".wav"))
            start = self._lengths.get(name, 0)
            file.seek(start)
            rest = b"" if is_replaced else file.read()
        if head != self._heads.get(name, b""):
            self._heads[name] = head
            yield FileChunk(name, None if is_replaced else 0, head)
        if rest:
            self._lengths[name] = start + len(rest)
            yield FileChunk(name, start, rest)


def _place(name: str) -> tuple[int, int]:
    attempt = re.search(r"/attempt-(\d+)/", name)
    return int(attempt[1]) if attempt else 1, _ORDER[Path(name).suffix]
