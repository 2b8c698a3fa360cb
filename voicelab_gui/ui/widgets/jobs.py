"""A button for something slow, with its progress and its outcome beside it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from PySide6.QtWidgets import QPushButton, QWidget

from voicelab_gui.core.errors import InputError, VoiceLabError, describe_error
from voicelab_gui.runner.ipc.subprocess_job import run_in_subprocess
from voicelab_gui.ui.icons import icon
from voicelab_gui.ui.widgets.basic import MessageLabel, button, with_role
from voicelab_gui.ui.workspace import Workspace
from voicelab_gui.util.threads import cancel_and_wait

T = TypeVar("T")


class SubprocessJobRunner:
    def __init__(self, workspace: Workspace, start_buttons: Sequence[QWidget]) -> None:
        """The `starters` are disabled while a job runs. Place `cancel_button` too."""
        self._workspace, self._starters = workspace, start_buttons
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
        banner.show_progress("Starting", None)
        prompts = self._workspace.loader.load_prompts(folder)
        task = self._job = asyncio.ensure_future(
            run_in_subprocess(
                job, *arguments, project=folder, prompts=prompts, on_progress=banner.show_progress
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


class JobButton(QPushButton):
    """While the job runs, the button cancels it. So does closing its form. Place `remark` too."""

    def __init__(
        self,
        text: str,
        icon_name: str,
        workspace: Workspace,
        job: Callable[[], Awaitable[str]],
        *,
        primary: bool = False,
        success_role: str = "good",
    ) -> None:
        """`role` is the look of what the job says when it has worked."""
        self._role = success_role
        self._colour = ("#ffffff",) if primary else ()
        self._look = text, icon(icon_name, *self._colour)
        super().__init__(self._look[1], text)
        with_role(self, "primary" if primary else "")
        self.message_label = MessageLabel()
        self._workspace = workspace
        self._job = job
        running: list[asyncio.Task[None]] = []
        self._running = running
        self.clicked.connect(self._start_or_cancel)
        self.destroyed.connect(lambda: running and running.pop().cancel())

    async def run_in_subprocess(self, job: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        def show(text: str, fraction: float | None) -> None:
            self.message_label.show_message(
                f"{text} {fraction:.0%}" if fraction else f"{text}…", "hint"
            )

        project = self._workspace.folder
        prompts = self._workspace.loader.load_prompts(project)
        return await run_in_subprocess(
            job, *arguments, project=project, prompts=prompts, on_progress=show
        )

    def _start_or_cancel(self) -> None:
        if self._running:
            self._running.pop().cancel()
            self._finish("", "hint")
            return
        self.setText("Cancel")
        self.setIcon(icon("stop", *self._colour))
        self.message_label.show_message("Working…", "hint")
        self._running.append(self._workspace.banner.start_job(self._run(), cancel_on_close=True))

    async def _run(self) -> None:
        try:
            outcome = await self._job(), self._role
        except VoiceLabError as error:
            logging.getLogger(__name__).warning("%s: %s", self._look[0], describe_error(error))
            outcome = describe_error(error), "error"
        except Exception:
            self._finish("", "hint")
            raise
        self._finish(*outcome)

    def _finish(self, text: str, role: str) -> None:
        self._running.clear()
        self.setText(self._look[0])
        self.setIcon(self._look[1])
        self.message_label.show_message(text, role)
