"""How the run in view went, and the offer to finish one that was cut short."""

from dataclasses import dataclass

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.core.problems import counted
from voicelab_gui.reports.checks import CheckSummary, summarise_checks
from voicelab_gui.store.locks import is_running
from voicelab_gui.store.runs import RunFolder
from voicelab_gui.ui.checks_note import ChecksNote
from voicelab_gui.ui.widgets import Remark, button, column

_MOST_SHOWN = 2


@dataclass(frozen=True)
class RunTotals:
    """What can be known of a run only by reading every call. Read it in a thread."""

    checks: CheckSummary
    unfinished: int

    @classmethod
    def read(cls, run: RunFolder) -> "RunTotals":
        return cls(summarise_checks(run), run.unfinished())


class RunNotes(QWidget):
    resume_wanted = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._notes: list[str] = []
        self.remark, self.left = Remark(), Remark()
        self.checks = ChecksNote(is_narrow=True)
        self.resume_button = button("Resume", self.resume_wanted.emit, "play", "primary")
        self.resume_button.setToolTip("Make the calls that are missing. Finished ones are kept.")
        self.setLayout(column(self.checks, self.remark, self.left, self.resume_button))
        self.show_run(None)

    def show_run(self, run: RunFolder | None, totals: RunTotals | None = None) -> None:
        """Show a run's notes. While this window is running it, there are no `totals`."""
        self._notes, left, can_resume = list(run.info.notes) if run else [], "", False
        self.checks.show_checks(totals.checks if totals else None)
        if run and totals and run.info.can_be_resumed:
            can_resume = not is_running(run.path)
            left = f"{counted(totals.unfinished, 'call')} to go." if totals.unfinished else ""
            if run.info.counts is None:
                left = f"This run was cut off. {left}".strip()
            left = left if can_resume else "This run is going on in another process."
        self.left.say(left, "muted")
        self.resume_button.setVisible(can_resume)
        self._show_notes()

    def add(self, note: str) -> None:
        self._notes.append(note)
        self._show_notes()

    def _show_notes(self) -> None:
        more = len(self._notes) - _MOST_SHOWN
        rest = [f"Results has {more} more."] * (more > 0)
        self.remark.say("\n".join([*self._notes[:_MOST_SHOWN], *rest]), "warning")
        self.setVisible(bool(self._notes or self.left.text() or self.checks.counts.text()))
