"""The outline of a track, for drawing."""

from pathlib import Path

import numpy as np

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.audio.tracks import read_track

PEAK_SAMPLES = 80
PEAK_SECONDS = PEAK_SAMPLES / SAMPLE_RATE
_LARGEST_READ = 120 * SAMPLE_RATE


class Peaks:
    """The largest amplitude in each 5 ms of a track that may still be growing."""

    def __init__(self, track: Path) -> None:
        self.track = track
        self.values: Samples = silence(0)

    @property
    def seconds(self) -> float:
        return len(self.values) * PEAK_SECONDS

    def catch_up(self) -> bool:
        """Read some more, little enough not to stall a window. Says whether there was any."""
        samples = read_track(self.track, len(self.values) * PEAK_SAMPLES, _LARGEST_READ)
        rows = samples[: len(samples) - len(samples) % PEAK_SAMPLES].reshape(-1, PEAK_SAMPLES)
        if len(rows):
            self.values = np.concatenate([self.values, np.abs(rows).max(axis=1)])
        return len(rows) > 0
