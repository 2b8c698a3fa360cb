"""The unsaved changes to a project's files, and the one history that undoes them."""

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
"""None is a file that does not exist."""

MAX_UNDO_STEPS = 1000
_TYPING_PAUSE_S = 1.5


@dataclass(frozen=True)
class UndoStep:
    label: str
    before: FileTexts
    after: FileTexts


class EditBuffer:
    """The text is the truth, so a file that is half finished or does not even parse can be held.

    Making, renaming and deleting a file are edits too: the disk changes only on `save`.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.unsaved: dict[Path, str | None] = {}
        self._saved: dict[Path, str | None] = {}
        """Each file as it was when first opened, or last saved."""
        self._encodings: dict[Path, str] = {}
        self._torn: set[Path] = set()
        self._overruled: dict[Path, FileStamp] = {}
        """Files that have become unreadable, and that the user has chosen to replace."""
        self._done: list[UndoStep] = []
        self._undone: list[UndoStep] = []
        self._clock = clock
        self._typing: tuple[Hashable, float] | None = None

    def text(self, path: Path) -> str | None:
        """Raises FileError."""
        return self.unsaved[path] if path in self.unsaved else self.saved_text(path)

    def saved_text(self, path: Path) -> str | None:
        if path not in self._saved:
            self._saved[path] = self._on_disk(path)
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
        """Returns the files that changed. They make one step of undo.

        Keystrokes in one place with no pause share a step, and so does what follows `with_last`.
        """
        after = {path: text for path, text in texts.items() if text != self.text(path)}
        if not after:
            return []
        step = UndoStep(label, {path: self.text(path) for path in after}, after)
        now, typing = self._clock(), self._typing
        goes_on = typing and typing[0] == typing_key and now - typing[1] < _TYPING_PAUSE_S
        if self._done and (goes_on or merge_with_previous):
            last = self._done.pop()
            step = UndoStep(label, {**step.before, **last.before}, {**last.after, **after})
        self._done = [*self._done, step][-MAX_UNDO_STEPS:]
        self._undone.clear()
        self._typing = None if typing_key is None else (typing_key, now)
        self._apply(after)
        return list(after)

    def peek_undo_or_redo(self, direction: int) -> UndoStep | None:
        """What -1 would undo, or 1 would redo."""
        steps = self._done if direction < 0 else self._undone
        return steps[-1] if steps else None

    def undo_or_redo(self, direction: int) -> UndoStep | None:
        """Undo with -1, redo with 1. Returns the change as it was just made."""
        source, target = (self._done, self._undone)[::-direction]
        if not source:
            return None
        target.append(step := source.pop())
        self._typing = None
        made = UndoStep(step.label, step.after, step.before) if direction < 0 else step
        self._apply(made.after)
        return made

    def track_new_files(self, label: str, paths: list[Path]) -> None:
        """For new files that are already on disk, so that making them can be undone too."""
        self._saved.update(dict.fromkeys(paths))
        texts = {path: self._on_disk(path) for path in paths}
        self.apply_change(label, texts)
        self._saved.update(texts)
        self._apply(texts)

    def restore(self, texts: FileTexts, conflicted_paths: list[Path]) -> None:
        """Take up an earlier window's edits. Those that are `torn` were made on an older file."""
        self._torn.update(conflicted_paths)
        self.apply_change("recovery", texts)

    def has_recovery_conflict(self, path: Path) -> bool:
        return path in self._torn and path in self.unsaved

    def has_changed_on_disk(self, path: Path) -> bool:
        try:
            return self.has_recovery_conflict(path) or (
                path in self._saved and self._on_disk(path) != self._saved[path]
            )
        except FileError:
            return self._overruled.get(path) != read_file_stamp(path)

    def reload_from_disk(self, path: Path) -> None:
        """Drop any edits for what is on disk now. Undo brings them back."""
        text, has_past = self._on_disk(path), any(path in step.after for step in self._done)
        if has_past:
            self.apply_change("reloading", {path: text})
        else:
            self._undone.clear()
        self._saved[path] = text
        self._torn.discard(path)
        self._apply({path: text})

    def keep_local_edits(self, path: Path) -> None:
        """The next save will replace what is on disk. Undo brings that back."""
        mine = self.text(path)
        try:
            self.reload_from_disk(path)
        except FileError:
            self._overruled[path] = read_file_stamp(path)
            return
        self.apply_change("keeping your edits", {path: mine})

    def save(self) -> None:
        """Files are deleted last, so that a crash in mid-rename leaves both names, not neither."""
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
        self._typing = None
        write_referenced_schemas(written)

    def discard(self) -> list[Path]:
        return self.apply_change(
            "discarding", {path: self.saved_text(path) for path in self.unsaved}
        )

    @property
    def opened_paths(self) -> list[Path]:
        return list(self._saved)

    def _apply(self, texts: FileTexts) -> None:
        for path, text in texts.items():
            if text == self.saved_text(path):
                self.unsaved.pop(path, None)
            else:
                self.unsaved[path] = text

    def _on_disk(self, path: Path) -> str | None:
        if not path.exists():
            return None
        text, self._encodings[path] = read_text_and_encoding(path)
        return text
