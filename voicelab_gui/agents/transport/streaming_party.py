"""A remote party with its own ears and voice."""

import asyncio
from abc import abstractmethod
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.remote_party import AgentT, RemoteParty
from voicelab_gui.call.line import Line
from voicelab_gui.call.party import PartyContext
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.util.threads import cancel_and_wait

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples


from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_MAX_BACKLOG_S = 1800

_SILENT, _QUIET = 0.001, 0.02
_BEHIND_S = 0.06


class StreamingParty(RemoteParty[AgentT]):
    def __init__(self, seat: PartyContext, agent: AgentT) -> None:
        super().__init__(seat, agent)
        self.speaker = seat.speaker
        self.playback_ends_at = 0.0
        """When all its sound so far will have been heard."""
        self._line: Line | None = None
        self._is_set_aside = False
        self._early: list[Callable[[Line], object]] = []
        self._jobs: set[asyncio.Future[None]] = set()
        self._over: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def close(self) -> None:
        self.hang_up()  # So that what closing sets off is no fault.
        self._over.exception()
        await cancel_and_wait(*self._jobs)
        await super().close()

    @abstractmethod
    async def receive(self) -> None:
        """Wait for one thing from the far end, and deal with it."""

    @abstractmethod
    async def send_sound(self, frame: "Samples") -> None: ...

    async def on_call_start(self, *, speaks_first: bool) -> None:
        """Once, when the call's clock has started."""

    async def press_key(self, key: str) -> None:
        """For a protocol with events for the keypad. The tone is sent anyway."""

    async def receive_until(self, condition: Callable[[], object]) -> None:
        """Receives, for a handshake."""
        while not condition():
            if self._over.done():
                raise faults.dropped_error(self.peer_name, "it was closed before the call began")
            await self.receive()

    async def talk(self, line: Line) -> None:
        """It can be cancelled and begun again, for a person to take the caller's end."""
        if self._line is None:
            self._line = line
            for act in self._early:
                act(line)
            await self.on_call_start(speaks_first=line.first_speaker == self.speaker)
            self.spawn(self._receive_all())
        self._is_set_aside = False
        sending = self.spawn(self._send_all(line))
        try:
            await asyncio.shield(self._over)
        except asyncio.CancelledError:
            self._is_set_aside = True
            if not line.ending.done() and self.speaker == "caller":
                line.clear(self.speaker)
            raise
        finally:
            await cancel_and_wait(sending)
        await line.wait_until_heard(self.speaker)

    @property
    def has_begun(self) -> bool:
        return self._line is not None

    @property
    def has_spoken(self) -> bool:
        """While connecting."""
        return bool(self._early)

    def spawn(self, job: Coroutine[Any, Any, None]) -> asyncio.Future[None]:
        """If it fails, so does the call."""

        def finished(task: asyncio.Future[None]) -> None:
            self._jobs.discard(task)
            if not task.cancelled() and (error := task.exception()) and not self._over.done():
                self._over.set_exception(error)

        self._jobs.add(task := asyncio.create_task(job))
        task.add_done_callback(finished)
        return task

    def hang_up(self) -> None:
        if not self._over.done():
            self._over.set_result(None)

    def apply_to_line(self, act: Callable[[Line], object]) -> None:
        """What came while connecting takes effect when the call begins."""
        if self._line is None:
            self._early.append(act)
        elif not self._is_set_aside:
            act(self._line)

    def play(self, sound: "Samples") -> None:
        def queue(line: Line) -> None:
            self.playback_ends_at = line.play(self.speaker, sound)
            if self.playback_ends_at - self.log.now > _MAX_BACKLOG_S:
                message = (
                    f"{self.peer_name} sent over {_MAX_BACKLOG_S // 60} minutes of sound at once."
                )
                raise CallFaultError(message, "too_large")

        self.apply_to_line(queue)

    def clear(self) -> None:
        self.playback_ends_at = 0
        self.apply_to_line(lambda line: line.clear(self.speaker))

    def report_spoken_text(self, text: str) -> None:
        """Its own account of its words. Pieces are joined as they are."""
        text = _text(text)
        self.apply_to_line(lambda line: line.report_spoken_text(self.speaker, text))

    def report_heard_text(self, text: str) -> None:
        """Its own account of the caller's words."""
        text = _text(text)
        if self.speaker == "agent":
            self.apply_to_line(lambda line: line.report_heard_text(text))

    def use_tool(self, name: str, arguments: Any, answer: Callable[[Any], Awaitable[None]]) -> None:
        """Apart from receiving, which a slow mock must not hold up."""

        async def use() -> None:
            await answer(await self.toolbox.call(name, arguments))
            if self.toolbox.has_ended_call:
                self.hang_up()

        self.spawn(use())

    async def _receive_all(self) -> None:
        while not self._over.done():
            await self.receive()
            await asyncio.sleep(0)  # A burst never has to be waited for, and would stall frames.

    async def _send_all(self, line: Line) -> None:
        keys: deque[str] = deque()
        if self.speaker == "agent":
            line.on_key = keys.append
        async with aclosing(line.frames(self.speaker)) as frames:  # type: ignore[type-var]
            async for frame in frames:
                await self.send_sound(frame)
                while keys:
                    await self.press_key(keys.popleft())


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("words are not text")
    return value


class RoomParty(StreamingParty[AgentT]):
    def __init__(self, seat: PartyContext, agent: AgentT) -> None:
        super().__init__(seat, agent)
        self._loop = asyncio.get_running_loop()
        self._inbox: asyncio.Queue[Callable[[], object]] = asyncio.Queue()

    def post_callback(self, act: Callable[..., object], *arguments: Any) -> None:
        """From any thread."""
        with suppress(RuntimeError):  # A library's thread may outlive the loop.
            self._loop.call_soon_threadsafe(self._inbox.put_nowait, partial(act, *arguments))

    def post_error(self, error: Exception) -> None:
        def throw() -> None:
            raise error

        self.post_callback(throw)

    async def receive(self) -> None:
        (await self._inbox.get())()

    def play_live(self, sound: "Samples") -> None:
        """Such a stream never stops, so queuing its silences would make jitter a lasting delay."""
        is_behind = self.playback_ends_at - self.log.now > _BEHIND_S

        if abs(sound).max(initial=0) > (_QUIET if is_behind else _SILENT):
            self.play(sound)
