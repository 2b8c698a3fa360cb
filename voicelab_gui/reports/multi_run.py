"""Many runs at once: trade-offs, a trend, a grid of scenarios, and the cheapest that will do."""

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
    now: Tally
    before: Tally | None

    @property
    def change(self) -> str:
        """An arrow marks a different result, which may be luck."""
        if not self.before or self.before.rate == self.now.rate:
            return ""
        return (
            f"{'▲' if self.now.rate > self.before.rate else '▼'} was "
            f"{self.before.passes}/{self.before.calls}"
        )

    def __str__(self) -> str:
        return f"{self.now.passes}/{self.now.calls}  {self.change}".strip()


class MultiRunSummary:
    """A series is one agent on one suite. Its latest run stands for it, except in the trend."""

    def __init__(self, entries: Sequence[AgentSummary], baseline: Path | None = None) -> None:
        self._entries, self._baseline = sorted(entries, key=lambda entry: entry.started), baseline
        self._series: dict[tuple[str, str, str], list[AgentSummary]] = {}
        for entry in self._entries:
            self._series.setdefault(
                (entry.suite, entry.system.agent, entry.system.pipeline), []
            ).append(entry)
        self.latest_entries = [each[-1] for each in self._series.values()]

    @cached_property
    def series_names(self) -> list[str]:
        """With only the parts that tell them apart."""
        keys = list(self._series)
        kept = [1, *(part for part in (0, 2) if len({key[part] for key in keys}) > 1)]
        return [" · ".join(key[part] for part in kept) for key in keys]

    def build_trade_off_plots(self, aggregation: str = "mean") -> list[Plot]:
        def rate(entry: AgentSummary) -> float | None:
            return entry.rate.value if entry.rate else None

        def side(name: str) -> Callable[[AgentSummary], float | None]:
            return lambda entry: entry.sides[name].get(aggregation)

        needs = (
            "both a timing metric and another"
            if aggregation == "mean"
            else "all six of EVA's metrics"
        )
        return [
            self._scatter(
                "Experience",
                "Accuracy",
                "share",
                side("accuracy"),
                side("experience"),
                f"No run here has {needs}.",
            ),
            self._scatter(
                "Pass rate",
                "Cost of a call",
                "usd",
                lambda entry: entry.cost_usd,
                rate,
                "No agent here has a known cost.",
            ),
            self._scatter(
                "Pass rate",
                "Median reply",
                "ms",
                lambda entry: entry.latency_ms,
                rate,
                "No call here was timed.",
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
        return Plot("Pass rate over time", "", "time", points, "No call here passed or failed.")

    def build_metric_charts(self) -> list[BarChart]:
        found: dict[str, list[Bar]] = {}
        for series, entry in enumerate(self.latest_entries):
            for name, estimate in entry.metrics.items():
                found.setdefault(name, []).append(Bar(self.series_names[series], estimate, series))
        return [BarChart(name, bars) for name, bars in found.items()]

    def build_scenario_grid(self) -> dict[str, list[GridCell | None]]:
        """By scenario, then series. Changes are since the baseline, or else the run before."""
        rows: dict[str, list[GridCell | None]] = {}
        for series, (*earlier, entry) in enumerate(self._series.values()):
            pinned = [each for each in earlier if each.run == self._baseline]
            before = (pinned or earlier)[-1].scenarios if earlier else {}
            for name, tally in entry.scenarios.items():
                rows.setdefault(name, [None] * len(self.latest_entries))[series] = GridCell(
                    tally, before.get(name)
                )
        return rows

    def describe_cheapest_agent(self) -> str:
        """Among the agents that took the same suite as the newest."""
        judged = [
            (name, each)
            for name, each in zip(self.series_names, self.latest_entries, strict=True)
            if each.rate
        ]
        newest = max((each for _, each in judged), key=lambda each: each.started, default=None)
        rivals = [
            (name, each)
            for name, each in judged
            if newest
            and (each.suite == newest.suite or each.scenarios.keys() == newest.scenarios.keys())
            and each.scenarios.keys() & newest.scenarios.keys()
        ]
        priced = sorted(
            (pair for pair in rivals if pair[1].cost_usd is not None),
            key=lambda pair: pair[1].cost_usd or 0,
        )
        if len(priced) < 2:
            return (
                "The data cannot tell which model is the cheapest that will do: "
                "that takes two agents with known costs, on the same scenarios."
            )
        best_name, best = max(
            [*priced, *rivals], key=lambda pair: pair[1].rate.value if pair[1].rate else 0
        )
        doubt = ""
        for name, entry in priced:
            cost = f"{format_chart_value(entry.cost_usd, 'usd')} a call"
            if entry is best:
                how = "passes most" if doubt else "passes most, and nothing cheaper is as good"
                return f"{doubt}{name} {how}, at {cost}."
            if not (found := compare_rates(entry.pair_scenarios(best), DEFAULT_MARGIN)):
                doubt = doubt or f"{name} has no judged scenario in common with {best_name}. "
                continue
            if found.verdict == "same":
                return (
                    f"{doubt}{name}, at {cost}, is the cheapest that is shown to be within "
                    f"{100 * DEFAULT_MARGIN:g} points of {best_name}."
                )
            if found.verdict == "inconclusive" and not doubt:
                more = format_count(found.more_calls_needed, "more call")
                doubt = (
                    f"The data cannot tell whether {name}, at {cost}, is as good as "
                    f"{best_name}; about {more} would. "
                )
        return (
            doubt.strip() or f"{best_name} passes most, and every agent with a known cost is worse."
        )

    def _scatter(
        self,
        y_name: str,
        x_name: str,
        unit: ChartUnit,
        x_of: Callable[[AgentSummary], float | None],
        y_of: Callable[[AgentSummary], float | None],
        if_empty: str,
    ) -> Plot:
        """The best are those that no other agent on their suite beats on both counts."""
        sign = 1 if unit == "share" else -1
        known = [
            (series, entry.suite, x, y)
            for series, entry in enumerate(self.latest_entries)
            if (x := x_of(entry)) is not None and (y := y_of(entry)) is not None
        ]

        def is_best(suite: str, x: float, y: float) -> bool:
            return not any(
                its == suite and (a, b) != (x, y) and sign * a >= sign * x and b >= y
                for _, its, a, b in known
            )

        points = [
            PlotPoint(x, y, self.series_names[series], series, is_best(suite, x, y))
            for series, suite, x, y in known
        ]
        return Plot(f"{y_name} against {x_name.lower()}", x_name, unit, points, if_empty)
