"""A remote party with its own ears and voice."""

import asyncio
from abc import abstractmethod
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from voicelab_gui.agents.link import faults
from voicelab_gui.agents.link.remote import Remote, Settings
from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Seat
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.threads import cancel_and_wait

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_LONGEST_BACKLOG_S = 1800


class Streamer(Remote[Settings]):
    def __init__(self, seat: Seat, agent: Settings) -> None:
        super().__init__(seat, agent)
        self.me = seat.speaker
        self.heard_by = 0.0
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

    async def begin(self, *, speaks_first: bool) -> None:
        """Once, when the call's clock has started."""

    async def press(self, key: str) -> None:
        """For a protocol with events for the keypad. The tone is sent anyway."""

    async def until(self, condition: Callable[[], object]) -> None:
        """Receives, for a handshake."""
        while not condition():
            if self._over.done():
                raise faults.dropped(self.where, "it was closed before the call began")
            await self.receive()

    async def talk(self, line: Line) -> None:
        """It can be cancelled and begun again, for a person to take the caller's end."""
        if self._line is None:
            self._line = line
            for act in self._early:
                act(line)
            await self.begin(speaks_first=line.first_speaker == self.me)
            self.spawn(self._receive_all())
        self._is_set_aside = False
        sending = self.spawn(self._send_all(line))
        try:
            await asyncio.shield(self._over)
        except asyncio.CancelledError:
            self._is_set_aside = True
            if not line.ending.done() and self.me == "caller":
                line.clear(self.me)
            raise
        finally:
            await cancel_and_wait(sending)
        await line.all_heard(self.me)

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

    def on_line(self, act: Callable[[Line], object]) -> None:
        """What came while connecting takes effect when the call begins."""
        if self._line is None:
            self._early.append(act)
        elif not self._is_set_aside:
            act(self._line)

    def play(self, sound: "Samples") -> None:
        def queue(line: Line) -> None:
            self.heard_by = line.play(self.me, sound)
            if self.heard_by - self.log.now > _LONGEST_BACKLOG_S:
                message = (
                    f"{self.where} sent over {_LONGEST_BACKLOG_S // 60} minutes of sound at once."
                )
                raise CallFaultError(message, "too_large")

        self.on_line(queue)

    def clear(self) -> None:
        self.heard_by = 0
        self.on_line(lambda line: line.clear(self.me))

    def said(self, text: str) -> None:
        """Its own account of its words. Pieces are joined as they are."""
        text = _text(text)
        self.on_line(lambda line: line.report_said(self.me, text))

    def heard(self, text: str) -> None:
        """Its own account of the caller's words."""
        text = _text(text)
        if self.me == "agent":
            self.on_line(lambda line: line.report_heard(text))

    def use_tool(self, name: str, arguments: Any, answer: Callable[[Any], Awaitable[None]]) -> None:
        """Apart from receiving, which a slow mock must not hold up."""

        async def use() -> None:
            await answer(await self.toolbox.call(name, arguments))
            if self.toolbox.ended_call:
                self.hang_up()

        self.spawn(use())

    async def _receive_all(self) -> None:
        while not self._over.done():
            await self.receive()
            await asyncio.sleep(0)  # A burst never has to be waited for, and would stall frames.

    async def _send_all(self, line: Line) -> None:
        keys: deque[str] = deque()
        if self.me == "agent":
            line.on_key = keys.append
        async with aclosing(line.frames(self.me)) as frames:  # type: ignore[type-var]
            async for frame in frames:
                await self.send_sound(frame)
                while keys:
                    await self.press(keys.popleft())


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("words are not text")
    return value
