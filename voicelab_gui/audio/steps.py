"""Measures audio in steps of 2.5 ms, which is the resolution of the edges of speech.

Audio is passed as `rows`, with one row of samples for each step.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples

STEP_SAMPLES = 40
_FFT_SAMPLES = 256
BAND_HZ = SAMPLE_RATE / _FFT_SAMPLES
"""The width of each band of a spectrogram, which is also the frequency of the first band."""
_BANDS = 111
_TAPER = np.hanning(_FFT_SAMPLES).astype(np.float32)
_TAPER /= np.sqrt(_TAPER @ _TAPER * _FFT_SAMPLES / 2)


def count_steps(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE / STEP_SAMPLES)


def compute_spectrogram(rows: Samples) -> Samples:
    """Return the power in each band at each step. A step's bands add up to its mean square."""
    audio = np.pad(rows.ravel(), (_FFT_SAMPLES - STEP_SAMPLES) // 2, "reflect")
    frames = sliding_window_view(audio, _FFT_SAMPLES)[::STEP_SAMPLES]
    power: Samples = np.abs(np.fft.rfft(frames * _TAPER)[:, 1 : _BANDS + 1]) ** 2
    return power


def compute_smooth_levels(rows: Samples) -> Samples:
    """Return the RMS level of the 10 ms around each step."""
    power = np.convolve(np.square(rows).mean(axis=1), np.full(4, 0.25, np.float32))
    levels: Samples = np.sqrt(power[1 : len(rows) + 1])
    return levels


def find_runs(flags: NDArray[np.bool_], max_gap: int = 1) -> list[tuple[int, int]]:
    """Return the spans of true values, joining spans that are at most `max_gap` steps apart."""
    marked = np.flatnonzero(flags)
    breaks = np.flatnonzero(marked[1:] - marked[:-1] > max_gap)
    starts = marked[:1].tolist() + marked[breaks + 1].tolist()
    lasts = marked[breaks].tolist() + marked[-1:].tolist()
    return [(start, last + 1) for start, last in zip(starts, lasts, strict=True)]
