"""A call's sound, spectrograms and turns on one time axis, to zoom, select and point at."""

from collections.abc import Sequence
from textwrap import shorten
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QScrollBar

from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.audio.plot_data import compute_spectrogram
from voicelab_gui.core.record import CallRecord
from voicelab_gui.ui.plots.lanes import Lane, LanesItem, TimelineMarks
from voicelab_gui.ui.plots.themed_plot import ThemedPlot
from voicelab_gui.ui.theme import current_colours
from voicelab_gui.ui.widgets.basic import label

TURNS_LANE = Lane("turns", "Turns", 0.8)
_LIVE_STEP_S = 10
_SETTLE_MS = 80

_LONGEST_TEXT = 200


def describe_moment(marks: TimelineMarks, at: float, tolerance_s: float, hidden: set[str]) -> str:
    """`reach` is how far off, in seconds, a thing that takes no time may be."""
    record, lines = marks.record, []
    for turn in record.turns:
        if turn.start - tolerance_s <= at <= turn.end + tolerance_s and turn.speaker not in hidden:
            waits = (
                f", after {reply.latency_ms:,} ms"
                for reply in find_replies(record)
                if reply.turn is turn
            )
            lines.append(
                f"Turn {turn.number}, {turn.speaker}: "
                f"{_when(turn.start, turn.end)}{next(waits, '')}"
            )
            texts = (("Intended", turn.intended), ("Heard", turn.heard))
            lines += [
                f"{name}: {shorten(text, _LONGEST_TEXT, placeholder='…')}"
                for name, text in texts
                if text
            ]
    for name, title, found in (
        ("pauses", "Pause", marks.gaps),
        ("overlaps", "Overlap", marks.overlaps),
    ):
        lines += [
            f"{title}, {each.first.speaker} then {each.second.speaker}: "
            f"{_when(each.start, each.end)}"
            for each in found
            if each.start <= at <= each.end and name not in hidden
        ]
    lines += [
        f"Tool at {call.at:.2f} s: {call.name[:_LONGEST_TEXT]}"
        for call in record.tool_calls
        if abs(call.at - at) <= 3 * tolerance_s
    ]
    return "\n".join(lines[:8])


def _when(start: float, end: float) -> str:
    return f"{start:.2f} to {end:.2f} s ({end - start:.2f} s)"


class _TimeBox(pg.ViewBox):  # type: ignore[misc]
    """Dragging selects. The middle button pans, as does the wheel with Shift or sideways."""

    dragged = Signal(float, float)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() != Qt.MouseButton.LeftButton or axis is not None:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.dragged.emit(
            *sorted(self.mapToView(at).x() for at in (event.buttonDownPos(), event.pos()))
        )

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        if (
            event.orientation() == Qt.Orientation.Horizontal
            or event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        ):
            self.translateBy(x=-event.delta() / 1200 * self.viewRect().width())
        else:
            super().wheelEvent(event, axis)


