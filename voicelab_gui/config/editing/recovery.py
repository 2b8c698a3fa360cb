"""Stores unsaved edits outside the project, so that they can be recovered after a crash."""

import hashlib
import json
import uuid
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from voicelab_gui.config.editing.edit_buffer import EditBuffer
from voicelab_gui.config.user_settings import get_user_config_dir
from voicelab_gui.core.errors import FileError
from voicelab_gui.util.files import translate_write_errors, write_atomically
from voicelab_gui.util.secrets import remove_api_keys

if TYPE_CHECKING:
    from filelock import FileLock


class RecoveryJournal:
    """A file that holds one window's unsaved edits, for recovery after a crash.

    Each open window holds a lock on its own file. A file that is not locked must therefore have
    been left behind by a window that crashed.
    """

    def __init__(self, project: Path) -> None:
        self._folder = (
            get_user_config_dir() / "recovery" / hashlib.sha256(bytes(project)).hexdigest()[:16]
        )
        self._path = self._folder / f"{uuid.uuid4().hex}.json"
        self._lock: FileLock | None = None

    def save(self, edits: EditBuffer) -> None:
        """Back up unsaved edits to the crash recovery file, leaving out newly typed API keys.

        Raises WriteError if the file cannot be written.
        """
        with translate_write_errors(self._path):
            if not edits.unsaved:
                self._path.unlink(missing_ok=True)
                return
            if self._lock is None:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._lock = _make_lock(self._path)
                self._lock.acquire()
        files = {}
        for path, text in edits.unsaved.items():
            saved = edits.saved_text(path)
            redacted = text and remove_api_keys(text, keep_if_in=saved or "")
            files[str(path)] = {
                "text": redacted,
                "made_on": None if edits.has_recovery_conflict(path) else _digest(saved),
            }
        write_atomically(self._path, json.dumps({"version": 1, "files": files}))

    def recover(self, edits: EditBuffer) -> list[Path]:
        """Restore the edits that a crashed window left, and return the files that they affect.

        If several windows crashed, only the newest recovery file is restored, so that edits from
        two windows are never mixed.
        """
        for path in sorted(
            self._folder.glob("*.json"), key=lambda journal: -journal.stat().st_mtime
        ):
            with suppress(OSError, ValueError, KeyError, FileError), _make_lock(path):
                files = {
                    Path(name): entry
                    for name, entry in json.loads(path.read_bytes())["files"].items()
                }
                conflicts = [
                    file
                    for file, entry in files.items()
                    if entry["made_on"] != _digest(edits.saved_text(file))
                ]
                edits.restore({file: entry["text"] for file, entry in files.items()}, conflicts)
                self.save(edits)
                path.unlink()
                return list(files)
        return []

    def close(self) -> None:
        """Delete this window's crash recovery file and release its lock."""
        with suppress(OSError):
            self._path.unlink(missing_ok=True)
            if self._lock:
                self._lock.release()
                Path(self._lock.lock_file).unlink(missing_ok=True)


def _digest(text: str | None) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()


def _make_lock(journal: Path) -> "FileLock":
    """Return the file lock that marks a crash recovery file as in use by an open window.

    Acquiring the lock raises TimeoutError at once if it is already held.
    """
    from filelock import FileLock

    return FileLock(journal.with_suffix(".lock"), timeout=0)
