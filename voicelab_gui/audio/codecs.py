"""Between the line's format and 16-bit PCM at any rate, with next to no delay."""

import io
from typing import Any

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence

_HALF_WIDTH_S = 0.001


TELEPHONE_SAMPLE_RATE = 8000


class LowPassFilter:
    """Keeps what `carried` Hz can carry, in a stream at `rate`. It delays the sound by 1 ms."""

    def __init__(self, rate: int, carried: int) -> None:
        half = round(_HALF_WIDTH_S * rate)
        taps = np.sinc(np.arange(-half, half + 1) * 0.92 * carried / rate) * np.hamming(
            2 * half + 1
        )
        self._taps = (taps / taps.sum()).astype(np.float32)
        self._tail = silence(2 * half)

    def __call__(self, samples: Samples) -> Samples:
        joined = np.concatenate([self._tail, samples])
        self._tail = joined[len(samples) :]
        if not len(samples) or not np.count_nonzero(joined):
            return samples
        return np.correlate(joined, self._taps, "valid")  # The taps are symmetric.


class _Resampler:
    """soxr's better settings hold back 100 ms, which would be measured as the agent's latency."""

    def __init__(self, source: int, target: int) -> None:
        steps = [soxr.ResampleStream(source, target, 1, quality="QQ").resample_chunk]
        steps.insert(source < target, LowPassFilter(max(source, target), min(source, target)))
        self._steps = steps if source != target else []

    def __call__(self, samples: Samples) -> Samples:
        for step in self._steps:
            samples = step(samples)
        return samples


class PcmCodec:
    """One call's two streams."""

    def __init__(self, rate_out: int, rate_in: int | None = None) -> None:
        self.rate_out, self.rate_in = rate_out, rate_in or rate_out
        self._outgoing = _Resampler(SAMPLE_RATE, rate_out)
        self._incoming = _Resampler(self.rate_in, SAMPLE_RATE)
        self._half_sample = b""

    def encode(self, frame: Samples) -> bytes:
        """Every frame has its full length, which some receivers insist on."""
        sound = self._outgoing(frame)
        short = max(0, len(frame) * self.rate_out // SAMPLE_RATE - len(sound))
        return bytes((np.pad(sound, (short, 0)).clip(-1, 1) * 32767).astype("<i2").data)

    def decode(self, payload: bytes, rate: int | None = None, channels: int = 1) -> Samples:
        """For a chunk that says its own `rate`, or none."""
        if rate and rate != self.rate_in:
            self.rate_in, self._incoming = rate, _Resampler(rate, SAMPLE_RATE)
        payload = self._half_sample + payload
        whole = len(payload) - len(payload) % (2 * channels)
        self._half_sample = payload[whole:]
        sound = np.frombuffer(payload[:whole], "<i2").reshape(-1, channels)
        return self._incoming(sound.mean(axis=1, dtype=np.float32) / np.float32(32768))


def _tables() -> tuple[NDArray[np.uint8], Samples]:
    """libsndfile's, looked up since opening a file for each frame would stall a burst of them."""
    raw: dict[str, Any] = {"format": "RAW", "subtype": "ULAW"}
    soundfile.write(
        codes := io.BytesIO(),
        np.arange(-32767, 32768, dtype=np.int16),
        TELEPHONE_SAMPLE_RATE,
        **raw,
    )
    every_code = io.BytesIO(bytes(range(256)))
    levels, _ = soundfile.read(
        every_code, dtype="float32", samplerate=TELEPHONE_SAMPLE_RATE, channels=1, **raw
    )
    return np.frombuffer(codes.getvalue(), np.uint8), levels


_CODES, _LEVELS = _tables()


class TelephoneCodec:
    """One call's two streams. Each keeps its filter's state, so chunk edges do not click."""

    def __init__(self) -> None:
        self._outgoing, self._incoming = (
            LowPassFilter(SAMPLE_RATE, TELEPHONE_SAMPLE_RATE),
            LowPassFilter(SAMPLE_RATE, TELEPHONE_SAMPLE_RATE),
        )

    def encode(self, frame: Samples) -> bytes:
        sound = self._outgoing(frame)[::2]
        return _CODES.take((sound * 32767 + 32767.5).astype(np.intp), mode="clip").tobytes()

    def decode(self, payload: bytes) -> Samples:
        stuffed = silence(2 * len(payload))
        stuffed[::2] = 2 * _LEVELS[np.frombuffer(payload, np.uint8)]
        return self._incoming(stuffed)
