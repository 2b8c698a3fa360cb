"""Between tracks and other people's audio files, a block at a time."""

import io
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import zip_longest
from pathlib import Path

import numpy as np
import soundfile
import soxr

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.audio.tracks import TrackWriter
from voicelab_gui.core.errors import InputError

_BLOCK = 10 * SAMPLE_RATE


def convert_to_track(path: Path, copy_path: Path) -> Path:
    """The file itself if it has a track's format, or else a copy at `spare`. Raises InputError."""
    with _opened(path) as file:
        if (file.format, file.samplerate, file.channels) == ("WAV", SAMPLE_RATE, 1):
            return path
    with closing(TrackWriter(copy_path)) as copy:
        for block in _blocks(path):
            copy.write(block)
    return copy_path


def mix_to_mp3(paths: Sequence[Path]) -> bytes:
    """Their mix, in a form that every browser plays. Raises InputError."""
    made = io.BytesIO()
    with soundfile.SoundFile(made, "w", SAMPLE_RATE, 1, format="MP3") as file:
        for blocks in zip_longest(*map(_blocks, paths), fillvalue=silence(0)):
            length = max(map(len, blocks))
            file.write(
                np.clip(sum(np.pad(block, (0, length - len(block))) for block in blocks), -1, 1)
            )
    return made.getvalue()


def _opened(path: Path) -> soundfile.SoundFile:
    try:
        return soundfile.SoundFile(path)
    except soundfile.LibsndfileError:
        raise InputError(f"{path.name} is cut off or damaged, and cannot be played.") from None


def _blocks(path: Path) -> Iterator[Samples]:
    """All of one length but the last, so that two files stay in step."""
    with _opened(path) as file:
        resampler, held = soxr.ResampleStream(file.samplerate, SAMPLE_RATE, 1), silence(0)
        while True:
            block = file.read(_BLOCK, dtype="float32", always_2d=True).mean(axis=1)
            held = np.concatenate([held, resampler.resample_chunk(block, last=not len(block))])
            while len(held) >= _BLOCK:
                yield held[:_BLOCK]
                held = held[_BLOCK:]
            if not len(block):
                yield held
                return
