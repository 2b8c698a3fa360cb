"""Refines the rough start and end times of speech that a voice activity detector gives."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.audio.vad import compute_rms

SampleSpan = tuple[int, int]
"""The start and end of a stretch of audio, as sample positions."""

STEP_SAMPLES = 40
"""The resolution with which the edges of speech are located, which is 2.5 ms."""
MIN_PAUSE_SAMPLES = SAMPLE_RATE // 5
_SEARCH_AFTER_SAMPLES = SAMPLE_RATE // 4
_SEARCH_BEFORE_SAMPLES = 4 * SAMPLE_RATE // 5
"""How far to search before the detected speech. A detector can miss a short first word."""
_MIN_WORD_STEPS = 20
_MIN_RELATIVE_LEVEL = 1 / 50
"""The quietest level that counts as speech, as a fraction of the loudest step (34 dB lower)."""
_FFT_SAMPLES = 256
# These thresholds are in standard deviations above the background noise.
_CERTAIN_SPEECH_DEVIATIONS = 8
_LIKELY_SPEECH_DEVIATIONS = 2.5


def refine_speech_spans(samples: Samples, detected: Sequence[SampleSpan]) -> list[SampleSpan]:
    """Return the precise spans of speech around the rough spans that a detector found.

    `samples` must include some audio without speech at each end.
    """
    steps = len(samples) // STEP_SAMPLES
    near, inside = np.zeros(steps, bool), np.zeros(steps, bool)
    for start, end in detected:
        near[
            max(0, start - _SEARCH_BEFORE_SAMPLES) // STEP_SAMPLES : (end + _SEARCH_AFTER_SAMPLES)
            // STEP_SAMPLES
        ] = True
        inside[
            max(0, start - _SEARCH_AFTER_SAMPLES // 4) // STEP_SAMPLES : (
                end + _SEARCH_AFTER_SAMPLES // 4
            )
            // STEP_SAMPLES
        ] = True
    loudness = compute_rms(samples[: steps * STEP_SAMPLES].reshape(-1, STEP_SAMPLES))
    floor = loudness.max(initial=0) * _MIN_RELATIVE_LEVEL
    # Noise may start and stop with the voice, so the audio just after the speech is checked too.
    after = loudness[np.flatnonzero(inside)[-1] + 1 :][: _SEARCH_AFTER_SAMPLES // STEP_SAMPLES]
    if any(
        len(part) >= 20 and np.percentile(part, percentile) > floor / 3
        for part, percentile in ((loudness[~inside], 60), (after, 10))
    ):
        audible = _detect_above_noise(
            samples[: steps * STEP_SAMPLES], ~inside & (loudness > floor / 10), floor
        )
    else:
        audible = loudness > floor
    is_speech = audible & near
    runs = _find_runs(is_speech, MIN_PAUSE_SAMPLES // STEP_SAMPLES)
    spans = [
        (start * STEP_SAMPLES, end * STEP_SAMPLES)
        for start, end in runs
        if inside[start:end].any() or is_speech[start:end].sum() >= _MIN_WORD_STEPS
    ]
    return spans or list(detected)


def _detect_above_noise(
    samples: Samples, is_noise: NDArray[np.bool_], floor: float
) -> NDArray[np.bool_]:
    """Return, for each 2.5 ms of audio, whether it stands out from the background noise.

    Frequency bands are compared separately, because a voice rises above the noise in a few bands
    long before it does so overall.
    """
    padded = np.pad(samples, (_FFT_SAMPLES - STEP_SAMPLES) // 2, "reflect")
    window = np.hanning(_FFT_SAMPLES).astype(np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(padded, _FFT_SAMPLES)[::STEP_SAMPLES]
    power = np.abs(np.fft.rfft(frames * window)[:, 1:60]) ** 2
    noise = np.median(power[is_noise], axis=0) / np.log(2)
    # The noise has a minimum level, so that slight leakage into a clean band is not seen as speech.
    ratio = np.maximum(power / np.maximum(noise, floor**2 * _FFT_SAMPLES / 8), 1)
    evidence = np.convolve((ratio - 1 - np.log(ratio)).mean(axis=1), np.ones(3) / 3, "same")
    baseline = np.median(evidence[is_noise])
    spread = max(1.5 * float(np.median(np.abs(evidence[is_noise] - baseline))), 0.03)
    audible = np.zeros(len(evidence), bool)
    for start, end in _find_runs(evidence > baseline + _LIKELY_SPEECH_DEVIATIONS * spread, 4):
        if evidence[start:end].max() > baseline + _CERTAIN_SPEECH_DEVIATIONS * spread:
            audible[start + 1 : end - 1] = True  # The window smears each edge outwards.
    return audible


def _find_runs(flags: NDArray[np.bool_], max_gap: int) -> list[SampleSpan]:
    """Return the spans of true values, joining spans that are at most `max_gap` steps apart."""
    marked = np.flatnonzero(flags)
    groups = np.split(marked, np.flatnonzero(np.diff(marked) > max_gap) + 1)
    return [(int(group[0]), int(group[-1]) + 1) for group in groups if len(group)]
