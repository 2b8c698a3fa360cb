"""Builds the overview of one run: its charts, its costs and the causes of its failures."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from voicelab_gui.reports.charts import Bar, BarChart, ChartUnit, Histogram
from voicelab_gui.reports.run_digest import estimate_rate, get_pass_values
from voicelab_gui.store.index import IndexRow

_MAX_BARS = 40
_MAX_HISTOGRAMS = 12
_HISTOGRAM_BINS = 20


@dataclass(frozen=True)
class FailureGroup:
    """A group of calls that did not pass for the same cause."""

    name: str
    outcome: str
    calls: int
    scenarios: list[str]
    """The names of the calls' scenarios, starting with the most frequent."""
    example: str
    """The reason that was given for the first of the calls."""


@dataclass(frozen=True)
class RunOverview:
    """The charts, costs and groups of failures that summarise one run."""

    breakdowns: list[BarChart]
    histograms: list[Histogram]
    costs: dict[str, float | None]
    """The total cost of each model role, or None if the price of any request is unknown."""
    causes: list[FailureGroup]


def build_run_overview(rows: Sequence[IndexRow]) -> RunOverview:
    """Build the overview of a run from the rows of its calls."""
    values: dict[str, list[float]] = defaultdict(list)
    costs: dict[str, float | None] = {}
    shares = defaultdict(list)
    for row in rows:
        for name, cell in row.scores.items():
            values[name] += [] if cell.value is None else [cell.value]
            shares[name].append((row, cell.share if row.outcome != "invalid" else None))
        for role, cost in row.costs.items():
            total = costs.get(role, 0)
            costs[role] = None if cost is None or total is None else total + cost
    metric_bars = [
        Bar(name, estimate)
        for name, scores in shares.items()
        if (estimate := estimate_rate(scores))
    ]
    breakdowns = [
        _build_breakdown(rows, "tag", lambda row: row.tags),
        _build_breakdown(rows, "persona", lambda row: [row.persona] if row.persona else []),
        _build_breakdown(rows, "line condition", lambda row: [row.line] if row.line else []),
        _build_bar_chart("Mean score by metric", metric_bars),
    ]
    latencies = [float(latency) for row in rows for latency in row.latencies_ms]
    histograms = [_build_histogram("Reply latency", "ms", latencies)] if latencies else []
    histograms += [
        _build_histogram(name, "number", numbers)
        for name, numbers in values.items()
        if len(numbers) > 1
    ]
    return RunOverview(
        [chart for chart in breakdowns if chart.bars],
        histograms[:_MAX_HISTOGRAMS],
        costs,
        _group_failures(rows),
    )


def _build_breakdown(
    rows: Sequence[IndexRow], name: str, get_groups: Callable[[IndexRow], list[str]]
) -> BarChart:
    """Chart the pass rate of each group of calls. A call may be in several groups, or in none."""
    groups = defaultdict(list)
    for row in rows:
        for group in get_groups(row):
            groups[group].append(row)
    bars = [
        Bar(group, estimate)
        for group, members in groups.items()
        if (estimate := estimate_rate(get_pass_values(members)))
    ]
    return _build_bar_chart(f"Pass rate by {name}", bars)


def _build_bar_chart(title: str, bars: list[Bar]) -> BarChart:
    """Return a chart of the bars in ascending order. If there are too many, keep the lowest."""
    if len(bars) > _MAX_BARS:
        title += f": the lowest {_MAX_BARS} of {len(bars):,}"
    return BarChart(title, sorted(bars, key=lambda bar: bar.estimate.value)[:_MAX_BARS])


def _build_histogram(title: str, unit: ChartUnit, values: list[float]) -> Histogram:
    low, high = min(0.0, *values), max(values)
    counts, edges = np.histogram(values, _HISTOGRAM_BINS, (low, high if high > low else low + 1))
    return Histogram(title, unit, edges.tolist(), counts.tolist())


def _group_failures(rows: Sequence[IndexRow]) -> list[FailureGroup]:
    """Group the calls that did not pass by their cause, starting with the largest group."""
    rows_by_cause = defaultdict(list)
    for row in rows:
        if row.outcome != "pass":
            rows_by_cause[row.cause].append(row)
    groups = [
        FailureGroup(
            cause,
            members[0].outcome,
            len(members),
            [name for name, _ in Counter(row.scenario for row in members).most_common()],
            _get_example_reason(members[0]),
        )
        for cause, members in rows_by_cause.items()
    ]
    return sorted(groups, key=lambda group: -group.calls)


def _get_example_reason(row: IndexRow) -> str:
    """Return the text that explains why a call did not pass, to illustrate a group of failures.

    If just one metric caused the outcome, that metric's name is left out of the text.
    """
    names = [
        name
        for name, cell in row.scores.items()
        if cell.status == row.outcome and not cell.advisory
    ]
    return row.reason.removeprefix(f"{names[0]}: ") if len(names) == 1 else row.reason
