"""The panel that shows a run's warnings and Resume button, above the list of calls."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.store.locks import is_running
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.ui.live.run_model import RunModel, RunTotals
from voicelab_gui.ui.widgets.basic import MessageLabel, button, column
from voicelab_gui.ui.widgets.metric_summary import MetricSummaryNote
from voicelab_gui.util.text import format_count

_MAX_NOTICES_SHOWN = 2


class RunNotes(QWidget):
    """Shows a run's warnings and how many metrics ran, and offers to resume an unfinished run."""

    resume_requested = Signal()

    def __init__(self, model: RunModel) -> None:
        super().__init__()
        self._model = model
        self.notes_label = MessageLabel()
        self.remaining_label = MessageLabel()
        self.metrics_note = MetricSummaryNote(is_narrow=True)
        self.resume_button = button("Resume", self.resume_requested.emit, "play", "primary")
        self.resume_button.setToolTip("Run the remaining calls. Finished calls are kept.")
        self.setLayout(
            column(self.metrics_note, self.notes_label, self.remaining_label, self.resume_button)
        )
        model.notices_changed.add(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        run = self._model.run
        totals = self._model.totals
        remaining = ""
        can_resume = False
        if run and totals and run.info.can_be_resumed:
            can_resume = not is_running(run.path)
            if can_resume:
                remaining = _describe_remaining_calls(run, totals)
            else:
                remaining = "This run is still in progress in another window or terminal."
        self.remaining_label.show_message(remaining, "muted")
        self.resume_button.setVisible(can_resume)
        self.metrics_note.show_summary(totals.metric_summary if totals else None)

        notices = self._model.notices if run else []
        lines = notices[:_MAX_NOTICES_SHOWN]
        if len(notices) > _MAX_NOTICES_SHOWN:
            lines.append(
                f"Open this run in Results for more warnings "
                f"({len(notices) - _MAX_NOTICES_SHOWN} not shown here)."
            )
        self.notes_label.show_message("\n".join(lines), "warning")
        self.setVisible(bool(notices or remaining or self.metrics_note.counts.text()))


def _describe_remaining_calls(run: RunFolder, totals: RunTotals) -> str:
    sentences = []
    if run.info.counts is None:
        sentences.append("This run was interrupted.")
    if totals.unfinished_count:
        sentences.append(f"{format_count(totals.unfinished_count, 'call')} left to run.")
    return " ".join(sentences)
