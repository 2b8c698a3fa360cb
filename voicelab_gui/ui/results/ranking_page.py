"""The Ranking tab of Results mode, which orders each suite's agents by pass rate."""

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

_COLUMN_TITLES = (
    "Agent",
    "Pass rate (95% interval)",
    "Versus top agent",
    "Metrics that ran",
    "Median latency",
    "Cost per call",
)
_MAX_SUITES = 20
_MAX_VISIBLE_ROWS = 12
_STATUS_BY_VERDICT = {
    "worse": "fail",
    "same": "pass",
    "better": "pass",
    "inconclusive": "ambiguous",
}


class RankingPage(ScrollPage):
    """Shows a table for each suite that ranks its agents by the pass rate of their latest run."""

    comparison_requested = Signal(object, object)
    """Emitted with the two agents to compare, as A and B. The top agent may be either side."""

    def __init__(self, latest: Sequence[AgentSummary], tasks: TaskRunner) -> None:
        super().__init__(spacing=10)
        self.add(label("Loading…", "hint"))
        tasks.start(self, self._load_rankings(latest))

    async def _load_rankings(self, latest: Sequence[AgentSummary]) -> None:
        rankings = await run_in_thread(lambda: list(islice(rank_agents(latest), _MAX_SUITES + 1)))
        self.clear()
        for ranking in rankings[:_MAX_SUITES]:
            self.add(label(ranking.suite, "title", wrap=True))
            conclusion = make_selectable(label(ranking.conclusion, wrap=True))
            self.add(frame(row(conclusion, margin=10), "notice"))
            self.add(self._make_table(ranking))
            unapplied = [metric for agent in ranking.agents for metric in agent.entry.never_applied]
            if unapplied:
                self.add(
                    make_selectable(
                        label(format_unapplied_warnings(unapplied), "warning", wrap=True)
                    )
                )
        hint = (
            "Agents are ranked by their latest run. "
            "Double-click an agent to compare it with the top agent."
        )
        if len(rankings) > _MAX_SUITES:
            hint += " Use the filters to see older suites."
        self.add(label(hint, "hint", wrap=True))

    def _make_table(self, ranking: Ranking) -> QTableView:
        agents = ranking.agents
        rows = [_make_row(agent, is_leader=agent is agents[0]) for agent in agents]
        view = make_static_table(
            f"Ranking of agents in the suite {ranking.suite}", _COLUMN_TITLES, rows, (100,)
        )
        view.setFixedHeight(40 + 26 * min(_MAX_VISIBLE_ROWS, len(rows)))
        for number, title in enumerate(_COLUMN_TITLES):
            fit_column(view, number, (title, *(cells[number].text for cells in rows)))
        view.activated.connect(
            lambda index: self._request_comparison(agents[0], agents[index.row()])
        )
        return view

    def _request_comparison(self, leader: RankedAgent, other: RankedAgent) -> None:
        # A comparison lists the scenarios in which B is worse, so an agent that is worse only in
        # some scenarios must be B.
        a, b = (leader, other) if other.is_worse_only_in_some_scenarios else (other, leader)
        self.comparison_requested.emit(a.entry, b.entry)


def _make_row(agent: RankedAgent, *, is_leader: bool) -> list[TableCell]:
    entry = agent.entry
    unjudged = [
        f"{count:,} {outcome}"
        for outcome in ("invalid", "error")
        if (count := entry.counts[outcome])
    ]
    comparison = agent.comparison_to_leader
    comparison_status = _STATUS_BY_VERDICT[comparison.verdict] if comparison else ""
    return [
        TableCell(agent.name),
        TableCell(", ".join([str(entry.rate or "–"), *unjudged]), "error" if unjudged else ""),
        TableCell("") if is_leader else TableCell(agent.comparison_text, comparison_status),
        TableCell(entry.coverage_text, "error" if entry.never_applied else ""),
        TableCell(format_chart_value(entry.latency_ms, "ms")),
        TableCell(format_chart_value(entry.cost_usd, "usd")),
    ]
