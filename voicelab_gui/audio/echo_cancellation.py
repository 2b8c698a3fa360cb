"""Removes the speakers' echo from the microphone's audio, using WebRTC's echo canceller."""

import numpy as np

from voicelab_gui.audio.frames import Samples

BLOCKS_PER_SECOND = 100
"""WebRTC's canceller takes blocks of 10 ms, and aborts the process on any other length."""
_MIN_AUDIBLE_RMS = 10 ** (-50 / 20)
_MIN_ECHO_BLOCKS = 50
_ECHO_TAIL_BLOCKS = 50
_ADAPTATION_BLOCKS = 100
"""Until this many blocks have been played, the canceller lets bursts of echo through."""


class EchoCanceller:
    """A filter that removes the speakers' echo from microphone audio, 10 ms at a time."""

    def __init__(self, rate: int, delay_s: float) -> None:
        from livekit import rtc

        self._rtc = rtc
        self._rate = rate
        self._delay_ms = round(1000 * delay_s)
        self._processor = rtc.AudioProcessingModule(echo_cancellation=True, high_pass_filter=True)
        self._blocks_since_played = _ECHO_TAIL_BLOCKS
        self._echo_blocks = self._played_blocks = 0

    @property
    def has_heard_echo(self) -> bool:
        """Whether the microphone has clearly picked up audio played by the loudspeakers."""
        return self._echo_blocks >= _MIN_ECHO_BLOCKS

    def __call__(self, captured: Samples, played: Samples) -> Samples:
        """Return a block of microphone audio without the echo of what was played.

        While the canceller is still adapting, a block that may contain echo is returned as silence.
        """
        assert len(captured) == len(played) == self._rate // BLOCKS_PER_SECOND
        near, far = (
            self._rtc.AudioFrame(
                (block.clip(-1, 1) * 32767).astype(np.int16).tobytes(), self._rate, 1, len(block)
            )
            for block in (captured, played)
        )
        self._processor.process_reverse_stream(far)
        self._processor.set_stream_delay_ms(min(self._delay_ms, 500))
        self._processor.process_stream(near)
        cleaned = np.frombuffer(near.data, np.int16).astype(np.float32) / np.float32(32768)
        self._blocks_since_played = (
            0 if played.std() > _MIN_AUDIBLE_RMS else self._blocks_since_played + 1
        )
        was_removed = captured.std() > max(_MIN_AUDIBLE_RMS, 10 * float(cleaned.std()))
        may_have_echo = self._blocks_since_played < _ECHO_TAIL_BLOCKS
        if was_removed and may_have_echo:
            self._echo_blocks += 1
        if self._blocks_since_played == 0:
            self._played_blocks += 1
        should_mute = may_have_echo and self._played_blocks < _ADAPTATION_BLOCKS
        return np.zeros_like(cleaned) if should_mute else cleaned
