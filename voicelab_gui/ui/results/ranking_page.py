"""Which agent to ship: for each suite, its agents in order."""

from collections.abc import Sequence
from itertools import islice

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTableView

from voicelab_gui.reports.charts import format_chart_value
from voicelab_gui.reports.ranking import RankedAgent, Ranking, rank_agents
from voicelab_gui.reports.run_digest import AgentSummary
from voicelab_gui.ui.tasks import TaskRunner
from voicelab_gui.ui.widgets.basic import ScrollPage, frame, label, make_selectable, row
from voicelab_gui.ui.widgets.metric_summary import format_unapplied_warnings
from voicelab_gui.ui.widgets.tables import TableCell, fit_column, make_static_table
from voicelab_gui.util.threads import run_in_thread

_TITLES = (
    "Agent",
    "Pass rate (95% interval)",
    "Beside the first",
    "Checks that ran",
    "Median reply",
    "Cost of a call",
)
_MOST_SUITES, _MOST_ROWS = 20, 12
_MARKS = {"worse": "fail", "same": "pass", "better": "pass", "inconclusive": "ambiguous"}


class RankingPage(ScrollPage):
    comparison_requested = Signal(object, object)
    """A and B to compare: the first of a suite and the one that was opened, in either order."""

    def __init__(self, latest: Sequence[AgentSummary], tasks: TaskRunner) -> None:
        super().__init__(spacing=10)
        self.add(label("Reading…", "hint"))
        tasks.start(self, self._read(latest))

    async def _read(self, latest: Sequence[AgentSummary]) -> None:
        found = await run_in_thread(lambda: list(islice(rank_agents(latest), _MOST_SUITES + 1)))
        self.clear()
        for ranking in found[:_MOST_SUITES]:
            self.add(label(ranking.suite, "title", wrap=True))
            conclusion = make_selectable(label(ranking.conclusion, wrap=True))
            self.add(frame(row(conclusion, margin=10), "notice"))
            self.add(self._table(ranking))
            unapplied = [check for each in ranking.agents for check in each.entry.never_applied]
            if unapplied:
                self.add(
                    make_selectable(
                        label(format_unapplied_warnings(unapplied), "warning", wrap=True)
                    )
                )
        advice = "Each agent's latest run. Double-click one to compare it with the first."
        more = " A filter shows older suites." * (len(found) > _MOST_SUITES)
        self.add(label(advice + more, "hint", wrap=True))

    def _table(self, ranking: Ranking) -> QTableView:
        placings = ranking.agents
        rows = [_cells(each, is_first=each is placings[0]) for each in placings]
        view = make_static_table(f"Agents on {ranking.suite}", _TITLES, rows, (100,))
        view.setFixedHeight(40 + 26 * min(_MOST_ROWS, len(rows)))
        for number, title in enumerate(_TITLES):
            fit_column(view, number, (title, *(cells[number].text for cells in rows)))
        view.activated.connect(lambda at: self._choose(placings[0], placings[at.row()]))
        return view

    def _choose(self, first: RankedAgent, other: RankedAgent) -> None:
        # A comparison names the scenarios in which B is worse, so such an agent must be B.
        a, b = (first, other) if other.is_worse_only_in_some_scenarios else (other, first)
        self.comparison_requested.emit(a.entry, b.entry)


def _cells(placing: RankedAgent, *, is_first: bool) -> list[TableCell]:
    entry, gap = placing.entry, placing.comparison_to_leader
    unjudged = [f"{n:,} {kind}" for kind in ("invalid", "error") if (n := entry.counts[kind])]
    return [
        TableCell(placing.name),
        TableCell(", ".join([str(entry.rate or "–"), *unjudged]), "error" if unjudged else ""),
        TableCell("")
        if is_first
        else TableCell(placing.comparison_text, _MARKS[gap.verdict] if gap else ""),
        TableCell(entry.coverage_text, "error" if entry.never_applied else ""),
        TableCell(format_chart_value(entry.latency_ms, "ms")),
        TableCell(format_chart_value(entry.cost_usd, "usd")),
    ]
