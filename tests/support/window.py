"""Helpers that drive the real window, inside the same qasync loop as the application uses."""

import asyncio
import json

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QFileDialog,
    QHeaderView,
    QInputDialog,
    QLabel,
    QLineEdit,
    QMessageBox,
    QPlainTextEdit,
    QSlider,
    QTabBar,
    QWidget,
)

from voicelab_gui.ui.shell.export_dialog import ExportDialog

CONTROLS = (QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QPlainTextEdit, QSlider)
PARTS_OF_CONTROLS = (QComboBox, QLineEdit, QAbstractItemView, QTabBar)


def controls(page):
    """Return the visible, enabled controls of `page`, without the widgets inside each control."""

    def is_part(widget):
        parent = widget.parentWidget()
        return parent is not None and (isinstance(parent, PARTS_OF_CONTROLS) or is_part(parent))

    return {
        widget
        for widget in page.findChildren(QWidget)
        if isinstance(widget, CONTROLS) and not isinstance(widget, QHeaderView)
        if widget.isVisible() and widget.isEnabled() and not is_part(widget)
    }


async def until(condition, seconds=120):
    """Wait until `condition()` is truthy, and return its value."""
    async with asyncio.timeout(seconds):
        while not (result := condition()):
            await asyncio.sleep(0.01)
    return result


def click(widget):
    """Click a widget, and fail if it is hidden or disabled."""
    assert widget.isVisible()
    assert widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def button(parent, name, number=0):
    """Return a visible button by its text or accessible name. `number` picks among matches."""
    buttons = parent.findChildren(QAbstractButton)
    return [b for b in buttons if name in (b.text(), b.accessibleName()) and b.isVisible()][number]


def retype(field, text):
    """Replace a field's text by typing."""
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Delete)
    QTest.keyClicks(field, text)


def container(window, *place):
    """Return the open form's container for the value at `place`, such as `"caller", "goal"`."""
    return window.build.document.form.container_at(place)


def field(window, *place):
    """Return the open form's input widget for the value at `place`."""
    return container(window, *place).editor.field


def shown_text(parent):
    """Return the text of every visible label in `parent`, one label to a line."""
    return "\n".join(label.text() for label in parent.findChildren(QLabel) if label.isVisible())


async def dialog(window, kind):
    """Wait for the window to show a dialog of class `kind`, and return the dialog."""
    return await until(lambda: next((d for d in window.findChildren(kind) if d.isVisible()), None))


async def answer(window, choice):
    """Wait for a message box, and click its button named `choice`."""
    click(button(await dialog(window, QMessageBox), choice))


async def pick_file(window, path):
    """Wait for a file dialog, and choose `path` in it."""
    picker = await dialog(window, QFileDialog)
    picker.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    picker.accept()


def press(widget, keys):
    """Send a key sequence, such as Ctrl+S, to a widget."""
    QTest.keySequence(widget, QKeySequence(keys))


def saved(path):
    """Return the contents of a JSON file on disk."""
    return json.loads(path.read_bytes())


async def save(window):
    """Click Save, and wait until no edits are unsaved."""
    click(window.build.document.save_button)
    await until(lambda: not window.workspace.edits.unsaved)


def add(window, place, title):
    """Choose the item that starts with `title` from the Add menu of the list at `place`."""
    menu = container(window, *place).editor.add_button.menu()
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text().startswith(title)).trigger()


def command(window, title):
    """Trigger the window's menu item named `title`."""
    actions = window.findChildren(QAction)
    [action] = [action for action in actions if action.text().replace("&", "") == title]
    action.trigger()


async def reply(window, text):
    """Wait for a dialog that asks for text, and submit `text`."""
    question = await dialog(window, QInputDialog)
    question.setTextValue(text)
    question.accept()


async def new(window, kind, name):
    """Create a file through the New menu, wait until it is open, and return its path."""
    command(window, f"{kind}…")
    await reply(window, name)
    document, files = window.build.document, window.workspace.files
    await until(lambda: document.path and files[document.path].name == name)
    await asyncio.sleep(0.01)
    return document.path


async def export(window, path, export_format="One suite file for CI"):
    """Export the selected suite to `path` through the export dialog."""
    click(window.run_bar.export_button)
    export_dialog = await dialog(window, ExportDialog)
    export_dialog.format_picker.setCurrentText(export_format)
    retype(export_dialog.file, str(path))
    click(export_dialog.ok_button)
    await until(lambda: "Exported" in window.banner.text.text())
