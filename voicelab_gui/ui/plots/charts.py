"""The charts of reports/charts.py, in the window."""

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

_ROW = 22


def make_chart_card(chart: Plot | BarChart | Histogram, height: int = 230) -> QFrame:
    body: QWidget
    if isinstance(chart, BarChart):
        body = _BarRows(chart)
    elif isinstance(chart, Histogram):
        body = _Columns(chart)
        body.setFixedHeight(130)
    else:
        body = _Points(chart) if chart.points else label(chart.empty_message, "hint", wrap=True)
        body.setFixedHeight(height)
    return frame(column(label(chart.title, "heading", wrap=True), body, STRETCH, margin=10), "card")


def make_grid(parts: Sequence[QWidget], columns: int, spacing: int = 10) -> QFrame:
    grid = QGridLayout()
    grid.setSpacing(spacing)
    grid.setContentsMargins(0, 0, 0, 0)
    for number, part in enumerate(parts):
        grid.addWidget(part, *divmod(number, columns))
    for number in range(columns):
        grid.setColumnStretch(number, 1)
    return frame(grid)


def make_legend(names: Sequence[str]) -> QFrame:
    keys = [
        frame(
            row(icon_label(icon("circle", get_series_colour(series)), 14), label(name, wrap=True))
        )
        for series, name in enumerate(names)
    ]
    return make_grid(keys, 2, spacing=4)


class _Still(ThemedPlot):
    """It leaves the wheel to the page."""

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
                    format_chart_value(each + 0.0, unit) for each in values
                ]


class _Points(_Still):
    def __init__(self, chart: Plot) -> None:
        self._rings = pg.ScatterPlotItem(size=19, brush=None)
        super().__init__(chart.title, chart.x_unit, "share")
        points = chart.points
        self.plot.getAxis("left").setTicks(
            [[(each, f"{each:.0%}") for each in (0, 0.25, 0.5, 0.75, 1)]]
        )
        if chart.x_unit == "db":
            self.plot.getAxis("bottom").setTicks(
                [[(p.x, format_chart_value(p.x, "db")) for p in points]]
            )
        elif chart.x_unit != "time":
            top = chart.x_range[1]
            step = 10 ** math.floor(math.log10(top / 2.5))
            step *= max(each for each in (1, 2, 5) if each * step <= top / 2.3)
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
                    [each.x for each in line], [each.y for each in line], pen=pen, antialias=True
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
            [each.x for each in points],
            [each.y for each in points],
            data=[each.label for each in points],
            brush=[get_series_colour(each.series) for each in points],
            pen=None,
            size=11,
            hoverable=True,
            tip=tip,
        )
        self._rings.setData(
            pos=[(each.x, each.y) for each in points if each.is_best] or np.zeros((0, 2))
        )
        for item in (self._rings, self.dots):
            self.plot.addItem(item)
        self.apply_theme()

    def apply_theme(self) -> None:
        super().apply_theme()
        self._rings.setPen(current_colours().text)


class _Columns(_Still):
    def __init__(self, chart: Histogram) -> None:
        super().__init__(chart.title, chart.unit, "number")
        edges, tallest = chart.edges, max(chart.counts)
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
    """A name, a bar with its interval, and the figures."""

    def __init__(self, chart: BarChart) -> None:
        super().__init__()
        self._bars = chart.bars
        self.setFixedHeight(_ROW * len(chart.bars))
        self.setAccessibleName(chart.title)
        lines = [f"{bar.label}: {bar.estimate}, of {bar.estimate.calls:,}" for bar in chart.bars]
        self.setAccessibleDescription("\n".join(lines))
        self.setToolTip(f"<p style='white-space:pre'>{escape(chr(10).join(lines))}</p>")

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, metrics = current_colours(), self.fontMetrics()
        figures = metrics.horizontalAdvance("100% (100% to 100%)")
        left = (self.width() - figures) * 0.55
        length = self.width() - figures - left - 8
        with QPainter(self) as painter:
            for number, bar in enumerate(self._bars):
                top, found = number * _ROW, bar.estimate
                painter.fillRect(QRectF(left, top + 4, length, _ROW - 8), QColor(theme.band))
                painter.fillRect(
                    QRectF(left, top + 4, length * found.value, _ROW - 8),
                    QColor(get_series_colour(bar.series)),
                )
                painter.setPen(QColor(theme.text))
                low, high, middle = (
                    left + length * found.low,
                    left + length * found.high,
                    top + _ROW / 2,
                )
                painter.drawLines(
                    [
                        QLineF(low, middle, high, middle),
                        *(QLineF(x, middle - 3, x, middle + 3) for x in (low, high)),
                    ]
                )
                name = metrics.elidedText(bar.label, Qt.TextElideMode.ElideRight, round(left) - 8)
                painter.drawText(QRectF(0, top, left, _ROW), Qt.AlignmentFlag.AlignVCenter, name)
                painter.setPen(QColor(theme.muted))
                painter.drawText(
                    QRectF(left + length + 8, top, figures, _ROW),
                    Qt.AlignmentFlag.AlignVCenter,
                    str(found),
                )
