"""The ways to another project: a new one, one on disk, a recent one and the sample."""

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

_LABEL_WIDTH = 64
# What any of the three systems refuses in a name, since projects are shared through git.
_UNFIT = re.compile(r'[<>:"/\\|?*\x00-\x1f]')


class _MissingProjectChoice(Enum):
    FIND = auto()
    FORGET = auto()


def get_default_projects_folder() -> Path:
    return user_documents_path() / "Voice Lab"


def abbreviate_home(folder: Path) -> str:
    is_mine = folder.is_relative_to(Path.home())
    return str("~" / folder.relative_to(Path.home()) if is_mine else folder)


def folder_exists(folder: Path) -> bool:
    return os.path.isdir(folder)  # noqa: PTH112  pathlib raises for one that may not be read.


class NewProjectDialog(dialogs.Dialog):
    def __init__(self, parent: BaseWindow, name: str) -> None:
        super().__init__(parent, "New project", "Create", (600, 210))
        self.folder: Path | None = None
        name = find_unused_path(get_default_projects_folder(), _UNFIT.sub(" ", name), "").name
        self.name = line_field(name, "Name")
        self.name.selectAll()
        self.location_field = line_field(
            abbreviate_home(get_default_projects_folder()), "In the folder"
        )
        browse = icon_button(
            "folder-outline", "Choose where", parent.tasks.make_callback(self, self._browse)
        )
        self.error_label = MessageLabel()
        advice = "A project is a folder of small text files, which you can keep in git."
        self.set_content(
            label(advice, "hint", wrap=True),
            labelled_row("Name", self.name, _LABEL_WIDTH),
            labelled_row("In", frame(row(self.location_field, browse)), _LABEL_WIDTH),
            self.error_label,
            STRETCH,
        )

    def accept(self) -> None:
        try:
            self.folder = _make_folder(self.location_field.text().strip(), self.name.text().strip())
        except (InputError, WriteError) as error:
            self.error_label.show_message(str(error), "error")
        else:
            super().accept()

    async def _browse(self) -> None:
        if place := await dialogs.ask_folder(self, "Where to keep the project", Path.home()):
            self.location_field.setText(abbreviate_home(place))


def _make_folder(place: str, name: str) -> Path:
    if not name.strip(".") or _UNFIT.search(name):
        raise InputError('Give the project a name, with none of < > : " / \\ | ? * in it.')
    folder = Path(os.path.expanduser(place), name)  # noqa: PTH111  pathlib raises for ~nobody.
    if not folder.is_absolute():
        raise InputError("Choose the folder to put the project in, or type its whole path.")
    with translate_write_errors(folder):
        if folder.is_dir() and any(folder.iterdir()):
            raise InputError(
                f"{abbreviate_home(folder)} has files in it. Open it, or choose another name."
            )
        folder.mkdir(parents=True, exist_ok=True)
    return folder.resolve()


async def new_project(
    window: BaseWindow, startup_action: StartupAction | None = None, name: str = "My agent"
) -> None:
    dialog = NewProjectDialog(window, name)
    if await dialogs.run_dialog(dialog):
        await window.close_and_open(WindowRequest(dialog.folder, startup_action))


async def open_project(window: BaseWindow) -> None:
    if folder := await dialogs.ask_folder(window, "Open a project", window.project or Path.cwd()):
        await window.close_and_open(WindowRequest(folder))


async def open_recent(window: BaseWindow, folder: Path) -> None:
    if folder_exists(folder):
        await window.close_and_open(WindowRequest(folder))
    elif found := await _find_again(window, folder):
        await window.close_and_open(WindowRequest(found))


async def _find_again(parent: QWidget, folder: Path) -> Path | None:
    """Offer to locate or forget a recent project that is missing. Return its new folder, if any."""
    question = (
        f"{abbreviate_home(folder)} was not found. "
        "It may have moved, or be on a disk that is not connected."
    )
    choices = {_MissingProjectChoice.FIND: "Find it…", _MissingProjectChoice.FORGET: "Forget it"}
    choice = await dialogs.ask_choice(parent, question, choices)
    found = None
    if choice is _MissingProjectChoice.FIND:
        nearest = next(filter(folder_exists, folder.parents), Path.home())
        found = await dialogs.ask_folder(parent, "Open a project", nearest)
    if found or choice is _MissingProjectChoice.FORGET:
        remove_recent_project(folder)
    return found


async def open_sample(window: BaseWindow) -> None:
    from voicelab_gui.workflows.demo import prepare_demo

    introduction = ShowMessage(
        "Press Run to call two pharmacy agents, one of which quotes the wrong price. "
        "The first run downloads local models; “As text” needs fewer."
    )
    project = prepare_demo(get_default_projects_folder() / "Sample").project
    await window.close_and_open(WindowRequest(project, introduction))
