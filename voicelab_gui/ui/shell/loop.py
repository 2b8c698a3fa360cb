"""Runs a coroutine inside Qt's event loop."""

import asyncio
import gc
from collections.abc import Coroutine
from typing import Any, TypeVar

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication
from qasync import QEventLoop

T = TypeVar("T")


def run_in_qt(app: QApplication, work: Coroutine[Any, Any, T]) -> T:
    app.setQuitOnLastWindowClosed(False)  # The engine still has to hang up.
    # Python collects garbage in whichever thread is running, and a widget that is freed in a
    # worker thread crashes Qt. This collects on a timer, in the window's thread only.
    collector = GarbageCollector(interval=1.0)
    try:
        with asyncio.Runner(loop_factory=lambda: QEventLoop(app)) as runner:
            return runner.run(work)
    finally:
        collector.timer.stop()
        del collector
        app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        gc.enable()
