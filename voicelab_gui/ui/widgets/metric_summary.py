"""Says how many of a run's checks ran, and warns of those that applied in no call."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from voicelab_gui.reports.metric_coverage import MetricCoverage, UnappliedMetric
from voicelab_gui.ui.widgets.basic import MessageLabel, column
from voicelab_gui.util.text import quote_names

_MAX_SHOWN = 3
_MAX_WARNING_LENGTH = 300


class MetricSummaryNote(QWidget):
    def __init__(self, *, is_narrow: bool = False) -> None:
        """A narrow note, for a side bar, has a line for each sentence and a shorter warning."""
        super().__init__()
        self._warn = _names_text if is_narrow else format_unapplied_warnings
        self._separator = "\n" if is_narrow else " "
        self.counts, self.warnings = MessageLabel(), MessageLabel()
        self.setLayout(column(self.counts, self.warnings, spacing=4))

    def show_summary(self, checks: MetricCoverage | None) -> None:
        self.counts.show_message(
            self._separator.join(checks.sentences()) if checks else "", "muted"
        )
        unapplied = checks.never_applied if checks else []
        self.warnings.show_message(self._warn(unapplied) if unapplied else "", "warning")


def format_unapplied_warnings(checks: Sequence[UnappliedMetric]) -> str:
    """Return a line for each of the first few checks, and say how many more there are."""
    lines = [check.message()[:_MAX_WARNING_LENGTH] for check in checks[:_MAX_SHOWN]]
    if len(checks) > _MAX_SHOWN:
        lines.append(f"{len(checks) - _MAX_SHOWN:,} more applied in no call. A report lists them.")
    return "\n".join(lines)


def _names_text(checks: Sequence[UnappliedMetric]) -> str:
    names = list(dict.fromkeys(check.name for check in checks))
    more = f" and {len(names) - _MAX_SHOWN:,} more" if len(names) > _MAX_SHOWN else ""
    return f"Warning: {quote_names(names[:_MAX_SHOWN])}{more} never applied. Results says why."
