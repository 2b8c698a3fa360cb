"""Between the line's format and the telephone's: 8 kHz G.711 μ-law."""

import io

import soundfile

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.audio.pcm import LowPass

RATE = 8000


class TelephoneCodec:
    """One call's two streams. Each keeps its filter's state, so chunk edges do not click."""

    def __init__(self) -> None:
        self._outgoing, self._incoming = LowPass(SAMPLE_RATE, RATE), LowPass(SAMPLE_RATE, RATE)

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
