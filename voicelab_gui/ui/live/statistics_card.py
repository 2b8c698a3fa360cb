"""The card that lists a call's timing, tokens and cost."""

from functools import partial
from statistics import median

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QGridLayout

from voicelab_gui.analysis.latency import explain_latency_caveat, find_replies
from voicelab_gui.analysis.timing import TimedSpan
from voicelab_gui.analysis.timing_summary import find_worst_moments, summarise_timing
from voicelab_gui.core.cost import total_cost
from voicelab_gui.core.events import Usage
from voicelab_gui.core.record import CallRecord
from voicelab_gui.ui.widgets.basic import label, link_button, with_role
from voicelab_gui.util.text import format_duration

_EXPLANATIONS = {
    "Median latency": "The median time from the end of a caller's turn to the agent's first word",
    "Worst latency": "The longest time from the end of a caller's turn to the agent's first word",
    "Slowest answer": 'The longest wait for a real answer, and not a filler such as "One moment"',
    "Greeting delay": "How long the agent took to greet the caller",
    "Longest silence": "The longest silence when the agent should have been speaking",
    "Time to stop talking": "The longest time the agent kept talking after being interrupted",
    "Agent talk share": "The agent's share of the total speaking time",
    "Machine lag": "How far this computer fell behind the call's audio, which can distort timings",
    "Tokens": "The input and output tokens of all AI model requests in this call",
    "Model cost": "The cost of all AI model requests in this call, in US dollars",
}
"""The name and explanation of each statistic, in the order in which they are shown."""
_WORST_MOMENT_KINDS = {
    "Worst latency": "latency",
    "Slowest answer": "answer",
    "Greeting delay": "greeting",
    "Longest silence": "dead_air",
    "Time to stop talking": "yield",
}


class StatisticsCard(QFrame):
    """Shows a call's statistics, such as its latency and cost.

    A figure that comes from one moment, such as the longest silence, is a link to that moment.
    """

    moment_chosen = Signal(object)
    """Emitted with the TimedSpan of the figure that was clicked."""

    def __init__(self) -> None:
        super().__init__()
        self._moments: dict[str, TimedSpan] = {}
        self.figures = {name: label("–") for name in _EXPLANATIONS}
        self.links = {
            name: link_button("", partial(self._choose_moment, kind))
            for name, kind in _WORST_MOMENT_KINDS.items()
        }
        self.caveat = label(role="hint", wrap=True)
        self.caveat.hide()
        grid = QGridLayout(with_role(self, "card"))
        grid.setContentsMargins(10, 10, 10, 10)
        grid.setVerticalSpacing(0)
        for number, (name, explanation) in enumerate(_EXPLANATIONS.items()):
            name_label = label(name, "hint")
            name_label.setToolTip(explanation)
            grid.addWidget(name_label, number, 0)
            self.figures[name].setContentsMargins(0, 1, 5, 1)  # This lines it up with the links.
            grid.addWidget(self.figures[name], number, 1, Qt.AlignmentFlag.AlignRight)
            if link := self.links.get(name):
                link.setToolTip("Show this moment on the timeline")
                link.setAccessibleName(f"{name}: show this moment")
                link.setStyleSheet("padding: 0; border: none")
                link.hide()
                grid.addWidget(link, number, 1, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(self.caveat, len(_EXPLANATIONS), 0, 1, 2)
        self.caveat.setContentsMargins(0, 6, 0, 0)

    def show_call(self, record: CallRecord, usage: list[Usage], *, is_usage_complete: bool) -> None:
        """Show the call's timing, tokens and cost.

        If `is_usage_complete` is false, `usage` may omit model requests. A call with no recorded
        requests then has an unknown cost instead of a cost of zero.
        """
        latencies = [reply.latency_ms for reply in find_replies(record) if reply.turn.is_finished]
        cost = total_cost(usage) if usage or is_usage_complete else None
        timing = summarise_timing(record) or {}
        talk_ratio = timing.get("talk_ratio")
        tokens = sum((used.input_tokens or 0) + (used.output_tokens or 0) for used in usage)
        for name, text in {
            "Median latency": _format_ms(median(latencies) if latencies else None),
            "Agent talk share": "–" if talk_ratio is None else f"{talk_ratio:.0%}",
            "Machine lag": _format_ms(timing.get("tester_late_ms")),
            "Tokens": f"{tokens:,}",
            "Model cost": "unknown" if cost is None else f"${cost:.4f}",
        }.items():
            self.figures[name].setText(text)
        self._moments = find_worst_moments(record)
        for name, kind in _WORST_MOMENT_KINDS.items():
            moment = self._moments.get(kind)
            self.links[name].setText(_format_ms(moment.duration_ms if moment else None))
            self.links[name].setVisible(moment is not None)
            self.figures[name].setVisible(moment is None)
        caveat = explain_latency_caveat(record) if latencies else None
        self.caveat.setText(caveat or "")
        self.caveat.setVisible(bool(caveat))

    def _choose_moment(self, kind: str) -> None:
        self.moment_chosen.emit(self._moments[kind])


def _format_ms(milliseconds: float | None) -> str:
    return "–" if milliseconds is None else format_duration(milliseconds / 1000)
