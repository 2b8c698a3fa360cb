"""A project file that is open for editing."""

from pathlib import Path
from typing import Any

from voicelab_gui.config.jsonfile import JsonFile, read_text
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.files import json_text, write_atomically


class Draft:
    """The text is the truth, so a file that is half finished or not even JSON can be held."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = self._saved = read_text(path)

    @property
    def data(self) -> Any:
        """None while the text is not JSON."""
        return self._parse(self.text)

    def set_data(self, data: Any) -> None:
        # An edit that was taken back leaves the file's own layout alone.
        unchanged = json_text(data) == json_text(self._parse(self._saved))
        self.text = self._saved if unchanged else json_text(data)

    @property
    def modified(self) -> bool:
        return self.text != self._saved

    def changed_on_disk(self) -> bool:
        try:
            return read_text(self.path) != self._saved
        except FileError:
            return self.path.exists()

    def save(self) -> None:
        if self.modified:
            write_atomically(self.path, self.text)
            self._saved = self.text

    def _parse(self, text: str) -> Any:
        try:
            return JsonFile(self.path, text).data
        except FileError:
            return None
