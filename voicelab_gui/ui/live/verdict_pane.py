"""The pane that shows a call's outcome, each metric's score, and the call's statistics."""

from collections.abc import Sequence
from functools import partial
from typing import assert_never

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QVBoxLayout, QWidget

from voicelab_gui.core.cost import collect_usage
from voicelab_gui.core.outcomes import Score, Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.ui.icons import STATUS_LABELS, status_icon
from voicelab_gui.ui.live.statistics_card import StatisticsCard
from voicelab_gui.ui.widgets.basic import (
    STRETCH,
    CollapsibleSection,
    ScrollPage,
    column,
    frame,
    icon_label,
    label,
    link_button,
    make_selectable,
    row,
)

_OUTCOME_EXPLANATIONS = {
    "invalid": (
        "The simulated caller did not follow its instructions, "
        "so this call does not count for or against the agent."
    ),
    "error": "The call could not be scored, so it is neither a pass nor a fail.",
}
_MAX_TURN_LINKS = 3
_MAX_INSTRUCTION_CHARACTERS = 4000


class VerdictPane(ScrollPage):
    """Shows a call's outcome, its scores with links to their turns, and its statistics."""

    turn_chosen = Signal(int)
    moment_chosen = Signal(object)
    """Emitted with the TimedSpan of a statistic that was clicked."""

    def __init__(self) -> None:
        super().__init__(spacing=10)
        self.setAccessibleName("Verdict")
        self.setMinimumWidth(240)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._verdict: Verdict | None = None
        self._add_statistics()

    def show_pending(self, status: str, metrics: Sequence[str], instructions: str = "") -> None:
        """Show the pane for a call that has no scores yet, listing the metrics that will run.

        `instructions` tells a person who is acting as the caller what to do in the call.
        """
        self._clear_and_show_status(status, None)
        if instructions:
            text = make_selectable(label(instructions[:_MAX_INSTRUCTION_CHARACTERS], wrap=True))
            self.add(
                frame(
                    column(label("Your instructions as the caller", "caller"), text, margin=10),
                    "caller-turn",
                )
            )
        self.add(label("The call will be scored when it ends.", "hint", wrap=True))
        for name in metrics:
            self.add(_make_status_row("waiting", column(label(name, wrap=True))))
        self._add_statistics()

    def show_verdict(self, verdict: Verdict, record: CallRecord, *actions: QWidget) -> None:
        """Show a finished call's outcome, then the buttons in `actions`, then the call's scores."""
        self._clear_and_show_status(verdict.outcome, verdict)
        for action in actions:
            self.add(action)
        if not is_explained_by_scores(verdict, record):
            self.add(make_selectable(label(verdict.reason, wrap=True)))
        if meaning := _OUTCOME_EXPLANATIONS.get(verdict.outcome):
            self.add(label(meaning, "muted", wrap=True))
        for name, score in sorted(
            verdict.scores.items(), key=lambda named: (named[1].advisory, named[1].status == "pass")
        ):
            self.add(self._make_score_row(name, score))
        self._add_statistics()

    def show_statistics(self, record: CallRecord, *, is_usage_complete: bool) -> None:
        """Show the call's timing, tokens and cost. See `StatisticsCard.show_call`."""
        usage = collect_usage(record, self._verdict)
        self.statistics.show_call(record, usage, is_usage_complete=is_usage_complete)

    def _clear_and_show_status(self, status: str, verdict: Verdict | None) -> None:
        self.clear()
        self._verdict = verdict
        self.outcome = label(STATUS_LABELS[status], "title")
        self.add(frame(row(icon_label(status_icon(status), 22), self.outcome, spacing=8)))

    def _make_score_row(self, name: str, score: Score) -> QFrame:
        text = column(label(name, "heading", wrap=True), spacing=2)
        if score.advisory and score.status != "not_applicable":
            text.addWidget(
                label(f"{STATUS_LABELS[score.status]}, but only advisory", "warning", wrap=True)
            )
        text.addWidget(make_selectable(label(score.reason, "hint", wrap=True)))
        if len(score.details) > 1:
            lines = "\n".join(score.details)
            text.addWidget(
                CollapsibleSection(
                    "Details", lambda: make_selectable(label(lines, "hint", wrap=True))
                )
            )
        turns = score.evidence[:_MAX_TURN_LINKS]
        if turns:
            links = (
                link_button(f"Turn {turn}", partial(self.turn_chosen.emit, turn)) for turn in turns
            )
            text.addLayout(row(*links, STRETCH, spacing=0))
        return _make_status_row("advisory" if score.advisory else score.status, text)

    def _add_statistics(self) -> None:
        self.statistics = StatisticsCard()
        self.statistics.moment_chosen.connect(self.moment_chosen)
        self.add(self.statistics)


def is_explained_by_scores(verdict: Verdict, record: CallRecord) -> bool:
    """Return whether the metrics' scores already explain why a call did not pass.

    If they do, the pane hides the verdict's reason, which would only repeat a score. They do not if
    the outcome comes from how the call ended, such as the agent never replying.
    """
    ending = record.end_event
    if ending is None or ending.reason == "no_reply":
        return False
    if all(turn.is_empty for turn in record.turns_by("agent")):
        return False
    deciding = [score for score in verdict.scores.values() if not score.advisory]
    match verdict.outcome:
        case "pass":
            return False
        case "fail":
            return any(score.status == "fail" and not score.about_caller for score in deciding)
        case "invalid":
            caller_failed = any(score.status == "fail" and score.about_caller for score in deciding)
            return caller_failed and ending.reason != "broke_brief"
        case "error":
            is_complete = not record.is_cut_short and not record.script_lines_left
            return is_complete and any(score.status == "error" for score in deciding)
        case _:
            assert_never(verdict.outcome)


def _make_status_row(status: str, text: QVBoxLayout) -> QFrame:
    return frame(row(icon_label(status_icon(status)), text, spacing=8))
