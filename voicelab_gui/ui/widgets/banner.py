"""One strip across the window for progress, news and trouble, and the jobs that report to it."""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from textwrap import shorten
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QProgressBar

from voicelab_gui.core.errors import VoiceLabError, describe_error
from voicelab_gui.ui.widgets.basic import (
    button,
    icon_button,
    label,
    make_selectable,
    row,
    with_role,
)
from voicelab_gui.ui.widgets.dialogs import show_text_dialog

_MOST_LINES = 3
_LONGEST_LINE = 330


class Banner(QFrame):
    job_ended = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.text = make_selectable(label(wrap=True))
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._bar.setFixedWidth(220)
        self._whole = ""
        self._is_error = False
        self.show_all_button = button("Show all", self._show_all)
        layout = row(
            self.text,
            self._bar,
            self.show_all_button,
            icon_button("close", "Dismiss", self.hide),
            margin=8,
        )
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._jobs: dict[asyncio.Task[None], bool] = {}
        self.hide()

    @property
    def is_showing_error(self) -> bool:
        return self._is_error and not self.isHidden()

    def show_message(self, text: str) -> None:
        self._show(text, is_error=False)

    def _show(self, text: str, *, is_error: bool) -> None:
        self._is_error = is_error
        lines = text.splitlines()
        shown = [shorten(line, _LONGEST_LINE, placeholder="…") for line in lines[:_MOST_LINES]]
        self.text.setText("\n".join(shown))
        self._whole = text
        self.show_all_button.setVisible(
            len(lines) > _MOST_LINES or any(len(x) > _LONGEST_LINE for x in lines)
        )
        self._bar.hide()
        with_role(self, "error-banner" if is_error else "notice").show()

    def _show_all(self) -> None:
        self.start_job(
            show_text_dialog(self.window(), "Voice Lab", self._whole.replace("\n", "\n\n")),
            cancel_on_close=True,
        )

    def show_error(self, text: str) -> None:
        logging.getLogger(__name__).warning("%s", text)
        self._show(text, is_error=True)

    def show_progress(self, text: str, fraction: float | None) -> None:
        self.show_message(text)
        self._bar.setRange(0, 0 if fraction is None else 100)
        self._bar.setValue(round(100 * (fraction or 0)))
        self._bar.show()

    def clear_error(self) -> None:
        if self.is_showing_error:
            self.hide()

    def end_progress(self) -> None:
        if not self._bar.isHidden():
            self.hide()

    def start_job(
        self, job: Coroutine[Any, Any, object], *, cancel_on_close: bool = False
    ) -> asyncio.Task[None]:
        """Run `job` in the background. If it fails, say why here.

        Closing the window waits for it, unless it is `expendable`.
        """

        async def reported() -> None:
            try:
                await job
            except Exception as error:
                if is_ours := not isinstance(error, VoiceLabError):
                    logging.getLogger(__name__).exception("A job of the window failed")
                self.show_error(describe_error(error) + "\nHelp › Log has the details." * is_ours)
            self.job_ended.emit()

        task = asyncio.ensure_future(reported())
        self._jobs[task] = cancel_on_close
        task.add_done_callback(self._jobs.pop)
        task.add_done_callback(lambda _: job.close())  # It may be cancelled before it begins.
        return task

    def make_job_callback(
        self, job: Callable[[], Coroutine[Any, Any, object]]
    ) -> Callable[[], None]:
        """For a button or a menu."""

        def start() -> None:
            self.clear_error()
            self.start_job(job())

        return start

    async def finish_jobs(self) -> None:
        for task in (task for task, expendable in self._jobs.items() if expendable):
            task.cancel()
        await asyncio.gather(*self._jobs, return_exceptions=True)
