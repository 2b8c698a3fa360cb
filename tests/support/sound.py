"""Generates test audio, and measures it without using Voice Lab's audio code."""

import asyncio

import numpy as np
import soundfile

from voicelab_gui.core.clock import Clock

RATE = 16_000


def tone(seconds, pitch=440, rate=RATE):
    phases = 2 * np.pi * pitch * np.arange(round(seconds * rate)) / rate
    return (0.4 * np.sin(phases)).astype("float32")


def quiet(seconds):
    return np.zeros(round(seconds * RATE), "float32")


def bursts(path, gap=0.45):
    """Return the start and end, in seconds, of each stretch of a file that is not silent."""
    samples, rate = soundfile.read(path)
    loud = np.flatnonzero(np.abs(samples) > 0.02) / rate
    groups = np.split(loud, np.flatnonzero(np.diff(loud) > gap) + 1)
    return [(group[0], group[-1]) for group in groups if len(group)]


class SteppedClock(Clock):
    """A clock that moves only when the test advances it, however busy the machine is."""

    def __init__(self):
        self._now = 0.0
        self._moved = asyncio.Event()

    def now(self):
        return self._now

    async def sleep(self, seconds):
        deadline = self._now + seconds
        await asyncio.sleep(0)
        while self._now < deadline - 1e-9:
            await self._moved.wait()

    async def advance_to(self, moment):
        self._now = moment
        moved, self._moved = self._moved, asyncio.Event()
        moved.set()
        for _ in range(5):
            await asyncio.sleep(0)
