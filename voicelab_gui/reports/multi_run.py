"""Builds charts and tables that compare agents across runs, such as pass rate against cost."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from voicelab_gui.evaluation.statistics.pass_rates import Tally
from voicelab_gui.evaluation.statistics.rate_comparison import compare_rates
from voicelab_gui.reports.charts import (
    Bar,
    BarChart,
    ChartUnit,
    Plot,
    PlotPoint,
    format_chart_value,
)
from voicelab_gui.reports.comparison import DEFAULT_MARGIN
from voicelab_gui.reports.run_digest import AgentSummary
from voicelab_gui.util.text import format_count

AGGREGATIONS = ("mean", "pass@1", "pass@k", "pass^k")


@dataclass(frozen=True)
class GridCell:
    """A table cell that shows how many of an agent's calls passed in one scenario.

    It holds the count for the latest run, and for an earlier run if there is one.
    """

    now: Tally
    before: Tally | None

    @property
    def change(self) -> str:
        """Text such as "▲ was 2/5" if the pass rate differs from the earlier run's, or else "".

        The difference is not tested for significance.
        """
        if not self.before or self.before.rate == self.now.rate:
            return ""
        return (
            f"{'▲' if self.now.rate > self.before.rate else '▼'} was "
            f"{self.before.passes}/{self.before.calls}"
        )

    def __str__(self) -> str:
        return f"{self.now.passes}/{self.now.calls}  {self.change}".strip()


class MultiRunSummary:
    """Builds the charts and tables that compare agents across runs.

    The runs of one agent on one suite form a series. The trend plot shows every run of a series,
    and everything else uses only its latest run.
    """

    def __init__(self, entries: Sequence[AgentSummary], baseline: Path | None = None) -> None:
        self._baseline = baseline
        self._series: dict[tuple[str, str, str], list[AgentSummary]] = {}
        for entry in sorted(entries, key=lambda entry: entry.started):
            key = entry.suite, entry.system.agent, entry.system.pipeline
            self._series.setdefault(key, []).append(entry)
        self.latest_entries = [series[-1] for series in self._series.values()]

    @cached_property
    def series_names(self) -> list[str]:
        """The chart legend's labels: each agent's name, plus its suite and pipeline if those vary.

        A pipeline is how the agent handles speech, such as "speech to speech".
        """
        suites_vary = len({suite for suite, _, _ in self._series}) > 1
        pipelines_vary = len({pipeline for _, _, pipeline in self._series}) > 1
        names = []
        for suite, agent, pipeline in self._series:
            parts = [agent]
            if suites_vary:
                parts.append(suite)
            if pipelines_vary:
                parts.append(pipeline)
            names.append(" · ".join(parts))
        return names

    def build_trade_off_plots(self, aggregation: str = "mean") -> list[Plot]:
        """Return scatter plots that compare agents on pairs of figures, such as quality and cost.

        They plot the experience score against the accuracy score, and pass rate against both cost
        and latency. `aggregation` is one of `AGGREGATIONS`, and applies only to the first plot.
        """

        def rate(entry: AgentSummary) -> float | None:
            return entry.rate.value if entry.rate else None

        def composite(name: str) -> Callable[[AgentSummary], float | None]:
            return lambda entry: entry.sides[name].get(aggregation)

        needs = (
            "both a timing metric and a metric of another kind"
            if aggregation == "mean"
            else "all six metrics of the EVA benchmark"
        )
        return [
            self._build_scatter_plot(
                "Experience",
                "Accuracy",
                "share",
                composite("accuracy"),
                composite("experience"),
                f"This chart needs a run that has {needs}.",
            ),
            self._build_scatter_plot(
                "Pass rate",
                "Cost per call",
                "usd",
                lambda entry: entry.cost_usd,
                rate,
                "No agent in these runs has a known cost.",
            ),
            self._build_scatter_plot(
                "Pass rate",
                "Median latency",
                "ms",
                lambda entry: entry.latency_ms,
                rate,
                "No call in these runs has a measured latency.",
            ),
        ]

    def build_trend_plot(self) -> Plot:
        points = [
            PlotPoint(
                entry.started.timestamp(),
                rate.value,
                self.series_names[series],
                series,
                interval=(rate.low, rate.high),
            )
            for series, entries in enumerate(self._series.values())
            for entry in entries
            if (rate := entry.rate)
        ]
        empty_message = "No call in these runs passed or failed."
        return Plot("Pass rate over time", "", "time", points, empty_message)

    def build_metric_charts(self) -> list[BarChart]:
        """Return a bar chart for each metric, with each agent's mean score on each suite."""
        charts: dict[str, list[Bar]] = {}
        for series, entry in enumerate(self.latest_entries):
            for name, estimate in entry.metrics.items():
                charts.setdefault(name, []).append(Bar(self.series_names[series], estimate, series))
        return [BarChart(name, bars) for name, bars in charts.items()]

    def build_scenario_grid(self) -> dict[str, list[GridCell | None]]:
        """Return a table of passes, with a row per scenario and a column per agent and suite.

        Each cell also shows the change since the baseline run. If there is no baseline, it shows
        the change since the previous run.
        """
        rows: dict[str, list[GridCell | None]] = {}
        for series, (*earlier, entry) in enumerate(self._series.values()):
            baselines = [other for other in earlier if other.run == self._baseline]
            before = (baselines or earlier)[-1].scenarios if earlier else {}
            for name, tally in entry.scenarios.items():
                row = rows.setdefault(name, [None] * len(self.latest_entries))
                row[series] = GridCell(tally, before.get(name))
        return rows

    def describe_cheapest_agent(self) -> str:
        """Say which is the cheapest agent that is as good as the best, or why that is unknown.

        Only agents that ran the same suite or scenarios as the newest run are considered.
        """
        judged = [
            (name, entry)
            for name, entry in zip(self.series_names, self.latest_entries, strict=True)
            if entry.rate
        ]
        newest = max((entry for _, entry in judged), key=lambda entry: entry.started, default=None)
        candidates = [
            (name, entry)
            for name, entry in judged
            if newest
            and (entry.suite == newest.suite or entry.scenarios.keys() == newest.scenarios.keys())
            and entry.scenarios.keys() & newest.scenarios.keys()
        ]
        priced = sorted(
            (pair for pair in candidates if pair[1].cost_usd is not None),
            key=lambda pair: pair[1].cost_usd or 0,
        )
        if len(priced) < 2:
            return (
                "To find the cheapest agent that is good enough, run at least two agents with "
                "known costs on the same scenarios."
            )
        best_name, best = max(
            [*priced, *candidates], key=lambda pair: pair[1].rate.value if pair[1].rate else 0
        )
        caveat = ""
        for name, entry in priced:
            cost = f"{format_chart_value(entry.cost_usd, 'usd')} per call"
            if entry is best:
                summary = f"{caveat}{name} has the highest pass rate, at {cost}."
                return summary if caveat else f"{summary} No cheaper agent is as good."
            if not (comparison := compare_rates(entry.pair_scenarios(best), DEFAULT_MARGIN)):
                caveat = caveat or (
                    f"{name} cannot be compared with {best_name}, because no scenario has a "
                    "passed or failed call for both. "
                )
                continue
            if comparison.verdict == "same":
                return (
                    f"{caveat}{name}, at {cost}, is the cheapest agent whose pass rate is shown to "
                    f"be within {100 * DEFAULT_MARGIN:g} percentage points of the best, "
                    f"{best_name}."
                )
            if comparison.verdict == "inconclusive" and not caveat:
                more = format_count(comparison.more_calls_needed, "more call")
                caveat = (
                    f"It is not yet clear whether {name}, at {cost}, is as good as {best_name}. "
                    f"Finding out would take about {more}. "
                )
        return caveat.strip() or (
            f"{best_name} has the highest pass rate, and every agent with a known cost is worse."
        )

    def _build_scatter_plot(
        self,
        y_name: str,
        x_name: str,
        unit: ChartUnit,
        get_x: Callable[[AgentSummary], float | None],
        get_y: Callable[[AgentSummary], float | None],
        empty_message: str,
    ) -> Plot:
        """Build a scatter plot with one point for each agent's latest run of each suite.

        A point is marked as best unless another agent on the same suite is better on one axis and
        at least as good on the other.
        """
        sign = 1 if unit == "share" else -1
        known = [
            (series, entry.suite, x, y)
            for series, entry in enumerate(self.latest_entries)
            if (x := get_x(entry)) is not None and (y := get_y(entry)) is not None
        ]

        def is_best(suite: str, x: float, y: float) -> bool:
            return not any(
                (other_x, other_y) != (x, y) and sign * other_x >= sign * x and other_y >= y
                for _, other_suite, other_x, other_y in known
                if other_suite == suite
            )

        points = [
            PlotPoint(x, y, self.series_names[series], series, is_best(suite, x, y))
            for series, suite, x, y in known
        ]
        return Plot(f"{y_name} against {x_name.lower()}", x_name, unit, points, empty_message)
