"""What a field may ask of the loader while its file is being validated."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from voicelab_gui.config.base import Document

if TYPE_CHECKING:
    from voicelab_gui.config.loading import Loader


@dataclass(frozen=True)
class Reading:
    """The validation context: lets fields find files relative to the one being read."""

    loader: "Loader"
    file: Path
    named: set[Path]

    @cached_property
    def folder(self) -> Path:
        return self.file.parent

    def find(self, name: str) -> Path | None:
        path = self.loader.find(self.folder, name)
        self.named.add(path)
        return path if self.loader.exists(path) else None

    def text_of(self, path: Path) -> str | None:
        return self.loader.text(found) if (found := self.find(str(path))) else None

    def follow(self, path: Path, kind: str) -> Document:
        return self.loader.follow(path, kind)
