"""Runs a coroutine inside Qt's event loop."""

import asyncio
import gc
from collections.abc import Coroutine
from typing import Any, TypeVar

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QApplication
from qasync import QEventLoop

T = TypeVar("T")


def _collect_garbage_if_due() -> None:
    counts = zip(gc.get_count(), gc.get_threshold(), strict=True)
    if due := [generation for generation, (count, limit) in enumerate(counts) if count > limit]:
        gc.collect(max(due))


def run_in_qt(app: QApplication, work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine to completion on Qt's event loop, and return its result."""
    # The event loop must outlive the last window, so that calls in progress can hang up.
    app.setQuitOnLastWindowClosed(False)
    # Python collects garbage in whichever thread is running, and a widget that is freed in a
    # worker thread crashes Qt. So garbage is collected on a timer, in the GUI thread only.
    gc.disable()
    collector = QTimer(interval=1000)
    collector.timeout.connect(_collect_garbage_if_due)
    collector.start()
    try:
        with asyncio.Runner(loop_factory=lambda: QEventLoop(app)) as runner:
            return runner.run(work)
    finally:
        collector.stop()
        del collector
        app.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        gc.enable()
