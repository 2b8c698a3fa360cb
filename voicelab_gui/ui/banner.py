"""One strip across the window for progress, news and trouble, and the jobs that report to it."""

import asyncio
import logging
from collections.abc import Coroutine
from typing import Any

from PySide6.QtWidgets import QFrame, QProgressBar

from voicelab_gui.core.errors import VoiceLabError, describe
from voicelab_gui.ui.widgets import icon_button, label, row, selectable, with_role

_MOST_LINES = 4


class Banner(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.text = selectable(label(wrap=True))
        self._bar = QProgressBar(textVisible=False)
        self._bar.setFixedWidth(220)
        layout = row(self.text, self._bar, icon_button("close", "Dismiss", self.hide), margin=8)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._jobs: set[asyncio.Task[None]] = set()
        self.hide()

    def tell(self, text: str, role: str = "notice") -> None:
        lines = text.splitlines()
        more = [f"… and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
        self.text.setText("\n".join([*lines[:_MOST_LINES], *more]))
        self._bar.hide()
        with_role(self, role).show()

    def warn(self, text: str) -> None:
        self.tell(text, "trouble")

    def progress(self, text: str, fraction: float | None) -> None:
        self.tell(text)
        self._bar.setRange(0, 0 if fraction is None else 100)
        self._bar.setValue(round(100 * (fraction or 0)))
        self._bar.show()

    def forget_trouble(self) -> None:
        if self.property("role") == "trouble":
            self.hide()

    def end_progress(self) -> None:
        if not self._bar.isHidden():
            self.hide()

    def start(self, job: Coroutine[Any, Any, object]) -> None:
        """Run `job` in the background. If it fails, say why here."""

        async def reported() -> None:
            try:
                await job
            except Exception as error:
                if not isinstance(error, VoiceLabError):
                    logging.getLogger(__name__).exception("A job of the window failed")
                self.warn(describe(error))

        task = asyncio.ensure_future(reported())
        self._jobs.add(task)
        task.add_done_callback(self._jobs.discard)

    async def finish_jobs(self) -> None:
        await asyncio.gather(*self._jobs, return_exceptions=True)
