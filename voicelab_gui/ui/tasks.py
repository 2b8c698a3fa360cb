"""Starts and cancels a window's asyncio tasks. Every task of a window is started here."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QDialog, QWidget

from voicelab_gui.core.errors import VoiceLabError, describe_error

Work = Coroutine[Any, Any, object]


class TaskRunner(QObject):
    """Runs a window's asyncio tasks, each on behalf of a widget, and reports their errors.

    A task is cancelled when its owner is destroyed, or when the dialog or window that holds its
    owner closes. So a task never resumes normally after its owner has gone, and it may use the
    owner, and any widget that lives as long, after an `await`. Two cases need care:

    - A `finally` block still runs after the owner is destroyed. It must check
      `shiboken6.isValid` before it touches a widget.
    - Work that must not be cut short, such as writing a file, goes through `ui.completion`.

    Example:
        ```python
        async def _count_runs(self) -> None:
            runs = await run_in_thread(lambda: find_runs(self._workspace.folder))
            self.count_label.setText(str(len(runs)))

        workspace.tasks.start(self, self._count_runs())
        ```
    """

    task_ended = Signal()
    """Emitted when a task or a guarded action succeeds or fails, but not when one is cancelled."""

    def __init__(
        self, parent: QObject, show_error: Callable[[str], None], clear_error: Callable[[], None]
    ) -> None:
        super().__init__(parent)
        self._show_error = show_error
        self._clear_error = clear_error
        self._tasks: set[asyncio.Task[None]] = set()
        self._cancelled: set[asyncio.Task[None]] = set()
        self._is_shut_down = False

    def start(self, owner: QWidget, work: Work) -> asyncio.Task[None]:
        """Run `work` in the background for as long as `owner` exists.

        If the window has already closed, the task is cancelled before `work` begins.
        """
        task = asyncio.ensure_future(self._run(work))
        self._tasks.add(task)
        connections = [owner.destroyed.connect(lambda: self.cancel(task))]
        if isinstance(dialog := owner.window(), QDialog):
            connections.append(dialog.finished.connect(lambda: self.cancel(task)))

        def clean_up(_: object) -> None:
            self._tasks.discard(task)
            self._cancelled.discard(task)
            for connection in connections:
                QObject.disconnect(connection)
            work.close()  # Python warns about a coroutine that was cancelled before it began.

        task.add_done_callback(clean_up)
        if self._is_shut_down:
            self.cancel(task)
        return task

    def make_callback(self, owner: QWidget, make_work: Callable[[], Work]) -> Callable[[], None]:
        """Return a callback, for a button or menu item, that runs `make_work()` as a task.

        The callback first clears any error message that the window is showing.
        """

        def start() -> None:
            self._clear_error()
            self.start(owner, make_work())

        return start

    def guard(self, action: Callable[[], object]) -> Callable[[], None]:
        """Wrap the synchronous function `action` so that its errors are shown in the window."""

        def run() -> None:
            self._clear_error()
            try:
                action()
            except Exception as error:
                self._report(error)
            self.task_ended.emit()

        return run

    def cancel(self, task: asyncio.Task[None] | None) -> None:
        """Cancel a task, if it is still running.

        A task is cancelled only once, because a second cancellation would interrupt its clean-up.
        """
        if task is not None and task in self._tasks and task not in self._cancelled:
            self._cancelled.add(task)
            task.cancel()

    def shutdown(self) -> None:
        """Cancel all current and future background tasks, because the window is closing."""
        self._is_shut_down = True
        for task in list(self._tasks):
            self.cancel(task)

    async def wait_until_idle(self) -> None:
        """Wait until every task has ended, including the clean-up of cancelled tasks."""
        while self._tasks:
            await asyncio.wait(self._tasks)

    async def _run(self, work: Work) -> None:
        try:
            await work
        except Exception as error:
            self._report(error)
        self.task_ended.emit()

    def _report(self, error: Exception) -> None:
        if isinstance(error, VoiceLabError):
            self._show_error(describe_error(error))
        else:
            logging.getLogger(__name__).error("A background task failed", exc_info=error)
            self._show_error(f"{describe_error(error)}\nSee Help › Log for details.")
