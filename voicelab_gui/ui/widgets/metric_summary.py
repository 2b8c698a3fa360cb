"""A note that says how many of a run's metrics ran, and warns of metrics that never applied."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from voicelab_gui.reports.metric_coverage import MetricCoverage, UnappliedMetric
from voicelab_gui.ui.widgets.basic import MessageLabel, column
from voicelab_gui.util.text import format_count, quote_names

_MAX_SHOWN = 3
_MAX_WARNING_LENGTH = 300


class MetricSummaryNote(QWidget):
    """A note that says how many metrics (checks on a call) ran, and which applied to no call.

    Pass `is_narrow=True` to fit the note into a sidebar, with one sentence per line and a shorter
    warning.
    """

    def __init__(self, *, is_narrow: bool = False) -> None:
        super().__init__()
        self._format_warning = _format_short_warning if is_narrow else format_unapplied_warnings
        self._separator = "\n" if is_narrow else " "
        self.counts = MessageLabel()
        self.warnings = MessageLabel()
        self.setLayout(column(self.counts, self.warnings, spacing=4))

    def show_summary(self, coverage: MetricCoverage | None) -> None:
        self.counts.show_message(
            self._separator.join(coverage.sentences()) if coverage else "", "muted"
        )
        unapplied = coverage.never_applied if coverage else []
        self.warnings.show_message(self._format_warning(unapplied) if unapplied else "", "warning")


def format_unapplied_warnings(metrics: Sequence[UnappliedMetric]) -> str:
    """Return a warning for each metric that did not apply to any call in a run.

    Only the first few metrics are named. The last line counts the remaining metrics.
    """
    lines = [metric.message()[:_MAX_WARNING_LENGTH] for metric in metrics[:_MAX_SHOWN]]
    if len(metrics) > _MAX_SHOWN:
        more = format_count(len(metrics) - _MAX_SHOWN, "more metric")
        lines.append(f"{more} did not apply to any call. Export a report for the full list.")
    return "\n".join(lines)


def _format_short_warning(metrics: Sequence[UnappliedMetric]) -> str:
    names = list(dict.fromkeys(metric.name for metric in metrics))
    more = f" and {len(names) - _MAX_SHOWN:,} more" if len(names) > _MAX_SHOWN else ""
    listed = quote_names(names[:_MAX_SHOWN]) + more
    return f"Warning: {listed} did not apply to any call. The Results view says why."
