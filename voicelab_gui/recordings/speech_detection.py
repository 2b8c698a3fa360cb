"""Where there is speech in a track of any length, reading a little of it at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.audio.speech_edges import SampleSpan, refine_speech_spans
from voicelab_gui.audio.tracks import read_track
from voicelab_gui.audio.vad import WINDOW_SAMPLES, SpeechDetector, compute_rms

ENVELOPE_STEP_SAMPLES = 128
"""Samples to each value of an envelope: 8 ms."""
SILENCE_LEVEL = 10 ** (-70 / 20)
_BLOCK = 1024 * WINDOW_SAMPLES
_USUAL_LEVEL, _MOST_GAIN = 0.2, 30
_LEAD_WINDOWS = 8
_BEFORE, _AFTER = SAMPLE_RATE, 3 * SAMPLE_RATE // 5


class RecordingTrack:
    def __init__(self, path: Path, samples: int) -> None:
        self.path, self.sample_count = path, samples

    def read(self, start: int, count: int) -> Samples:
        """Exactly that many, with silence before the start and after the end."""
        lead = min(count, max(0, -start))
        found = read_track(self.path, max(0, start), count - lead)
        return np.concatenate([silence(lead), found, silence(count - lead - len(found))])

    @cached_property
    def envelope(self) -> Samples:
        rounded = -(-self.sample_count // WINDOW_SAMPLES) * WINDOW_SAMPLES
        blocks = (self.read(at, min(_BLOCK, rounded - at)) for at in range(0, rounded, _BLOCK))
        return np.concatenate(
            [compute_rms(block.reshape(-1, ENVELOPE_STEP_SAMPLES)) for block in blocks]
        )

    @cached_property
    def loud_level(self) -> float:
        """The level of its louder sounds, which a few clicks do not change."""
        sounding = self.envelope[self.envelope > SILENCE_LEVEL]
        return float(np.percentile(sounding, 99)) if len(sounding) else 0.0


def find_true_spans(flags: NDArray[np.bool_]) -> list[SampleSpan]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def find_speech(
    track: RecordingTrack,
    new_detector: Callable[[], SpeechDetector],
    on_progress: Callable[[float], None],
) -> list[tuple[float, float]]:
    """In seconds."""
    if not track.loud_level:
        return []
    detected = find_true_spans(_detect(track, new_detector, lambda share: on_progress(0.7 * share)))
    pieces = [
        (at, min(at + _BLOCK, end * WINDOW_SAMPLES))
        for start, end in detected
        for at in range(start * WINDOW_SAMPLES, end * WINDOW_SAMPLES, _BLOCK)
    ]
    groups, found = list(_groups(pieces)), []
    for number, group in enumerate(groups):
        start, end = group[0][0] - _BEFORE, group[-1][1] + _AFTER
        if number:
            start = max(start, min(groups[number - 1][-1][1] + _AFTER // 2, group[0][0]))
        if number + 1 < len(groups):
            end = min(end, groups[number + 1][0][0])
        start, end = max(0, start), min(end, track.sample_count)
        inside = [(a - start, min(b, end) - start) for a, b in group]
        if end - start >= WINDOW_SAMPLES:
            spans = refine_speech_spans(track.read(start, end - start), inside)
            found += [((start + a) / SAMPLE_RATE, (start + b) / SAMPLE_RATE) for a, b in spans]
        on_progress(0.7 + 0.3 * end / track.sample_count)
    return found


def _detect(
    track: RecordingTrack,
    new_detector: Callable[[], SpeechDetector],
    on_progress: Callable[[float], None],
) -> NDArray[np.bool_]:
    """The model is spared the quiet, which is over half of one side of a call."""
    loudness = track.envelope.reshape(-1, WINDOW_SAMPLES // ENVELOPE_STEP_SAMPLES).max(axis=1)
    background = min(1.5 * float(np.percentile(loudness, 10)), track.loud_level / 4)
    sounding = np.flatnonzero(loudness > max(background, track.loud_level / 300))
    worth_hearing, flags = np.zeros(len(loudness), bool), np.zeros(len(loudness), bool)
    for shift in range(-_LEAD_WINDOWS, _LEAD_WINDOWS + 1):
        worth_hearing[(sounding + shift).clip(0, len(flags) - 1)] = True
    gain, most = (
        np.float32(min(_MOST_GAIN, _USUAL_LEVEL / track.loud_level)),
        _BLOCK // WINDOW_SAMPLES,
    )
    for first, last in find_true_spans(worth_hearing):
        detector = new_detector()
        for at in range(first, last, most):
            count = min(most, last - at)
            sound = gain * track.read(at * WINDOW_SAMPLES, count * WINDOW_SAMPLES)
            flags[at : at + count] = detector.detect(sound.reshape(count, WINDOW_SAMPLES))
            on_progress(at / len(flags))
    return flags


def _groups(spans: Sequence[SampleSpan]) -> Iterator[list[SampleSpan]]:
    """Those that are too near each other to be refined apart."""
    group: list[SampleSpan] = []
    for span in spans:
        if group and (span[0] - group[-1][1] > _BEFORE + _AFTER or span[1] - group[0][0] > _BLOCK):
            yield group
            group = []
        group.append(span)
    if group:
        yield group
