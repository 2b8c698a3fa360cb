"""One agent's behaviour, which each protocol's stand-in puts on the wire in its own way."""

import asyncio
import base64
import json
import time
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import numpy as np
from aiohttp import WSMsgType, web

from tests.support.sound import tone

KEY = "key-0123456789-0123456789-0123456789"
WORDS = "one two three four five six seven eight"


@dataclass
class Manner:
    greets: bool = False
    answers: tuple = (0.4,)
    """The length of each in seconds. The last is used again."""
    delays: tuple = (0.3,)
    then: str | None = None
    """A method to call in the midst of the first answer."""
    uses_tool: bool = False
    at_the_door: int | str | None = None
    is_mute: bool = False
    wrong_rate: bool = False


def pcm(samples):
    return (samples * 32767).astype("<i2").tobytes()


def b64(content):
    return base64.b64encode(content).decode()


class StandIn:
    """A server on loopback. A subclass adds routes, and says things in its protocol."""

    RATE = 16_000
    GIVES_WORDS = GIVES_HEARING = SHOWS_TOOLS = False
    MOCKS_TOOLS = False
    ERROR_MS = 20
    LACKS = ()
    """The cases that cannot arise in this protocol."""

    def __init__(self, manner=None):
        self.manner = manner or Manner()
        self.received, self.true_delays, self.mistakes = [], [], []
        self.tool_result = asyncio.get_running_loop().create_future()
        self.open_things = set()
        """Sockets and rooms."""
        self.has_heard = asyncio.Event()
        self._tasks, self._answering = set(), None
        self._speaking_until = self._answered = 0

    def routes(self):
        return [web.get("/{any:.*}", self.socket)]

    @asynccontextmanager
    async def serving(self):
        @web.middleware
        async def door(request, handler):
            if self.manner.at_the_door == "stall":
                await asyncio.sleep(4)
            if self.manner.at_the_door in (401, 429, "stall"):
                status = 500 if self.manner.at_the_door == "stall" else self.manner.at_the_door
                return web.Response(status=status, text="No.")
            try:
                return await handler(request)
            except (AssertionError, ValueError, LookupError, TypeError) as error:
                self.mistakes.append(error)
                raise

        app = web.Application(middlewares=[door])
        app.add_routes(self.routes())
        runner = web.AppRunner(app, shutdown_timeout=0.1)
        await runner.setup()
        await (site := web.TCPSite(runner, "127.0.0.1", 0)).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        self.ws = f"ws{self.url[4:]}"
        if self.manner.at_the_door == "closed":
            await site.stop()
        try:
            yield self
        finally:
            for task in self._tasks:
                task.cancel()
            await runner.cleanup()

    def start(self, job):
        async def quietly():
            with suppress(ConnectionError):
                await job

        self._tasks.add(task := asyncio.create_task(quietly()))
        return task

    async def socket(self, request):
        self.request, self.wire = request, web.WebSocketResponse(compress=False)
        await self.wire.prepare(request)
        self.open_things.add("socket")
        try:
            await self.connected()
            async for message in self.wire:
                if message.type == WSMsgType.BINARY:
                    await self.take_bytes(message.data)
                elif message.type == WSMsgType.TEXT:
                    self.received.append(event := json.loads(message.data))
                    await self.take(event)
        finally:
            self.open_things.discard("socket")
        return self.wire

    async def connected(self):
        self.ready()

    def ready(self):
        if self.manner.greets:
            self.start(self.answer(0.4))

    async def take(self, event):
        pass

    async def take_bytes(self, content):
        self.hear_pcm(content)

    def hear_pcm(self, content):
        self.hear(np.frombuffer(content, "<i2") / 32768)

    def hear(self, samples):
        if np.abs(samples).max(initial=0) < 0.1 or self.manner.is_mute:
            return
        self.has_heard.set()
        if time.perf_counter() < self._speaking_until:
            self._speaking_until = 0
            self.start(self.clear())
        if self._answering:
            self._answering.cancel()
        self._answering = self.start(self._answer_after(time.perf_counter()))

    async def _answer_after(self, heard_at):
        manner, number = self.manner, self._answered
        await asyncio.sleep(manner.delays[min(number, len(manner.delays) - 1)])
        self._answered += 1
        await self.heard("hello there")
        if manner.uses_tool and not number:
            await self.use_tool("look_up", {"order": 7})
        await self.unknown()
        self.true_delays.append(time.perf_counter() - heard_at)
        await self.answer(manner.answers[min(number, len(manner.answers) - 1)])
        if manner.then:
            await asyncio.sleep(0.6)
            await getattr(self, manner.then)()

    async def answer(self, seconds):
        self._speaking_until = time.perf_counter() + seconds
        await self.say(WORDS)
        await (
            self.wrong_rate()
            if self.manner.wrong_rate
            else self.play(tone(seconds, rate=self.RATE))
        )

    async def play(self, samples):
        await self.wire.send_bytes(pcm(samples))

    async def wrong_rate(self):
        began = time.perf_counter()
        for number, chunk in enumerate(tone(6, rate=24_000).reshape(-1, 480)):
            await asyncio.sleep(began + 0.02 * number - time.perf_counter())
            await self.play(chunk)

    async def say(self, text):
        pass

    async def heard(self, text):
        pass

    async def use_tool(self, name, arguments):
        pass

    async def send(self, **event):
        await self.wire.send_json(event)

    async def unknown(self):
        await self.send(type="novelty")

    async def hang_up(self):
        await self.wire.close()

    async def drop(self):
        self.request.transport.abort()

    async def garble(self):
        await self.wire.send_str("{not json")

    async def flood(self):
        await self.wire.send_bytes(bytes(9_000_000))


class Live:
    """For real-time media: sound goes out 20 ms at a time, silence included."""

    _unsent = np.zeros(0, "float32")

    async def play(self, samples):
        self._unsent = samples

    async def clear(self):
        self._unsent = self._unsent[:0]

    async def frames(self):
        size, began, was_silent = self.RATE // 50, time.perf_counter(), True
        for number in range(10**9):
            await asyncio.sleep(began + 0.02 * number - time.perf_counter())
            frame, self._unsent = self._unsent[:size], self._unsent[size:]
            if len(frame) and was_silent and self.true_delays:  # It waited for this frame.
                self.true_delays[-1] += time.perf_counter() - self._played_at
            was_silent = not len(frame)
            yield np.pad(frame, (0, size - len(frame)))

    async def say(self, text):
        self._played_at = time.perf_counter()
        await super().say(text)

    async def heard_out(self):
        while len(self._unsent):
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.15)
