"""Runs a benchmark in the real window, off screen unless QT_QPA_PLATFORM names a platform."""

import asyncio
import os
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TypeVar

from PySide6.QtWidgets import QApplication

from voicelab_gui.ui.shell.event_loop import run_in_qt
from voicelab_gui.ui.shell.main_window import MainWindow
from voicelab_gui.ui.theme import apply_theme

T = TypeVar("T")


def in_window(project: Path, steps: Callable[[MainWindow], Awaitable[T]]) -> T:
    """Open `project` in Run mode, await `steps(window)`, close the window and return the result."""

    async def session() -> T:
        window = MainWindow(project)
        window.show()
        # Run mode is built on first use. Showing it here keeps that cost out of the measurement.
        window.show_mode("live")
        await asyncio.sleep(3)
        result = await steps(window)
        window.close()
        await window.wait_closed()
        return result

    with tempfile.TemporaryDirectory() as home:
        os.environ["VOICELAB_HOME"] = home
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        app = QApplication(["benchmark"])
        apply_theme("light")
        return run_in_qt(app, session())
