"""A call's outcome, each metric's score and reason, and its figures."""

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

_MEANINGS = {
    "invalid": "The simulated caller broke its brief. This says nothing about the agent.",
    "error": "The call could not be judged, so it is neither a pass nor a fail.",
}
_MOST_LINKS = 3
_LONGEST_BRIEF = 4000
_TIMINGS = {
    "greeting_ms": ("Greeting", "{:,} ms"),
    "dead_air_ms": ("Longest silence", "{:,} ms"),
    "yield_ms": ("Slowest to yield", "{:,} ms"),
    "talk_ratio": ("Agent's share", "{:.0%}"),
    "tester_late_ms": ("Tester late by", "{:,.0f} ms"),
}


class VerdictPane(ScrollPage):
    turn_chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__(spacing=10)
        self.setAccessibleName("Verdict")
        self.setMinimumWidth(240)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._verdict: Verdict | None = None
        self._add_figures()

    def show_pending(self, status: str, metrics: Sequence[str], brief: str = "") -> None:
        self._begin(status, None)
        if brief:
            words = make_selectable(label(brief[:_LONGEST_BRIEF], wrap=True))
            self.add(frame(column(label("Your brief", "caller"), words, margin=10), "caller-turn"))
        self.add(label("Checks run when the call ends.", "hint", wrap=True))
        for name in metrics:
            self.add(_entry("waiting", column(label(name, wrap=True))))
        self._add_figures()

    def show_verdict(self, verdict: Verdict, record: CallRecord, *actions: QWidget) -> None:
        self._begin(verdict.outcome, verdict)
        for action in actions:
            self.add(action)
        if not is_explained_by_scores(verdict, record):
            self.add(make_selectable(label(verdict.reason, wrap=True)))
        if meaning := _MEANINGS.get(verdict.outcome):
            self.add(label(meaning, "muted", wrap=True))
        for name, score in sorted(
            verdict.scores.items(), key=lambda named: (named[1].advisory, named[1].status == "pass")
        ):
            self.add(self._score(name, score))
        self._add_figures()

    def show_statistics(self, record: CallRecord, *, is_usage_complete: bool) -> None:
        """Unless it is `priced`, a call with no record of a request may still have made some."""
        usage = collect_usage(record, self._verdict)
        waits = [reply.latency_ms for reply in find_replies(record) if reply.turn.is_finished]
        cost, timing = (
            total_cost(usage) if usage or is_usage_complete else None,
            summarise_timing(record) or {},
        )
        tokens = sum((used.input_tokens or 0) + (used.output_tokens or 0) for used in usage)
        self._figures.setText(
            "\n".join(
                [
                    f"{median(waits):,.0f} ms" if waits else "–",
                    f"{max(waits):,} ms" if waits else "–",
                    *(_figure(timing.get(key), form) for key, (_, form) in _TIMINGS.items()),
                    f"{tokens:,}",
                    "unknown" if cost is None else f"${cost:.4f}",
                ]
            )
        )

    def _begin(self, status: str, verdict: Verdict | None) -> None:
        self.clear()
        self._verdict = verdict
        self.outcome = label(STATUS_LABELS[status], "title")
        self.add(frame(row(icon_label(status_icon(status), 22), self.outcome, spacing=8)))

    def _score(self, name: str, score: Score) -> QFrame:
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
        turns = score.evidence[:_MOST_LINKS]
        if turns:
            links = (
                link_button(f"Turn {turn}", partial(self.turn_chosen.emit, turn)) for turn in turns
            )
            text.addLayout(row(*links, STRETCH, spacing=0))
        return _entry("advisory" if score.advisory else score.status, text)

    def _add_figures(self) -> None:
        self._figures = label()
        self._figures.setAlignment(Qt.AlignmentFlag.AlignRight)
        names = label(
            "\n".join(
                [
                    "Median reply",
                    "Slowest reply",
                    *(name for name, _ in _TIMINGS.values()),
                    "Tokens",
                    "Model cost",
                ]
            ),
            "hint",
        )
        self.add(frame(row(names, self._figures, margin=10), "card"))


def is_explained_by_scores(verdict: Verdict, record: CallRecord) -> bool:
    """Return whether the verdict's reason would only repeat the reasons of its scores.

    That is so when scores decided the outcome. When the way that the call ended decided it, the
    reason holds something that no score does.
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


def _figure(value: float | None, form: str) -> str:
    return "–" if value is None else form.format(value)


def _entry(status: str, text: QVBoxLayout) -> QFrame:
    return frame(row(icon_label(status_icon(status)), text, spacing=8))
