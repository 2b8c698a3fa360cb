"""What a chart shows, apart from how the window or a report draws it."""

from dataclasses import dataclass
from datetime import datetime
from math import floor, log10
from typing import Literal

from voicelab_gui.reports.run_digest import RateEstimate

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
    x: float
    y: float
    label: str
    series: int
    is_best: bool = False
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Plot:
    """Up is a share. A trend joins each series. A scatter joins nothing: its suites differ."""

    title: str
    x_name: str
    x_unit: ChartUnit
    points: list[PlotPoint]
    empty_message: str

    @property
    def lines(self) -> list[list[PlotPoint]]:
        ordered = sorted(self.points, key=lambda point: point.x)
        if self.x_unit not in ("time", "db"):
            return []
        return [
            [point for point in ordered if point.series == series]
            for series in {point.series for point in ordered}
        ]

    @property
    def x_range(self) -> tuple[float, float]:
        values = [point.x for point in self.points]
        if self.x_unit == "time":
            room = max(60.0, (max(values) - min(values)) * 0.06)
            return min(values) - room, max(values) + room
        if self.x_unit == "db":
            return min(values) - 2, max(values) + 2
        top = 1 if self.x_unit == "share" else max(values) or 1
        return -0.05 * top, 1.08 * top


@dataclass(frozen=True)
class Bar:
    label: str
    estimate: RateEstimate
    series: int = 0


@dataclass(frozen=True)
class BarChart:
    title: str
    bars: list[Bar]


@dataclass(frozen=True)
class Histogram:
    title: str
    unit: ChartUnit
    edges: list[float]
    counts: list[int]


def get_series_colour(series: int) -> str:
    return SERIES_COLOURS[series % len(SERIES_COLOURS)]


def format_chart_value(value: float | None, unit: ChartUnit) -> str:
    if value is None:
        return "unknown"
    if unit == "time":
        return f"{datetime.fromtimestamp(value):%d %b %H:%M}"
    if unit == "usd":
        return (
            f"${value:,.2f}"
            if value >= 1 or not value
            else f"${value:.{max(2, 1 - floor(log10(abs(value))))}f}"
        )
    return {"share": "{:.0%}", "ms": "{:,.0f} ms", "db": "{:g} dB", "number": "{:,.6g}"}[
        unit
    ].format(value)
