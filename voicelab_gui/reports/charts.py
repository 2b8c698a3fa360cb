"""The data for charts, which the window and the HTML report each draw in their own way."""

from dataclasses import dataclass
from datetime import datetime
from math import floor, log10
from typing import Literal, assert_never

from voicelab_gui.reports.run_digest import RateEstimate
from voicelab_gui.util.text import format_duration

ChartUnit = Literal["share", "usd", "ms", "time", "number", "db"]
SERIES_COLOURS = (
    "#3b82f6",
    "#e8833a",
    "#2da44e",
    "#a371f7",
    "#e5484d",
    "#17a2b8",
    "#b08800",
    "#d6609a",
)


@dataclass(frozen=True)
class PlotPoint:
    """One point on a plot, whose `series` number decides its colour."""

    x: float
    y: float
    label: str
    series: int
    is_best: bool = False
    """Whether the point is marked as one of the best trade-offs between the two axes."""
    interval: tuple[float, float] | None = None
    """The 95% interval of `y`."""


@dataclass(frozen=True)
class Plot:
    """A line chart or scatter plot whose vertical axis runs from 0 to 1.

    If the horizontal axis is time or decibels, a line joins the points of each series. Otherwise
    no points are joined, because they may come from different suites.
    """

    title: str
    x_name: str
    x_unit: ChartUnit
    points: list[PlotPoint]
    empty_message: str

    @property
    def lines(self) -> list[list[PlotPoint]]:
        if self.x_unit not in ("time", "db"):
            return []
        ordered = sorted(self.points, key=lambda point: point.x)
        return [
            [point for point in ordered if point.series == series]
            for series in {point.series for point in ordered}
        ]

    @property
    def x_range(self) -> tuple[float, float]:
        values = [point.x for point in self.points]
        if self.x_unit == "time":
            padding = max(60.0, (max(values) - min(values)) * 0.06)
            return min(values) - padding, max(values) + padding
        if self.x_unit == "db":
            return min(values) - 2, max(values) + 2
        top = 1 if self.x_unit == "share" else max(values) or 1
        return -0.05 * top, 1.08 * top


@dataclass(frozen=True)
class Bar:
    """One bar of a bar chart: a share from 0 to 1, with its 95% interval."""

    label: str
    estimate: RateEstimate
    series: int = 0


@dataclass(frozen=True)
class BarChart:
    """A bar chart of shares, such as the pass rate of each persona."""

    title: str
    bars: list[Bar]


@dataclass(frozen=True)
class Histogram:
    """A histogram, in which `counts[i]` values lie between `edges[i]` and `edges[i + 1]`."""

    title: str
    unit: ChartUnit
    edges: list[float]
    counts: list[int]


def get_series_colour(series: int) -> str:
    """Return the colour for a series of a chart. Colours repeat when there are many series."""
    return SERIES_COLOURS[series % len(SERIES_COLOURS)]


def format_chart_value(value: float | None, unit: ChartUnit) -> str:
    """Format a value with its unit for a chart or a table. None is shown as "unknown"."""
    if value is None:
        return "unknown"
    match unit:
        case "share":
            return f"{value:.0%}"
        case "usd":
            return _format_usd(value)
        case "ms":
            return format_duration(value / 1000)
        case "time":
            return f"{datetime.fromtimestamp(value):%d %b %H:%M}"
        case "number":
            return f"{value:,.6g}"
        case "db":
            return f"{value:g} dB"
        case _:
            assert_never(unit)


def _format_usd(amount: float) -> str:
    """Format an amount in dollars, keeping at least two significant digits of a small amount."""
    if amount >= 1 or not amount:
        return f"${amount:,.2f}"
    decimals = max(2, 1 - floor(log10(abs(amount))))
    return f"${amount:.{decimals}f}"
