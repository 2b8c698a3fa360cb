"""Detects when an agent sends audio at a sample rate other than the configured one.

The real rate is read from a WAV header, or estimated from how fast the audio arrives.
"""

import io
import wave

from voicelab_gui.agents.transport.faults import sample_rate_error

_COMMON_RATES = (8000, 16_000, 22_050, 24_000, 44_100, 48_000)
_WINDOW_S = 0.6
_MAX_GAP_S = 0.25
_MIN_CHUNKS = 5
_TOLERANCE = 0.03


def strip_wav_header(chunk: bytes) -> tuple[bytes, int | None]:
    """Return audio without its WAV header, and the header's sample rate (None if no header)."""
    if chunk[:4] != b"RIFF" or chunk[8:12] != b"WAVE":
        return chunk, None
    try:
        with wave.open(source := io.BytesIO(chunk)) as header:
            return source.read(), header.getframerate()
    except (wave.Error, EOFError) as error:
        raise ValueError("the WAV header is invalid") from error


class SampleRateValidator:
    """Checks that a stream of raw audio has the expected sample rate.

    The check counts how many samples arrive per second. A stream is rejected if the count matches a
    different common sample rate in two measurements in a row. Twice the expected rate is accepted,
    because some agents send audio twice as fast as it plays. Audio that arrives all at once cannot
    be checked this way.
    """

    def __init__(self, rate: int, fix: str = "", sample_bytes: int = 2) -> None:
        self._rate = rate
        self._fix = fix
        self._sample_bytes = sample_bytes
        self._last_chunk_at = -1.0
        self._start_window(-1.0, suspected_rate=None)

    def __call__(self, chunk: bytes, now: float) -> bytes:
        """Check a chunk that arrived at time `now`, and return its audio without any WAV header."""
        audio, header_rate = strip_wav_header(chunk)
        if header_rate not in (None, self._rate):
            raise self._build_error(header_rate)
        if now - self._last_chunk_at > _MAX_GAP_S:
            self._start_window(now, suspected_rate=None)
        elif now - self._window_start >= _WINDOW_S and self._chunks >= _MIN_CHUNKS:
            measured = self._bytes / self._sample_bytes / (now - self._window_start)
            others = (rate for rate in _COMMON_RATES if rate not in (self._rate, 2 * self._rate))
            found = next((rate for rate in others if abs(measured / rate - 1) < _TOLERANCE), None)
            if found and found == self._suspected_rate:
                raise self._build_error(found)
            self._start_window(now, suspected_rate=found)
        self._last_chunk_at = now
        self._bytes += len(audio)
        self._chunks += 1
        return audio

    def _start_window(self, now: float, *, suspected_rate: int | None) -> None:
        self._window_start = now
        self._bytes = 0
        self._chunks = 0
        self._suspected_rate = suspected_rate

    def _build_error(self, found: int | None) -> Exception:
        return sample_rate_error(f"at {found:,} Hz", f"{self._rate:,} Hz", self._fix)
