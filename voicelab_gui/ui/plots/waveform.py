"""The plot of a call's waveforms, spectrograms and turns on one time axis."""

from collections.abc import Sequence
from itertools import pairwise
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
from voicelab_gui.ui.plots.lanes import MAX_GAIN, SOUND_LABEL, Lane, LanesItem, TimelineMarks
from voicelab_gui.ui.plots.themed_plot import ThemedPlot
from voicelab_gui.ui.theme import current_colours
from voicelab_gui.ui.widgets.basic import label
from voicelab_gui.util.text import format_duration, format_timestamp

TURNS_LANE = Lane("turns", "Turns", 0.8)
_LIVE_STEP_S = 10
_SPECTROGRAM_DELAY_MS = 80

_MAX_HOVER_CHARACTERS = 200


def describe_moment(marks: TimelineMarks, at: float, tolerance_s: float, hidden: set[str]) -> str:
    """Return the tooltip that describes what happens `at` seconds into a call.

    It lists turns, sounds, pauses, overlapping speech and tool calls. A turn or a sound is included
    if it is within `tolerance_s` seconds of `at`, and a tool call within three times that distance.
    """
    record = marks.record
    lines = []
    for turn in record.turns:
        if turn.start - tolerance_s <= at <= turn.end + tolerance_s and turn.speaker not in hidden:
            heading = f"Turn {turn.number}, {turn.speaker}: {_format_span(turn.start, turn.end)}"
            if reply := next((reply for reply in find_replies(record) if reply.turn is turn), None):
                heading += f", {reply.describe_latency()}"
            lines.append(heading)
            texts = (("Intended words", turn.intended), ("Transcribed words", turn.heard))
            lines += [
                f"{name}: {shorten(text, _MAX_HOVER_CHARACTERS, placeholder='…')}"
                for name, text in texts
                if text
            ]
    lines += [
        f"{SOUND_LABEL}, {sound.speaker}: {_format_span(sound.start, sound.end)}"
        for sound in record.sounds
        if sound.start - tolerance_s <= at <= sound.end + tolerance_s
        and hidden.isdisjoint((sound.speaker, "sounds"))
    ]
    for name, title, transitions in (
        ("pauses", "Pause", marks.gaps),
        ("overlaps", "Overlapping speech", marks.overlaps),
    ):
        lines += [
            f"{title}, {transition.first} then {transition.second}: "
            f"{_format_span(transition.start, transition.end)}"
            for transition in transitions
            if transition.start <= at <= transition.end and name not in hidden
        ]
    lines += [
        f"Tool call at {format_timestamp(call.at, 2)}: {call.name[:_MAX_HOVER_CHARACTERS]}"
        for call in record.tool_calls
        if abs(call.at - at) <= 3 * tolerance_s
    ]
    return "\n".join(lines[:8])


def _format_span(start: float, end: float) -> str:
    duration = format_duration(end - start)
    return f"{format_timestamp(start, 2)} to {format_timestamp(end, 2)} ({duration})"


class _SelectingViewBox(pg.ViewBox):  # type: ignore[misc]
    """A view box in which dragging with the left button selects a time range.

    The middle button, a sideways scroll, or the wheel with Shift pans the view. The wheel with
    Ctrl over the lanes' titles, or with Ctrl and Shift anywhere, zooms vertically.
    """

    dragged = Signal(float, float)
    zoomed_vertically = Signal(float)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() != Qt.MouseButton.LeftButton or axis is not None:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.dragged.emit(
            *sorted(self.mapToView(at).x() for at in (event.buttonDownPos(), event.pos()))
        )

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        keys = event.modifiers()
        if keys & Qt.KeyboardModifier.ControlModifier and (
            axis == self.YAxis or keys & Qt.KeyboardModifier.ShiftModifier
        ):
            event.accept()
            self.zoomed_vertically.emit(2 ** (event.delta() / 120))
        elif (
            event.orientation() == Qt.Orientation.Horizontal
            or keys & Qt.KeyboardModifier.ShiftModifier
        ):
            self.translateBy(x=-event.delta() / 1200 * self.viewRect().width())
        else:
            super().wheelEvent(event, axis)


