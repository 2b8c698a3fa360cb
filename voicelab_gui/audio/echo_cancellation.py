"""Takes what the speakers played out of what the microphone heard, with WebRTC's canceller."""

import numpy as np

from voicelab_gui.audio.frames import Samples

BLOCKS_PER_SECOND = 100
"""The canceller takes 10 ms at a time, and aborts the process on anything else."""
_AUDIBLE = 10 ** (-50 / 20)
_BLOCKS_OF_ECHO = 50
_RINGS_FOR_BLOCKS = 50
_BLOCKS_TO_LEARN = 100
"""Until it has heard this much played, the canceller lets bursts of echo through."""


class EchoCanceller:
    def __init__(self, rate: int, delay_s: float) -> None:
        from livekit import rtc

        self._rtc, self._rate, self._delay_ms = rtc, rate, round(1000 * delay_s)
        self._processor = rtc.AudioProcessingModule(echo_cancellation=True, high_pass_filter=True)
        self._since_played = _RINGS_FOR_BLOCKS
        self._echo_blocks = self._played_blocks = 0

    @property
    def has_heard_echo(self) -> bool:
        return self._echo_blocks >= _BLOCKS_OF_ECHO

    def __call__(self, heard: Samples, played: Samples) -> Samples:
        assert len(heard) == len(played) == self._rate // BLOCKS_PER_SECOND
        near, far = (
            self._rtc.AudioFrame(
                (each.clip(-1, 1) * 32767).astype(np.int16).tobytes(), self._rate, 1, len(each)
            )
            for each in (heard, played)
        )
        self._processor.process_reverse_stream(far)
        self._processor.set_stream_delay_ms(min(self._delay_ms, 500))
        self._processor.process_stream(near)
        cleaned = np.frombuffer(near.data, np.int16).astype(np.float32) / np.float32(32768)
        self._since_played = 0 if played.std() > _AUDIBLE else self._since_played + 1
        was_removed = heard.std() > max(_AUDIBLE, 10 * float(cleaned.std()))
        self._echo_blocks += bool(was_removed and self._since_played < _RINGS_FOR_BLOCKS)
        self._played_blocks += self._since_played == 0
        is_unsure = (
            self._played_blocks < _BLOCKS_TO_LEARN and self._since_played < _RINGS_FOR_BLOCKS
        )
        return np.zeros_like(cleaned) if is_unsure else cleaned
