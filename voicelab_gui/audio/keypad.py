"""Generates the DTMF tones of a telephone keypad."""

import numpy as np

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence

KEYPAD_KEYS = "123456789*0#"
KEY_SECONDS = 0.2
"""The duration of one key press, including the silence after its tone."""
_ROW_HZ = (697, 770, 852, 941)
_COLUMN_HZ = (1209, 1336, 1477)


def make_key_tone(key: str) -> Samples:
    """Return the DTMF tone of one keypad key, followed by a short silence."""
    row, column = divmod(KEYPAD_KEYS.index(key), 3)
    time = np.arange(round(0.6 * KEY_SECONDS * SAMPLE_RATE)) / SAMPLE_RATE
    tone = 0.2 * (
        np.sin(2 * np.pi * _ROW_HZ[row] * time) + np.sin(2 * np.pi * _COLUMN_HZ[column] * time)
    )
    gap = silence(round(KEY_SECONDS * SAMPLE_RATE) - len(tone))
    return np.concatenate([tone.astype(np.float32), gap])
