"""Converts a call's audio to and from 16-bit PCM and telephone μ-law, with minimal delay."""

import io
from typing import Any

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence

_FILTER_HALF_WIDTH_S = 0.001


TELEPHONE_SAMPLE_RATE = 8000


class LowPassFilter:
    """A streaming filter that removes the frequencies which a lower sample rate cannot carry.

    `rate` is the stream's sample rate, and `lower_rate` is the rate that the audio must fit. The
    filter delays the audio by 1 ms.
    """

    def __init__(self, rate: int, lower_rate: int) -> None:
        half = round(_FILTER_HALF_WIDTH_S * rate)
        window = np.hamming(2 * half + 1)
        taps = np.sinc(np.arange(-half, half + 1) * 0.92 * lower_rate / rate) * window
        self._taps = (taps / taps.sum()).astype(np.float32)
        self._tail = silence(2 * half)

    def __call__(self, samples: Samples) -> Samples:
        joined = np.concatenate([self._tail, samples])
        self._tail = joined[len(samples) :]
        if not len(samples) or not np.count_nonzero(joined):
            return samples
        return np.correlate(joined, self._taps, "valid")  # The taps are symmetric.


class _Resampler:
    """A streaming resampler with very little delay.

    It avoids the soxr library's higher quality settings, because they buffer 100 ms of audio, which
    would be measured as agent latency.
    """

    def __init__(self, source: int, target: int) -> None:
        resample = soxr.ResampleStream(source, target, 1, quality="QQ").resample_chunk
        low_pass = LowPassFilter(max(source, target), min(source, target))
        steps = [resample, low_pass] if source < target else [low_pass, resample]
        self._steps = steps if source != target else []

    def __call__(self, samples: Samples) -> Samples:
        for step in self._steps:
            samples = step(samples)
        return samples


class PcmCodec:
    """An encoder and decoder of 16-bit PCM at any sample rate, for both directions of one call."""

    def __init__(self, rate_out: int, rate_in: int | None = None) -> None:
        self.rate_out, self.rate_in = rate_out, rate_in or rate_out
        self._outgoing = _Resampler(SAMPLE_RATE, rate_out)
        self._incoming = _Resampler(self.rate_in, SAMPLE_RATE)
        self._leftover_bytes = b""

    def encode(self, frame: Samples) -> bytes:
        """Encode 20 ms of audio as PCM, padding a short frame because some receivers need that."""
        samples = self._outgoing(frame)
        padding = max(0, len(frame) * self.rate_out // SAMPLE_RATE - len(samples))
        return bytes((np.pad(samples, (padding, 0)).clip(-1, 1) * 32767).astype("<i2").data)

    def decode(self, payload: bytes, rate: int | None = None, channels: int = 1) -> Samples:
        """Decode a chunk of PCM into mono samples at the call's sample rate.

        Pass `rate` if the chunk states its own sample rate. Otherwise the previous rate is used.
        """
        if rate and rate != self.rate_in:
            self.rate_in, self._incoming = rate, _Resampler(rate, SAMPLE_RATE)
        payload = self._leftover_bytes + payload
        usable_length = len(payload) - len(payload) % (2 * channels)
        self._leftover_bytes = payload[usable_length:]
        samples = np.frombuffer(payload[:usable_length], "<i2").reshape(-1, channels)
        return self._incoming(samples.mean(axis=1, dtype=np.float32) / np.float32(32768))


def _build_mulaw_tables() -> tuple[NDArray[np.uint8], Samples]:
    """Return μ-law encoding and decoding tables that are generated with libsndfile.

    Tables are used because opening a libsndfile file for every frame is too slow for bursts of
    frames.
    """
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


_MULAW_CODES, _MULAW_LEVELS = _build_mulaw_tables()


class TelephoneCodec:
    """An encoder and decoder of 8 kHz μ-law telephone audio, for both directions of one call.

    Each direction keeps its filter's state, so there are no clicks between chunks.
    """

    def __init__(self) -> None:
        self._outgoing = LowPassFilter(SAMPLE_RATE, TELEPHONE_SAMPLE_RATE)
        self._incoming = LowPassFilter(SAMPLE_RATE, TELEPHONE_SAMPLE_RATE)

    def encode(self, frame: Samples) -> bytes:
        samples = self._outgoing(frame)[::2]
        return _MULAW_CODES.take((samples * 32767 + 32767.5).astype(np.intp), mode="clip").tobytes()

    def decode(self, payload: bytes) -> Samples:
        upsampled = silence(2 * len(payload))
        upsampled[::2] = 2 * _MULAW_LEVELS[np.frombuffer(payload, np.uint8)]
        return self._incoming(upsampled)
