"""The outline of a track, for drawing."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.audio.tracks import read_track

PEAK_SAMPLES = 80
PEAK_SECONDS = PEAK_SAMPLES / SAMPLE_RATE
_LARGEST_READ = 120 * SAMPLE_RATE

_WINDOW = 256
_RANGE_DB = 70


def compute_spectrogram(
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


class WaveformPeaks:
    """The largest amplitude in each 5 ms of a track that may still be growing."""

    def __init__(self, track: Path) -> None:
        self.track = track
        self.values: Samples = silence(0)

    @property
    def seconds(self) -> float:
        return len(self.values) * PEAK_SECONDS

    def read_more(self) -> bool:
        """Read some more, little enough not to stall a window. Says whether there was any."""
        samples = read_track(self.track, len(self.values) * PEAK_SAMPLES, _LARGEST_READ)
        rows = samples[: len(samples) - len(samples) % PEAK_SAMPLES].reshape(-1, PEAK_SAMPLES)
        if len(rows):
            self.values = np.concatenate([self.values, np.abs(rows).max(axis=1)])
        return len(rows) > 0
