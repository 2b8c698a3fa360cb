"""A mode's one long job at a time, in a process of its own, with its progress in the banner."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from PySide6.QtWidgets import QWidget

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.threads import cancel_and_wait
from voicelab_gui.runner.errand import run_errand
from voicelab_gui.ui.widgets import button
from voicelab_gui.ui.workspace import Workspace

T = TypeVar("T")


class Errands:
    def __init__(self, workspace: Workspace, starters: Sequence[QWidget]) -> None:
        """The `starters` are disabled while a job runs. Place `cancel_button` too."""
        self._workspace, self._starters = workspace, starters
        self._job: asyncio.Task[Any] | None = None
        self.cancel_button = button("Cancel", lambda: self._job and self._job.cancel(), "stop")
        self.cancel_button.hide()

    def require_idle(self) -> None:
        if self._job:
            raise InputError("Another job is going on here. Cancel it, or wait for it to end.")

    async def run(self, job: Callable[..., Awaitable[T]], *arguments: object) -> T | None:
        """None if the user cancelled it."""
        self.require_idle()
        folder, banner = self._workspace.folder, self._workspace.banner
        banner.progress("Starting", None)
        prompts = self._workspace.loader.prompts(folder)
        task = self._job = asyncio.ensure_future(
            run_errand(
                job, *arguments, project=folder, prompts=prompts, on_progress=banner.progress
            )
        )
        self._show_busy()
        try:
            await asyncio.wait([task])
        finally:
            await cancel_and_wait(task)
            self._job = None
            self._show_busy()
            banner.end_progress()
        return None if task.cancelled() else task.result()

    def _show_busy(self) -> None:
        self.cancel_button.setVisible(self._job is not None)
        for each in self._starters:
            each.setEnabled(self._job is None)
