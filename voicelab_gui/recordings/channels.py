"""Decides whether two channels hold different speakers, and removes bleed between channels.

Bleed is one speaker's voice leaking into another speaker's channel, for example as echo. A step
is one value of a track's envelope, and lasts 8 ms.
"""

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

_MIN_BALANCE_SWING_DB = 9
"""How far the balance between two channels must swing for them to count as two speakers."""
_MAX_ECHO_STEPS = 32
"""The longest echo delay that is removed, which is about a quarter of a second."""
_FILTER_TAPS = 8192
_MAX_FILTER_WINDOWS = 200
_GATE_MARGIN = 3
"""How many times louder than the remaining bleed a sound must be to escape muting."""
_MIN_STEPS = 20


def has_separate_speakers(first: RecordingTrack, second: RecordingTrack) -> bool:
    """Return whether two tracks hold different speakers.

    The result is False for copies of the same audio, and for two microphones that each pick up
    every speaker.
    """
    if not (first.loud_level and second.loud_level):
        return False
    first_levels = _smooth(first.envelope / first.loud_level)
    second_levels = _smooth(second.envelope / second.loud_level)
    is_loud = np.maximum(first_levels, second_levels) > 0.2
    balance_db = 20 * np.log10((first_levels + 0.01) / (second_levels + 0.01))[is_loud]
    if len(balance_db) < _MIN_STEPS:
        return False
    low, high = np.sort(balance_db)[[_MIN_STEPS // 2 - 1, -_MIN_STEPS // 2]]
    low_percentile, high_percentile = np.percentile(balance_db, [0.2, 99.8])
    swing_db = min(high, high_percentile) - max(low, low_percentile)
    return bool(swing_db > _MIN_BALANCE_SWING_DB and low < -3 < 3 < high)


def _smooth(envelope: Samples) -> Samples:
    return np.convolve(envelope, np.ones(12, np.float32) / 12, "same").astype(np.float32)


def _extend_by_echo(envelope: Samples) -> Samples:
    """Return a track's loudness over time, with each peak held for as long as it could echo.

    `envelope` and the result both have one level for every 8 ms.
    """
    loudest = envelope.copy()
    np.maximum(loudest[:-1], envelope[1:], out=loudest[:-1])
    for delay in range(1, _MAX_ECHO_STEPS):
        np.maximum(loudest[delay:], envelope[:-delay], out=loudest[delay:])
    return loudest


@dataclass(frozen=True)
class _Bleed:
    """A track that leaks into another track, and the filter that models the leak."""

    source: RecordingTrack
    response: NDArray[np.float64]
    """The impulse response of the leak. Its middle sample stands for zero delay."""


class _EchoCancelledTrack(RecordingTrack):
    """A track from which the predicted bleed of other tracks is subtracted as it is read."""

    def __init__(self, track: RecordingTrack, bleeds: Sequence[_Bleed]) -> None:
        super().__init__(track.path, track.sample_count)
        self._bleeds = bleeds

    def read(self, start: int, count: int) -> Samples:
        from scipy.signal import oaconvolve

        audio = super().read(start, count)
        for bleed in self._bleeds:
            source = bleed.source.read(start - _FILTER_TAPS // 2 + 1, count + _FILTER_TAPS - 1)
            audio -= oaconvolve(source, bleed.response.astype(np.float32), "valid")
        return audio


class _GatedTrack(RecordingTrack):
    """An audio track that is muted in every 8 ms interval for which `is_audible` is false."""

    def __init__(self, track: RecordingTrack, is_audible: NDArray[np.bool_]) -> None:
        super().__init__(track.path, track.sample_count)
        self._track = track
        self._is_audible = is_audible
        self.envelope = np.where(is_audible, track.envelope, np.float32(0))

    def read(self, start: int, count: int) -> Samples:
        steps = np.arange(start, start + count) // ENVELOPE_STEP_SAMPLES
        audio = self._track.read(start, count)
        audio[~self._is_audible[steps.clip(0, len(self._is_audible) - 1)]] = 0
        return audio


def remove_bleed(track: RecordingTrack, others: Sequence[RecordingTrack]) -> RecordingTrack:
    """Return a view of `track` without the audio that has leaked into it from `others`.

    A linear filter subtracts as much of the leaked audio as it can predict. Moments that hold only
    leftover leaked audio are then muted.
    """
    leaks = [(other, steps) for other in others if len(steps := _find_bleed_steps(track, other))]
    if not leaks:
        return track
    bleeds = [_Bleed(other, _estimate_response(track, other, steps)) for other, steps in leaks]
    cancelled = _EchoCancelledTrack(track, bleeds)
    is_audible = np.ones(len(track.envelope), bool)
    for other, steps in leaks:
        if not _is_above_background(cancelled, steps, other):
            continue
        other_levels = _extend_by_echo(other.envelope)
        residual_gain = float(np.percentile(cancelled.envelope[steps] / other_levels[steps], 75))
        residual_gain = min(residual_gain, 0.15 * track.loud_level / other.loud_level)
        is_audible &= cancelled.envelope > _GATE_MARGIN * residual_gain * other_levels
    return cancelled if is_audible.all() else _GatedTrack(cancelled, is_audible)


def _find_bleed_steps(track: RecordingTrack, other: RecordingTrack) -> NDArray[np.intp]:
    """Return the indexes of the 8 ms intervals in which `track` holds only a leak from `other`.

    The result is empty if `other` does not audibly leak into `track`.
    """
    if not (track.loud_level and other.loud_level):
        return np.zeros(0, np.intp)
    track_levels = _extend_by_echo(track.envelope) / track.loud_level
    other_levels = _extend_by_echo(other.envelope) / other.loud_level
    is_other_speaking = other.envelope > other.loud_level / 4
    steps = np.flatnonzero(is_other_speaking & (track_levels < 0.7 * other_levels))
    has_bleed = len(steps) >= _MIN_STEPS and _is_above_background(track, steps, other)
    return steps if has_bleed else steps[:0]


def _is_above_background(
    track: RecordingTrack, steps: NDArray[np.intp], other: RecordingTrack
) -> bool:
    """Return whether `track` is clearly above its background noise in the intervals `steps`.

    `steps` are indexes of 8 ms intervals. The background noise is measured while the track `other`
    is quiet.
    """
    quiet_levels = track.envelope[_extend_by_echo(other.envelope) < other.loud_level / 20]
    background = float(np.percentile(quiet_levels, 10)) if len(quiet_levels) else 0.0
    return bool(np.median(track.envelope[steps]) > max(2 * background, SILENCE_LEVEL / 3))


def _estimate_response(
    track: RecordingTrack, other: RecordingTrack, steps: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Estimate the impulse response with which the audio of `other` leaks into `track`.

    `steps` are the indexes of the 8 ms intervals in which only `other` has speech.
    """
    hop = _FILTER_TAPS // 4
    all_starts = np.unique(steps * ENVELOPE_STEP_SAMPLES // hop) * hop - _FILTER_TAPS // 2
    starts = all_starts[:: len(all_starts) // _MAX_FILTER_WINDOWS + 1].tolist()
    track_windows = np.array([track.read(start, _FILTER_TAPS) for start in starts])
    other_windows = np.array([other.read(start, _FILTER_TAPS) for start in starts])
    # Windows in which both sides speak are dropped, or this side's voice would count as bleed.
    ratios = compute_rms(track_windows) / np.maximum(compute_rms(other_windows), SILENCE_LEVEL)
    is_bleed_only = ratios <= 1.2 * np.median(ratios)
    leaked = np.fft.rfft(track_windows[is_bleed_only] * np.hanning(_FILTER_TAPS))
    original = np.fft.rfft(other_windows[is_bleed_only] * np.hanning(_FILTER_TAPS))
    power = (np.abs(original) ** 2).sum(axis=0)
    gains = (leaked * original.conj()).sum(axis=0) / (power + 1e-6 * power.mean() + 1e-12)
    return np.fft.fftshift(np.fft.irfft(gains))
