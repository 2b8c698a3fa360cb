"""Widgets that draw the charts defined in `voicelab_gui.reports.charts`."""

import math
from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QWidget

from voicelab_gui.reports.charts import (
    BarChart,
    ChartUnit,
    Histogram,
    Plot,
    format_chart_value,
    get_series_colour,
)
from voicelab_gui.ui.icons import icon
from voicelab_gui.ui.plots.themed_plot import ThemedPlot
from voicelab_gui.ui.theme import current_colours
from voicelab_gui.ui.widgets.basic import STRETCH, column, frame, icon_label, label, row

_ROW_HEIGHT = 22


def make_chart_card(chart: Plot | BarChart | Histogram, height: int = 230) -> QFrame:
    """Return a framed widget that shows a chart under its title.

    `height` is in pixels. It applies to a scatter plot, but not to a bar chart or histogram.
    """
    body: QWidget
    if isinstance(chart, BarChart):
        body = _BarRows(chart)
    elif isinstance(chart, Histogram):
        body = _HistogramPlot(chart)
        body.setFixedHeight(130)
    else:
        body = (
            _ScatterPlot(chart) if chart.points else label(chart.empty_message, "hint", wrap=True)
        )
        body.setFixedHeight(height)
    return frame(column(label(chart.title, "heading", wrap=True), body, STRETCH, margin=10), "card")


def make_grid(parts: Sequence[QWidget], columns: int, spacing: int = 10) -> QFrame:
    """Return a frame that arranges widgets, row by row, in columns of equal width."""
    grid = QGridLayout()
    grid.setSpacing(spacing)
    grid.setContentsMargins(0, 0, 0, 0)
    for number, part in enumerate(parts):
        grid.addWidget(part, *divmod(number, columns))
    for number in range(columns):
        grid.setColumnStretch(number, 1)
    return frame(grid)


def make_legend(names: Sequence[str]) -> QFrame:
    """Return a legend that shows the colour and name of each series."""
    entries = [
        frame(
            row(icon_label(icon("circle", get_series_colour(series)), 14), label(name, wrap=True))
        )
        for series, name in enumerate(names)
    ]
    return make_grid(entries, 2, spacing=4)


class _StaticPlot(ThemedPlot):
    """A plot that cannot be panned or zoomed, so the mouse wheel scrolls the page instead."""

    def __init__(self, title: str, x_unit: ChartUnit, y_unit: ChartUnit) -> None:
        axes = {"bottom": pg.DateAxisItem()} if x_unit == "time" else {}
        super().__init__(title, axisItems=axes)
        self.plot.setMouseEnabled(x=False, y=False)
        self.plot.wheelEvent = lambda event: event.ignore()
        self.plot.setMinimumWidth(120)
        for side, unit in (("bottom", x_unit), ("left", y_unit)):
            axis = self.plot.getAxis(side)
            axis.setStyle(maxTickLevel=0 if unit != "time" else 1, tickLength=3)
            if unit != "time":
                axis.tickStrings = lambda values, *_, unit=unit: [
                    format_chart_value(value + 0.0, unit) for value in values
                ]


