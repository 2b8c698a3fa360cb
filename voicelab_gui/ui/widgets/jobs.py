"""Controls that start a slow job, show its progress and let the user cancel it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeVar

from PySide6.QtWidgets import QPushButton, QWidget
from shiboken6 import isValid

from voicelab_gui.core.errors import InputError, VoiceLabError, describe_error
from voicelab_gui.runner.ipc.subprocess_job import run_in_subprocess
from voicelab_gui.ui.icons import NEUTRAL_COLOUR, icon
from voicelab_gui.ui.widgets.basic import MessageLabel, button, with_role
from voicelab_gui.ui.workspace import Workspace

T = TypeVar("T")


class SubprocessJobRunner:
    """Runs one slow job at a time in a child process, and shows its progress in a banner.

    The buttons passed as `start_buttons` are disabled while a job runs. This class creates
    `cancel_button`, but the code that uses it must add that button to a layout.
    """

    def __init__(self, workspace: Workspace, start_buttons: Sequence[QWidget]) -> None:
        self._workspace = workspace
        self._start_buttons = start_buttons
        self._deadline: asyncio.Timeout | None = None
        """The timeout around the running job. Cancel stops the job by making it expire at once."""
        self.cancel_button = button("Cancel", self._cancel, "stop")
        self.cancel_button.hide()

    def require_idle(self) -> None:
        """Raise InputError if a job is running."""
        if self._deadline:
            raise InputError(
                "Another job is still running. Cancel it or wait for it, then try again."
            )

    async def run(self, job: Callable[..., Awaitable[T]], *arguments: object) -> T | None:
        """Run a job and return its result, or return None if the user cancels it."""
        self.require_idle()
        folder = self._workspace.folder
        banner = self._workspace.banner
        prompts = self._workspace.loader.load_prompts(folder)
        banner.show_progress("Starting", None)
        deadline = asyncio.timeout(None)
        try:
            async with deadline:
                self._set_deadline(deadline)
                return await run_in_subprocess(
                    job,
                    *arguments,
                    project=folder,
                    prompts=prompts,
                    on_progress=banner.show_progress,
                )
        except TimeoutError:
            if not deadline.expired():
                raise
            return None
        finally:
            if isValid(self.cancel_button):
                self._set_deadline(None)
                banner.end_progress()

    def _cancel(self) -> None:
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(asyncio.get_running_loop().time())

    def _set_deadline(self, deadline: asyncio.Timeout | None) -> None:
        self._deadline = deadline
        self.cancel_button.setVisible(deadline is not None)
        for start_button in self._start_buttons:
            start_button.setEnabled(deadline is None)


class JobButton(QPushButton):
    """A button that starts a slow job, and turns into a Cancel button while the job runs.

    The job's result text or error appears in the label `message_label`, which the button's owner
    must add to a layout. `success_role` names the theme style for the result text. Deleting the
    button cancels the job.
    """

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
        self._success_role = success_role
        self._icon_colour = "#ffffff" if primary else NEUTRAL_COLOUR
        self._idle_text = text
        self._idle_icon = icon(icon_name, self._icon_colour)
        super().__init__(self._idle_icon, text)
        with_role(self, "primary" if primary else "")
        self.message_label = MessageLabel()
        self._workspace = workspace
        self._job = job
        self._task: asyncio.Task[None] | None = None
        self.clicked.connect(self._start_or_cancel)

    async def run_in_subprocess(self, job: Callable[..., Awaitable[T]], *arguments: Any) -> T:
        """Run part of the job in a child process, with its progress in `message_label`."""

        def show_progress(text: str, fraction: float | None) -> None:
            self.message_label.show_message(
                f"{text} {fraction:.0%}" if fraction else f"{text}…", "hint"
            )

        project = self._workspace.folder
        prompts = self._workspace.loader.load_prompts(project)
        return await run_in_subprocess(
            job, *arguments, project=project, prompts=prompts, on_progress=show_progress
        )

    def _start_or_cancel(self) -> None:
        if self._task:
            self._workspace.tasks.cancel(self._task)
            self._finish("", "hint")
            return
        self.setText("Cancel")
        self.setIcon(icon("stop", self._icon_colour))
        self.message_label.show_message("Working…", "hint")
        self._task = self._workspace.tasks.start(self, self._run())

    async def _run(self) -> None:
        try:
            message = await self._job()
        except VoiceLabError as error:
            logging.getLogger(__name__).warning("%s: %s", self._idle_text, describe_error(error))
            self._finish(describe_error(error), "error")
        except Exception:
            self._finish("", "hint")
            raise
        else:
            self._finish(message, self._success_role)

    def _finish(self, message: str, role: str) -> None:
        self._task = None
        self.setText(self._idle_text)
        self.setIcon(self._idle_icon)
        self.message_label.show_message(message, role)
