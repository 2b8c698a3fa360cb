"""Saves the theme, window layout and recent projects between sessions.

This state is only a convenience, so a failure to read or write it is not shown as an error.
"""

import logging
from pathlib import Path
from typing import TypedDict, Unpack

from pydantic import BaseModel, ValidationError

from voicelab_gui.config.user_settings import get_user_config_dir
from voicelab_gui.core.errors import WriteError
from voicelab_gui.util.files import write_atomically

_MAX_RECENT_PROJECTS = 10


class RecentProject(BaseModel, frozen=True, defer_build=True):
    """A recently opened project, with the mode, file and suite that were last open in it."""

    folder: Path
    mode: str = "build"
    file: Path | None = None
    suite: Path | None = None


class SavedWindowState(BaseModel, frozen=True, extra="allow", defer_build=True):
    """The contents of window.json: the theme, the window layout and the recent projects."""

    version: int = 1
    theme: str | None = None
    geometry: str = ""
    """The window's position and size, as Base64 of the result of Qt's `saveGeometry`."""
    panes: dict[str, list[int]] = {}
    recent: list[RecentProject] = []
    """The recently opened projects, most recent first."""

    def find_recent_project(self, folder: Path) -> RecentProject:
        """Return the saved state of the project in `folder`, or defaults if none is saved."""
        return next(
            (project for project in self.recent if project.folder == folder),
            RecentProject(folder=folder),
        )


class _StateChanges(TypedDict, total=False):
    """The keyword arguments that `update_window_state` accepts, for type checking."""

    theme: str | None
    geometry: str
    panes: dict[str, list[int]]
    recent: list[RecentProject]


def load_window_state() -> SavedWindowState:
    """Return the saved window state, or the defaults if its file is missing or invalid."""
    try:
        return SavedWindowState.model_validate_json(_get_state_path().read_bytes())
    except (OSError, ValidationError):
        return SavedWindowState()


def update_window_state(**changes: Unpack[_StateChanges]) -> None:
    """Change some fields of the saved window state.

    The file is read again first, so that changes made by another window are kept.
    """
    try:
        write_atomically(
            _get_state_path(),
            load_window_state().model_copy(update=changes).model_dump_json(indent=2),
        )
    except (WriteError, ValueError) as error:  # ValueError means a path is not valid Unicode.
        logging.getLogger(__name__).warning("The window layout could not be saved. %s", error)


def save_recent_project(project: RecentProject) -> None:
    """Save a project's state and move the project to the top of the recent projects."""
    update_window_state(
        recent=[project, *_list_recent_except(project.folder)][:_MAX_RECENT_PROJECTS]
    )


def remove_recent_project(folder: Path) -> None:
    """Remove a project from the list of recent projects."""
    update_window_state(recent=_list_recent_except(folder))


def _list_recent_except(folder: Path) -> list[RecentProject]:
    return [project for project in load_window_state().recent if project.folder != folder]


def _get_state_path() -> Path:
    return get_user_config_dir() / "window.json"
