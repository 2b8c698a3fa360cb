"""A spectrogram of as much of a call as is in view."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from voicelab_gui.audio.frames import SAMPLE_RATE

_WINDOW = 256
_RANGE_DB = 70


def spectrogram(
    tracks: Sequence[Path], start: float, end: float, columns: int
) -> NDArray[np.float32]:
    """Of their mix, from 0 to 1, by time and then frequency. Only one window a column is read."""
    frames = np.zeros((columns, _WINDOW), np.float32)
    middles = (start + (np.arange(columns) + 0.5) * (end - start) / columns) * SAMPLE_RATE
    for track in tracks:
        with suppress(soundfile.LibsndfileError), soundfile.SoundFile(track) as file:
            for frame, first in zip(frames, middles.astype(int) - _WINDOW // 2, strict=True):
                if 0 <= first <= file.frames - _WINDOW:
                    file.seek(first)
                    frame += file.read(_WINDOW, dtype="float32")
    levels = np.abs(np.fft.rfft(frames * np.hanning(_WINDOW))) / (_WINDOW / 16)
    return np.clip(1 + 20 * np.log10(levels + 1e-9) / _RANGE_DB, 0, 1).astype(np.float32)  # type: ignore[no-any-return]
