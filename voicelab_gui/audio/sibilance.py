"""Recognises a fragment of speech that begins with a sibilant, such as the "s" of "sorry"."""

import numpy as np

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples

MAX_FRAGMENT_S = 0.7
_MIN_SIBILANT_HZ = 3000
_FRAME_SAMPLES = SAMPLE_RATE // 50
_SIBILANT_FRAMES = 2


def starts_with_sibilant(samples: Samples) -> bool:
    """Return whether a sound is brief and begins with a hiss, like the "s" of "sorry".

    It begins with a hiss if most of the energy in its first 40 ms is at higher frequencies than
    vowels have.
    """
    length = _SIBILANT_FRAMES * _FRAME_SAMPLES
    if not length <= len(samples) <= MAX_FRAGMENT_S * SAMPLE_RATE:
        return False
    frames = samples[:length].reshape(_SIBILANT_FRAMES, -1) - samples.mean()
    power = np.abs(np.fft.rfft(frames)) ** 2
    is_high = np.fft.rfftfreq(_FRAME_SAMPLES, 1 / SAMPLE_RATE) >= _MIN_SIBILANT_HZ
    return bool((power[:, is_high].sum(axis=1) > power[:, ~is_high].sum(axis=1)).all())
