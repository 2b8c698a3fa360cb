"""What the user has said about a project's runs. Kept apart, since EVA's are never written to."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from voicelab_gui.core.errors import InputError
from voicelab_gui.util.files import write_atomically


class _Contents(BaseModel, defer_build=True):
    version: Literal[1] = 1
    names: dict[str, str] = {}
    baseline: str | None = None
    folders: list[str] = []


class RunPreferences:
    """Making one raises InputError, and changing it WriteError."""

    def __init__(self, project: Path) -> None:
        self._project, self._file = project, project / "runs" / "shelf.json"
        try:
            self._contents = _Contents.model_validate_json(self._file.read_text("utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            self._contents = _Contents()
        except (OSError, UnicodeError, ValidationError):
            raise InputError(
                f"{self._file} is damaged. "
                "Correct it, or delete it to lose only the runs' names and the baseline."
            ) from None

    @property
    def extra_folders(self) -> list[Path]:
        """Other places to look for runs."""
        return [self._project / each for each in self._contents.folders]

    @property
    def baseline(self) -> Path | None:
        return self._project / self._contents.baseline if self._contents.baseline else None

    def custom_name(self, run: Path) -> str | None:
        return self._contents.names.get(self._key(run))

    def rename(self, run: Path, name: str | None) -> None:
        names = self._contents.names | {self._key(run): name}
        self._keep(names={key: each for key, each in names.items() if each})

    def set_baseline(self, run: Path | None) -> None:
        self._keep(baseline=run and self._key(run))

    def set_extra_folders(self, folders: list[Path]) -> None:
        self._keep(folders=list(dict.fromkeys(map(self._key, folders))))

    def _key(self, path: Path) -> str:
        """Relative where it can be, so that the project can be moved."""
        return (
            path.relative_to(self._project) if path.is_relative_to(self._project) else path
        ).as_posix()

    def _keep(self, **changes: object) -> None:
        contents = self._contents.model_copy(update=changes)
        write_atomically(self._file, contents.model_dump_json(indent=2) + "\n")
        self._contents = contents
