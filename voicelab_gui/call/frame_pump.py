"""Moves the audio of a voice call in real time, in 20 ms frames, and records it."""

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

_MIN_STALL_S = 0.01
_MAX_STALLS_LOGGED = 2000
_FRAMES_PER_WRITE = 5
"""How many frames are written to a track at once.

The window plays a live call from its tracks with a delay, which must be well above this batch.
"""


@dataclass
class AudioChannel:
    """One direction of a voice call: the audio that one party sends to the other."""

    track: Path
    turn_detector: TurnDetector
    impairment: LineImpairment | None = None
    impaired_track: Path | None = None
    playout: PlayoutBuffer = field(default_factory=PlayoutBuffer)
    listeners: list[asyncio.Queue[Samples]] = field(default_factory=list)

    async def frames(self) -> AsyncIterator[Samples]:
        """Yield each audio frame as it is sent, with any simulated noise or packet loss applied."""
        queue: asyncio.Queue[Samples] = asyncio.Queue()
        self.listeners.append(queue)
        try:
            while True:
                yield await queue.get()
        finally:
            self.listeners.remove(queue)

    def send_frame(self) -> dict[Path, Samples]:
        """Send the next 20 ms of audio to the listeners, and return it for recording.

        The result maps each recording file to its frame, which is either clean or has the simulated
        noise and packet loss.
        """
        clean = self.playout.next_frame()
        as_heard = self.impairment(clean) if self.impairment else clean
        for listener in self.listeners:
            listener.put_nowait(as_heard)
        self.turn_detector.receive(clean, as_heard)
        frames = {self.track: clean}
        if self.impaired_track:
            frames[self.impaired_track] = as_heard
        return frames


class FramePump:
    """Sends audio frames in both directions on one clock, and logs if this machine falls behind."""

    def __init__(self, log: CallLog, channels: Mapping[Speaker, AudioChannel]) -> None:
        self._log = log
        self._channels = channels
        self._last_stall_end = 0.0
        self._worst_delay_s = 0.0
        self._stalls: list[tuple[float, float]] = []

    async def run(self, on_frame: Callable[[], None]) -> None:
        """Send and record a frame each way every 20 ms, then call `on_frame`, until cancelled.

        Frames are scheduled from the start of the call, so the two recordings never drift apart.
        The caller's frame is sent halfway through its 20 ms slot. Half of its audio is then early
        and half is late, so on average it adds nothing to the agent's measured latency. The agent's
        frame is read at the end of its slot, when all of its audio has arrived.
        """
        caller, agent = self._channels["caller"], self._channels["agent"]
        with ExitStack() as stack:
            stack.callback(self._log_pacing)
            paths = filter(None, (caller.track, caller.impaired_track, agent.track))
            tracks = {
                path: stack.enter_context(closing(TrackWriter(path, _FRAMES_PER_WRITE)))
                for path in paths
            }
            is_at_middle = False
            for number in count():
                if not is_at_middle:
                    await self._sleep_until((number + 0.5) * FRAME_SECONDS)
                frames = caller.send_frame()
                # If nobody listens to the agent's frames, one wake-up can serve both directions.
                is_at_middle = bool(caller.listeners and not agent.listeners)
                await self._sleep_until((number + (1.5 if is_at_middle else 1)) * FRAME_SECONDS)
                for path, frame in (frames | agent.send_frame()).items():
                    tracks[path].write(frame)
                on_frame()

    async def _sleep_until(self, deadline: float) -> None:
        """Sleep until `deadline` seconds into the call, and record any delay in waking up."""
        await self._log.clock.sleep(deadline - self._log.now)
        now = self._log.now
        delay_s = now - deadline
        self._worst_delay_s = max(self._worst_delay_s, delay_s)
        if delay_s <= _MIN_STALL_S:
            return
        # A frame that was due during the previous stall extends that stall.
        if deadline > self._last_stall_end and len(self._stalls) < _MAX_STALLS_LOGGED:
            self._stalls.append((round(deadline, 3), round(now, 3)))
        elif self._stalls:
            self._stalls[-1] = self._stalls[-1][0], round(now, 3)
        self._last_stall_end = now

    def _log_pacing(self) -> None:
        worst_ms = round(1000 * self._worst_delay_s, 1)
        self._log.emit(Paced(at=self._log.now, worst_ms=worst_ms, stalls=self._stalls))
