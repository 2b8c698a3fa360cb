"""Defines the audio format used inside a call: mono, 16 kHz, float32, in frames of 20 ms."""

import io
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
FRAME_SAMPLES = 320
FRAME_SECONDS = FRAME_SAMPLES / SAMPLE_RATE

Samples = NDArray[np.float32]


def silence(samples: int) -> Samples:
    """Return the given number of silent samples."""
    return np.zeros(samples, np.float32)


def resample_to_line_rate(samples: Samples, rate: int) -> Samples:
    """Resample a complete utterance from `rate` to the call's sample rate.

    Do not use this on the chunks of a stream, which would click. Use `soxr.ResampleStream`.
    """
    resampled: Samples = (
        samples if rate == SAMPLE_RATE else soxr.resample(samples, rate, SAMPLE_RATE)
    )
    return resampled


def decode_audio(source: Path | bytes) -> Samples:
    """Decode an audio file in any format that libsndfile reads into mono samples at 16 kHz."""
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    channels, rate = soundfile.read(file, dtype="float32", always_2d=True)
    return resample_to_line_rate(channels.mean(axis=1), rate)


def encode_wav(samples: Samples) -> bytes:
    """Return the samples as the contents of a WAV file."""
    file = io.BytesIO()
    soundfile.write(file, samples, SAMPLE_RATE, format="WAV")
    return file.getvalue()
