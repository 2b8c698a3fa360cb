"""Models the timbre and level of a voice as a Gaussian distribution of mel cepstra.

A mel cepstrum is a short list of numbers that describes the spectrum of one frame of audio. Unlike
a speaker embedding, it depends on the microphone, the phone line and the loudness. Within one
recording, those are good clues to who is speaking.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.fft import dct, rfft, rfftfreq

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples

_FFT_SIZE = 512
_STEP_SAMPLES = 160
_MEL_BANDS = 36
_COEFFICIENTS = 24
_MAX_FREQUENCY_HZ = 7000
_MIN_RELATIVE_POWER = 10 ** (-25 / 10)
"""Frames that are this much quieter than a clip's loudest frame are left out."""
_PRIOR_FRAMES = 50
"""Each speaker's model starts with this many frames' worth of the whole recording's statistics."""

Moments = NDArray[np.float64]
"""The sum of the outer products of frames, where each frame is a 1 followed by its cepstrum.

Such a matrix holds the frames' count, sum and sum of squares. Adding two of them pools the frames.
"""


def compute_moments(clip: Samples) -> Moments:
    """Return the moments of a clip's mel cepstra."""
    clip = np.pad(clip - clip.mean(), (0, max(0, _FFT_SIZE - len(clip))))
    frames = np.lib.stride_tricks.sliding_window_view(clip, _FFT_SIZE)[::_STEP_SAMPLES]
    power = np.abs(rfft(frames * np.hanning(_FFT_SIZE))) ** 2 @ _build_mel_filters()
    totals = power.sum(axis=1)
    power = power[totals >= _MIN_RELATIVE_POWER * totals.max()]
    cepstra = dct(np.log(power + 1e-6 * totals.max() + 1e-12), norm="ortho")[:, :_COEFFICIENTS]
    rows = np.column_stack([np.ones(len(cepstra)), cepstra])
    return rows.T @ rows


def score_timbre(moments: Moments, shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the mean log-likelihood of each clip's frames under one speaker's model.

    `moments` has a matrix for each clip, and `shares` is how likely each clip is to be this
    speaker's. Each clip is left out of the model that scores it, or its score would be too high.
    """
    pooled = np.tensordot(shares, moments, 1) + _compute_prior(moments)
    models = pooled - shares[:, None, None] * moments
    models /= models[:, :1, :1].copy()
    distances = np.einsum("nij,nij->n", np.linalg.inv(models), moments) / moments[:, 0, 0]
    scores: NDArray[np.float64] = -(distances + np.linalg.slogdet(models)[1]) / 2
    return scores


def measure_timbre_distance(first: Moments, second: Moments) -> float:
    """Return the squared Mahalanobis distance between the mean cepstra of two groups of frames."""
    means = [each[0, 1:] / each[0, 0] for each in (first, second)]
    scatter = sum(
        each[1:, 1:] - each[0, 0] * np.outer(mean, mean)
        for each, mean in zip((first, second), means, strict=True)
    )
    covariance = scatter / (first[0, 0] + second[0, 0]) + 1e-2 * np.eye(_COEFFICIENTS)
    difference = means[0] - means[1]
    return float(difference @ np.linalg.solve(covariance, difference))


def _compute_prior(moments: Moments) -> Moments:
    total = moments.sum(axis=0)
    prior: Moments = _PRIOR_FRAMES * (total / total[0, 0] + 1e-2 * np.eye(len(total)))
    return prior


@cache
def _build_mel_filters() -> NDArray[np.float64]:
    mels = np.log1p(rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE) / 700)
    centres, width = np.linspace(0, np.log1p(_MAX_FREQUENCY_HZ / 700), _MEL_BANDS + 1, retstep=True)
    filters: NDArray[np.float64] = (1 - np.abs(mels[:, None] - centres[1:]) / width).clip(0)
    return filters
