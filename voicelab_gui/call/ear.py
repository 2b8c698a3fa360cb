"""Follows one speaker's track: where speech is, and when a stretch of it is over."""

import asyncio
from dataclasses import dataclass

import numpy as np

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.audio.vad import WINDOW_SAMPLES, LevelDetector, SpeechDetector, speech_edges

_PADDING = SAMPLE_RATE // 4


@dataclass(frozen=True)
class Speech:
    start: float
    end: float
    samples: Samples
    """With a little of the quiet on either side, which recognisers need."""


class Ear:
    """Positions count samples from the start of the call."""

    def __init__(self, detector: SpeechDetector, end_of_turn_s: float) -> None:
        self._end_of_turn_s = end_of_turn_s
        self._detector = detector
        self._arrived: asyncio.Queue[Samples] = asyncio.Queue()
        self._unexamined = silence(0)
        self._kept: list[Samples] = []
        self._kept_from = 0
        self._first_speech: int | None = None
        self._last_speech = 0
        self.position = 0

    def receive(self, frame: Samples) -> None:
        self._arrived.put_nowait(frame)

    async def advance(self, *, any_sound: bool) -> None:
        """Examine the next window of sound, waiting for it if need be.

        With `any_sound`, what is being played is known to be a turn, whatever it sounds like.
        """
        while len(self._unexamined) < WINDOW_SAMPLES:
            self._unexamined = np.concatenate([self._unexamined, await self._arrived.get()])
        window, self._unexamined = np.split(self._unexamined, [WINDOW_SAMPLES])
        [is_speech] = await asyncio.to_thread(self._detector.detect, window[np.newaxis])
        is_speech = is_speech or (any_sound and LevelDetector().detect(window[np.newaxis])[0])
        self._kept.append(window)
        if is_speech and self._first_speech is None:
            self._first_speech = self.position
        self.position += WINDOW_SAMPLES
        if is_speech:
            self._last_speech = self.position
        elif self._first_speech is None and len(self._kept) * WINDOW_SAMPLES > 2 * _PADDING:
            del self._kept[0]
            self._kept_from += WINDOW_SAMPLES

    @property
    def has_speech(self) -> bool:
        return self._first_speech is not None

    @property
    def gone_quiet(self) -> bool:
        return self.position - self._last_speech >= self._end_of_turn_s * SAMPLE_RATE

    def take_speech(self) -> Speech | None:
        """The speech since it was last taken, with edges finer than the detector's windows."""
        if self._first_speech is None:
            return None
        offset = max(self._kept_from, self._first_speech - _PADDING)
        kept = np.concatenate(self._kept)
        samples = kept[offset - self._kept_from : self._last_speech + _PADDING - self._kept_from]
        start, end = speech_edges(samples)
        self._kept, self._kept_from, self._first_speech = [], self.position, None
        return Speech((offset + start) / SAMPLE_RATE, (offset + end) / SAMPLE_RATE, samples)
