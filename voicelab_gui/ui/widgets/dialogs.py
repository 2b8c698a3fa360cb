"""Dialogs that ask the user a question, written as coroutines.

Use these in place of `QDialog.exec()`, which would block every other asyncio task.
"""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QInputDialog,
    QLayout,
    QMessageBox,
    QToolButton,
    QWidget,
)
from shiboken6 import isValid

from voicelab_gui.ui.icons import icon
from voicelab_gui.ui.widgets.basic import STRETCH, button, column, delete_widget, row
from voicelab_gui.ui.widgets.tab_order import iter_tab_stops, move_focus
from voicelab_gui.ui.widgets.text_fields import TextArea
from voicelab_gui.workflows.output_files import check_outputs

Choice = TypeVar("Choice")

_FILE_ICONS = {
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "folder-plus-outline",
    "listModeButton": "view-grid-outline",
    "detailModeButton": "view-list-outline",
}


class Dialog(QDialog):
    """A dialog with a Cancel button and a main button, whose text is `action`."""

    def __init__(self, parent: QWidget, title: str, action: str, size: tuple[int, int]) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.resize(*size)
        self.ok_button = button(action, self.accept, role="primary")
        self.cancel_button = button("Cancel", self.reject)

    def set_content(self, *parts: QWidget | QLayout | None) -> None:
        """Lay out `parts` from top to bottom, above the dialog's buttons."""
        self.setLayout(
            column(*parts, row(STRETCH, self.cancel_button, self.ok_button), margin=16, spacing=10)
        )
        self.ok_button.setDefault(True)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        next(iter_tab_stops(self)).setFocus()

    def focusNextPrevChild(self, forward: bool) -> bool:
        return move_focus(self, forward)


async def show_text_dialog(parent: QWidget, title: str, text: str) -> None:
    """Show read-only text in a dialog, and wait until the user closes it."""
    dialog = Dialog(parent, title, "Close", (820, 460))
    area = TextArea(text, title)
    area.setReadOnly(True)
    dialog.set_content(area)
    dialog.cancel_button.hide()
    await run_dialog(dialog)


async def run_dialog(dialog: QDialog) -> bool:
    """Show a dialog, wait until it closes, and return whether it was accepted.

    The dialog is deleted as soon as the event loop runs again, so read its fields before the next
    `await`. If the task that awaits this function is cancelled, the dialog is closed.
    """
    closed: asyncio.Future[int] = asyncio.get_running_loop().create_future()

    def set_result(code: int) -> None:
        if not closed.done():
            closed.set_result(code)

    dialog.finished.connect(set_result)
    dialog.open()
    try:
        return await closed == QDialog.DialogCode.Accepted
    finally:
        if isValid(dialog):  # A dialog is deleted together with its parent.
            delete_widget(dialog)


async def ask_choice(
    parent: QWidget, question: str, choices: Mapping[Choice, str]
) -> Choice | None:
    """Ask a question with a button for each choice. Return the choice, or None for Cancel.

    `choices` maps each possible result to the text of its button. The first is the default.
    """
    box = QMessageBox(QMessageBox.Icon.Question, "Voice Lab", "", parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    buttons = {
        choice: box.addButton(text, QMessageBox.ButtonRole.AcceptRole)
        for choice, text in choices.items()
    }
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(next(iter(buttons.values())))
    await run_dialog(box)
    pressed = box.clickedButton()
    return next((choice for choice in buttons if buttons[choice] is pressed), None)


async def confirm(parent: QWidget, question: str, button_text: str) -> bool:
    """Ask whether to go ahead, and return False if the user cancels."""
    return await ask_choice(parent, question, {True: button_text}) is not None


async def ask_text(parent: QWidget, title: str, question: str, text: str = "") -> str | None:
    """Ask for one line of text. Return None if the user cancels or leaves it blank."""
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(question)
    dialog.setTextValue(text)
    dialog.resize(360, 0)
    if not await run_dialog(dialog):
        return None
    return dialog.textValue().strip() or None


def _make_file_dialog(parent: QWidget, title: str, folder: Path, pattern: str = "") -> QFileDialog:
    dialog = QFileDialog(parent, title, str(folder), pattern)
    # Qt's built-in icons are black even in the dark theme, so they are replaced.
    for tool_button in dialog.findChildren(QToolButton):
        if name := _FILE_ICONS.get(tool_button.objectName()):
            tool_button.setIcon(icon(name))
    return dialog


async def ask_file(parent: QWidget, title: str, folder: Path, pattern: str = "") -> Path | None:
    """Ask the user to choose an existing file. Return None if the user cancels."""
    dialog = _make_file_dialog(parent, title, folder, pattern)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
    return await _run_path_dialog(dialog)


async def ask_files(parent: QWidget, title: str, folder: Path, pattern: str) -> list[Path]:
    """Ask the user to choose existing files. Return an empty list if the user cancels."""
    dialog = _make_file_dialog(parent, title, folder, pattern)
    dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
    return list(map(Path, dialog.selectedFiles())) if await run_dialog(dialog) else []


async def ask_folder(parent: QWidget, title: str, folder: Path) -> Path | None:
    """Ask the user to choose a folder. Return None if the user cancels."""
    dialog = _make_file_dialog(parent, title, folder)
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    return await _run_path_dialog(dialog)


async def ask_output_path(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    """Ask the user where to save an output file. Return None if the user cancels.

    Raises InputError if saving there would overwrite a file that belongs to a project or a run.
    """
    path = await ask_file_name(parent, title, suggestion)
    check_outputs([path])
    return path


async def ask_file_name(parent: QWidget, title: str, suggestion: Path) -> Path | None:
    """Show a Save dialog and return the chosen path, or None if the user cancels.

    Unlike `ask_output_path`, this does not check whether an existing file is safe to overwrite.
    """
    suffix = suggestion.suffix.lstrip(".") or "json"
    dialog = _make_file_dialog(parent, title, suggestion.parent, f"{suffix.upper()} (*.{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(suggestion.name)
    return await _run_path_dialog(dialog)


async def _run_path_dialog(dialog: QFileDialog) -> Path | None:
    """Show a file dialog and return the chosen path, or None if the user cancels."""
    return Path(dialog.selectedFiles()[0]).resolve() if await run_dialog(dialog) else None
