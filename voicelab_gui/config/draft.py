"""A project file that is open for editing."""

import math
import time
from pathlib import Path
from typing import Any

from voicelab_gui.config.datafile import read_text
from voicelab_gui.config.json_edit import rewrite
from voicelab_gui.config.jsonfile import JsonFile
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.files import write_atomically

_TYPING_PAUSE_S = 0.5
_MOST_STEPS = 200


class Draft:
    """The text is the truth, so a file that is half finished or not even JSON can be held."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._saved, self._encoding = read_text(path)
        self._history = [self._saved]
        self._now = 0
        self._edited_at = -math.inf

    @property
    def text(self) -> str:
        return self._history[self._now]

    @text.setter
    def text(self, text: str) -> None:
        """Keystrokes in quick succession make one step of undo."""
        if text == self.text:
            return
        is_new_step = time.monotonic() - self._edited_at > _TYPING_PAUSE_S
        self._history = [*self._history[: self._now + is_new_step], text][-_MOST_STEPS:]
        self._now, self._edited_at = len(self._history) - 1, time.monotonic()

    def step(self, direction: int) -> bool:
        """Undo with -1, redo with 1. Says whether there was anywhere to go."""
        if not 0 <= self._now + direction < len(self._history):
            return False
        self._now, self._edited_at = self._now + direction, -math.inf
        return True

    @property
    def data(self) -> Any:
        """None while the text is not JSON."""
        try:
            return JsonFile(self.path, self.text).data
        except FileError:
            return None

    def set_data(self, data: Any, layout: str | None = None) -> None:
        """Keeps the layout and comments of the present text, or of an earlier one that is given."""
        self.text = rewrite(layout or self.text, data)

    def set_typed(self, text: str) -> None:
        """For text from an editor, which knows only one kind of line end."""
        self.text = text.replace("\n", "\r\n") if "\r\n" in self._saved else text

    @property
    def modified(self) -> bool:
        return self.text != self._saved

    def changed_on_disk(self) -> bool:
        try:
            return read_text(self.path)[0] != self._saved
        except FileError:
            return self.path.exists()

    def save(self) -> None:
        if self.modified:
            write_atomically(self.path, self.text.encode(self._encoding, "backslashreplace"))
            self._saved = self.text
