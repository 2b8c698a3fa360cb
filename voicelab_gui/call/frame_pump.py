"""Moves 20 ms frames both ways on one clock, records them, and notes how late it was."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from voicelab_gui.audio.frames import FRAME_SECONDS, Samples
from voicelab_gui.audio.impairments import LineImpairment
from voicelab_gui.audio.playout_buffer import PlayoutBuffer
from voicelab_gui.audio.tracks import TrackWriter
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.turn_detector import TurnDetector
from voicelab_gui.core.events import Paced, Speaker

_WORTH_NOTING_S = 0.01
_MOST_NOTED = 2000
_FRAMES_IN_A_WRITE = 5
"""Well within how far behind its recording a live call is played."""


@dataclass
class AudioChannel:
    """One direction."""

    track: Path
    turn_detector: TurnDetector
    impairment: LineImpairment | None = None
    impaired_track: Path | None = None
    playout: PlayoutBuffer = field(default_factory=PlayoutBuffer)
    listeners: list[asyncio.Queue[Samples]] = field(default_factory=list)

    async def frames(self) -> AsyncIterator[Samples]:
        queue: asyncio.Queue[Samples] = asyncio.Queue()
        self.listeners.append(queue)
        try:
            while True:
                yield await queue.get()
        finally:
            self.listeners.remove(queue)

    def send_frame(self) -> dict[Path, Samples]:
        """Returns it by the track that it belongs on."""
        clean = self.playout.next_frame()
        as_heard = self.impairment(clean) if self.impairment else clean
        for listener in self.listeners:
            listener.put_nowait(as_heard)
        self.turn_detector.receive(clean, as_heard)
        return {self.track: clean} | (
            {self.impaired_track: as_heard} if self.impaired_track else {}
        )


class FramePump:
    def __init__(self, log: CallLog, channels: Mapping[Speaker, AudioChannel]) -> None:
        self._log = log
        self._channels = channels
        self._woke_at = 0.0
        self._worst = 0.0
        self._stalls: list[tuple[float, float]] = []

    async def run(self, on_frame: Callable[[], None]) -> None:
        """Deadlines are absolute and sound is placed by when it came, so tracks never drift.

        The caller's frame leaves at its own middle, so that on average packing adds no delay to
        be charged to the agent. The agent's is taken at its end, when all of it has come.
        """
        caller, agent = self._channels["caller"], self._channels["agent"]
        with ExitStack() as stack:
            stack.callback(self._report)
            paths = filter(None, (caller.track, caller.impaired_track, agent.track))
            tracks = {
                path: stack.enter_context(closing(TrackWriter(path, _FRAMES_IN_A_WRITE)))
                for path in paths
            }
            is_at_middle = False
            for number in count():
                if not is_at_middle:
                    await self._wake_at((number + 0.5) * FRAME_SECONDS)
                frames = caller.send_frame()
                # With nobody waiting for the agent's frame, one waking serves both directions.
                is_at_middle = bool(caller.listeners and not agent.listeners)
                await self._wake_at((number + (1.5 if is_at_middle else 1)) * FRAME_SECONDS)
                for path, frame in (frames | agent.send_frame()).items():
                    tracks[path].write(frame)
                on_frame()

    async def _wake_at(self, deadline: float) -> None:
        await self._log.clock.sleep(deadline - self._log.now)
        now = self._log.now
        self._worst = max(self._worst, late := now - deadline)
        # Frames that are only catching up belong to a stall that has been noted.
        if late > _WORTH_NOTING_S and deadline > self._woke_at and len(self._stalls) < _MOST_NOTED:
            self._stalls.append((round(deadline, 3), round(now, 3)))
        elif late > _WORTH_NOTING_S and self._stalls:
            self._stalls[-1] = self._stalls[-1][0], round(now, 3)
        self._woke_at = now if late > _WORTH_NOTING_S else self._woke_at

    def _report(self) -> None:
        worst_ms = round(1000 * self._worst, 1)
        self._log.emit(Paced(at=self._log.now, worst_ms=worst_ms, stalls=self._stalls))