class Waveform(ThemedPlot):
    """Shows a call's audio and turns on a time axis that the user can zoom, select and click."""

    clicked = Signal(float)
    """Emitted with the time that was clicked, in seconds."""
    menu_requested = Signal(float)
    """Emitted with the time that was right-clicked, in seconds."""
    selection_changed = Signal()
    vertical_zoom_changed = Signal()

    def __init__(self) -> None:
        self.lanes = LanesItem()
        self._cursor = pg.InfiniteLine()
        self._region = pg.LinearRegionItem(movable=False)
        super().__init__(
            "Waveform and timeline", viewBox=_SelectingViewBox(invertY=True, enableMenu=False)
        )
        self.plot.setMouseEnabled(x=True, y=False)
        self.plot.getAxis("left").setStyle(tickLength=0)
        self.plot.getAxis("left").setWidth(66)
        self.plot.getAxis("bottom").tickStrings = lambda values, *_: _format_ticks(values)
        self.plot.getAxis("bottom").setStyle(maxTickLevel=1)
        self.spectrograms: dict[int, pg.ImageItem] = {}
        for depth, item in enumerate((self.lanes, self._region, self._cursor)):
            item.setZValue(2 * depth)
            self.plot.addItem(item, ignoreBounds=True)
        self._scroll_bar = QScrollBar(Qt.Orientation.Horizontal)
        self._scroll_bar.setAccessibleName("Time")
        self._scroll_bar.valueChanged.connect(self._scroll)
        self.layout().addWidget(self._scroll_bar)  # type: ignore[union-attr]
        self.hover_label = label(role="tip", wrap=True)
        self.hover_label.setParent(self)
        self.hover_label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hover_label.hide()

        self.selection: tuple[float, float] | None = None
        self._axis_length_s = 1.0
        self._spectrogram_timer = QTimer(self, singleShot=True, interval=_SPECTROGRAM_DELAY_MS)
        self._spectrogram_timer.timeout.connect(self._draw_spectrograms)
        self.view.sigXRangeChanged.connect(self._handle_view_change)
        self.view.sigResized.connect(self._handle_view_change)
        self.view.dragged.connect(self.select)
        self.view.zoomed_vertically.connect(self.zoom_vertically)
        self.plot.scene().sigMouseClicked.connect(self._handle_click)
        self.plot.scene().sigMouseMoved.connect(self._show_hover_text)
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
        """Set the plot's audio rows, from top to bottom. A row of turns is added below them."""
        self.lanes.lanes = [*lanes, TURNS_LANE]
        self.view.setYRange(0, self.lanes.lane_edges()[-1], padding=0)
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
        """Hide or show one item of the legend, such as "caller" or "pauses"."""
        self.lanes.hidden = self.lanes.hidden | {name} if hidden else self.lanes.hidden - {name}
        self._redraw()

    def show_call(self, record: CallRecord, seconds: float, *, growing: bool) -> None:
        """Draw a call that is `seconds` long. `growing` means that the call has not ended yet."""
        showed_all = self._shows_all
        # The axis of a live call grows in steps, so that the plot does not rescale constantly.
        self._axis_length_s = 1.01 * (
            (seconds // _LIVE_STEP_S + 1) * _LIVE_STEP_S if growing else max(seconds, 0.01)
        )
        self.view.setLimits(
            xMin=0, xMax=self._axis_length_s, minXRange=min(0.25, self._axis_length_s)
        )
        if record is not self.lanes.marks.record:
            self.lanes.marks = TimelineMarks(record)
        if showed_all:
            self.zoom_to_fit()
        self._redraw()

    def zoom_to_fit(self) -> None:
        self.view.setXRange(0, self._axis_length_s, padding=0)

    def zoom(self, factor: float) -> None:
        """Zoom by `factor`, around the playback cursor if it is in view or else the centre."""
        left, right = self.visible_range
        at = self._cursor.value()
        middle = at if self._cursor.isVisible() and left <= at <= right else (left + right) / 2
        self.view.scaleBy(x=1 / factor, center=(middle, 0))

    def zoom_vertically(self, factor: float) -> None:
        """Draw the waveforms `factor` times taller. The audio itself does not change."""
        peaks = [peaks.highest for lane in self.lanes.lanes for _, peaks in lane.sources]
        lowest, highest = 1.0, float(MAX_GAIN)
        if self.lanes.fits_peaks and any(peaks):
            lowest, highest = min(filter(None, peaks)), max(1, MAX_GAIN * max(peaks))
        self._set_vertical_zoom(
            min(max(lowest, self.lanes.gain * factor), highest), fits_peaks=self.lanes.fits_peaks
        )

    def toggle_fit_to_peaks(self) -> None:
        """Enlarge each waveform until its own peak fills its lane, or undo that."""
        self._set_vertical_zoom(1, fits_peaks=not self.lanes.fits_peaks)

    def reset_vertical_zoom(self) -> None:
        self._set_vertical_zoom(1, fits_peaks=False)

    @property
    def is_zoomed_vertically(self) -> bool:
        return self.lanes.fits_peaks or self.lanes.gain != 1

    @property
    def lane_titles(self) -> list[str]:
        """The title of each lane. An enlarged waveform's title also gives its zoom in decibels."""
        titles = []
        for lane in self.lanes.lanes:
            gain = self.lanes.get_gain(lane.sources[0][1]) if lane.kind == "wave" else 1
            titles.append(lane.title + (f"\n+{20 * np.log10(gain):.0f} dB" if gain > 1 else ""))
        return titles

    def zoom_to_selection(self) -> None:
        if self.selection:
            self.view.setXRange(*self.selection, padding=0.05)

    def select(self, start: float, end: float) -> None:
        """Select a time range in seconds. An empty range clears the selection."""
        start, end = max(0.0, start), min(end, self._axis_length_s)
        self.selection = (start, end) if end > start else None
        self._region.setRegion((start, end))
        self._region.setVisible(self.selection is not None)
        self.selection_changed.emit()

    def set_cursor(self, seconds: float | None) -> None:
        """Move the playback cursor and scroll to keep it in view. None hides the cursor."""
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
        return self.visible_range[1] - self.visible_range[0] >= self._axis_length_s * 0.999

    def _set_vertical_zoom(self, gain: float, *, fits_peaks: bool) -> None:
        self.lanes.gain, self.lanes.fits_peaks = gain, fits_peaks
        self._redraw()
        self.vertical_zoom_changed.emit()

    def _redraw(self) -> None:
        tops = self.lanes.lane_edges()
        middles = [(top + bottom) / 2 for top, bottom in pairwise(tops)]
        self.plot.getAxis("left").setTicks([list(zip(middles, self.lane_titles, strict=True))])
        self.lanes.update()
        if self.spectrograms and not self._spectrogram_timer.isActive():
            self._spectrogram_timer.start()

    def _handle_view_change(self) -> None:
        left, right = (round(1000 * seconds) for seconds in self.visible_range)
        self._scroll_bar.blockSignals(True)
        self._scroll_bar.setRange(0, max(0, round(1000 * self._axis_length_s) - (right - left)))
        self._scroll_bar.setPageStep(right - left)
        self._scroll_bar.setSingleStep((right - left) // 10)
        self._scroll_bar.setValue(left)
        self._scroll_bar.blockSignals(False)
        self.hover_label.hide()
        if self.spectrograms:
            # Spectrograms are slow to compute, so the old images stretch until the view is still.
            self._spectrogram_timer.start()

    def _scroll(self, ms: int) -> None:
        self.view.translateBy(x=ms / 1000 - self.visible_range[0])

    def _draw_spectrograms(self) -> None:
        left, right = self.visible_range
        width = max(1, round(self.view.width()))
        tops = self.lanes.lane_edges()
        for number, image in self.spectrograms.items():
            lane = self.lanes.lanes[number]
            shown = [
                (speaker, peaks)
                for speaker, peaks in lane.sources
                if speaker not in self.lanes.hidden
            ]
            levels = compute_spectrogram([peaks.track for _, peaks in shown], left, right, width)
            for speaker, _ in shown:
                levels[self.lanes.muted_columns(speaker, left, right, width)] = 0
            image.setImage(np.fliplr(levels), autoLevels=False)
            image.setRect(QRectF(left, tops[number] + 0.02, right - left, lane.height - 0.04))

    def _handle_click(self, event: Any) -> None:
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

    def _show_hover_text(self, position: QPointF) -> None:
        at = self.view.mapSceneToView(position).x()
        tolerance_s = 2 * self.view.viewPixelSize()[0]
        is_inside = self.view.sceneBoundingRect().contains(position)
        text = (
            describe_moment(self.lanes.marks, at, tolerance_s, self.lanes.hidden)
            if is_inside
            else ""
        )
        self.hover_label.setText(text)
        self.hover_label.setVisible(bool(text))
        width = min(
            400,
            self.width() // 2,
            self.hover_label.fontMetrics().boundingRect(0, 0, 10_000, 0, 0, text).width() + 24,
        )
        x = round(position.x())
        self.hover_label.setGeometry(
            x + 14 if x + 14 + width < self.width() else x - 14 - width,
            4,
            width,
            self.hover_label.heightForWidth(width),
        )
        self.hover_label.raise_()


def _format_ticks(times: Sequence[float]) -> list[str]:
    """Return labels for the time axis, with no more decimals than the ticks need."""
    decimals = next(
        places for places in range(4) if all(round(at, places) == round(at, 3) for at in times)
    )
    return [format_timestamp(at, decimals) for at in times]
