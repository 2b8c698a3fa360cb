"""Removes the speakers' echo from the microphone's audio, using WebRTC's echo canceller."""

from collections import deque

import numpy as np

from voicelab_gui.audio.frames import Samples, silence
from voicelab_gui.audio.residual_echo import ResidualEchoGate

BLOCKS_PER_SECOND = 100
"""WebRTC's canceller takes blocks of 10 ms, and aborts the process on any other length."""
_LOOKAHEAD_BLOCKS = 3
LOOKAHEAD_S = _LOOKAHEAD_BLOCKS / BLOCKS_PER_SECOND
"""The microphone's audio is held back this long, so that muting ends before a word begins."""
_MIN_AUDIBLE_RMS = 10 ** (-50 / 20)
_MIN_ECHO_BLOCKS = 50
_ECHO_TAIL_BLOCKS = 50
_ADAPTATION_BLOCKS = 100
"""Until this many blocks have been played, the canceller lets bursts of echo through."""
_MIN_ECHO_MATCH = 6
_MAX_MATCH_HZ = 4000
_ECHO_SEARCH_BLOCKS = 800
"""For this many played blocks, the canceller may mute a person even if there is no echo."""


class EchoCanceller:
    """A filter that removes the speakers' echo from microphone audio, 10 ms at a time."""

    def __init__(self, rate: int, delay_s: float) -> None:
        from livekit import rtc

        self._rtc = rtc
        self._rate = rate
        self._delay_ms = round(1000 * delay_s)
        self._processor = rtc.AudioProcessingModule(echo_cancellation=True, high_pass_filter=True)
        self._gate = ResidualEchoGate(rate // BLOCKS_PER_SECOND)
        self._held = deque([(silence(rate // BLOCKS_PER_SECOND), False)] * _LOOKAHEAD_BLOCKS)
        """Each block that is held back, and whether it holds only echo."""
        self._recent: deque[Samples] = deque(maxlen=_ECHO_TAIL_BLOCKS)
        self._has_echo_appeared = False
        self._blocks_since_played = _ECHO_TAIL_BLOCKS
        self._echo_blocks = self._played_blocks = 0

    @property
    def has_heard_echo(self) -> bool:
        """Whether the microphone has clearly picked up audio played by the loudspeakers."""
        return self._echo_blocks >= _MIN_ECHO_BLOCKS

    def __call__(self, captured: Samples, played: Samples) -> Samples:
        """Return a block of microphone audio without the echo of what was played.

        The output lags the input by `LOOKAHEAD_S` seconds. A block that holds only leftover echo is
        replaced by silence. Until the canceller has learnt the room's echo, any block that may
        contain echo is also replaced by silence.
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
        if self._should_bypass(captured, played):
            cleaned = captured
        was_removed = captured.std() > max(_MIN_AUDIBLE_RMS, 10 * float(cleaned.std()))
        may_have_echo = self._blocks_since_played < _ECHO_TAIL_BLOCKS
        if was_removed and may_have_echo:
            self._echo_blocks += 1
        if self._blocks_since_played == 0:
            self._played_blocks += 1
        is_adapting = may_have_echo and self._played_blocks < _ADAPTATION_BLOCKS
        is_echo = self._gate.is_only_echo(captured, played, cleaned, is_adapting=is_adapting)
        self._held.append((np.zeros_like(cleaned) if is_adapting else cleaned, is_echo))
        block, was_echo = self._held.popleft()
        return np.zeros_like(block) if was_echo and not self._gate.has_speech else block

    def _should_bypass(self, captured: Samples, played: Samples) -> bool:
        """Return whether to skip echo cancellation because no echo has been found so far.

        While the canceller searches for an echo, it can mute a person who talks over the agent.
        With headphones there is no echo, so that muting would be needless.
        """
        if self._has_echo_appeared or self._played_blocks >= _ECHO_SEARCH_BLOCKS:
            return False
        self._recent.append(np.stack([captured, played]))
        if self._gate.has_echo:
            return False
        # A new sound is an echo after all if the loudspeakers have just been turned up.
        self._has_echo_appeared = (
            self._gate.has_speech
            and _measure_match(np.hstack(self._recent), self._rate) > _MIN_ECHO_MATCH
        )
        return not self._has_echo_appeared


def _measure_match(audio: Samples, rate: int) -> float:
    """Return how strongly the microphone's audio resembles a delayed copy of the played audio.

    `audio` has two rows: the microphone's samples, then the played samples. The result is the peak
    of their cross-correlation with phase transform (GCC-PHAT), relative to the correlation within
    20 ms of that peak.
    """
    length = audio.shape[1]
    # Without a fade, the rows would match at their abrupt ends.
    fade = np.minimum(1, 10 * np.hanning(length) ** 0.5) ** 2
    captured, played = np.fft.rfft(audio * fade, 2 * length)
    cross = (captured * played.conj())[: 2 * length * _MAX_MATCH_HZ // rate]
    correlation = np.abs(np.fft.irfft(cross / (np.abs(cross) + 1e-12)))
    reach = 2 * _MAX_MATCH_HZ // 50
    peak = int(correlation[: len(correlation) // 2].argmax())
    nearby = correlation.take(np.arange(peak - reach, peak + reach), mode="wrap")
    return float(correlation[peak] / (np.sqrt(np.mean(nearby**2)) + 1e-12))
