"""Whether channels hold different speakers, and taking one's bleed out of another."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voicelab_gui.audio.frames import Samples
from voicelab_gui.audio.vad import compute_rms
from voicelab_gui.recordings.speech_detection import (
    ENVELOPE_STEP_SAMPLES,
    SILENCE_LEVEL,
    RecordingTrack,
)

_APART_DB = 9
"""How far the balance of two channels must swing for them to be two speakers' own."""
_ECHO_STEPS = 32
"""A quarter of a second."""
_TAPS = 8192
_MOST_STRETCHES = 200
_MARGIN = 3
_FEWEST_STEPS = 20


def has_separate_speakers(one: RecordingTrack, other: RecordingTrack) -> bool:
    """Not where they are copies, or two microphones that each hear everybody."""
    if not (one.loud_level and other.loud_level):
        return False
    a, b = (_smoothed(track.envelope / track.loud_level) for track in (one, other))
    balance = 20 * np.log10((a + 0.01) / (b + 0.01))[np.maximum(a, b) > 0.2]
    if len(balance) < _FEWEST_STEPS:
        return False
    low, high = np.sort(balance)[[_FEWEST_STEPS // 2 - 1, -_FEWEST_STEPS // 2]]
    spread = np.percentile(balance, [0.2, 99.8])
    return bool(min(high, spread[1]) - max(low, spread[0]) > _APART_DB and low < -3 < 3 < high)


def _smoothed(envelope: Samples) -> Samples:
    return np.convolve(envelope, np.ones(12, np.float32) / 12, "same").astype(np.float32)


def _lingering(envelope: Samples) -> Samples:
    """At each step, the loudest of those whose echo could still be arriving."""
    loudest = envelope.copy()
    np.maximum(loudest[:-1], envelope[1:], out=loudest[:-1])
    for delay in range(1, _ECHO_STEPS):
        np.maximum(loudest[delay:], envelope[:-delay], out=loudest[delay:])
    return loudest


@dataclass(frozen=True)
class _Bleed:
    source: RecordingTrack
    response: NDArray[np.float64]
    """Of the way from there to here, with no delay at its middle."""


class _Cancelled(RecordingTrack):
    def __init__(self, track: RecordingTrack, bleeds: Sequence[_Bleed]) -> None:
        super().__init__(track.path, track.sample_count)
        self._bleeds = bleeds

    def read(self, start: int, count: int) -> Samples:
        from scipy.signal import oaconvolve

        sound = super().read(start, count)
        for bleed in self._bleeds:
            around = bleed.source.read(start - _TAPS // 2 + 1, count + _TAPS - 1)
            sound -= oaconvolve(around, bleed.response.astype(np.float32), "valid")
        return sound


class _Gated(RecordingTrack):
    def __init__(self, track: RecordingTrack, is_own: NDArray[np.bool_]) -> None:
        super().__init__(track.path, track.sample_count)
        self._track, self._is_own = track, is_own
        self.envelope = track.envelope * is_own

    def read(self, start: int, count: int) -> Samples:
        steps = (np.arange(start, start + count) // ENVELOPE_STEP_SAMPLES).clip(
            0, len(self._is_own) - 1
        )
        sound = self._track.read(start, count)
        sound[~self._is_own[steps]] = 0
        return sound


def remove_bleed(track: RecordingTrack, others: Sequence[RecordingTrack]) -> RecordingTrack:
    """What a filter can predict of the others is subtracted, and what is left of them muted."""
    leaking = [(other, steps) for other in others if len(steps := _steps_of_bleed(track, other))]
    if not leaking:
        return track
    cleaner = _Cancelled(track, [_Bleed(each, _response(track, each, at)) for each, at in leaking])
    is_own = np.ones(len(track.envelope), bool)
    for other, steps in leaking:
        if not _stands_out(cleaner, steps, other):
            continue
        theirs = _lingering(other.envelope)
        left = float(np.percentile(cleaner.envelope[steps] / theirs[steps], 75))
        is_own &= (
            cleaner.envelope
            > _MARGIN * min(left, 0.15 * track.loud_level / other.loud_level) * theirs
        )
    return cleaner if is_own.all() else _Gated(cleaner, is_own)


def _steps_of_bleed(track: RecordingTrack, other: RecordingTrack) -> NDArray[np.intp]:
    """Those in which only the other speaks, if that can be heard here."""
    if not (track.loud_level and other.loud_level):
        return np.zeros(0, np.intp)
    ours, theirs = (_lingering(each.envelope) / each.loud_level for each in (track, other))
    steps = np.flatnonzero((other.envelope > other.loud_level / 4) & (ours < 0.7 * theirs))
    return steps if len(steps) >= _FEWEST_STEPS and _stands_out(track, steps, other) else steps[:0]


def _stands_out(track: RecordingTrack, steps: NDArray[np.intp], other: RecordingTrack) -> bool:
    resting = track.envelope[_lingering(other.envelope) < other.loud_level / 20]
    background = float(np.percentile(resting, 10)) if len(resting) else 0.0
    return bool(np.median(track.envelope[steps]) > max(2 * background, SILENCE_LEVEL / 3))


def _response(
    track: RecordingTrack, other: RecordingTrack, steps: NDArray[np.intp]
) -> NDArray[np.float64]:
    places = np.unique(steps * ENVELOPE_STEP_SAMPLES // (_TAPS // 4)) * (_TAPS // 4) - _TAPS // 2
    chosen = places[:: len(places) // _MOST_STRETCHES + 1].tolist()
    ours, theirs = (np.array([each.read(at, _TAPS) for at in chosen]) for each in (track, other))
    # Where this side speaks too, its own voice would be taken for bleed.
    share = compute_rms(ours) / np.maximum(compute_rms(theirs), SILENCE_LEVEL)
    is_alone = share <= 1.2 * np.median(share)
    heard, said = (np.fft.rfft(each[is_alone] * np.hanning(_TAPS)) for each in (ours, theirs))
    power = (np.abs(said) ** 2).sum(axis=0)
    gains = (heard * said.conj()).sum(axis=0) / (power + 1e-6 * power.mean() + 1e-12)
    return np.fft.fftshift(np.fft.irfft(gains))
