"""Reads and writes tracks. A track is a WAV file that holds one speaker's side of a call."""

import io
import wave
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.core.errors import InputError
from voicelab_gui.util.files import translate_write_errors

_BLOCK_SAMPLES = 10 * SAMPLE_RATE


class TrackWriter:
    """A writer that appends audio to a WAV file, which can be read while it grows.

    The header is updated on every flush, so the file stays valid even if the process is killed.
    """

    def __init__(self, path: Path, frames_per_flush: int = 1) -> None:
        self._path = path
        self._frames_per_flush = frames_per_flush
        self._pending: list[Samples] = []
        with translate_write_errors(path):
            self._file = path.open("wb", buffering=0)
        self._wave = wave.Wave_write(self._file)
        self._wave.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        self._flush()

    def write(self, samples: Samples) -> None:
        self._pending.append(samples)
        if len(self._pending) >= self._frames_per_flush:
            self._flush()

    def _flush(self) -> None:
        samples = np.concatenate([silence(0), *self._pending])
        self._pending = []
        pcm = (np.clip(samples, -1, 1) * 32767).round().astype(np.int16)
        with translate_write_errors(self._path):
            self._wave.writeframes(pcm.tobytes())

    def close(self) -> None:
        with translate_write_errors(self._path), self._file, self._wave:
            self._flush()


def read_track(path: Path, start: int, count: int) -> Samples:
    """Read up to `count` samples of a WAV file, starting at sample `start`.

    The result is empty if the file does not exist.
    """
    try:
        samples: Samples = soundfile.read(path, frames=count, start=start, dtype="float32")[0]
    except soundfile.LibsndfileError:
        return silence(0)
    return samples


def encode_clip(tracks: Sequence[Path], start_s: float, end_s: float) -> bytes:
    """Return a WAV file of the audio between two times, with one channel for each track.

    The clip stops where the longest track does. Raises InputError if it would be empty.
    """
    first, last = round(start_s * SAMPLE_RATE), round(end_s * SAMPLE_RATE)
    output = io.BytesIO()
    with soundfile.SoundFile(output, "w", SAMPLE_RATE, len(tracks), format="WAV") as clip:
        for start in range(first, last, _BLOCK_SAMPLES):
            parts = [
                read_track(track, start, min(_BLOCK_SAMPLES, last - start)) for track in tracks
            ]
            length = max(map(len, parts))
            channels = np.stack([np.pad(part, (0, length - len(part))) for part in parts], axis=1)
            clip.write((channels * 32768).clip(-32768, 32767).astype(np.int16))
        if not clip.frames:
            raise InputError("There is no audio in the selection. Select another part of the call.")
    return output.getvalue()
