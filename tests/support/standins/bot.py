"""The behaviour that all stand-in agents share. Subclasses add each protocol's messages."""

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
class Behaviour:
    """The settings that decide how a stand-in agent behaves during a call."""

    greets: bool = False
    answers: tuple = (0.4,)
    """The length of each answer in seconds. The last length repeats."""
    delays: tuple = (0.3,)
    """The wait before each answer in seconds. The last wait repeats."""
    then: str | None = None
    """The name of a method to call during the first answer, such as "hang_up" or "drop"."""
    thinks: bool = False
    """Whether each answer has a second part, which the agent reports that it is preparing."""
    uses_tool: bool = False
    connect_failure: int | str | None = None
    """How connecting fails: with status 401 or 429, a "closed" port, or a "stall"."""
    is_mute: bool = False
    wrong_rate: bool = False


def pcm(samples):
    """Return float samples as 16-bit little-endian PCM."""
    return (samples * 32767).astype("<i2").tobytes()


def b64(content):
    return base64.b64encode(content).decode()


class StandIn:
    """A fake agent on a local server. A subclass adds the routes and messages of one protocol."""

    RATE = 16_000
    SENDS_TEXT = SENDS_CALLER_TRANSCRIPT = SHOWS_TOOLS = False
    MOCKS_TOOLS = False
    ERROR_MS = 20
    SKIPPED_CASES = ()
    """The names of the conformance cases that cannot occur in this protocol."""

    def __init__(self, behaviour=None):
        self.behaviour = behaviour or Behaviour()
        self.received = []
        self.true_delays = []
        """The measured wait before each answer, in seconds."""
        self.mistakes = []
        """The errors raised by requests that broke the protocol."""
        self.tool_result = asyncio.get_running_loop().create_future()
        self.open_resources = set()
        """The sockets and rooms that have not been closed yet."""
        self.has_heard = asyncio.Event()
        self.was_heard = asyncio.Event()
        self._tasks = set()
        self._answering = None
        self._speaking_until = 0
        self._answered = 0

    def routes(self):
        return [web.get("/{any:.*}", self.socket)]

    @asynccontextmanager
    async def serving(self):
        @web.middleware
        async def check_request(request, handler):
            if self.behaviour.connect_failure == "stall":
                await asyncio.sleep(4)
            if self.behaviour.connect_failure in (401, 429, "stall"):
                status = (
                    500
                    if self.behaviour.connect_failure == "stall"
                    else self.behaviour.connect_failure
                )
                return web.Response(status=status, text="No.")
            try:
                return await handler(request)
            except (AssertionError, ValueError, LookupError, TypeError) as error:
                self.mistakes.append(error)
                raise

        app = web.Application(middlewares=[check_request])
        app.add_routes(self.routes())
        runner = web.AppRunner(app, shutdown_timeout=0.1)
        await runner.setup()
        await (site := web.TCPSite(runner, "127.0.0.1", 0)).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        self.ws = f"ws{self.url[4:]}"
        if self.behaviour.connect_failure == "closed":
            await site.stop()
        try:
            yield self
        finally:
            for task in self._tasks:
                task.cancel()
            await runner.cleanup()

    def start(self, job):
        async def ignore_disconnect():
            with suppress(ConnectionError):
                await job

        self._tasks.add(task := asyncio.create_task(ignore_disconnect()))
        return task

    async def socket(self, request):
        self.request, self.wire = request, web.WebSocketResponse(compress=False)
        await self.wire.prepare(request)
        self.open_resources.add("socket")
        try:
            await self.connected()
            async for message in self.wire:
                if message.type == WSMsgType.BINARY:
                    await self.take_bytes(message.data)
                elif message.type == WSMsgType.TEXT:
                    self.received.append(event := json.loads(message.data))
                    await self.take(event)
        finally:
            self.open_resources.discard("socket")
        return self.wire

    async def connected(self):
        self.ready()

    def ready(self):
        if self.behaviour.greets:
            self.start(self.answer(0.4))

    async def take(self, event):
        pass

    async def take_bytes(self, content):
        self.hear_pcm(content)

    def hear_pcm(self, content):
        self.hear(np.frombuffer(content, "<i2") / 32768)

    def hear(self, samples):
        if np.abs(samples).max(initial=0) < 0.1 or self.behaviour.is_mute:
            return
        self.has_heard.set()
        if time.perf_counter() < self._speaking_until:
            self._speaking_until = 0
            self.start(self.clear())
        if self._answering:
            self._answering.cancel()
        self._answering = self.start(self._answer_after(time.perf_counter()))

    async def _answer_after(self, heard_at):
        behaviour, number = self.behaviour, self._answered
        await asyncio.sleep(behaviour.delays[min(number, len(behaviour.delays) - 1)])
        self._answered += 1
        await self.heard("hello there")
        if behaviour.uses_tool and not number:
            await self.use_tool("look_up", {"order": 7})
        await self.unknown()
        self.true_delays.append(time.perf_counter() - heard_at)
        await self.answer(behaviour.answers[min(number, len(behaviour.answers) - 1)])
        if behaviour.thinks:
            await self.think_and_go_on()
        if behaviour.then:
            await asyncio.sleep(0.6)
            with suppress(TimeoutError):  # On a busy machine, the audio may still be on its way.
                await asyncio.wait_for(self.was_heard.wait(), 2)
            await getattr(self, behaviour.then)()

    async def answer(self, seconds):
        self._speaking_until = time.perf_counter() + seconds
        await self.say(WORDS)
        if self.behaviour.wrong_rate:
            await self.wrong_rate()
        else:
            await self.play(tone(seconds, rate=self.RATE))

    async def play(self, samples):
        await self.wire.send_bytes(pcm(samples))

    async def wrong_rate(self):
        """Send audio at a sample rate that the connector does not expect."""
        began = time.perf_counter()
        for number, chunk in enumerate(tone(6, rate=24_000).reshape(-1, 480)):
            await asyncio.sleep(began + 0.02 * number - time.perf_counter())
            await self.play(chunk)

    async def say(self, text):
        """Send the text of the agent's answer, if the protocol supports that."""

    async def heard(self, text):
        """Send the agent's transcript of the caller, if the protocol supports that."""

    async def use_tool(self, name, arguments):
        pass

    async def think_and_go_on(self):
        """Report that more of the reply is coming, and say it after a long silence."""
        await self.report_state(is_responding=True)
        await asyncio.sleep(2.5)
        await self.answer(0.4)
        await asyncio.sleep(0.6)
        await self.report_state(is_responding=False)

    async def send(self, **event):
        await self.wire.send_json(event)

    async def unknown(self):
        """Send an event of a type that the connector does not know."""
        await self.send(type="novelty")

    async def hang_up(self):
        await self.wire.close()

    async def drop(self):
        self.request.transport.abort()

    async def garble(self):
        await self.wire.send_str("{not json")

    async def flood(self):
        await self.wire.send_bytes(bytes(9_000_000))


class RealTimeAudio:
    """A mixin for stand-ins that send audio in real time, 20 ms at a time, including silence."""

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
            if len(frame) and was_silent and self.true_delays:
                # The answer had to wait for this frame, so that wait is part of its delay.
                self.true_delays[-1] += time.perf_counter() - self._played_at
            was_silent = not len(frame)
            yield np.pad(frame, (0, size - len(frame)))

    async def say(self, text):
        self._played_at = time.perf_counter()
        await super().say(text)

    async def wait_until_played(self):
        while len(self._unsent):
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.15)
