"""The real window on a project, with no screen unless QT_QPA_PLATFORM names one."""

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
    async def session() -> T:
        window = MainWindow(project)
        window.show()
        window.show_mode("live")  # Built on first use, once; that is not the cost of a run.
        await asyncio.sleep(3)
        found = await steps(window)
        window.close()
        await window.wait_closed()
        return found

    with tempfile.TemporaryDirectory() as home:
        os.environ["VOICELAB_HOME"] = home
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        app = QApplication(["benchmark"])
        apply_theme("light")
        return run_in_qt(app, session())
