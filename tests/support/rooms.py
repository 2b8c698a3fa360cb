"""Simulates what a microphone hears of a loudspeaker in a room."""

import numpy as np
from scipy.signal import butter, fftconvolve, lfilter

from tests.support.sound import RATE


def play_in_room(samples, rng, reverberation_s, delay_s=0.0, gain_db=0.0):
    """Return the direct sound and its reverberation, whose high frequencies fade sooner."""
    times = np.arange(round(1.2 * reverberation_s * RATE)) / RATE
    noise = rng.normal(size=len(times))
    low = lfilter(*butter(1, 2000, fs=RATE), noise)
    decay = 10 ** (-3 * times / reverberation_s)
    tail = low * decay + (noise - low) * decay ** rng.uniform(1, 1.6)
    response = tail / np.linalg.norm(tail) * 10 ** (rng.uniform(-10, 6) / 20)
    response[0] += 1
    response *= 10 ** (gain_db / 20) / np.linalg.norm(response)
    delayed = np.pad(response, (round(delay_s * RATE), 0))
    return fftconvolve(samples, delayed)[: len(samples)].astype("float32")
