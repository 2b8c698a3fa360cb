"""Converts audio files to 16 kHz mono WAV, and mixes them to MP3, one block at a time."""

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

_BLOCK_SAMPLES = 10 * SAMPLE_RATE


def convert_to_track(path: Path, copy_path: Path) -> Path:
    """Return the path of an audio file as a 16 kHz mono WAV, converting the file if necessary.

    A converted copy is written to `copy_path`. Raises InputError if the file cannot be read.
    """
    with _open_audio_file(path) as file:
        if (file.format, file.samplerate, file.channels) == ("WAV", SAMPLE_RATE, 1):
            return path
    with closing(TrackWriter(copy_path)) as copy:
        for block in _read_blocks(path):
            copy.write(block)
    return copy_path


def mix_to_mp3(paths: Sequence[Path]) -> bytes:
    """Mix audio files into one MP3, which every browser can play.

    Raises InputError if a file cannot be read.
    """
    output = io.BytesIO()
    with soundfile.SoundFile(output, "w", SAMPLE_RATE, 1, format="MP3") as file:
        for blocks in zip_longest(*map(_read_blocks, paths), fillvalue=silence(0)):
            length = max(map(len, blocks))
            file.write(
                np.clip(sum(np.pad(block, (0, length - len(block))) for block in blocks), -1, 1)
            )
    return output.getvalue()


def _open_audio_file(path: Path) -> soundfile.SoundFile:
    try:
        return soundfile.SoundFile(path)
    except soundfile.LibsndfileError:
        raise InputError(f"{path.name} is cut off or damaged, and cannot be played.") from None


def _read_blocks(path: Path) -> Iterator[Samples]:
    """Yield a file's audio in blocks at the call's sample rate.

    All blocks but the last have the same length, so that two files stay aligned.
    """
    with _open_audio_file(path) as file:
        resampler = soxr.ResampleStream(file.samplerate, SAMPLE_RATE, 1)
        pending = silence(0)
        while True:
            block = file.read(_BLOCK_SAMPLES, dtype="float32", always_2d=True).mean(axis=1)
            pending = np.concatenate(
                [pending, resampler.resample_chunk(block, last=not len(block))]
            )
            while len(pending) >= _BLOCK_SAMPLES:
                yield pending[:_BLOCK_SAMPLES]
                pending = pending[_BLOCK_SAMPLES:]
            if not len(block):
                yield pending
                return
