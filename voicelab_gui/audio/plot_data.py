"""Computes the waveform and spectrogram data that the window draws for a track."""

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
_MAX_READ_SAMPLES = 120 * SAMPLE_RATE

_FFT_SAMPLES = 256
_RANGE_DB = 70


def compute_spectrogram(
    tracks: Sequence[Path], start: float, end: float, columns: int
) -> NDArray[np.float32]:
    """Return the spectrogram of the mixed tracks between two times, with levels from 0 to 1.

    The array is indexed by time and then by frequency. To keep this fast, only one window of
    samples is read for each column.
    """
    frames = np.zeros((columns, _FFT_SAMPLES), np.float32)
    middles = (start + (np.arange(columns) + 0.5) * (end - start) / columns) * SAMPLE_RATE
    for track in tracks:
        with suppress(soundfile.LibsndfileError), soundfile.SoundFile(track) as file:
            for frame, first in zip(frames, middles.astype(int) - _FFT_SAMPLES // 2, strict=True):
                if 0 <= first <= file.frames - _FFT_SAMPLES:
                    file.seek(first)
                    frame += file.read(_FFT_SAMPLES, dtype="float32")
    levels = np.abs(np.fft.rfft(frames * np.hanning(_FFT_SAMPLES))) / (_FFT_SAMPLES / 16)
    return np.clip(1 + 20 * np.log10(levels + 1e-9) / _RANGE_DB, 0, 1).astype(np.float32)  # type: ignore[no-any-return]


class WaveformPeaks:
    """The peak amplitude in each 5 ms of a track, which may still be growing."""

    def __init__(self, track: Path) -> None:
        self.track = track
        self.values: Samples = silence(0)
        self.highest = 0.0
        """The greatest amplitude that has been read so far."""

    @property
    def seconds(self) -> float:
        return len(self.values) * PEAK_SECONDS

    def read_more(self) -> bool:
        """Read the next part of the track, and return whether there was any new audio.

        Only a limited amount is read at a time, so that the user interface stays responsive.
        """
        samples = read_track(self.track, len(self.values) * PEAK_SAMPLES, _MAX_READ_SAMPLES)
        rows = samples[: len(samples) - len(samples) % PEAK_SAMPLES].reshape(-1, PEAK_SAMPLES)
        if len(rows):
            self.values = np.concatenate([self.values, np.abs(rows).max(axis=1)])
            self.highest = max(self.highest, float(self.values[-len(rows) :].max()))
        return len(rows) > 0
