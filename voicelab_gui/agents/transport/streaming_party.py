"""The base classes for connectors to agents that send and receive audio."""

import asyncio
from abc import abstractmethod
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import aclosing, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.remote_party import AgentT, RemoteParty
from voicelab_gui.call.line import Line
from voicelab_gui.call.party import PartyContext
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.util.text import format_duration
from voicelab_gui.util.threads import cancel_and_wait

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

RESPONDING_STATES = {"thinking": True, "speaking": True, "listening": False}
"""Whether an agent is still replying, for each state that LiveKit and Ultravox agents report."""
_MAX_BACKLOG_S = 1800
_MAX_LIVE_BACKLOG_S = 0.06
_SILENT_PEAK = 0.001
_QUIET_PEAK = 0.02


class StreamingParty(RemoteParty[AgentT]):
    """The base class for a connector that streams audio to and from an agent.

    A subclass defines `connect`, `send_audio` and `receive`. This class runs the sending and
    receiving loops, and puts the agent's audio on the line.

    Args:
        context: The call's plan, log and models, and which speaker this party is.
        agent: The agent's settings, which are kept as `self.agent`.

    Example:
        class EchoParty(StreamingParty[EchoAgent]):
            async def connect(self) -> None:
                self._frames: asyncio.Queue[Samples] = asyncio.Queue()

            async def send_audio(self, frame: Samples) -> None:
                self._frames.put_nowait(frame)

            async def receive(self) -> None:
                self.play(await self._frames.get())
    """

    def __init__(self, context: PartyContext, agent: AgentT) -> None:
        super().__init__(context, agent)
        self.speaker = context.speaker
        self.playback_ends_at = 0.0
        """The call time at which all the audio received so far will have finished playing."""
        self._line: Line | None = None
        self._is_suspended = False
        """Whether `talk` was cancelled, as in a takeover. The agent's output is then dropped."""
        self._early_actions: list[Callable[[Line], object]] = []
        self._tasks: set[asyncio.Future[None]] = set()
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def close(self) -> None:
        self.hang_up()  # Hang up first, so that errors caused by closing are not reported.
        self._ended.exception()  # Reading any error stops asyncio from logging it as unhandled.
        await cancel_and_wait(*self._tasks)
        await super().close()

    @abstractmethod
    async def receive(self) -> None:
        """Wait for one message from the agent and handle it. This is called in a loop.

        Call `play` for audio, `clear` when the agent is interrupted, `report_spoken_text` and
        `report_heard_text` for transcripts, `use_tool` for a tool call, and `hang_up` at the end.

        Raises:
            CallFaultError: The connection was lost, or the message could not be read.
        """

    @abstractmethod
    async def send_audio(self, frame: "Samples") -> None:
        """Send one frame of the other party's audio to the agent.

        Args:
            frame: 20 ms of mono audio at `SAMPLE_RATE`. Frames of silence are sent too.
        """

    async def on_call_start(self, *, speaks_first: bool) -> None:
        """Send anything that the agent needs at the moment that the call's clock starts.

        Args:
            speaks_first: Whether this party is expected to open the call.
        """

    async def press_key(self, key: str) -> None:
        """Send a keypad press as an event, if the protocol has such events.

        Args:
            key: A digit, "*" or "#". Its tone is sent in the audio either way.
        """

    async def receive_until(self, condition: Callable[[], object]) -> None:
        """Handle messages from the agent until `condition` is true, as in a handshake.

        Raises:
            CallFaultError: The agent hung up first.
        """
        while not condition():
            if self._ended.done():
                raise faults.dropped_error(self.peer_name, "it was closed before the call began")
            await self.receive()

    async def talk(self, line: Line) -> None:
        """Exchange audio with the agent until it hangs up.

        If this agent plays the caller, a person may take over from it for a while. This method is
        cancelled when the person takes over, and runs again when they hand the call back.
        """
        if self._line is None:
            self._line = line
            for action in self._early_actions:
                action(line)
            await self.on_call_start(speaks_first=line.first_speaker == self.speaker)
            self.spawn(self._receive_loop())
        self._is_suspended = False
        sending = self.spawn(self._send_loop(line))
        try:
            await asyncio.shield(self._ended)
        except asyncio.CancelledError:
            self._is_suspended = True
            if not line.ending.done() and self.speaker == "caller":
                line.clear(self.speaker)
            raise
        finally:
            await cancel_and_wait(sending)
        await line.wait_until_heard(self.speaker)

    @property
    def has_begun(self) -> bool:
        """Whether the call has started, which happens after both parties have connected."""
        return self._line is not None

    @property
    def has_spoken(self) -> bool:
        """Whether the agent sent any audio or text before the call started."""
        return bool(self._early_actions)

    def spawn(self, job: Coroutine[Any, Any, None]) -> asyncio.Future[None]:
        """Run `job` in the background until the call ends. An error in it ends the call."""

        def on_done(task: asyncio.Future[None]) -> None:
            self._tasks.discard(task)
            if not task.cancelled() and (error := task.exception()) and not self._ended.done():
                self._ended.set_exception(error)

        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(on_done)
        return task

    def hang_up(self) -> None:
        """End the call once the audio that the agent has already sent has been played."""
        if not self._ended.done():
            self._ended.set_result(None)

    def apply_to_line(self, action: Callable[[Line], object]) -> None:
        """Run `action` on the call's `Line` (its audio connection), once the call has started."""
        if self._line is None:
            self._early_actions.append(action)
        elif not self._is_suspended:
            action(self._line)

    def play(self, audio: "Samples") -> None:
        """Queue mono audio at `SAMPLE_RATE` from the agent, to be played to the other party."""

        def queue(line: Line) -> None:
            self.playback_ends_at = line.play(self.speaker, audio)
            if self.playback_ends_at - self.log.now > _MAX_BACKLOG_S:
                limit = format_duration(_MAX_BACKLOG_S, exact=True)
                message = f"{self.peer_name} sent over {limit} of audio at once."
                raise CallFaultError(message, "too_large")

        self.apply_to_line(queue)

    def clear(self) -> None:
        """Drop the agent's audio that has not played yet, as when the agent is interrupted."""
        self.playback_ends_at = 0
        self.apply_to_line(lambda line: line.clear(self.speaker))

    def report_spoken_text(self, text: str) -> None:
        """Add `text`, which the agent sent along with its audio, to the transcript of its turn.

        Successive pieces of text are joined with no space between them.
        """
        text = _require_text(text)
        self.apply_to_line(lambda line: line.report_spoken_text(self.speaker, text))

    def report_heard_text(self, text: str) -> None:
        """Record the agent's own transcript of what the caller said."""
        text = _require_text(text)
        if self.speaker == "agent":
            self.apply_to_line(lambda line: line.report_heard_text(text))

    def report_state(self, *, is_responding: bool | None) -> None:
        """Record whether the agent has reported that it is still working on its reply.

        If `is_responding` is True, the agent is preparing or saying its reply, so the caller waits.
        False means that the reply is complete. None means that the agent's status is unknown.
        """
        if self.speaker == "agent":
            self.apply_to_line(lambda line: line.report_agent_state(is_responding=is_responding))

    def use_tool(self, name: str, arguments: Any, answer: Callable[[Any], Awaitable[None]]) -> None:
        """Run a mocked tool in the background, so that a slow mock does not delay the audio.

        Args:
            name: The name of the tool that the agent called.
            arguments: The arguments that the agent passed.
            answer: An async function that sends the tool's result to the agent.
        """

        async def run_tool() -> None:
            await answer(await self.toolbox.call(name, arguments))
            if self.toolbox.has_ended_call:
                self.hang_up()

        self.spawn(run_tool())

    async def _receive_loop(self) -> None:
        while not self._ended.done():
            await self.receive()
            # During a burst of messages `receive` never waits, which would stall the audio frames.
            await asyncio.sleep(0)

    async def _send_loop(self, line: Line) -> None:
        keys: deque[str] = deque()
        if self.speaker == "agent":
            line.on_key = keys.append
        async with aclosing(line.frames(self.speaker)) as frames:  # type: ignore[type-var]
            async for frame in frames:
                await self.send_audio(frame)
                while keys:
                    await self.press_key(keys.popleft())


