"""Both speakers' sound over a timeline of turns, on one time axis."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QWidget

from voicelab_gui.analysis.replies import replies
from voicelab_gui.audio.peaks import PEAK_SECONDS, Peaks
from voicelab_gui.core.events import SPEAKERS, Speaker
from voicelab_gui.core.record import CallRecord
from voicelab_gui.ui.theme import colours
from voicelab_gui.ui.widgets import column

_LANES: dict[Speaker, float] = {"caller": 2.0, "agent": 1.0}
_LANE_HEIGHT = 0.48
_TIMELINE = 0.2
_TIMELINE_HEIGHT = 0.24
_LIVE_STEP_S = 10


class Waveform(QWidget):
    clicked = Signal(float)
    menu_wanted = Signal(float)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Waveform and timeline")
        self._plot = pg.PlotWidget(enableMenu=False)
        self._plot.setMouseEnabled(x=True, y=False)
        self._plot.hideButtons()
        self._plot.getAxis("left").setStyle(tickLength=0)
        self._plot.getAxis("left").setWidth(52)
        self._plot.getAxis("bottom").tickStrings = lambda values, *_: [f"{v:g} s" for v in values]
        self._view = self._plot.getViewBox()
        self._view.disableAutoRange()
        self.curves = {speaker: pg.PlotCurveItem(connect="pairs") for speaker in SPEAKERS}
        self.bars = pg.BarGraphItem(
            x0=[], width=[], y=_TIMELINE, height=_TIMELINE_HEIGHT / 2, pen=None
        )
        self._tools = pg.ScatterPlotItem(symbol="d", size=11)
        self._cursor = pg.InfiniteLine()
        for item in (*self.curves.values(), self.bars, self._tools, self._cursor):
            self._plot.addItem(item)
        self.setLayout(column(self._plot))

        self._peaks: Mapping[Speaker, Peaks] = {}
        self._record = CallRecord([])
        self._whole = 1.0
        self._zoomed = False
        self._view.sigXRangeChanged.connect(self._draw_sound)
        self._view.sigResized.connect(self._draw_sound)
        self._view.sigRangeChangedManually.connect(self._note_zoom)
        self._plot.scene().sigMouseClicked.connect(self._announce_click)
        self._paint()

    def begin(self, peaks: Mapping[Speaker, Peaks]) -> None:
        """Start on another call. A text call has no peaks, and shows only its timeline."""
        self._peaks, self._zoomed = peaks, False
        lanes = [(_LANES[speaker], speaker.capitalize()) for speaker in peaks]
        self._plot.getAxis("left").setTicks([[*lanes, (_TIMELINE, "Turns")]])
        self._view.setYRange(0, 2.5 if peaks else 2 * _TIMELINE, padding=0)
        self.set_cursor(None)

    def show_call(self, record: CallRecord, seconds: float, *, growing: bool) -> None:
        # A live axis grows in steps, so that the picture does not creep.
        self._whole = (
            (seconds // _LIVE_STEP_S + 1) * _LIVE_STEP_S if growing else max(seconds, 0.01)
        )
        self._view.setLimits(xMin=0, xMax=self._whole * 1.02, minXRange=min(0.25, self._whole))
        if record is not self._record:
            self._record = record
            self._draw_turns()
        if not self._zoomed:
            self.fit()
        self._draw_sound()

    def fit(self) -> None:
        self._zoomed = False
        self._view.setXRange(0, self._whole * 1.02, padding=0)

    def set_cursor(self, seconds: float | None) -> None:
        self._cursor.setVisible(seconds is not None)
        if seconds is None:
            return
        self._cursor.setValue(seconds)
        left, right = self._view.viewRange()[0]
        if self._zoomed and not left <= seconds <= right:
            self._view.setXRange(seconds, seconds + right - left, padding=0)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.StyleChange) and self.layout():
            self._paint()

    def _paint(self) -> None:
        theme = colours()
        self._plot.setBackground(theme.panel)
        for side in ("left", "bottom"):
            self._plot.getAxis(side).setPen(theme.border)
            self._plot.getAxis(side).setTextPen(theme.muted)
        for speaker, curve in self.curves.items():
            curve.setPen(getattr(theme, speaker))
        self._cursor.setPen(theme.text)
        self._draw_turns()

    def _draw_sound(self) -> None:
        """One upright line for each pixel in view, however long the call is."""
        left, right = self._view.viewRange()[0]
        first, last = max(0, int(left / PEAK_SECONDS)), int(right / PEAK_SECONDS) + 1
        step = max(1, (last - first) // max(1, round(self._view.width() * self.devicePixelRatio())))
        for speaker, curve in self.curves.items():
            values = (
                self._peaks[speaker].values[first:last] if speaker in self._peaks else np.zeros(0)
            )
            starts = np.arange(0, len(values), step)
            tallest = np.maximum.reduceat(values, starts) if len(values) else values
            heights = np.maximum(tallest * _LANE_HEIGHT, 0.008)
            ends = np.column_stack([-heights, heights]).ravel()
            curve.setData(
                np.repeat((first + starts) * PEAK_SECONDS, 2),
                _LANES[speaker] + ends,
                connect="pairs",
            )

    def _draw_turns(self) -> None:
        theme, record = colours(), self._record
        spans = [(reply.asked.end, reply.turn.start, theme.pause) for reply in replies(record)]
        spans += [(turn.start, turn.end, getattr(theme, turn.speaker)) for turn in record.turns]
        self.bars.setVisible(bool(spans))
        if spans:
            starts, ends, fills = zip(*spans, strict=True)
            # Each side has its own half of the lane, so that an overlap shows.
            lanes = {theme.caller: 1, theme.agent: -1}
            middles = [_TIMELINE + lanes.get(fill, 0) * _TIMELINE_HEIGHT / 4 for fill in fills]
            # The outline keeps a text message, which takes no time, in view.
            self.bars.setOpts(
                y=middles, x0=starts, width=np.subtract(ends, starts), brushes=fills, pens=fills
            )
        times = [call.at for call in record.tool_calls]
        self._tools.setData(times, [_TIMELINE] * len(times), brush=theme.text, pen=theme.panel)

    def _note_zoom(self) -> None:
        self._zoomed = True

    def _announce_click(self, event: Any) -> None:
        is_menu = event.button() == Qt.MouseButton.RightButton
        signal = self.menu_wanted if is_menu else self.clicked
        signal.emit(self._view.mapSceneToView(event.scenePos()).x())
