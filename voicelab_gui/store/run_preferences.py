"""Stores a project's custom run names, its baseline run, and extra folders to search for runs.

These are kept outside the runs' folders, because some runs are read-only: Voice Lab never writes to
a run made by EVA, a separate voice agent benchmark.
"""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from voicelab_gui.core.errors import InputError
from voicelab_gui.util.files import write_atomically


class _PreferencesFile(BaseModel, defer_build=True):
    """The contents of `runs/shelf.json`, which stores custom run names and similar choices."""

    version: Literal[1] = 1
    names: dict[str, str] = {}
    baseline: str | None = None
    folders: list[str] = []


class RunPreferences:
    """The custom run names, baseline and extra run folders of one project.

    Loading raises InputError if the file is damaged. Each change is saved immediately, and raises
    WriteError if that fails.
    """

    def __init__(self, project: Path) -> None:
        self._project = project
        self._file = project / "runs" / "shelf.json"
        try:
            self._contents = _PreferencesFile.model_validate_json(self._file.read_text("utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            self._contents = _PreferencesFile()
        except (OSError, UnicodeError, ValidationError):
            raise InputError(
                f"{self._file} is damaged. "
                "Correct it or delete it. Deleting it loses only the custom run names, "
                "the choice of baseline and the list of extra run folders."
            ) from None

    @property
    def extra_folders(self) -> list[Path]:
        """The additional folders in which to look for runs."""
        return [self._project / folder for folder in self._contents.folders]

    @property
    def baseline(self) -> Path | None:
        return self._project / self._contents.baseline if self._contents.baseline else None

    def custom_name(self, run: Path) -> str | None:
        return self._contents.names.get(self._make_key(run))

    def rename(self, run: Path, name: str | None) -> None:
        """Give a run a custom name, or remove its custom name if `name` is None or empty."""
        names = self._contents.names | {self._make_key(run): name}
        self._save(names={key: value for key, value in names.items() if value})

    def set_baseline(self, run: Path | None) -> None:
        self._save(baseline=run and self._make_key(run))

    def set_extra_folders(self, folders: list[Path]) -> None:
        self._save(folders=list(dict.fromkeys(map(self._make_key, folders))))

    def _make_key(self, path: Path) -> str:
        """Return a path as it is stored: relative if possible, so that the project can be moved."""
        return (
            path.relative_to(self._project) if path.is_relative_to(self._project) else path
        ).as_posix()

    def _save(self, **changes: object) -> None:
        contents = self._contents.model_copy(update=changes)
        write_atomically(self._file, contents.model_dump_json(indent=2) + "\n")
        self._contents = contents
