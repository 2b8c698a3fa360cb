"""Creates a project, or opens an existing project, a recent project or the sample."""

import os
import re
from enum import Enum, auto
from pathlib import Path

from platformdirs import user_documents_path
from PySide6.QtWidgets import QWidget

from voicelab_gui.core.errors import InputError, WriteError
from voicelab_gui.ui.shell.base_window import BaseWindow
from voicelab_gui.ui.shell.window_request import ShowMessage, StartupAction, WindowRequest
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    MessageLabel,
    frame,
    icon_button,
    label,
    labelled_row,
    row,
)
from voicelab_gui.ui.widgets.text_fields import line_field
from voicelab_gui.ui.window_state import remove_recent_project
from voicelab_gui.util.files import find_unused_path, translate_write_errors

_LABEL_WIDTH = 72
# Projects are shared through git, so a folder's name must be valid on Windows, macOS and Linux.
_FORBIDDEN_CHARACTERS = re.compile(r'[<>:"/\\|?*\x00-\x1f]')


class _MissingProjectChoice(Enum):
    """The user's choices for a recent project whose folder is missing."""

    FIND = auto()
    FORGET = auto()


def get_default_projects_folder() -> Path:
    """Return the folder in which new projects are created by default."""
    return user_documents_path() / "Voice Lab"


def abbreviate_home(folder: Path) -> str:
    """Return a path as text, with the user's home folder shortened to "~"."""
    is_under_home = folder.is_relative_to(Path.home())
    return str("~" / folder.relative_to(Path.home()) if is_under_home else folder)


def folder_exists(folder: Path) -> bool:
    """Return whether a folder exists. Unlike `Path.is_dir`, this never raises PermissionError."""
    return os.path.isdir(folder)  # noqa: PTH112  Path.is_dir raises if access is denied.


class NewProjectDialog(dialogs.Dialog):
    """Asks for a new project's name and location, and creates its folder."""

    def __init__(self, parent: BaseWindow, name: str) -> None:
        super().__init__(parent, "New project", "Create", (600, 210))
        self.folder: Path | None = None
        name = find_unused_path(
            get_default_projects_folder(), _FORBIDDEN_CHARACTERS.sub(" ", name), ""
        ).name
        self.name = line_field(name, "Name")
        self.name.selectAll()
        self.location_field = line_field(abbreviate_home(get_default_projects_folder()), "Location")
        browse = icon_button(
            "folder-outline", "Choose a folder", parent.tasks.make_callback(self, self._browse)
        )
        self.error_label = MessageLabel()
        advice = "A project is a folder of small text files, which you can keep in git."
        self.set_content(
            label(advice, "hint", wrap=True),
            labelled_row("Name", self.name, _LABEL_WIDTH),
            labelled_row("Location", frame(row(self.location_field, browse)), _LABEL_WIDTH),
            self.error_label,
            STRETCH,
        )

    def accept(self) -> None:
        try:
            self.folder = _create_project_folder(
                self.location_field.text().strip(), self.name.text().strip()
            )
        except (InputError, WriteError) as error:
            self.error_label.show_message(str(error), "error")
        else:
            super().accept()

    async def _browse(self) -> None:
        if location := await dialogs.ask_folder(self, "Choose the project's location", Path.home()):
            self.location_field.setText(abbreviate_home(location))


def _create_project_folder(location: str, name: str) -> Path:
    if not name.strip(".") or _FORBIDDEN_CHARACTERS.search(name):
        raise InputError('Enter a project name that does not contain < > : " / \\ | ? or *.')
    # Path.expanduser would raise an error for "~name" if there is no such user.
    folder = Path(os.path.expanduser(location), name)  # noqa: PTH111
    if not folder.is_absolute():
        raise InputError("Choose the folder to put the project in, or type its full path.")
    with translate_write_errors(folder):
        if folder.is_dir() and any(folder.iterdir()):
            raise InputError(
                f"{abbreviate_home(folder)} is not empty. Open it, or choose another name."
            )
        folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


async def new_project(
    window: BaseWindow, startup_action: StartupAction | None = None, name: str = "My agent"
) -> None:
    """Ask for a name and location, create the project, and open it in place of `window`."""
    dialog = NewProjectDialog(window, name)
    if await dialogs.run_dialog(dialog):
        await window.close_and_open(WindowRequest(dialog.folder, startup_action))


async def open_project(window: BaseWindow) -> None:
    """Ask for a project folder, and open it in place of `window`."""
    if folder := await dialogs.ask_folder(window, "Open a project", window.project or Path.cwd()):
        await window.close_and_open(WindowRequest(folder))


async def open_recent(window: BaseWindow, folder: Path) -> None:
    """Open a recent project. If its folder is missing, offer to locate it or remove its entry."""
    if folder_exists(folder):
        await window.close_and_open(WindowRequest(folder))
    elif found := await _locate_missing_project(window, folder):
        await window.close_and_open(WindowRequest(found))


async def _locate_missing_project(parent: QWidget, folder: Path) -> Path | None:
    """Offer to locate or forget a recent project that is missing. Return its new folder, if any."""
    question = (
        f"{abbreviate_home(folder)} was not found. "
        "It may have moved, or be on a disk that is not connected."
    )
    choices = {
        _MissingProjectChoice.FIND: "Locate folder…",
        _MissingProjectChoice.FORGET: "Remove from list",
    }
    choice = await dialogs.ask_choice(parent, question, choices)
    found = None
    if choice is _MissingProjectChoice.FIND:
        nearest = next(filter(folder_exists, folder.parents), Path.home())
        found = await dialogs.ask_folder(parent, "Open a project", nearest)
    if found or choice is _MissingProjectChoice.FORGET:
        remove_recent_project(folder)
    return found


async def open_sample(window: BaseWindow) -> None:
    """Open the sample project, creating it first if necessary."""
    from voicelab_gui.workflows.demo import prepare_demo

    introduction = ShowMessage(
        "Press Run to call two sample pharmacy agents, one of which quotes the wrong price. The "
        "first run downloads AI models that run on this machine. To skip the speech models, "
        "choose “As text” next to the Run button."
    )
    project = prepare_demo(get_default_projects_folder() / "Sample").project
    await window.close_and_open(WindowRequest(project, introduction))
