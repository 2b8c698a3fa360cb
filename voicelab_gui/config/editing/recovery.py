"""Keeps unsaved edits outside the project, so that a crash does not take them."""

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
    """Each window locks its own while it lives. One that is not locked was left by a crash."""

    def __init__(self, project: Path) -> None:
        self._folder = (
            get_user_config_dir() / "recovery" / hashlib.sha256(bytes(project)).hexdigest()[:16]
        )
        self._path = self._folder / f"{uuid.uuid4().hex}.json"
        self._lock: FileLock | None = None

    def save(self, edits: EditBuffer) -> None:
        """Raises WriteError."""
        with translate_write_errors(self._path):
            if not edits.unsaved:
                self._path.unlink(missing_ok=True)
                return
            if self._lock is None:
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._lock = _lock_of(self._path)
                self._lock.acquire()
        files = {}
        for path, text in edits.unsaved.items():
            saved = edits.saved_text(path)
            kept = text and remove_api_keys(text, keep_if_in=saved or "")
            files[str(path)] = {
                "text": kept,
                "made_on": None if edits.has_recovery_conflict(path) else _digest(saved),
            }
        write_atomically(self._path, json.dumps({"version": 1, "files": files}))

    def recover(self, edits: EditBuffer) -> list[Path]:
        """Take over what a crashed window left. Two such are never mixed: the later comes first."""
        for path in sorted(self._folder.glob("*.json"), key=lambda each: -each.stat().st_mtime):
            with suppress(OSError, ValueError, KeyError, FileError), _lock_of(path):
                files = {
                    Path(name): kept
                    for name, kept in json.loads(path.read_bytes())["files"].items()
                }
                torn = [
                    file
                    for file, kept in files.items()
                    if kept["made_on"] != _digest(edits.saved_text(file))
                ]
                edits.restore({file: kept["text"] for file, kept in files.items()}, torn)
                self.save(edits)
                path.unlink()
                return list(files)
        return []

    def close(self) -> None:
        with suppress(OSError):
            self._path.unlink(missing_ok=True)
            if self._lock:
                self._lock.release()
                Path(self._lock.lock_file).unlink(missing_ok=True)


def _digest(text: str | None) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()


def _lock_of(journal: Path) -> "FileLock":
    """One that is held raises TimeoutError at once."""
    from filelock import FileLock

    return FileLock(journal.with_suffix(".lock"), timeout=0)
