"""Decides whether two channels hold different speakers, and removes bleed between channels.

Bleed is one speaker's voice leaking into another speaker's channel, for example as echo. A step
is one value of a track's envelope, and lasts 8 ms.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voicelab_gui.audio.frames import Samples
from voicelab_gui.recordings.speech_detection import (
    ENVELOPE_STEP_SAMPLES,
    SILENCE_LEVEL,
    RecordingTrack,
    find_true_spans,
)

_MAX_ECHO_STEPS = 32
"""The longest echo delay that is removed, which is about a quarter of a second."""
_FILTER_TAPS = 8192
_LEAD_TAPS = 64
_MAX_FILTER_WINDOWS = 200
_GATE_MARGIN = 3
"""How many times louder than the remaining bleed a sound must be to escape muting."""
_OWN_SOUND_MARGIN = 5
"""How many times louder than the expected bleed a sound must be to count as a track's own."""
_MIN_SHARED_GAIN = 0.35
"""Bleed with at least this gain suggests a copy, or a second microphone in the same room."""
_MIN_OWN_SHARE = 0.02
"""With such loud bleed, this share of a track's sound must be its own, so a bump is not enough."""
_SMOOTHING_STEPS = 12
_MIN_STEPS = 12
_MIN_ENVELOPE_MATCH_STEPS = 250
_DECAY_PER_STEP = 0.07
"""How fast reverberation is assumed to fade, in nepers. This is 60 dB in 0.8 s."""
_EDGE_STEPS = 25
"""How far the faint start and end of a word may reach beyond its clearly audible part."""
_MAX_HUM_LEVEL = 0.05


def has_separate_speakers(first: RecordingTrack, second: RecordingTrack) -> bool:
    """Return whether the quieter of two tracks has any sound that the louder one does not explain.

    The result is False for copies of the same audio, for a track that holds only bleed or steady
    noise, and for two microphones that each pick up every speaker.
    """
    track, other = sorted((first, second), key=measure_sound_level)
    if not track.loud_level:
        return False
    steps = _find_bleed_steps(track, other)
    gain = _measure_bleed_gain(track, other, steps)
    own_count = np.count_nonzero(_find_own_sound(track, other, gain))
    if gain >= _MIN_SHARED_GAIN:
        return bool(own_count > _MIN_OWN_SHARE * np.count_nonzero(_measure_foreground(track)))
    return bool(own_count or (len(steps) and _has_sound_under_bleed(track, other, steps)))


def _has_sound_under_bleed(
    track: RecordingTrack, other: RecordingTrack, steps: NDArray[np.intp]
) -> bool:
    """Return whether subtracting the bleed from `track` uncovers a sound that `other` lacks."""
    cancelled = _EchoCancelledTrack(track, [_Bleed(other, _estimate_response(track, other, steps))])
    gain = _measure_residual_gain(track, cancelled, other, steps)
    own_steps = np.flatnonzero(_find_own_sound(cancelled, other, gain))
    if not len(own_steps):
        return False
    # With two microphones, the filter cancels one speaker and leaves the other, who is in both.
    delay = _find_delay(cancelled, other, own_steps)
    return delay is None or _measure_coherence(cancelled, other, own_steps, delay) < 0.5


def _measure_coherence(
    track: RecordingTrack, other: RecordingTrack, steps: NDArray[np.intp], delay: int
) -> float:
    """Return the share of the power of `track` in `steps` that is coherent with `other`."""
    sound, source = (
        np.fft.rfft(windows.reshape(-1, 512) * np.hanning(512))
        for windows in (_read_windows(track, steps, delay), _read_windows(other, steps))
    )
    cross = np.abs((sound * source.conj()).sum(axis=0)) ** 2
    explained = cross / ((np.abs(source) ** 2).sum(axis=0) + 1e-12)
    return float(explained.sum() / (np.abs(sound) ** 2).sum())


def measure_sound_level(track: RecordingTrack) -> float:
    """Return the RMS level of a track's loud passages, even if they are rare in steady noise."""
    levels = track.envelope[_measure_foreground(track) > 0]
    return float(np.percentile(levels, 99)) if len(levels) else track.loud_level


