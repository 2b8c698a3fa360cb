"""Copies call folders to another machine's disk while the calls are still writing to them.

Files are copied in the order in which a call writes them: audio, then events, then scores. If
copying is interrupted, the folder therefore looks like that of a call that was stopped midway,
which Voice Lab can already handle.
"""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from voicelab_gui.core.errors import RunFaultError
from voicelab_gui.util.files import translate_write_errors, write_atomically

_CALL_FILE_NAME = re.compile(r"[\w-]+/(attempt-\d+/)?(\w+\.wav|events\.jsonl|scores\.json)")
_WRITE_ORDER = {".wav": 0, ".jsonl": 1, ".json": 2}
_WAV_HEADER_BYTES = 44


class FileChunk(NamedTuple):
    """A piece of a call's file, such as new audio, that is copied to another machine.

    `name` is the file's path relative to the run's `calls` folder.
    """

    name: str
    offset: int | None
    """The position at which to write the content. None means that it replaces the whole file."""
    content: bytes


class FolderSync:
    """Keeps a run's `calls` folder the same on two machines, by reading and applying changes."""

    def __init__(self, calls: Path) -> None:
        self._calls = calls
        self._lengths: dict[str, int] = {}
        self._heads: dict[str, bytes] = {}
        """The last sent copy of the bytes that get rewritten: a WAV header or a whole JSON file."""

    def read_changes(self, call_id: str = "*") -> list[FileChunk]:
        """Return the chunks that changed since the last read, in the order to write them."""
        paths = (*self._calls.glob(f"{call_id}/*.*"), *self._calls.glob(f"{call_id}/attempt-*/*"))
        names = (path.relative_to(self._calls).as_posix() for path in paths)
        chunks: list[FileChunk] = []
        # Reading in reverse keeps scores from being newer than events, or events than audio.
        for name in sorted(
            filter(_CALL_FILE_NAME.fullmatch, names), key=_get_write_position, reverse=True
        ):
            with suppress(OSError):  # A file that is being replaced is read next time.
                chunks += self._read_file_changes(name)
        return chunks[::-1]

    def write(self, chunks: Iterable[FileChunk]) -> None:
        """Save pieces of call files that came from another machine into the local `calls` folder.

        Raises WriteError if writing fails, and RunFaultError if a name is not a call's file.
        """
        for name, offset, content in chunks:
            if not _CALL_FILE_NAME.fullmatch(name):
                raise RunFaultError(f"A worker sent {name!r}, which is not a file of a call.")
            path = self._calls / name
            if offset is None:
                write_atomically(path, content)
                continue
            with translate_write_errors(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("r+b" if path.exists() else "wb") as file:
                    file.seek(offset)
                    file.write(content)

    def write_as_synced(self, chunks: list[FileChunk]) -> None:
        """Write chunks from the other machine, and mark them so that they are not sent back."""
        self.write(chunks)
        for call_id in {chunk.name.partition("/")[0] for chunk in chunks}:
            self.read_changes(call_id)

    def discard(self, call_id: str) -> None:
        """Delete a call's folder, and forget what was sent from it."""
        shutil.rmtree(self._calls / call_id, ignore_errors=True)
        for sent in (self._lengths, self._heads):
            for name in [name for name in sent if name.startswith(f"{call_id}/")]:
                del sent[name]

    def _read_file_changes(self, name: str) -> Iterator[FileChunk]:
        path = self._calls / name
        is_replaced = path.suffix == ".json"
        header_size = _WAV_HEADER_BYTES if path.suffix == ".wav" else 0
        with path.open("rb") as file:
            head = file.read(-1 if is_replaced else header_size)
            start = self._lengths.get(name, 0)
            file.seek(start)
            appended = b"" if is_replaced else file.read()
        if head != self._heads.get(name, b""):
            self._heads[name] = head
            yield FileChunk(name, None if is_replaced else 0, head)
        if appended:
            self._lengths[name] = start + len(appended)
            yield FileChunk(name, start, appended)


def _get_write_position(name: str) -> tuple[int, int]:
    """Return a sort key that orders a call's files by attempt, and then by kind of file."""
    attempt = re.search(r"/attempt-(\d+)/", name)
    return int(attempt[1]) if attempt else 1, _WRITE_ORDER[Path(name).suffix]
