"""What the window remembers between starts. None of it is worth an error message."""

import logging
from pathlib import Path
from typing import TypedDict, Unpack

from pydantic import BaseModel, ValidationError

from voicelab_gui.config.user_settings import get_user_config_dir
from voicelab_gui.core.errors import WriteError
from voicelab_gui.util.files import write_atomically

_MOST_RECENT = 10


class RecentProject(BaseModel, frozen=True, defer_build=True):
    """A project, and where the user left off in it."""

    folder: Path
    mode: str = "build"
    file: Path | None = None
    suite: Path | None = None


class SavedWindowState(BaseModel, frozen=True, extra="allow", defer_build=True):
    version: int = 1
    theme: str | None = None
    geometry: str = ""
    """Qt's own account of the window's place, in base 64."""
    panes: dict[str, list[int]] = {}
    recent: list[RecentProject] = []
    """The latest comes first."""

    def find_recent_project(self, folder: Path) -> RecentProject:
        return next(
            (each for each in self.recent if each.folder == folder), RecentProject(folder=folder)
        )


class _StateChanges(TypedDict, total=False):
    """The fields of SavedWindowState that the window changes."""

    theme: str | None
    geometry: str
    panes: dict[str, list[int]]
    recent: list[RecentProject]


def load_window_state() -> SavedWindowState:
    try:
        return SavedWindowState.model_validate_json(_file().read_bytes())
    except (OSError, ValidationError):
        return SavedWindowState()


def update_window_state(**changes: Unpack[_StateChanges]) -> None:
    """Read afresh, so that another window's changes stand."""
    try:
        write_atomically(
            _file(), load_window_state().model_copy(update=changes).model_dump_json(indent=2)
        )
    except (WriteError, ValueError) as error:  # A folder's name need not be valid Unicode.
        logging.getLogger(__name__).warning("The layout will not be remembered. %s", error)


def save_recent_project(visit: RecentProject) -> None:
    update_window_state(recent=[visit, *_others(visit.folder)][:_MOST_RECENT])


def remove_recent_project(folder: Path) -> None:
    update_window_state(recent=_others(folder))


def _others(folder: Path) -> list[RecentProject]:
    return [each for each in load_window_state().recent if each.folder != folder]


def _file() -> Path:
    return get_user_config_dir() / "window.json"
