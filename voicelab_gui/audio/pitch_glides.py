"""Finds pitch glides, which tell a voice from other sounds.

The harmonics of a speaking voice slide up and down together. Those of a note or a ring stay where
they are, and clicks and noise have none.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples

PITCH_STEP_SAMPLES = 256
PITCH_FRAME_SAMPLES = 640
_FFT_SAMPLES = 1024
_BINS = 208
_FREQUENCIES = 100 * 1.01 ** np.arange(342)
"""The frequencies that are compared. They go from 100 to 3,000 Hz in steps of 1%."""
_MAX_SHIFT = 10
_COMPRESSION = 0.3
"""The power to which magnitudes are raised, so that weak harmonics count as well as strong ones."""
_MIN_MAGNITUDE = 10 ** (-55 / 20)
"""Anything this far below the strongest frequency is ignored, as it may be leakage from it."""
_MIN_GLIDE_SIMILARITY = 0.45
_MIN_GAIN_FROM_SHIFT = 0.06
_MIN_HARMONIC_MAGNITUDE = 10 ** (-35 / 20)
_MIN_VOICE_BINS = 15
"""A voice fills at least this many frequency bins. A chirp, or two tones that beat, fill fewer."""
_TAPER = np.hanning(PITCH_FRAME_SAMPLES).astype(np.float32)


def classify_pitch(
    samples: Samples, *, steady_similarity: float = 0.85
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return whether the pitch glides, and whether it is steady, in each 16 ms after 40 ms.

    It glides if the spectrum matches the previous one, and matches it better when shifted in pitch.
    It is steady if the spectrum matches best as it is, with a correlation above
    `steady_similarity`. The result does not depend on the audio's level.
    """
    if len(samples) < PITCH_FRAME_SAMPLES + PITCH_STEP_SAMPLES:
        return np.zeros(0, bool), np.zeros(0, bool)
    frames = _view_frames(samples, PITCH_FRAME_SAMPLES)[::PITCH_STEP_SAMPLES]
    frames = (frames - frames.sum(axis=1, keepdims=True) / PITCH_FRAME_SAMPLES) * _TAPER
    magnitudes = np.abs(np.fft.rfft(frames, _FFT_SAMPLES)[:, :_BINS])
    strongest = magnitudes.max(axis=1, keepdims=True)
    has_harmonics = (magnitudes > _MIN_HARMONIC_MAGNITUDE * strongest).sum(
        axis=1
    ) >= _MIN_VOICE_BINS
    magnitudes = np.maximum(magnitudes, _MIN_MAGNITUDE * strongest)
    peaks = magnitudes**_COMPRESSION @ _build_peak_filter()
    peaks /= np.sqrt(np.vecdot(peaks, peaks))[:, None] + 1e-9
    padded = np.zeros((len(peaks) - 1, len(_FREQUENCIES) + 2 * _MAX_SHIFT), np.float32)
    padded[:, _MAX_SHIFT:-_MAX_SHIFT] = peaks[:-1]
    similarity = np.vecdot(_view_frames(padded, len(_FREQUENCIES)), peaks[1:, None])
    best, unshifted = similarity.max(axis=1), similarity[:, _MAX_SHIFT]
    return (
        has_harmonics[1:]
        & (best > np.maximum(_MIN_GLIDE_SIMILARITY, unshifted + _MIN_GAIN_FROM_SHIFT)),
        (unshifted > steady_similarity) & (unshifted == best),
    )


def _view_frames(values: Samples, length: int) -> Samples:
    """Return every run of `length` values along the last axis, without copying them.

    NumPy's `sliding_window_view` does the same, but its checks take too long for short inputs.
    """
    values = np.ascontiguousarray(values)
    shape = *values.shape[:-1], values.shape[-1] - length + 1, length
    return np.ndarray(shape, values.dtype, values.data, 0, (*values.strides, values.itemsize))


@cache
def _build_peak_filter() -> Samples:
    """Return a matrix that removes a spectrum's overall shape and puts it on a scale of pitch."""
    bins = np.arange(_BINS)
    is_near = np.abs(bins[:, None] - bins) <= 7
    flatten = np.eye(_BINS) - is_near / is_near.sum(axis=0)
    positions = _FREQUENCIES * _FFT_SAMPLES / SAMPLE_RATE
    interpolate = np.maximum(0, 1 - np.abs(bins[:, None] - positions))
    matrix: Samples = (flatten @ interpolate * np.sqrt(positions)).astype(np.float32)
    return matrix