def _smooth_power(track: RecordingTrack) -> NDArray[np.floating]:
    window = np.ones(_SMOOTHING_STEPS, np.float32) / _SMOOTHING_STEPS
    return np.convolve(track.envelope**2, window)[_SMOOTHING_STEPS // 2 :][: len(track.envelope)]


def _measure_foreground(track: RecordingTrack) -> Samples:
    """Return a track's smoothed level in each step, or 0 where it holds only its steady noise."""
    power = _smooth_power(track)
    background = float(np.percentile(power, 5))
    is_sound = power > max(2 * background, (SILENCE_LEVEL / 2) ** 2)
    return np.sqrt(np.where(is_sound, power - background, 0), dtype=np.float32)


def _find_own_sound(track: RecordingTrack, other: RecordingTrack, gain: float) -> NDArray[np.bool_]:
    """Return whether each step of `track` holds sound that is not bleed from `other` at `gain`."""
    levels = _measure_foreground(track)
    other_levels = _extend_by_reverberation(_measure_foreground(other))
    threshold = np.maximum(_OWN_SOUND_MARGIN * gain * other_levels, SILENCE_LEVEL)
    is_own: NDArray[np.bool_] = levels > threshold
    is_leading = levels * measure_sound_level(other) > 3 * other_levels * measure_sound_level(track)
    for start, end in find_true_spans(is_own):
        # Bleed that comes and goes is louder than expected, but its waveform gives it away.
        is_in_doubt = np.count_nonzero(is_leading[start:end]) < _MIN_STEPS
        if end - start < _MIN_STEPS or (is_in_doubt and _is_copied(track, other, start, end)):
            is_own[start:end] = False
    return is_own


def _is_copied(track: RecordingTrack, other: RecordingTrack, first: int, last: int) -> bool:
    """Return whether `track` mostly holds a delayed copy of `other` between two steps."""
    from scipy.signal import correlate

    start = first * ENVELOPE_STEP_SAMPLES
    count = min((last - first) * ENVELOPE_STEP_SAMPLES, 4 * _FILTER_TAPS)
    # Differencing weakens the low harmonics, in which two voices of one pitch are alike.
    sound = np.diff(track.read(start, count)).astype(np.float64)
    source = np.diff(other.read(start - _FILTER_TAPS // 2, count + _FILTER_TAPS)).astype(np.float64)
    total = np.concatenate([[0], np.cumsum(source**2)])
    energies = (total[len(sound) :] - total[: -len(sound)]) * (sound @ sound)
    return bool((correlate(source, sound, "valid") ** 2 > 0.5 * energies + 1e-12).any())


def _extend_by_echo(envelope: Samples) -> Samples:
    """Return a track's loudness over time, with each peak held for as long as it could echo.

    `envelope` and the result both have one level for every 8 ms.
    """
    loudest = envelope.copy()
    np.maximum(loudest[:-1], envelope[1:], out=loudest[:-1])
    for delay in range(1, _MAX_ECHO_STEPS):
        np.maximum(loudest[delay:], envelope[:-delay], out=loudest[delay:])
    return loudest


def _extend_by_reverberation(envelope: Samples) -> Samples:
    """Return a track's loudness over time, with each peak held and then fading as in a room."""
    decay = _DECAY_PER_STEP * np.arange(len(envelope))
    faded = np.maximum.accumulate(np.log(_extend_by_echo(envelope) + 1e-9) + decay) - decay
    levels: Samples = np.exp(faded, dtype=np.float32)
    return levels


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
        self._track = track
        self._bleeds = bleeds

    def read(self, start: int, count: int) -> Samples:
        from scipy.signal import oaconvolve

        audio = self._track.read(start, count)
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


def remove_hum(track: RecordingTrack) -> RecordingTrack:
    """Return a view of `track` without its steady tones, if they are loud enough to hide speech."""
    steps = np.flatnonzero((_measure_foreground(track) == 0) & (track.envelope > 0))
    if len(steps) < _MIN_STEPS:
        return track
    background = float(np.median(track.envelope[steps]))
    if not max(SILENCE_LEVEL, measure_sound_level(track) / 15) < background < _MAX_HUM_LEVEL:
        return track
    from scipy.ndimage import binary_dilation, median_filter

    power = np.median(np.abs(_compute_spectra(_read_windows(track, steps))) ** 2, axis=0)
    is_tone = power > np.maximum(30 * median_filter(power, 101), power.max() / 300)
    if not is_tone.any():
        return track
    # The hum is what a narrow filter at each tone lets through, so it is subtracted like bleed.
    response = np.fft.fftshift(np.fft.irfft(binary_dilation(is_tone, iterations=2)))
    return _EchoCancelledTrack(track, [_Bleed(track, response * np.hanning(_FILTER_TAPS))])


def remove_bleed(tracks: dict[str, RecordingTrack]) -> dict[str, RecordingTrack]:
    """Return a view of each track without the audio that has leaked into it from the others.

    The quietest track is cleaned first. It may hold more bleed than speech, and its bleed must not
    be taken for a voice that leaks back into the louder track.
    """
    cleaned = dict(tracks)
    for name in sorted(tracks, key=lambda name: float(np.mean(tracks[name].envelope))):
        others = [track for other, track in cleaned.items() if other != name]
        cleaned[name] = _remove_bleed_from(tracks[name], others)
        cleaned[name].loud_level = measure_sound_level(cleaned[name])
    return cleaned


def _remove_bleed_from(track: RecordingTrack, others: Sequence[RecordingTrack]) -> RecordingTrack:
    """Return a view of `track` without the audio that has leaked into it from `others`.

    A linear filter subtracts as much of the leaked audio as it can predict. Moments that hold only
    leftover leaked audio are then muted.
    """
    leaks = []
    for other in others:
        steps = _find_bleed_steps(track, other)
        # Bleed is fainter than its source, or at least than the track's own voice.
        max_gain = max(0.7, 0.5 * measure_sound_level(track) / (measure_sound_level(other) or 1))
        if len(steps) and _measure_bleed_gain(track, other, steps) < max_gain:
            leaks.append((other, steps))
    if not leaks:
        return track
    bleeds = [_Bleed(other, _estimate_response(track, other, steps)) for other, steps in leaks]
    cancelled = _EchoCancelledTrack(track, bleeds)
    is_audible = np.ones(len(track.envelope), bool)
    for other, steps in leaks:
        gain = _measure_residual_gain(track, cancelled, other, steps)
        is_own = _find_own_sound(cancelled, other, gain)
        is_near_own = (
            np.convolve(is_own, np.ones(2 * _EDGE_STEPS + 1))[_EDGE_STEPS:-_EDGE_STEPS] > 0
        )
        bleed_levels = _measure_bleed_gain(track, other, steps) * _extend_by_reverberation(
            other.envelope
        )
        is_audible &= is_near_own | (bleed_levels < SILENCE_LEVEL)
        if np.median(cancelled.envelope[steps]) > 2 * np.percentile(cancelled.envelope, 10):
            other_levels = _extend_by_echo(other.envelope)
            ratios = cancelled.envelope[steps] / np.maximum(other_levels[steps], SILENCE_LEVEL)
            residual_gain = float(np.percentile(ratios, 75))
            is_audible &= cancelled.envelope > _GATE_MARGIN * residual_gain * other_levels
    # Steady noise is kept, because a gap in it would look like the edge of a word.
    power = _smooth_power(cancelled)
    is_audible |= power < 1.4 * np.percentile(power, 5)
    return cancelled if is_audible.all() else _GatedTrack(cancelled, is_audible)


def _compare_levels(track: RecordingTrack, other: RecordingTrack) -> Samples:
    """Return the ratio of the recent peak level of `track` to that of `other`, in each step."""
    other_levels = np.maximum(_extend_by_echo(_measure_foreground(other)), SILENCE_LEVEL)
    return (_extend_by_echo(_measure_foreground(track)) / other_levels).astype(np.float32)


def _measure_bleed_gain(
    track: RecordingTrack, other: RecordingTrack, steps: NDArray[np.intp]
) -> float:
    """Return the typical level of `track` relative to `other` in `steps`, or 0 for no steps."""
    return float(np.median(_compare_levels(track, other)[steps])) if len(steps) else 0.0


def _measure_residual_gain(
    track: RecordingTrack, cancelled: RecordingTrack, other: RecordingTrack, steps: NDArray[np.intp]
) -> float:
    """Return the gain of the bleed that is left in `cancelled`, which is at most 50 dB fainter."""
    return max(
        _measure_bleed_gain(cancelled, other, steps), _measure_bleed_gain(track, other, steps) / 300
    )


def _find_bleed_steps(track: RecordingTrack, other: RecordingTrack) -> NDArray[np.intp]:
    """Return the indexes of the 8 ms intervals in which `track` holds only a leak from `other`.

    The result is empty if `other` does not audibly leak into `track`.
    """
    steps = np.flatnonzero(_measure_foreground(other) > measure_sound_level(other) / 4)
    if len(steps) < _MIN_STEPS:
        return steps[:0]
    ratios = _compare_levels(track, other)[steps]
    if np.count_nonzero(ratios) < len(steps) / 4:
        return steps[:0]
    steps = steps[(ratios > 0) & (ratios <= 2 * np.percentile(ratios[ratios > 0], 30))]
    has_bleed = len(steps) >= _MIN_STEPS and (
        _find_delay(track, other, steps) is not None or _do_envelopes_match(track, other, steps)
    )
    return steps if has_bleed else steps[:0]


def _find_delay(
    track: RecordingTrack, other: RecordingTrack, steps: NDArray[np.intp]
) -> int | None:
    """Return the delay in samples with which `track` repeats `other` in `steps`, if it does.

    The delay is the peak of the cross-correlation with phase transform (GCC-PHAT).
    """
    leaked, original = (_compute_spectra(_read_windows(each, steps)) for each in (track, other))
    cross = leaked * original.conj()
    correlation = np.fft.fftshift(np.fft.irfft((cross / (np.abs(cross) + 1e-12)).sum(axis=0)))
    peak = int(np.abs(correlation).argmax())
    return peak - _FILTER_TAPS // 2 if abs(correlation[peak]) > 12 * correlation.std() else None


def _do_envelopes_match(
    track: RecordingTrack, other: RecordingTrack, steps: NDArray[np.intp]
) -> bool:
    """Return whether the level of `track` follows that of `other` at a fixed delay in `steps`.

    This finds bleed whose waveform a codec or a room has changed.
    """
    if len(steps) < _MIN_ENVELOPE_MATCH_STEPS:
        return False
    source = other.envelope[steps] - other.envelope[steps].mean()
    for delay in range(_MAX_ECHO_STEPS):
        levels = track.envelope.take(steps + delay, mode="clip")
        levels -= levels.mean()
        if levels @ source > 0.5 * np.linalg.norm(levels) * np.linalg.norm(source):
            return True
    return False


def _read_windows(track: RecordingTrack, steps: NDArray[np.intp], delay: int = 0) -> Samples:
    """Return rows of audio, each as long as the filter, from around a spread of `steps`."""
    hop = _FILTER_TAPS // 4
    all_starts = np.unique(steps * ENVELOPE_STEP_SAMPLES // hop) * hop - _FILTER_TAPS // 2
    starts = all_starts[:: len(all_starts) // _MAX_FILTER_WINDOWS + 1].tolist()
    return np.array([track.read(start + delay, _FILTER_TAPS) for start in starts])


def _compute_spectra(windows: Samples) -> NDArray[np.complex128]:
    return np.fft.rfft(windows * np.hanning(_FILTER_TAPS))


def _estimate_response(
    track: RecordingTrack, other: RecordingTrack, steps: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Estimate the impulse response with which the audio of `other` leaks into `track`.

    `steps` are the indexes of the 8 ms intervals in which only `other` has speech.
    """
    delay = _find_delay(track, other, steps) or 0
    leaked = _compute_spectra(_read_windows(track, steps, delay))
    original = _compute_spectra(_read_windows(other, steps))
    half = (len(leaked) + 1) // 2

    def measure_error(length: int) -> float:
        trial = np.fft.rfft(_fit_filter(leaked[:half], original[:half], length))
        errors = np.abs(leaked[-half:] - trial * original[-half:]) ** 2
        return float(np.median(errors.sum(axis=1)))

    # A needlessly long filter adds noise, so the length is chosen on audio that it was not fit to.
    lengths = {min(length, _FILTER_TAPS // 2 - delay) for length in (128, 1024, 4096)}
    response = _fit_filter(leaked, original, min(sorted(lengths), key=measure_error))
    return np.roll(np.fft.fftshift(response), delay)


def _fit_filter(
    leaked: NDArray[np.complex128], original: NDArray[np.complex128], length: int
) -> NDArray[np.float64]:
    """Return the Wiener filter that turns the spectra `original` into `leaked`.

    The impulse response is circular. It starts just before zero delay, and ends at `length` taps.
    """
    from scipy.linalg import solve_toeplitz

    taps = np.arange(-_LEAD_TAPS, length)
    response = np.zeros(_FILTER_TAPS)
    # A window that the filter explains badly counts for less, as it holds this side's own voice.
    for _ in range(3):
        errors = (np.abs(leaked - np.fft.rfft(response) * original) ** 2).sum(axis=1) + 1e-12
        weights = np.minimum(1, np.median(errors) / errors) ** 2
        power = weights @ np.abs(original) ** 2
        autocorrelation = np.fft.irfft(power + 1e-6 * power.mean() + 1e-12)
        correlation = np.fft.irfft(weights @ (leaked * original.conj()))
        response[taps] = solve_toeplitz(autocorrelation[: len(taps)], correlation[taps])
    return response