class _ScatterPlot(_StaticPlot):
    """A scatter plot of percentages, such as pass rates, with their confidence intervals.

    The best points, such as the best trade-offs between cost and pass rate, are circled.
    """

    def __init__(self, chart: Plot) -> None:
        self._rings = pg.ScatterPlotItem(size=19, brush=None)
        super().__init__(chart.title, chart.x_unit, "share")
        points = chart.points
        self.plot.getAxis("left").setTicks(
            [[(share, f"{share:.0%}") for share in (0, 0.25, 0.5, 0.75, 1)]]
        )
        if chart.x_unit == "db":
            self.plot.getAxis("bottom").setTicks(
                [[(point.x, format_chart_value(point.x, "db")) for point in points]]
            )
        elif chart.x_unit != "time":
            top = chart.x_range[1]
            step = 10 ** math.floor(math.log10(top / 2.5))
            step *= max(factor for factor in (1, 2, 5) if factor * step <= top / 2.3)
            step = 0.5 if chart.x_unit == "share" else step
            ticks = [(x, format_chart_value(x, chart.x_unit)) for x in (0.0, step, 2 * step)]
            self.plot.getAxis("bottom").setTicks([ticks[:: 2 if chart.x_unit == "ms" else 1]])
            self.plot.getAxis("bottom").setStyle(hideOverlappingLabels=False)
            self.plot.getPlotItem().layout.setContentsMargins(0, 0, 16, 0)
        self.view.setRange(xRange=chart.x_range, yRange=(-0.06, 1.07), padding=0)
        for line in filter(None, chart.lines):
            pen = get_series_colour(line[0].series)
            self.plot.addItem(
                pg.PlotCurveItem(
                    [point.x for point in line],
                    [point.y for point in line],
                    pen=pen,
                    antialias=True,
                )
            )
        for point in points:
            if point.interval:
                self.plot.addItem(
                    pg.PlotCurveItem(
                        [point.x] * 2,
                        list(point.interval),
                        pen=f"{get_series_colour(point.series)}80",
                    )
                )

        def tip(x: float, y: float, data: Any) -> str:
            return f"<p>{escape(data)}: {y:.0%}, {format_chart_value(x, chart.x_unit)}</p>"

        self.dots = pg.ScatterPlotItem(
            [point.x for point in points],
            [point.y for point in points],
            data=[point.label for point in points],
            brush=[get_series_colour(point.series) for point in points],
            pen=None,
            size=11,
            hoverable=True,
            tip=tip,
        )
        self._rings.setData(
            pos=[(point.x, point.y) for point in points if point.is_best] or np.zeros((0, 2))
        )
        for item in (self._rings, self.dots):
            self.plot.addItem(item)
        self.apply_theme()

    def apply_theme(self) -> None:
        super().apply_theme()
        self._rings.setPen(current_colours().text)


class _HistogramPlot(_StaticPlot):
    """A histogram that is drawn as vertical bars."""

    def __init__(self, chart: Histogram) -> None:
        super().__init__(chart.title, chart.unit, "number")
        edges = chart.edges
        tallest = max(chart.counts)
        self.plot.addItem(
            pg.BarGraphItem(
                x0=edges[:-1],
                width=0.9 * (edges[1] - edges[0]),
                height=chart.counts,
                brush=get_series_colour(0),
                pen=pg.mkPen(None),
            )
        )
        self.plot.getAxis("left").setTicks([[(tallest, f"{tallest:,}"), (0, "0")]])
        self.view.setRange(xRange=(edges[0], edges[-1]), yRange=(0, tallest * 1.05), padding=0.06)
        self.apply_theme()


class _BarRows(QWidget):
    """A bar chart in which each row has a name, a bar with its interval, and the value as text."""

    def __init__(self, chart: BarChart) -> None:
        super().__init__()
        self._bars = chart.bars
        self.setFixedHeight(_ROW_HEIGHT * len(chart.bars))
        self.setAccessibleName(chart.title)
        lines = [
            f"{bar.label}: {bar.estimate}, sample size {bar.estimate.calls:,}" for bar in chart.bars
        ]
        self.setAccessibleDescription("\n".join(lines))
        self.setToolTip(f"<p style='white-space:pre'>{escape(chr(10).join(lines))}</p>")

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = current_colours()
        font_metrics = self.fontMetrics()
        value_width = font_metrics.horizontalAdvance("100% (100% to 100%)")
        left = (self.width() - value_width) * 0.55
        bar_width = self.width() - value_width - left - 8
        with QPainter(self) as painter:
            for number, bar in enumerate(self._bars):
                top = number * _ROW_HEIGHT
                estimate = bar.estimate
                painter.fillRect(
                    QRectF(left, top + 4, bar_width, _ROW_HEIGHT - 8), QColor(theme.band)
                )
                painter.fillRect(
                    QRectF(left, top + 4, bar_width * estimate.value, _ROW_HEIGHT - 8),
                    QColor(get_series_colour(bar.series)),
                )
                painter.setPen(QColor(theme.text))
                low = left + bar_width * estimate.low
                high = left + bar_width * estimate.high
                middle = top + _ROW_HEIGHT / 2
                painter.drawLines(
                    [
                        QLineF(low, middle, high, middle),
                        *(QLineF(x, middle - 3, x, middle + 3) for x in (low, high)),
                    ]
                )
                name = font_metrics.elidedText(
                    bar.label, Qt.TextElideMode.ElideRight, round(left) - 8
                )
                painter.drawText(
                    QRectF(0, top, left, _ROW_HEIGHT), Qt.AlignmentFlag.AlignVCenter, name
                )
                painter.setPen(QColor(theme.muted))
                painter.drawText(
                    QRectF(left + bar_width + 8, top, value_width, _ROW_HEIGHT),
                    Qt.AlignmentFlag.AlignVCenter,
                    str(estimate),
                )
