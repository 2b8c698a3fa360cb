"""Raw sound does not say its rate. A header may, and so may the pace at which it comes."""

import io
import wave

from voicelab_gui.agents.transport.faults import sample_rate_error

_USUAL_RATES = (8000, 16_000, 22_050, 24_000, 44_100, 48_000)
_WINDOW_S = 0.6
_LONGEST_GAP_S = 0.25
_FEWEST_CHUNKS = 5
_TOLERANCE = 0.03


def strip_wav_header(chunk: bytes) -> tuple[bytes, int | None]:
    """The sound, and the rate in any WAV header that it had."""
    if chunk[:4] != b"RIFF" or chunk[8:12] != b"WAVE":
        return chunk, None
    try:
        with wave.open(source := io.BytesIO(chunk)) as header:
            return source.read(), header.getframerate()
    except (wave.Error, EOFError) as error:
        raise ValueError("a broken WAV header") from error


class SampleRateValidator:
    """Catches a stream that keeps, twice running, to exactly the pace of another usual rate.

    A burst has no pace. Twice the stated rate is let through, since agents do send at double speed.
    """

    def __init__(self, rate: int, fix: str = "", sample_bytes: int = 2) -> None:
        self._rate, self._fix, self._sample_bytes = rate, fix, sample_bytes
        self._since = self._last = -1.0
        self._bytes = self._chunks = 0
        self._suspected: int | None = None

    def __call__(self, chunk: bytes, now: float) -> bytes:
        sound, stated = strip_wav_header(chunk)
        if stated not in (None, self._rate):
            raise self._fault(stated)
        if now - self._last > _LONGEST_GAP_S:
            self._since, self._bytes, self._chunks, self._suspected = now, 0, 0, None
        elif now - self._since >= _WINDOW_S and self._chunks >= _FEWEST_CHUNKS:
            pace = self._bytes / self._sample_bytes / (now - self._since)
            others = (rate for rate in _USUAL_RATES if rate not in (self._rate, 2 * self._rate))
            found = next((rate for rate in others if abs(pace / rate - 1) < _TOLERANCE), None)
            if found and found == self._suspected:
                raise self._fault(found)
            self._since, self._bytes, self._chunks, self._suspected = now, 0, 0, found
        self._last, self._bytes, self._chunks = now, self._bytes + len(sound), self._chunks + 1
        return sound

    def _fault(self, found: int | None) -> Exception:
        return sample_rate_error(f"at {found:,} Hz", f"{self._rate:,} Hz", self._fix)
