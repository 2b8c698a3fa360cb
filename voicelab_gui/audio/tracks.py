"""One speaker's side of a call, as a WAV file that can be read while it grows."""

import wave
from pathlib import Path

import numpy as np
import soundfile

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.util.files import translate_write_errors


class TrackWriter:
    """The header is rewritten with each write, so the file is whole even after a kill."""

    def __init__(self, path: Path, frames_per_flush: int = 1) -> None:
        self._path, self._frames_at_a_time = path, frames_per_flush
        self._waiting: list[Samples] = []
        with translate_write_errors(path):
            self._file = path.open("wb", buffering=0)
        self._wave = wave.Wave_write(self._file)
        self._wave.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        self._flush()

    def write(self, samples: Samples) -> None:
        self._waiting.append(samples)
        if len(self._waiting) >= self._frames_at_a_time:
            self._flush()

    def _flush(self) -> None:
        samples, self._waiting = np.concatenate([silence(0), *self._waiting]), []
        pcm = (np.clip(samples, -1, 1) * 32767).round().astype(np.int16)
        with translate_write_errors(self._path):
            self._wave.writeframes(pcm.tobytes())

    def close(self) -> None:
        with translate_write_errors(self._path), self._file, self._wave:
            self._flush()


def read_track(path: Path, start: int, count: int) -> Samples:
    """Up to `count` samples from `start`. A track that is not there yet, or any more, is empty."""
    try:
        samples: Samples = soundfile.read(path, frames=count, start=start, dtype="float32")[0]
    except soundfile.LibsndfileError:
        return silence(0)
    return samples
