"""Where speech begins and ends, far more finely than a detector's windows say."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples
from voicelab_gui.audio.vad import compute_rms

SampleSpan = tuple[int, int]
"""In samples."""

STEP_SAMPLES = 40
"""2.5 ms."""
MIN_PAUSE_SAMPLES = SAMPLE_RATE // 5
_REACH = SAMPLE_RATE // 4
_REACH_BACK = 4 * SAMPLE_RATE // 5
"""A detector can miss a short first word, such as "Oh,"."""
_STEPS_IN_A_WORD = 20
_FAINTEST = 1 / 50
"""Of the loudest step: 34 dB down."""
_SPECTRUM = 256
_SURE, _LIKELY = 8, 2.5
"""In standard deviations of the background."""


def refine_speech_spans(samples: Samples, detected: Sequence[SampleSpan]) -> list[SampleSpan]:
    """The stretches of sound around what a detector found. `samples` has quiet at each end."""
    steps = len(samples) // STEP_SAMPLES
    near, inside = np.zeros(steps, bool), np.zeros(steps, bool)
    for start, end in detected:
        near[max(0, start - _REACH_BACK) // STEP_SAMPLES : (end + _REACH) // STEP_SAMPLES] = True
        inside[
            max(0, start - _REACH // 4) // STEP_SAMPLES : (end + _REACH // 4) // STEP_SAMPLES
        ] = True
    loudness = compute_rms(samples[: steps * STEP_SAMPLES].reshape(-1, STEP_SAMPLES))
    floor = loudness.max(initial=0) * _FAINTEST
    # Noise may come and go with the voice. Then it is known by what follows the last word.
    after = loudness[np.flatnonzero(inside)[-1] + 1 :][: _REACH // STEP_SAMPLES]
    if any(
        len(part) >= 20 and np.percentile(part, share) > floor / 3
        for part, share in ((loudness[~inside], 60), (after, 10))
    ):
        audible = _above_noise(
            samples[: steps * STEP_SAMPLES], ~inside & (loudness > floor / 10), floor
        )
    else:
        audible = loudness > floor
    is_sure = audible & near
    runs = _runs(is_sure, MIN_PAUSE_SAMPLES // STEP_SAMPLES)
    spans = [
        (start * STEP_SAMPLES, end * STEP_SAMPLES)
        for start, end in runs
        if inside[start:end].any() or is_sure[start:end].sum() >= _STEPS_IN_A_WORD
    ]
    return spans or list(detected)


def _above_noise(samples: Samples, is_noise: NDArray[np.bool_], floor: float) -> NDArray[np.bool_]:
    """Compared band by band, since a voice stands out in a few long before it does overall."""
    padded = np.pad(samples, (_SPECTRUM - STEP_SAMPLES) // 2, "reflect")
    window = np.hanning(_SPECTRUM).astype(np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(padded, _SPECTRUM)[::STEP_SAMPLES]
    power = np.abs(np.fft.rfft(frames * window)[:, 1:60]) ** 2
    noise = np.median(power[is_noise], axis=0) / np.log(2)
    # Bands with next to no noise in them must not make a whisper of leakage into speech.
    ratio = np.maximum(power / np.maximum(noise, floor**2 * _SPECTRUM / 8), 1)
    evidence = np.convolve((ratio - 1 - np.log(ratio)).mean(axis=1), np.ones(3) / 3, "same")
    usual = np.median(evidence[is_noise])
    spread = max(1.5 * float(np.median(np.abs(evidence[is_noise] - usual))), 0.03)
    audible = np.zeros(len(evidence), bool)
    for start, end in _runs(evidence > usual + _LIKELY * spread, 4):
        if evidence[start:end].max() > usual + _SURE * spread:
            audible[start + 1 : end - 1] = True  # The window smears each edge outwards.
    return audible


def _runs(flags: NDArray[np.bool_], shortest_gap: int) -> list[SampleSpan]:
    marked = np.flatnonzero(flags)
    groups = np.split(marked, np.flatnonzero(np.diff(marked) > shortest_gap) + 1)
    return [(int(group[0]), int(group[-1]) + 1) for group in groups if len(group)]