class Waveform(ThemedPlot):
    clicked = Signal(float)
    menu_requested = Signal(float)
    selection_changed = Signal()

    def __init__(self) -> None:
        self.lanes, self._cursor = LanesItem(), pg.InfiniteLine()
        self._region = pg.LinearRegionItem(movable=False)
        super().__init__("Waveform and timeline", viewBox=_TimeBox(invertY=True, enableMenu=False))
        self.plot.setMouseEnabled(x=True, y=False)
        self.plot.getAxis("left").setStyle(tickLength=0)
        self.plot.getAxis("left").setWidth(66)
        self.plot.getAxis("bottom").tickStrings = lambda values, *_: list(map(_clock, values))
        self.plot.getAxis("bottom").setStyle(maxTickLevel=1)
        self.spectrograms: dict[int, pg.ImageItem] = {}
        for depth, item in enumerate((self.lanes, self._region, self._cursor)):
            item.setZValue(2 * depth)
            self.plot.addItem(item, ignoreBounds=True)
        self._bar = QScrollBar(Qt.Orientation.Horizontal)
        self._bar.setAccessibleName("Time")
        self._bar.valueChanged.connect(self._scroll)
        self.layout().addWidget(self._bar)  # type: ignore[union-attr]
        self.hover_label = label(role="tip", wrap=True)
        self.hover_label.setParent(self)
        self.hover_label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hover_label.hide()

        self.selection: tuple[float, float] | None = None
        self._whole = 1.0
        self._settled = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settled.timeout.connect(self._draw_spectra)
        self.view.sigXRangeChanged.connect(self._follow_view)
        self.view.sigResized.connect(self._follow_view)
        self.view.dragged.connect(self.select)
        self.plot.scene().sigMouseClicked.connect(self._announce_click)
        self.plot.scene().sigMouseMoved.connect(self._point_at)
        self.apply_theme()

    @property
    def visible_range(self) -> tuple[float, float]:
        left, right = self.view.viewRange()[0]
        return left, right

    def reset(self) -> None:
        self.set_cursor(None)
        self.select(0, 0)
        self.zoom_to_fit()

    def set_lanes(self, lanes: Sequence[Lane]) -> None:
        self.lanes.lanes = [*lanes, TURNS_LANE]
        tops = self.lanes.lane_edges()
        ticks = [
            (top + lane.height / 2, lane.title)
            for top, lane in zip(tops, self.lanes.lanes, strict=False)
        ]
        self.plot.getAxis("left").setTicks([ticks])
        self.view.setYRange(0, tops[-1], padding=0)
        for image in self.spectrograms.values():
            self.plot.removeItem(image)
        self.spectrograms = {
            number: pg.ImageItem(colorMap="inferno", levels=(0, 1), axisOrder="col-major")
            for number, lane in enumerate(lanes)
            if lane.kind == "spectrum"
        }
        for image in self.spectrograms.values():
            image.setZValue(1)
            self.plot.addItem(image, ignoreBounds=True)
        self._redraw()

    def set_hidden(self, name: str, hidden: bool) -> None:
        self.lanes.hidden = self.lanes.hidden | {name} if hidden else self.lanes.hidden - {name}
        self._redraw()

    def show_call(self, record: CallRecord, seconds: float, *, growing: bool) -> None:
        was_whole = self._shows_all
        # A live axis grows in steps, so that the picture does not creep.
        self._whole = 1.01 * (
            (seconds // _LIVE_STEP_S + 1) * _LIVE_STEP_S if growing else max(seconds, 0.01)
        )
        self.view.setLimits(xMin=0, xMax=self._whole, minXRange=min(0.25, self._whole))
        if record is not self.lanes.marks.record:
            self.lanes.marks = TimelineMarks(record)
        if was_whole:
            self.zoom_to_fit()
        self._redraw()

    def zoom_to_fit(self) -> None:
        self.view.setXRange(0, self._whole, padding=0)

    def zoom(self, factor: float) -> None:
        """Around the cursor, if that is in view."""
        (left, right), at = self.visible_range, self._cursor.value()
        middle = at if self._cursor.isVisible() and left <= at <= right else (left + right) / 2
        self.view.scaleBy(x=1 / factor, center=(middle, 0))

    def zoom_to_selection(self) -> None:
        if self.selection:
            self.view.setXRange(*self.selection, padding=0.05)

    def select(self, start: float, end: float) -> None:
        start, end = max(0.0, start), min(end, self._whole)
        self.selection = (start, end) if end > start else None
        self._region.setRegion((start, end))
        self._region.setVisible(self.selection is not None)
        self.selection_changed.emit()

    def set_cursor(self, seconds: float | None) -> None:
        self._cursor.setVisible(seconds is not None)
        if seconds is None:
            return
        self._cursor.setValue(seconds)
        left, right = self.visible_range
        if not left <= seconds <= right:
            self.view.translateBy(x=seconds - left - (right - left) / 10)

    def apply_theme(self) -> None:
        super().apply_theme()
        self._cursor.setPen(current_colours().text)
        tint = QColor(current_colours().accent)
        for edge in self._region.lines:
            edge.setPen(tint)
        tint.setAlpha(50)
        self._region.setBrush(tint)

    def leaveEvent(self, event: QEvent) -> None:
        self.hover_label.hide()

    @property
    def _shows_all(self) -> bool:
        return self.visible_range[1] - self.visible_range[0] >= self._whole * 0.999

    def _redraw(self) -> None:
        self.lanes.update()
        if self.spectrograms and not self._settled.isActive():
            self._settled.start()

    def _follow_view(self) -> None:
        left, right = (round(1000 * each) for each in self.visible_range)
        self._bar.blockSignals(True)
        self._bar.setRange(0, max(0, round(1000 * self._whole) - (right - left)))
        self._bar.setPageStep(right - left)
        self._bar.setSingleStep((right - left) // 10)
        self._bar.setValue(left)
        self._bar.blockSignals(False)
        self.hover_label.hide()
        if self.spectrograms:
            self._settled.start()  # Until then the old picture is stretched, which costs nothing.

    def _scroll(self, ms: int) -> None:
        self.view.translateBy(x=ms / 1000 - self.visible_range[0])

    def _draw_spectra(self) -> None:
        (left, right), width, tops = (
            self.visible_range,
            max(1, round(self.view.width())),
            self.lanes.lane_edges(),
        )
        for number, image in self.spectrograms.items():
            lane = self.lanes.lanes[number]
            shown = [(who, peaks) for who, peaks in lane.sources if who not in self.lanes.hidden]
            levels = compute_spectrogram([peaks.track for _, peaks in shown], left, right, width)
            for who, _ in shown:
                levels[self.lanes.muted_columns(who, left, right, width)] = 0
            image.setImage(np.fliplr(levels), autoLevels=False)
            image.setRect(QRectF(left, tops[number] + 0.02, right - left, lane.height - 0.04))

    def _announce_click(self, event: Any) -> None:
        at = self.view.mapSceneToView(event.scenePos()).x()
        if event.button() == Qt.MouseButton.RightButton:
            self.menu_requested.emit(at)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.select(
                *sorted((at, self.selection[0] if self.selection else self._cursor.value()))
            )
        else:
            self.select(0, 0)
            self.clicked.emit(at)

    def _point_at(self, place: QPointF) -> None:
        at, reach = self.view.mapSceneToView(place).x(), 2 * self.view.viewPixelSize()[0]
        is_inside = self.view.sceneBoundingRect().contains(place)
        text = describe_moment(self.lanes.marks, at, reach, self.lanes.hidden) if is_inside else ""
        self.hover_label.setText(text)
        self.hover_label.setVisible(bool(text))
        width = min(
            400,
            self.width() // 2,
            self.hover_label.fontMetrics().boundingRect(0, 0, 10_000, 0, 0, text).width() + 24,
        )
        x = round(place.x())
        self.hover_label.setGeometry(
            x + 14 if x + 14 + width < self.width() else x - 14 - width,
            4,
            width,
            self.hover_label.heightForWidth(width),
        )
        self.hover_label.raise_()


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 3), 60)
    return f"{minutes:.0f}:{'0' * (rest < 10)}{rest:g}" if minutes else f"{rest:g} s"
