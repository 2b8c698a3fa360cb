"""Between the line's format and the telephone's: 8 kHz G.711 μ-law."""

import io

import numpy as np
import soundfile

from voicelab_gui.audio.frames import Samples, silence

RATE = 8000
# soxr holds back about 100 ms of a stream, which would be measured as the agent's latency.
# This low-pass filter delays the sound by 1 ms.
_TAPS = (np.sinc(np.arange(-16, 17) * 0.46) * np.hamming(33)).astype(np.float32)
_TAPS /= _TAPS.sum()


class _LowPass:
    def __init__(self) -> None:
        self._tail = silence(len(_TAPS) - 1)

    def __call__(self, samples: Samples) -> Samples:
        joined = np.concatenate([self._tail, samples])
        self._tail = joined[len(samples) :]
        return np.convolve(joined, _TAPS, "valid") if len(samples) else samples


class TelephoneCodec:
    """One call's two streams. Each keeps its filter's state, so chunk edges do not click."""

    def __init__(self) -> None:
        self._outgoing, self._incoming = _LowPass(), _LowPass()

    def encode(self, frame: Samples) -> bytes:
        file = io.BytesIO()
        soundfile.write(file, self._outgoing(frame)[::2].clip(-1, 1), RATE, "ULAW", format="RAW")
        return file.getvalue()

    def decode(self, payload: bytes) -> Samples:
        stuffed = silence(2 * len(payload))
        stuffed[::2], _ = soundfile.read(
            io.BytesIO(payload),
            dtype="float32",
            samplerate=RATE,
            channels=1,
            format="RAW",
            subtype="ULAW",
        )
        return self._incoming(2 * stuffed)
