"""One run from several sides: by category, persona and line, its spreads, costs and causes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from voicelab_gui.reports.charts import Bar, BarChart, ChartUnit, Histogram
from voicelab_gui.reports.run_digest import estimate_rate, get_pass_values
from voicelab_gui.store.index import IndexRow

_MOST_BARS, _MOST_HISTOGRAMS, _BINS = 40, 12, 20


@dataclass(frozen=True)
class FailureGroup:
    name: str
    outcome: str
    calls: int
    scenarios: list[str]
    example: str


@dataclass(frozen=True)
class RunOverview:
    breakdowns: list[BarChart]
    histograms: list[Histogram]
    costs: dict[str, float | None]
    """By role. None where the price of any request is unknown."""
    causes: list[FailureGroup]


def build_run_overview(rows: Sequence[IndexRow]) -> RunOverview:
    ways: dict[str, Callable[[IndexRow], list[str]]] = {
        "category": lambda row: row.tags,
        "persona": lambda row: [row.persona] * bool(row.persona),
        "line": lambda row: [row.line] * bool(row.line),
    }
    values: dict[str, list[float]] = defaultdict(list)
    costs: dict[str, float | None] = {}
    shares = defaultdict(list)
    for row in rows:
        for name, cell in row.scores.items():
            values[name] += [] if cell.value is None else [cell.value]
            shares[name].append((row, cell.share if row.outcome != "invalid" else None))
        for role, cost in row.costs.items():
            so_far = costs.get(role, 0)
            costs[role] = None if cost is None or so_far is None else so_far + cost
    scores = [Bar(name, found) for name, each in shares.items() if (found := estimate_rate(each))]
    breakdowns = [
        *(_breakdown(rows, name, of) for name, of in ways.items()),
        _worst("Mean score by metric", scores),
    ]
    waits = [float(wait) for row in rows for wait in row.latencies_ms]
    histograms = [_histogram("Reply latency", "ms", waits)] if waits else []
    histograms += [
        _histogram(name, "number", each) for name, each in values.items() if len(each) > 1
    ]
    return RunOverview(
        [each for each in breakdowns if each.bars],
        histograms[:_MOST_HISTOGRAMS],
        costs,
        _causes(rows),
    )


def _breakdown(
    rows: Sequence[IndexRow], name: str, groups_of: Callable[[IndexRow], list[str]]
) -> BarChart:
    groups = defaultdict(list)
    for row in rows:
        for group in groups_of(row):
            groups[group].append(row)
    return _worst(
        f"Pass rate by {name}",
        [
            Bar(group, found)
            for group, its in groups.items()
            if (found := estimate_rate(get_pass_values(its)))
        ],
    )


def _worst(title: str, bars: list[Bar]) -> BarChart:
    more = f": the lowest {_MOST_BARS} of {len(bars):,}" * (len(bars) > _MOST_BARS)
    return BarChart(title + more, sorted(bars, key=lambda bar: bar.estimate.value)[:_MOST_BARS])


def _histogram(title: str, unit: ChartUnit, values: list[float]) -> Histogram:
    low, high = min(0.0, *values), max(values)
    counts, edges = np.histogram(values, _BINS, (low, high if high > low else low + 1))
    return Histogram(title, unit, edges.tolist(), counts.tolist())


def _causes(rows: Sequence[IndexRow]) -> list[FailureGroup]:
    groups = defaultdict(list)
    for row in (row for row in rows if row.outcome != "pass"):
        groups[row.cause].append(row)
    causes = [
        FailureGroup(
            name,
            its[0].outcome,
            len(its),
            [each for each, _ in Counter(row.scenario for row in its).most_common()],
            its[0].reason.removeprefix(f"{name.partition(': ')[2]}: "),  # The name has the check.
        )
        for name, its in groups.items()
    ]
    return sorted(causes, key=lambda cause: -cause.calls)
