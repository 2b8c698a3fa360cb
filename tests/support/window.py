"""Driving the real window, inside the same qasync loop that the application uses."""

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
    async with asyncio.timeout(seconds):
        while not (result := condition()):
            await asyncio.sleep(0.01)
    return result


def click(widget):
    assert widget.isVisible()
    assert widget.isEnabled()
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton)


def button(parent, name, number=0):
    buttons = parent.findChildren(QAbstractButton)
    return [b for b in buttons if name in (b.text(), b.accessibleName()) and b.isVisible()][number]


def retype(field, text):
    field.selectAll()
    QTest.keyClick(field, Qt.Key.Key_Delete)
    QTest.keyClicks(field, text)


def slot(window, *place):
    return window.build.document.form.container_at(place)


def field(window, *place):
    return slot(window, *place).editor.field


def shown_text(parent):
    return "\n".join(label.text() for label in parent.findChildren(QLabel) if label.isVisible())


async def dialog(window, kind):
    return await until(lambda: next((d for d in window.findChildren(kind) if d.isVisible()), None))


async def answer(window, choice):
    click(button(await dialog(window, QMessageBox), choice))


async def pick_file(window, path):
    picker = await dialog(window, QFileDialog)
    picker.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    picker.accept()


def press(widget, keys):
    QTest.keySequence(widget, QKeySequence(keys))


def saved(path):
    return json.loads(path.read_bytes())


async def save(window):
    click(window.build.document.save_button)
    await until(lambda: not window.workspace.edits.unsaved)


def add(window, place, title):
    """Choose from a list's Add menu."""
    menu = slot(window, *place).editor.add_button.menu()
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text().startswith(title)).trigger()


def command(window, title):
    """Choose from the window's menus."""
    actions = window.findChildren(QAction)
    [action] = [each for each in actions if each.text().replace("&", "") == title]
    action.trigger()


async def reply(window, text):
    question = await dialog(window, QInputDialog)
    question.setTextValue(text)
    question.accept()


async def new(window, kind, name):
    command(window, f"{kind}…")
    await reply(window, name)
    document, files = window.build.document, window.workspace.files
    await until(lambda: document.path and files[document.path].name == name)
    await asyncio.sleep(0.01)
    return document.path


async def export(window, path, form="One file for CI"):
    click(window.run_bar.export_button)
    choices = await dialog(window, ExportDialog)
    choices.format_picker.setCurrentText(form)
    retype(choices.file, str(path))
    click(choices.ok_button)
    await until(lambda: "Exported" in window.banner.text.text())
