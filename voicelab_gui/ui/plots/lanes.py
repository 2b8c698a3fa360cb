"""Draws the lanes (horizontal rows) of the waveform view.

Lanes are drawn as columns of pixels, so that a long call is still quick to draw.
"""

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
from voicelab_gui.util.text import format_duration

_MIN_LABEL_WIDTH = 46
_MARKER_SIZE = 5
MAX_GAIN = 1024
"""The greatest vertical zoom, which is 60 dB."""
SOUND_LABEL = "Sound, not speech"
_Spans = NDArray[np.float64]


@dataclass(frozen=True)
class Lane:
    """One horizontal row of the waveform view: a waveform, a spectrogram or the call's turns."""

    kind: Literal["wave", "spectrum", "turns"]
    title: str
    height: float
    sources: Sequence[tuple[Speaker | None, WaveformPeaks]] = ()
    """Each track with its speaker. The speaker is None if the track holds both speakers."""


@dataclass
class TimelineMarks:
    """The times of a call's speech, sounds, pauses, overlaps and tool calls, ready to draw."""

    record: CallRecord
    spans: dict[str, _Spans] = field(init=False)
    """The start and end times in seconds of each kind of mark.

    The keys are "caller", "agent", "caller sounds", "agent sounds", "pauses" and "overlaps".
    """

    def __post_init__(self) -> None:
        record = self.record
        self.gaps, self.overlaps = find_gaps_and_overlaps(record)
        times_by_name: dict[str, list[tuple[float, float]]] = {
            "pauses": [(gap.start, gap.end) for gap in self.gaps],
            "overlaps": [(overlap.start, overlap.end) for overlap in self.overlaps],
        }
        for speaker in SPEAKERS:
            turns = [(turn.start, turn.end) for turn in record.turns_by(speaker) if not turn.spans]
            times_by_name[speaker] = [
                *turns,
                *(
                    (start, end)
                    for start, end, turn in find_spoken_spans(record, speaker)
                    if turn.spans
                ),
            ]
            times_by_name[f"{speaker} sounds"] = [
                (sound.start, sound.end) for sound in record.sounds if sound.speaker == speaker
            ]
        self.spans = {
            name: np.array(times, float).reshape(-1, 2) for name, times in times_by_name.items()
        }
        self.tool_call_times = np.array([call.at for call in record.tool_calls], float)

    def covered_columns(
        self, name: str, left: float, right: float, width: int
    ) -> NDArray[np.bool_]:
        """Return the timeline's pixel columns in which an activity, such as "pauses", occurs.

        The timeline is `width` pixels wide and runs from `left` to `right` seconds. A text message
        has no duration, so it is given one column to keep it visible.
        """
        starts, ends = np.floor((self.spans[name].T - left) * width / (right - left)).astype(int)
        steps = np.zeros(width + 1, int)
        np.add.at(steps, starts.clip(0, width), 1)
        np.add.at(steps, (ends + 1).clip(0, width), -1)
        return np.cumsum(steps[:-1]) > 0


def compute_envelope(
    peaks: WaveformPeaks, left: float, right: float, width: int
) -> NDArray[np.float32]:
    """Return the waveform's height in each pixel column, or -1 where there is no audio."""
    edges = np.floor(np.linspace(left, right, width + 1) / PEAK_SECONDS).astype(int)
    inside = (edges[:-1] >= 0) & (edges[:-1] < len(peaks.values))
    tallest = np.full(width, -1, np.float32)
    if inside.any():
        tallest[inside] = np.maximum.reduceat(peaks.values[: edges[-1] + 1], edges[:-1][inside])
    return tallest


