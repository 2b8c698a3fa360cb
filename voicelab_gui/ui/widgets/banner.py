"""The strip across the window that shows progress, messages and errors."""

import logging
from textwrap import shorten

from PySide6.QtWidgets import QFrame, QProgressBar

from voicelab_gui.ui.tasks import TaskRunner
from voicelab_gui.ui.widgets.basic import (
    button,
    icon_button,
    label,
    make_selectable,
    row,
    with_role,
)
from voicelab_gui.ui.widgets.dialogs import show_text_dialog

_MAX_LINES = 3
_MAX_LINE_LENGTH = 330


class Banner(QFrame):
    """A strip that shows one message, error or progress bar at a time, and is otherwise hidden."""

    def __init__(self) -> None:
        super().__init__()
        self.tasks = TaskRunner(self, self.show_error, self.clear_error)
        """The runner for the window's background tasks. It shows their errors in this banner."""
        self.text = make_selectable(label(wrap=True))
        self._bar = QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._bar.setFixedWidth(220)
        self._full_text = ""
        self._is_error = False
        self.show_all_button = button("Show full message", self._show_full_text)
        layout = row(
            self.text,
            self._bar,
            self.show_all_button,
            icon_button("close", "Dismiss", self.hide),
            margin=8,
        )
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self.hide()

    @property
    def is_showing_error(self) -> bool:
        return self._is_error and not self.isHidden()

    def show_message(self, text: str) -> None:
        self._show(text, is_error=False)

    def show_error(self, text: str) -> None:
        """Show an error, and add it to the log."""
        logging.getLogger(__name__).warning("%s", text)
        self._show(text, is_error=True)

    def show_progress(self, text: str, fraction: float | None) -> None:
        """Show a message with a progress bar. `fraction` is from 0 to 1, or None if unknown."""
        self.show_message(text)
        self._bar.setRange(0, 0 if fraction is None else 100)
        self._bar.setValue(round(100 * (fraction or 0)))
        self._bar.show()

    def clear_error(self) -> None:
        """Hide the banner if it shows an error."""
        if self.is_showing_error:
            self.hide()

    def end_progress(self) -> None:
        """Hide the banner if it shows progress."""
        if not self._bar.isHidden():
            self.hide()

    def _show(self, text: str, *, is_error: bool) -> None:
        self._full_text = text
        self._is_error = is_error
        lines = text.splitlines()
        shown = [shorten(line, _MAX_LINE_LENGTH, placeholder="…") for line in lines[:_MAX_LINES]]
        self.text.setText("\n".join(shown))
        self.show_all_button.setVisible(
            len(lines) > _MAX_LINES or any(len(line) > _MAX_LINE_LENGTH for line in lines)
        )
        self._bar.hide()
        with_role(self, "error-banner" if is_error else "notice").show()

    def _show_full_text(self) -> None:
        text = self._full_text.replace("\n", "\n\n")
        self.tasks.start(self, show_text_dialog(self.window(), "Voice Lab", text))
