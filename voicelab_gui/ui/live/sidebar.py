"""How the run in view went, and the offer to finish one that was cut short."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import QAbstractListModel, Qt, Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.core.outcomes import OUTCOMES
from voicelab_gui.reports.metric_coverage import MetricCoverage, summarise_metric_coverage
from voicelab_gui.store.locks import is_running
from voicelab_gui.store.run_folder import PlannedCall, RunFolder
from voicelab_gui.ui.icons import STATUS_LABELS, status_icon
from voicelab_gui.ui.widgets.basic import MessageLabel, button, column
from voicelab_gui.ui.widgets.metric_summary import MetricSummaryNote
from voicelab_gui.ui.widgets.tables import AnyModelIndex
from voicelab_gui.util.text import format_count

_MOST_SHOWN = 2


class CallListModel(QAbstractListModel):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[PlannedCall] = []
        self.statuses: list[str] = []
        self._rows: dict[str, int] = {}
        self._counts: Counter[str] = Counter()

    def load(self, calls: list[PlannedCall], statuses: list[str]) -> None:
        self.beginResetModel()
        self.calls, self.statuses, self._counts = calls, statuses, Counter(statuses)
        self._rows = {call.id: number for number, call in enumerate(calls)}
        self.endResetModel()

    def set_status(self, call_id: str, status: str) -> int:
        """Returns the call's row."""
        number = self._rows[call_id]
        self._counts[self.statuses[number]] -= 1
        self._counts[status] += 1
        self.statuses[number] = status
        self.dataChanged.emit(self.index(number), self.index(number))
        return number

    def format_counts(self) -> str:
        return " · ".join(f"{self._counts[outcome]:,} {outcome}" for outcome in OUTCOMES)

    def rowCount(self, parent: AnyModelIndex | None = None) -> int:
        return len(self.calls)

    def data(self, index: AnyModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        call, status = self.calls[index.row()], self.statuses[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return f"{call.scenario}\n{STATUS_LABELS[status]} · {call.agent} #{call.repeat}"
        return status_icon(status) if role == Qt.ItemDataRole.DecorationRole else None


@dataclass(frozen=True)
class RunTotals:
    """What can be known of a run only by reading every call. Read it in a thread."""

    metric_summary: MetricCoverage
    unfinished_count: int

    @classmethod
    def read(cls, run: RunFolder) -> "RunTotals":
        return cls(summarise_metric_coverage(run), run.count_unfinished())


class RunNotes(QWidget):
    resume_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._notes: list[str] = []
        self.notes_label, self.remaining_label = MessageLabel(), MessageLabel()
        self.metrics_note = MetricSummaryNote(is_narrow=True)
        self.resume_button = button("Resume", self.resume_requested.emit, "play", "primary")
        self.resume_button.setToolTip("Make the calls that are missing. Finished ones are kept.")
        self.setLayout(
            column(self.metrics_note, self.notes_label, self.remaining_label, self.resume_button)
        )
        self.show_run(None)

    def show_run(self, run: RunFolder | None, totals: RunTotals | None = None) -> None:
        """Show a run's notes. While this window is running it, there are no `totals`."""
        self._notes, left, can_resume = list(run.info.notes) if run else [], "", False
        self.metrics_note.show_summary(totals.metric_summary if totals else None)
        if run and totals and run.info.can_be_resumed:
            can_resume = not is_running(run.path)
            left = (
                f"{format_count(totals.unfinished_count, 'call')} to go."
                if totals.unfinished_count
                else ""
            )
            if run.info.counts is None:
                left = f"This run was cut off. {left}".strip()
            left = left if can_resume else "This run is going on in another process."
        self.remaining_label.show_message(left, "muted")
        self.resume_button.setVisible(can_resume)
        self._show_notes()

    def add(self, note: str) -> None:
        self._notes.append(note)
        self._show_notes()

    def _show_notes(self) -> None:
        more = len(self._notes) - _MOST_SHOWN
        rest = [f"Results has {more} more."] * (more > 0)
        self.notes_label.show_message("\n".join([*self._notes[:_MOST_SHOWN], *rest]), "warning")
        self.setVisible(
            bool(self._notes or self.remaining_label.text() or self.metrics_note.counts.text())
        )
