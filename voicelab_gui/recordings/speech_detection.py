"""Finds the speech in a track. The track is read in blocks, so it can be of any length."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.audio.other_sounds import MIN_SOUND_RMS, TimeSpan, exclude_speech
from voicelab_gui.audio.speech_edges import SampleSpan, refine_speech_spans
from voicelab_gui.audio.tracks import read_track
from voicelab_gui.audio.vad import WINDOW_SAMPLES, SpeechDetector, compute_rms

ENVELOPE_STEP_SAMPLES = 128
"""The number of samples that each value of a track's envelope covers, which is 8 ms."""
SILENCE_LEVEL = 10 ** (-70 / 20)
_BLOCK_WINDOWS = 1024
_BLOCK_SAMPLES = _BLOCK_WINDOWS * WINDOW_SAMPLES
# A track is scaled to the target level before the speech detector runs on it.
_TARGET_LEVEL = 0.2
_MAX_GAIN = 30
_MARGIN_WINDOWS = 8
# This much audio is read before and after detected speech, to locate its edges precisely.
_CONTEXT_BEFORE_SAMPLES = SAMPLE_RATE
_CONTEXT_AFTER_SAMPLES = 3 * SAMPLE_RATE // 5


class RecordingTrack:
    """One channel of a recording, which is read from its file on demand."""

    def __init__(self, path: Path, sample_count: int) -> None:
        self.path = path
        self.sample_count = sample_count

    def read(self, start: int, count: int) -> Samples:
        """Return exactly `count` samples from `start`, padded with silence outside the track."""
        padding = min(count, max(0, -start))
        audio = read_track(self.path, max(0, start), count - padding)
        return np.concatenate([silence(padding), audio, silence(count - padding - len(audio))])

    @cached_property
    def envelope(self) -> Samples:
        """The track's RMS level for every 8 ms."""
        padded_count = -(-self.sample_count // WINDOW_SAMPLES) * WINDOW_SAMPLES
        blocks = (
            self.read(start, min(_BLOCK_SAMPLES, padded_count - start))
            for start in range(0, padded_count, _BLOCK_SAMPLES)
        )
        return np.concatenate(
            [compute_rms(block.reshape(-1, ENVELOPE_STEP_SAMPLES)) for block in blocks]
        )

    @cached_property
    def loud_level(self) -> float:
        """The RMS level of the track's loud passages, or 0 if the track is silent.

        It is the 99th percentile, so a few loud clicks do not change it.
        """
        audible = self.envelope[self.envelope > SILENCE_LEVEL]
        return float(np.percentile(audible, 99)) if len(audible) else 0.0


def find_true_spans(flags: NDArray[np.bool_]) -> list[SampleSpan]:
    """Return the start index and the exclusive end index of each run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def find_speech(
    track: RecordingTrack,
    create_detector: Callable[[], SpeechDetector],
    on_progress: Callable[[float], None],
) -> list[tuple[float, float]]:
    """Return the start and end, in seconds, of each stretch of speech in a track."""
    if not track.loud_level:
        return []
    is_speech = _detect_speech_windows(
        track, create_detector, lambda fraction: on_progress(0.7 * fraction)
    )
    rough_spans = [
        (start, min(start + _BLOCK_SAMPLES, last * WINDOW_SAMPLES))
        for first, last in find_true_spans(is_speech)
        for start in range(first * WINDOW_SAMPLES, last * WINDOW_SAMPLES, _BLOCK_SAMPLES)
    ]
    groups = list(_group_nearby_spans(rough_spans))
    speech = []
    for index, group in enumerate(groups):
        start = group[0][0] - _CONTEXT_BEFORE_SAMPLES
        end = group[-1][1] + _CONTEXT_AFTER_SAMPLES
        # The context must not include the speech of the previous or the next group.
        if index:
            previous_end = groups[index - 1][-1][1] + _CONTEXT_AFTER_SAMPLES // 2
            start = max(start, min(previous_end, group[0][0]))
        if index + 1 < len(groups):
            end = min(end, groups[index + 1][0][0])
        start = max(0, start)
        end = min(end, track.sample_count)
        relative_spans = [(first - start, min(last, end) - start) for first, last in group]
        if end - start >= WINDOW_SAMPLES:
            speech += [
                ((start + first) / SAMPLE_RATE, (start + last) / SAMPLE_RATE)
                for first, last in refine_speech_spans(
                    track.read(start, end - start), relative_spans
                )
            ]
        on_progress(0.7 + 0.3 * end / track.sample_count)
    return speech


def find_other_sounds(track: RecordingTrack, speech_spans: Sequence[TimeSpan]) -> list[TimeSpan]:
    """Return the start and end, in seconds, of each audible sound in a track that is not speech."""
    levels = compute_rms(track.envelope.reshape(-1, WINDOW_SAMPLES // ENVELOPE_STEP_SAMPLES))
    audible = [
        (
            first * WINDOW_SAMPLES / SAMPLE_RATE,
            min(last * WINDOW_SAMPLES, track.sample_count) / SAMPLE_RATE,
        )
        for first, last in find_true_spans(levels > MIN_SOUND_RMS)
    ]
    return exclude_speech(audible, speech_spans)


def _detect_speech_windows(
    track: RecordingTrack,
    create_detector: Callable[[], SpeechDetector],
    on_progress: Callable[[float], None],
) -> NDArray[np.bool_]:
    """Return whether each window of the track contains speech.

    To save time, the detector skips quiet stretches, which are over half of one speaker's track.
    """
    levels = track.envelope.reshape(-1, WINDOW_SAMPLES // ENVELOPE_STEP_SAMPLES).max(axis=1)
    background = min(1.5 * float(np.percentile(levels, 10)), track.loud_level / 4)
    audible_windows = np.flatnonzero(levels > max(background, track.loud_level / 300))
    needs_detection = np.zeros(len(levels), bool)
    for shift in range(-_MARGIN_WINDOWS, _MARGIN_WINDOWS + 1):
        needs_detection[(audible_windows + shift).clip(0, len(levels) - 1)] = True
    gain = np.float32(min(_MAX_GAIN, _TARGET_LEVEL / track.loud_level))
    is_speech = np.zeros(len(levels), bool)
    for first, last in find_true_spans(needs_detection):
        detector = create_detector()
        for start in range(first, last, _BLOCK_WINDOWS):
            count = min(_BLOCK_WINDOWS, last - start)
            audio = gain * track.read(start * WINDOW_SAMPLES, count * WINDOW_SAMPLES)
            counts = detector.detect(audio.reshape(count, WINDOW_SAMPLES))
            for end, length in enumerate(counts, start + 1):
                if length:
                    is_speech[max(0, end - length) : end] = True
            on_progress(start / len(levels))
    return is_speech


def _group_nearby_spans(spans: Sequence[SampleSpan]) -> Iterator[list[SampleSpan]]:
    """Group stretches of speech that are close together, so that they are processed as one.

    Finding the exact start and end of a stretch needs the audio around it, which nearby stretches
    share.
    """
    max_gap = _CONTEXT_BEFORE_SAMPLES + _CONTEXT_AFTER_SAMPLES
    group: list[SampleSpan] = []
    for start, end in spans:
        if group and (start - group[-1][1] > max_gap or end - group[0][0] > _BLOCK_SAMPLES):
            yield group
            group = []
        group.append((start, end))
    if group:
        yield group
