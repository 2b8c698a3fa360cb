"""The tones of a telephone's keys."""

import numpy as np

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence

KEYPAD_KEYS = "123456789*0#"
KEY_SECONDS = 0.2
"""Each key's tone, and the gap after it."""
_ROWS, _COLUMNS = (697, 770, 852, 941), (1209, 1336, 1477)


def make_key_tone(key: str) -> Samples:
    row, column = divmod(KEYPAD_KEYS.index(key), 3)
    time = np.arange(round(0.6 * KEY_SECONDS * SAMPLE_RATE)) / SAMPLE_RATE
    tone = 0.2 * (
        np.sin(2 * np.pi * _ROWS[row] * time) + np.sin(2 * np.pi * _COLUMNS[column] * time)
    )
    gap = silence(round(KEY_SECONDS * SAMPLE_RATE) - len(tone))
    return np.concatenate([tone.astype(np.float32), gap])
