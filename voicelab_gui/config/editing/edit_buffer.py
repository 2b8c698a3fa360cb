"""The unsaved changes to a project's files, with one undo history for all of them."""

import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from pathlib import Path

from voicelab_gui.config.parsing.data_file import read_text_and_encoding
from voicelab_gui.config.schemas.project_copies import write_referenced_schemas
from voicelab_gui.core.errors import FileError
from voicelab_gui.util.files import (
    FileStamp,
    read_file_stamp,
    translate_write_errors,
    write_atomically,
)

FileTexts = Mapping[Path, str | None]
"""The text of each file. None means that the file does not exist."""

MAX_UNDO_STEPS = 1000
_TYPING_PAUSE_S = 1.5


@dataclass(frozen=True)
class UndoStep:
    """One entry in the undo history: the texts of some files before and after a change."""

    label: str
    before: FileTexts
    after: FileTexts


class EditBuffer:
    """Holds the unsaved text of a project's files, and the history for undo and redo.

    It stores raw text and not validated objects, so it can hold a file that is incomplete or cannot
    be parsed. Creating, renaming and deleting files are edits too. The disk changes only on `save`.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.unsaved: dict[Path, str | None] = {}
        self._saved: dict[Path, str | None] = {}
        """The text of each file when it was first opened or last saved."""
        self._encodings: dict[Path, str] = {}
        self._recovery_conflicts: set[Path] = set()
        """The files whose recovered edits were made to an older version than the one on disk."""
        self._unreadable_overwrites: dict[Path, FileStamp] = {}
        """The files that have become unreadable on disk, and that the user chose to overwrite."""
        self._undo_stack: list[UndoStep] = []
        self._redo_stack: list[UndoStep] = []
        self._clock = clock
        self._last_typing: tuple[Hashable, float] | None = None

    def text(self, path: Path) -> str | None:
        """Return a file's current text, including unsaved edits, or None if it does not exist.

        Raises FileError if the file cannot be read.
        """
        return self.unsaved[path] if path in self.unsaved else self.saved_text(path)

    def saved_text(self, path: Path) -> str | None:
        if path not in self._saved:
            self._saved[path] = self._read_from_disk(path)
        return self._saved[path]

    def exists(self, path: Path) -> bool:
        return self.unsaved[path] is not None if path in self.unsaved else path.exists()

    def apply_change(
        self,
        label: str,
        texts: FileTexts,
        typing_key: Hashable = None,
        *,
        merge_with_previous: bool = False,
    ) -> list[Path]:
        """Set the text of some files as one undo step, and return the files that changed.

        `typing_key` identifies the form field that the user is typing in. Changes that follow each
        other quickly with the same `typing_key` are merged, so that one undo reverts them all. If
        `merge_with_previous` is true, this change is always merged with the previous change.
        """
        after = {path: text for path, text in texts.items() if text != self.text(path)}
        if not after:
            return []
        step = UndoStep(label, {path: self.text(path) for path in after}, after)
        now = self._clock()
        typing = self._last_typing
        is_still_typing = typing and typing[0] == typing_key and now - typing[1] < _TYPING_PAUSE_S
        if self._undo_stack and (is_still_typing or merge_with_previous):
            last = self._undo_stack.pop()
            step = UndoStep(label, {**step.before, **last.before}, {**last.after, **after})
        self._undo_stack = [*self._undo_stack, step][-MAX_UNDO_STEPS:]
        self._redo_stack.clear()
        self._last_typing = None if typing_key is None else (typing_key, now)
        self._set_texts(after)
        return list(after)

    def peek_undo_or_redo(self, direction: int) -> UndoStep | None:
        """Return the change that undo (`direction` -1) or redo (1) would act on next, or None."""
        steps = self._undo_stack if direction < 0 else self._redo_stack
        return steps[-1] if steps else None

    def undo_or_redo(self, direction: int) -> UndoStep | None:
        """Undo (`direction` -1) or redo (1) one change, and return the texts before and after.

        The result describes what this method did, so for an undo its `after` holds the older text.
        Returns None if there is nothing to undo or redo.
        """
        is_undo = direction < 0
        source = self._undo_stack if is_undo else self._redo_stack
        target = self._redo_stack if is_undo else self._undo_stack
        if not source:
            return None
        step = source.pop()
        target.append(step)
        self._last_typing = None
        change = UndoStep(step.label, step.after, step.before) if is_undo else step
        self._set_texts(change.after)
        return change

    def track_new_files(self, label: str, paths: list[Path]) -> None:
        """Add an undo step for files that were just created on disk, so that undo removes them."""
        self._saved.update(dict.fromkeys(paths))
        texts = {path: self._read_from_disk(path) for path in paths}
        self.apply_change(label, texts)
        self._saved.update(texts)
        self._set_texts(texts)

    def restore(self, texts: FileTexts, conflicted_paths: list[Path]) -> None:
        """Apply edits that were recovered after a crash.

        `conflicted_paths` lists the files that have changed on disk since those edits were made.
        """
        self._recovery_conflicts.update(conflicted_paths)
        self.apply_change("recovery", texts)

    def has_recovery_conflict(self, path: Path) -> bool:
        """Return whether a file changed on disk after its crash-recovered edits were made."""
        return path in self._recovery_conflicts and path in self.unsaved

    def has_changed_on_disk(self, path: Path) -> bool:
        """Return whether the file on disk differs from the version that was opened or saved."""
        try:
            return self.has_recovery_conflict(path) or (
                path in self._saved and self._read_from_disk(path) != self._saved[path]
            )
        except FileError:
            return self._unreadable_overwrites.get(path) != read_file_stamp(path)

    def reload_from_disk(self, path: Path) -> None:
        """Replace a file's unsaved edits with its text on disk. Undo brings the edits back."""
        text = self._read_from_disk(path)
        has_history = any(path in step.after for step in self._undo_stack)
        if has_history:
            self.apply_change("reloading", {path: text})
        else:
            self._redo_stack.clear()
        self._saved[path] = text
        self._recovery_conflicts.discard(path)
        self._set_texts({path: text})

    def keep_local_edits(self, path: Path) -> None:
        """Keep the unsaved text of a file that has changed on disk, so that saving overwrites it.

        Undo brings back the text that is on disk.
        """
        local_text = self.text(path)
        try:
            self.reload_from_disk(path)
        except FileError:
            self._unreadable_overwrites[path] = read_file_stamp(path)
            return
        self.apply_change("keeping your edits", {path: local_text})

    def save(self) -> None:
        """Write every unsaved change to disk.

        Files are deleted last, so that a crash during a rename cannot lose the file: at worst, it
        exists under both its old and its new name.
        """
        written = dict(self.unsaved)
        for path, text in sorted(written.items(), key=lambda edit: edit[1] is None):
            if text is None:
                with translate_write_errors(path):
                    path.unlink(missing_ok=True)
            else:
                encoding = self._encodings.get(path, "utf-8")
                write_atomically(path, text.encode(encoding, "backslashreplace"))
            self._saved[path] = text
            del self.unsaved[path]
        self._last_typing = None
        write_referenced_schemas(written)

    def discard(self) -> list[Path]:
        """Revert every unsaved change as one undo step, and return the files that changed."""
        return self.apply_change(
            "discarding", {path: self.saved_text(path) for path in self.unsaved}
        )

    @property
    def opened_paths(self) -> list[Path]:
        return list(self._saved)

    def _set_texts(self, texts: FileTexts) -> None:
        for path, text in texts.items():
            if text == self.saved_text(path):
                self.unsaved.pop(path, None)
            else:
                self.unsaved[path] = text

    def _read_from_disk(self, path: Path) -> str | None:
        if not path.exists():
            return None
        text, self._encodings[path] = read_text_and_encoding(path)
        return text
