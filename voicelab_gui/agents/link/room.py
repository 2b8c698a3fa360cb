"""A remote party on real-time media, whose library calls back with what arrives."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from voicelab_gui.agents.link.remote import Settings
from voicelab_gui.agents.link.streamer import Streamer
from voicelab_gui.call.party import Seat

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_SILENT, _QUIET = 0.001, 0.02
_BEHIND_S = 0.06


class InRoom(Streamer[Settings]):
    def __init__(self, seat: Seat, agent: Settings) -> None:
        super().__init__(seat, agent)
        self._loop = asyncio.get_running_loop()
        self._inbox: asyncio.Queue[Callable[[], object]] = asyncio.Queue()

    def post(self, act: Callable[..., object], *arguments: Any) -> None:
        """From any thread."""
        with suppress(RuntimeError):  # A library's thread may outlive the loop.
            self._loop.call_soon_threadsafe(self._inbox.put_nowait, partial(act, *arguments))

    def fail(self, error: Exception) -> None:
        def throw() -> None:
            raise error

        self.post(throw)

    async def receive(self) -> None:
        (await self._inbox.get())()

    def play_live(self, sound: "Samples") -> None:
        """Such a stream never stops, so queuing its silences would make jitter a lasting delay."""
        is_behind = self.heard_by - self.log.now > _BEHIND_S

        if abs(sound).max(initial=0) > (_QUIET if is_behind else _SILENT):
            self.play(sound)