def _require_text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("a transcript is not text")
    return value


class RoomParty(StreamingParty[AgentT]):
    """The base class for a connector whose library delivers events by callback, as in WebRTC.

    A subclass defines `connect` and `send_audio`. Its callbacks, which may run on any thread,
    hand their work to the call's event loop with `post_callback`.

    Example:
        async def connect(self) -> None:
            self._room = await join_room(self.agent.url)
            self.add_cleanup("leave the room", self._room.leave)
            self._room.on("audio", lambda audio: self.post_callback(self.play_live, audio))
    """

    def __init__(self, context: PartyContext, agent: AgentT) -> None:
        super().__init__(context, agent)
        self._loop = asyncio.get_running_loop()
        self._callbacks: asyncio.Queue[Callable[[], object]] = asyncio.Queue()

    def post_callback(self, callback: Callable[..., object], *arguments: Any) -> None:
        """Queue `callback(*arguments)` to run on the call's event loop. This is thread-safe."""
        with suppress(RuntimeError):  # A library's thread may outlive the loop.
            self._loop.call_soon_threadsafe(
                self._callbacks.put_nowait, partial(callback, *arguments)
            )

    def post_error(self, error: Exception) -> None:
        """End the call with `error`. This is thread-safe."""

        def raise_error() -> None:
            raise error

        self.post_callback(raise_error)

    async def receive(self) -> None:
        callback = await self._callbacks.get()
        callback()

    def play_live(self, audio: "Samples") -> None:
        """Play a chunk of the agent's continuous audio stream, unless the chunk is silent.

        Silence is skipped because, once queued, it would turn a brief network delay into a lasting
        delay of all later audio. If playback has fallen behind, quiet chunks are skipped too, so
        that playback catches up.
        """
        is_behind = self.playback_ends_at - self.log.now > _MAX_LIVE_BACKLOG_S
        if abs(audio).max(initial=0) > (_QUIET_PEAK if is_behind else _SILENT_PEAK):
            self.play(audio)
