"""Driving the real window, inside the same qasync loop that the application uses."""

import asyncio

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QFileDialog, QLabel, QLineEdit, QMessageBox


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
    return window.build.document.form.slot_at(place)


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
