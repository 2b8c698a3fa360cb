"""The pane that shows a call's outcome, each metric's score, and the call's statistics."""

from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import assert_never

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QVBoxLayout, QWidget

from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.analysis.timing_summary import summarise_timing
from voicelab_gui.core.cost import collect_usage, total_cost
from voicelab_gui.core.outcomes import Score, Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.ui.icons import STATUS_LABELS, status_icon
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
from voicelab_gui.util.text import format_duration

_OUTCOME_EXPLANATIONS = {
    "invalid": (
        "The simulated caller did not follow its instructions, "
        "so this call does not count for or against the agent."
    ),
    "error": "The call could not be scored, so it is neither a pass nor a fail.",
}
_MAX_TURN_LINKS = 3
_MAX_INSTRUCTION_CHARACTERS = 4000
_STATISTICS = {
    "Median latency": "The median time from the end of a caller's turn to the agent's reply",
    "Worst latency": "The longest time from the end of a caller's turn to the agent's reply",
    "Greeting delay": "How long the agent took to greet the caller",
    "Longest silence": "The longest silence when the agent should have been speaking",
    "Time to stop talking": "The longest time the agent kept talking after being interrupted",
    "Agent talk share": "The agent's share of the total speaking time",
    "Machine lag": "The longest that this computer fell behind, which can distort call timings",
    "Tokens": "The input and output tokens of all AI model requests in this call",
    "Model cost": "The cost of all AI model requests in this call, in US dollars",
}
"""The name and explanation of each statistic, in the order in which they are shown."""


class VerdictPane(ScrollPage):
    """Shows a call's outcome, its scores with links to their turns, and its statistics."""

    turn_chosen = Signal(int)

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
        """Show a finished call's outcome, then the buttons in `self.actions`, then its scores."""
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
        """Show the call's timing, tokens and cost.

        If `is_usage_complete` is false, the record may omit model requests. A call with no recorded
        requests then has an unknown cost instead of a cost of zero.
        """
        usage = collect_usage(record, self._verdict)
        latencies = [reply.latency_ms for reply in find_replies(record) if reply.turn.is_finished]
        cost = total_cost(usage) if usage or is_usage_complete else None
        timing = summarise_timing(record) or {}
        talk_ratio = timing.get("talk_ratio")
        tokens = sum((used.input_tokens or 0) + (used.output_tokens or 0) for used in usage)
        values = {
            "Median latency": _format_ms(median(latencies) if latencies else None),
            "Worst latency": _format_ms(max(latencies, default=None)),
            "Greeting delay": _format_ms(timing.get("greeting_ms")),
            "Longest silence": _format_ms(timing.get("dead_air_ms")),
            "Time to stop talking": _format_ms(timing.get("yield_ms")),
            "Agent talk share": "–" if talk_ratio is None else f"{talk_ratio:.0%}",
            "Machine lag": _format_ms(timing.get("tester_late_ms")),
            "Tokens": f"{tokens:,}",
            "Model cost": "unknown" if cost is None else f"${cost:.4f}",
        }
        self._statistics_label.setText("\n".join(values[name] for name in _STATISTICS))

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
        self._statistics_label = label()
        self._statistics_label.setAlignment(Qt.AlignmentFlag.AlignRight)
        names = label("\n".join(_STATISTICS), "hint")
        names.setToolTip("\n".join(f"{name}: {meaning}" for name, meaning in _STATISTICS.items()))
        self.add(frame(row(names, self._statistics_label, margin=10), "card"))


def is_explained_by_scores(verdict: Verdict, record: CallRecord) -> bool:
    """Return whether the metrics' scores already explain why a call did not pass.

    The pane uses this to hide the call's overall reason when it would only repeat a score. The
    result is False when the call failed because of how it ended, such as the agent not replying.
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


def _format_ms(milliseconds: float | None) -> str:
    return "–" if milliseconds is None else format_duration(milliseconds / 1000)


def _make_status_row(status: str, text: QVBoxLayout) -> QFrame:
    return frame(row(icon_label(status_icon(status)), text, spacing=8))