class LanesItem(pg.GraphicsObject):  # type: ignore[misc]
    """A pyqtgraph item that paints the rows of waveforms and turns for the visible time range."""

    def __init__(self) -> None:
        super().__init__()
        self.lanes: list[Lane] = []
        self.marks = TimelineMarks(CallRecord([]))
        self.hidden: set[str] = set()
        self.gain = 1.0
        """The vertical zoom of every waveform."""
        self.fits_peaks = False
        """Whether each waveform is first enlarged so that its own peak fills its lane."""

    def get_gain(self, peaks: WaveformPeaks) -> float:
        """Return how many times taller than normal a track's waveform is drawn."""
        fit = 1 / peaks.highest if self.fits_peaks and peaks.highest else 1
        return min(max(1, self.gain * fit), MAX_GAIN)

    def lane_edges(self) -> list[float]:
        """Return the y position of the top of each row in the plot, then the last row's bottom."""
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
        if not self.lanes or width < 1 or height < 4 * _MARKER_SIZE * scale:
            return
        pixels = self._render_pixels(
            view.left(), view.right(), width, height, round(_MARKER_SIZE * scale)
        )
        painter.resetTransform()
        painter.drawImage(area, QImage(pixels.data, width, height, QImage.Format.Format_RGB32))
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        self._draw_durations(painter, view, area)
        self._draw_sound_labels(painter, view, area)

    def _render_pixels(
        self, left: float, right: float, width: int, height: int, marker_size: int
    ) -> NDArray[np.uint32]:
        theme = current_colours()
        tops = self.lane_edges()
        colours = {
            "panel": theme.panel,
            "band": theme.band,
            "caller": theme.caller,
            "agent": theme.agent,
            "caution": theme.caution,
            "text": theme.text,
            "muted": theme.muted,
            "sound": theme.pause,
        }
        rgb = {name: QColor(colour).rgb() for name, colour in colours.items()}
        covered = {
            name: self.marks.covered_columns(name, left, right, width) for name in self.marks.spans
        }
        shown = {name: columns & (name not in self.hidden) for name, columns in covered.items()}
        sounds: dict[Speaker | None, NDArray[np.bool_]] = {
            speaker: covered[f"{speaker} sounds"] & self.shows_sounds_of(speaker)
            for speaker in SPEAKERS
        }
        sounds[None] = sounds["caller"] | sounds["agent"]
        pixels = np.empty((height, width), np.uint32)
        pixels[:] = np.where(shown["pauses"], rgb["band"], rgb["panel"])
        edges = [round(top * height / tops[-1]) for top in tops]
        for lane, top, bottom in zip(self.lanes, edges, edges[1:], strict=False):
            rows = pixels[top:bottom]
            middle = (bottom - top) // 2
            if lane.kind == "turns":
                rows[2:middle, sounds["caller"]] = rows[middle:-2, sounds["agent"]] = rgb["sound"]
                rows[2:middle, shown["caller"]] = rgb["caller"]
                rows[middle:-2, shown["agent"]] = rgb["agent"]
                columns = np.floor(
                    (self.marks.tool_call_times - left) * width / (right - left)
                ).astype(int)
                if "tools" not in self.hidden and middle > marker_size:
                    # Each tool call is a diamond, drawn one row of pixels at a time.
                    for step in range(-marker_size, marker_size + 1):
                        half_width = marker_size - abs(step)
                        near = (columns[:, None] + np.arange(-half_width, half_width + 1)).ravel()
                        rows[middle + step, near[(near >= 0) & (near < width)]] = rgb["text"]
            for who, peaks in lane.sources if lane.kind == "wave" else ():
                tallest = compute_envelope(peaks, left, right, width)
                heights = np.minimum(tallest * self.get_gain(peaks), 1)
                half_heights = np.where(tallest < 0, -1, heights * (middle - 1))
                rows[1:-1, sounds[who]] = rgb["sound"]
                colour = np.select(
                    [shown["agent"], shown["caller"]], [rgb["agent"], rgb["caller"]], rgb["muted"]
                )
                half_heights[self.muted_columns(who, left, right, width)] = -1
                is_filled = np.abs(np.arange(len(rows)) - middle)[:, None] <= half_heights
                if who:
                    colour = np.where(sounds[who] & ~covered[who], rgb["muted"], rgb[who])
                np.copyto(rows, colour.astype(np.uint32), where=is_filled)
        if self.hidden.isdisjoint(SPEAKERS):
            pixels[:marker_size, shown["overlaps"]] = pixels[-2:, shown["overlaps"]] = rgb[
                "caution"
            ]
        return pixels

    def shows_sounds_of(self, speaker: Speaker) -> bool:
        """Return whether the sounds on a speaker's track that are not speech are marked."""
        return self.hidden.isdisjoint((speaker, "sounds"))

    def muted_columns(
        self, who: Speaker | None, left: float, right: float, width: int
    ) -> NDArray[np.bool_]:
        """Return a mask of the waveform's pixel columns that belong to a hidden speaker.

        The user hides a speaker by clicking the legend. `who` is the waveform's speaker, or None if
        it mixes both speakers. A column in which a visible speaker also talks is not masked.
        """
        hidden_columns = np.full(width, who in self.hidden)
        if who or self.hidden.isdisjoint(SPEAKERS):
            return hidden_columns
        # The track holds both speakers, so a column stays visible while a shown speaker talks.
        shown_columns = np.zeros(width, bool)
        for speaker in SPEAKERS:
            columns = hidden_columns if speaker in self.hidden else shown_columns
            columns[self.marks.covered_columns(speaker, left, right, width)] = True
        hidden_columns[shown_columns] = False
        return hidden_columns

    def _draw_durations(self, painter: QPainter, view: QRectF, area: QRectF) -> None:
        """Write the duration on each turn and pause that is wide enough to hold the text."""
        theme = current_colours()
        pixels_per_second = area.width() / view.width()
        half_lane = area.height() * self.lanes[-1].height / self.lane_edges()[-1] / 2
        for name, top, height in (("caller", 2, 1), ("agent", 1, 1), ("pauses", 2, 1)):
            spans = self.marks.spans[name]
            x_ranges = (
                spans.clip(view.left(), view.right()) - view.left()
            ) * pixels_per_second + area.left()
            is_wide = (
                (x_ranges[:, 1] - x_ranges[:, 0] >= _MIN_LABEL_WIDTH)
                & (name not in self.hidden)
                & (half_lane >= 12)
            )
            if name == "pauses" and self.shows_sounds_of("caller"):
                # A pause's duration would be written over the label of a caller's sound.
                starts, ends = self.marks.spans["caller sounds"].T
                middles = spans.clip(view.left(), view.right()).mean(axis=1)[is_wide, None]
                is_wide[is_wide] = ~((starts < middles) & (middles < ends)).any(axis=1)
            painter.setPen(QColor(theme.muted if name == "pauses" else theme.panel))
            for (start, end), (left, right) in zip(spans[is_wide], x_ranges[is_wide], strict=True):
                box = QRectF(
                    QPointF(left, area.bottom() - top * half_lane),
                    QPointF(right, area.bottom() - (top - height) * half_lane),
                )
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, format_duration(end - start))

    def _draw_sound_labels(self, painter: QPainter, view: QRectF, area: QRectF) -> None:
        """Label each sound that is not speech in the row of turns, if the label fits."""
        half_lane = area.height() * self.lanes[-1].height / self.lane_edges()[-1] / 2
        min_width = painter.fontMetrics().horizontalAdvance(SOUND_LABEL) + 4
        painter.setPen(QColor(current_colours().text))
        for speaker, top in zip(SPEAKERS, (2, 1), strict=True):
            if half_lane < 12 or not self.shows_sounds_of(speaker):
                continue
            spans = self.marks.spans[f"{speaker} sounds"].clip(view.left(), view.right())
            x_ranges = (spans - view.left()) * area.width() / view.width() + area.left()
            for left, right in x_ranges[x_ranges[:, 1] - x_ranges[:, 0] >= min_width]:
                box = QRectF(left, area.bottom() - top * half_lane, right - left, half_lane)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, SOUND_LABEL)
