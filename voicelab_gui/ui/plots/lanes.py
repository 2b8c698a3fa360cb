"""The rows of the audio view, drawn a column of pixels at a time however long the call is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from voicelab_gui.analysis.highlights import find_gaps_and_overlaps
from voicelab_gui.analysis.timing import find_spoken_spans
from voicelab_gui.audio.plot_data import PEAK_SECONDS, WaveformPeaks
from voicelab_gui.core.events import SPEAKERS, Speaker
from voicelab_gui.core.record import CallRecord
from voicelab_gui.ui.theme import current_colours

_LABEL_WIDTH = 38
_MARK = 5
_Spans = NDArray[np.float64]


@dataclass(frozen=True)
class Lane:
    kind: Literal["wave", "spectrum", "turns"]
    title: str
    height: float
    sources: Sequence[tuple[Speaker | None, WaveformPeaks]] = ()
    """A track with no speaker holds both."""


@dataclass
class TimelineMarks:
    """Starts and ends, by what they are: a speaker, "pauses" or "overlaps"."""

    record: CallRecord
    spans: dict[str, _Spans] = field(init=False)

    def __post_init__(self) -> None:
        record = self.record
        self.gaps, self.overlaps = find_gaps_and_overlaps(record)
        found: dict[str, list[tuple[float, float]]] = {
            "pauses": [(each.start, each.end) for each in self.gaps],
            "overlaps": [(each.start, each.end) for each in self.overlaps],
        }
        for who in SPEAKERS:
            turns = [(turn.start, turn.end) for turn in record.turns_by(who) if not turn.spans]
            found[who] = [
                *turns,
                *(
                    (start, end)
                    for start, end, turn in find_spoken_spans(record, who)
                    if turn.spans
                ),
            ]
        self.spans = {name: np.array(each, float).reshape(-1, 2) for name, each in found.items()}
        self.tool_call_times = np.array([call.at for call in record.tool_calls], float)

    def covered_columns(
        self, name: str, left: float, right: float, width: int
    ) -> NDArray[np.bool_]:
        """Which columns it touches. A text message takes no time, and still gets one."""
        starts, ends = np.floor((self.spans[name].T - left) * width / (right - left)).astype(int)
        steps = np.zeros(width + 1, int)
        np.add.at(steps, starts.clip(0, width), 1)
        np.add.at(steps, (ends + 1).clip(0, width), -1)
        return np.cumsum(steps[:-1]) > 0


def compute_envelope(
    peaks: WaveformPeaks, left: float, right: float, width: int
) -> NDArray[np.float32]:
    """The tallest peak in each column, or -1 where the track has none."""
    edges = np.floor(np.linspace(left, right, width + 1) / PEAK_SECONDS).astype(int)
    inside = (edges[:-1] >= 0) & (edges[:-1] < len(peaks.values))
    tallest = np.full(width, -1, np.float32)
    if inside.any():
        tallest[inside] = np.maximum.reduceat(peaks.values[: edges[-1] + 1], edges[:-1][inside])
    return tallest


class LanesItem(pg.GraphicsObject):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.lanes: list[Lane] = []
        self.marks = TimelineMarks(CallRecord([]))
        self.hidden: set[str] = set()

    def lane_edges(self) -> list[float]:
        """Of each lane, and then the bottom of the last."""
        return [0.0, *np.cumsum([lane.height for lane in self.lanes]).tolist()]

    def boundingRect(self) -> QRectF:
        return self.viewRect() or QRectF()

    def viewTransformChanged(self) -> None:
        super().viewTransformChanged()
        self.prepareGeometryChange()

    def paint(self, painter: QPainter, *_: Any) -> None:
        view = self.getViewBox().viewRect()
        area = painter.transform().mapRect(view)
        scale = painter.device().devicePixelRatioF()
        width, height = round(area.width() * scale), round(area.height() * scale)
        if not self.lanes or width < 1 or height < 4 * _MARK * scale:
            return
        pixels = self._pixels(view.left(), view.right(), width, height, round(_MARK * scale))
        painter.resetTransform()
        painter.drawImage(area, QImage(pixels.data, width, height, QImage.Format.Format_RGB32))
        self._write_lengths(painter, view, area)

    def _pixels(
        self, left: float, right: float, width: int, height: int, mark: int
    ) -> NDArray[np.uint32]:
        theme, tops = current_colours(), self.lane_edges()
        colours = {
            "panel": theme.panel,
            "band": theme.band,
            "caller": theme.caller,
            "agent": theme.agent,
            "caution": theme.caution,
            "text": theme.text,
            "muted": theme.muted,
        }
        ink = {name: QColor(colour).rgb() for name, colour in colours.items()}
        on = {
            name: self.marks.covered_columns(name, left, right, width) for name in self.marks.spans
        }
        shown = {name: columns & (name not in self.hidden) for name, columns in on.items()}
        pixels = np.empty((height, width), np.uint32)
        pixels[:] = np.where(shown["pauses"], ink["band"], ink["panel"])
        edges = [round(top * height / tops[-1]) for top in tops]
        for lane, top, bottom in zip(self.lanes, edges, edges[1:], strict=False):
            rows, middle = pixels[top:bottom], (bottom - top) // 2
            if lane.kind == "turns":
                rows[2:middle, shown["caller"]] = ink["caller"]
                rows[middle:-2, shown["agent"]] = ink["agent"]
                columns = np.floor(
                    (self.marks.tool_call_times - left) * width / (right - left)
                ).astype(int)
                for step in (
                    range(-mark, mark + 1) if "tools" not in self.hidden and middle > mark else ()
                ):
                    near = (
                        columns[:, None] + np.arange(abs(step) - mark, mark - abs(step) + 1)
                    ).ravel()
                    rows[middle + step, near[(near >= 0) & (near < width)]] = ink["text"]
            for who, peaks in lane.sources if lane.kind == "wave" else ():
                tallest = compute_envelope(peaks, left, right, width)
                reach = np.where(tallest < 0, -1, tallest * (middle - 1))
                colour = np.select(
                    [shown["agent"], shown["caller"]], [ink["agent"], ink["caller"]], ink["muted"]
                )
                reach[self.muted_columns(who, left, right, width)] = -1
                is_sound = np.abs(np.arange(len(rows)) - middle)[:, None] <= reach
                np.copyto(
                    rows, np.uint32(ink[who]) if who else colour.astype(np.uint32), where=is_sound
                )
        if self.hidden.isdisjoint(SPEAKERS):
            pixels[:mark, shown["overlaps"]] = pixels[-2:, shown["overlaps"]] = ink["caution"]
        return pixels

    def muted_columns(
        self, who: Speaker | None, left: float, right: float, width: int
    ) -> NDArray[np.bool_]:
        """Where a track holds only a speaker who is hidden."""
        theirs, others = np.full(width, who in self.hidden), np.zeros(width, bool)
        for speaker in () if who or self.hidden.isdisjoint(SPEAKERS) else SPEAKERS:
            (theirs if speaker in self.hidden else others)[
                self.marks.covered_columns(speaker, left, right, width)
            ] = True
        theirs[others] = False
        return theirs

    def _write_lengths(self, painter: QPainter, view: QRectF, area: QRectF) -> None:
        theme, font, per_second = current_colours(), painter.font(), area.width() / view.width()
        font.setPixelSize(11)
        painter.setFont(font)
        half = area.height() * self.lanes[-1].height / self.lane_edges()[-1] / 2
        for name, top, height in (("caller", 2, 1), ("agent", 1, 1), ("pauses", 2, 1)):
            spans = self.marks.spans[name]
            seen = (spans.clip(view.left(), view.right()) - view.left()) * per_second + area.left()
            is_wide = (
                (seen[:, 1] - seen[:, 0] >= _LABEL_WIDTH) & (name not in self.hidden) & (half >= 12)
            )
            painter.setPen(QColor(theme.muted if name == "pauses" else theme.panel))
            for (start, end), (left, right) in zip(spans[is_wide], seen[is_wide], strict=True):
                box = QRectF(
                    QPointF(left, area.bottom() - top * half),
                    QPointF(right, area.bottom() - (top - height) * half),
                )
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"{end - start:.1f} s")
