"""Says how many of a run's checks ran, and warns of those that applied in no call."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from voicelab_gui.core.problems import quoted
from voicelab_gui.reports.checks import CheckSummary, UnappliedCheck
from voicelab_gui.ui.widgets import Remark, column

_MAX_SHOWN = 3
_MAX_WARNING_LENGTH = 300


class ChecksNote(QWidget):
    def __init__(self, *, is_narrow: bool = False) -> None:
        """A narrow note, for a side bar, has a line for each sentence and a shorter warning."""
        super().__init__()
        self._warn = _names_text if is_narrow else warnings_text
        self._separator = "\n" if is_narrow else " "
        self.counts, self.warnings = Remark(), Remark()
        self.setLayout(column(self.counts, self.warnings, spacing=4))

    def show_checks(self, checks: CheckSummary | None) -> None:
        self.counts.say(self._separator.join(checks.sentences()) if checks else "", "muted")
        unapplied = checks.never_applied if checks else []
        self.warnings.say(self._warn(unapplied) if unapplied else "", "warning")


def warnings_text(checks: Sequence[UnappliedCheck]) -> str:
    """Return a line for each of the first few checks, and say how many more there are."""
    lines = [check.message()[:_MAX_WARNING_LENGTH] for check in checks[:_MAX_SHOWN]]
    if len(checks) > _MAX_SHOWN:
        lines.append(f"{len(checks) - _MAX_SHOWN:,} more applied in no call. A report lists them.")
    return "\n".join(lines)


def _names_text(checks: Sequence[UnappliedCheck]) -> str:
    names = list(dict.fromkeys(check.name for check in checks))
    more = f" and {len(names) - _MAX_SHOWN:,} more" if len(names) > _MAX_SHOWN else ""
    return f"Warning: {quoted(names[:_MAX_SHOWN])}{more} never applied. Results says why."
