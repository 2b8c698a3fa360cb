"""An agent that takes calls as a Twilio Media Stream. Voice Lab plays Twilio."""

import asyncio
import base64
import json
import secrets
from collections import deque
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, field_validator

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party, Seat
from voicelab_gui.config.base import invalid
from voicelab_gui.config.kinds import Agent
from voicelab_gui.config.models import without_secret
from voicelab_gui.core.errors import CallFaultError, describe

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

LARGEST_MESSAGE = 2**23


class TwilioAgent(Agent, title="Twilio Media Stream"):
    """A running agent's Media Streams socket, called as Twilio would call it."""

    NEEDS_SOUND = True
    SHOWS_TOOL_CALLS = False

    type: Literal["twilio"]
    url: str = Field(title="Address", description="Such as ws://127.0.0.1:8765/stream.")
    end_of_turn_s: float = Field(
        1.0,
        ge=0.2,
        le=30,
        title="End of turn (s)",
        description="The caller goes on after this much quiet. Raise it for an agent that pauses.",
    )

    @field_validator("url")
    @classmethod
    def _socket_address(cls, url: str) -> str:
        if not url.startswith(("ws://", "wss://")):
            raise invalid("This is not a WebSocket address.", "Begin it with ws:// or wss://.")
        return without_secret(url)

    def pause_that_ends_turn(self) -> float:
        return self.end_of_turn_s

    def party(self, seat: Seat) -> Party:
        return _MediaStream(seat, self.url)


class _MediaStream(Party):
    _socket: "ClientConnection | None" = None

    def __init__(self, seat: Seat, url: str) -> None:
        from voicelab_gui.audio.telephone import RATE, TelephoneCodec

        super().__init__(seat)
        self._url = url
        self._codec, self._rate = TelephoneCodec(), RATE
        self._stream_id = f"MZ{secrets.token_hex(16)}"
        self._ids = {"accountSid": f"AC{'0' * 32}", "callSid": f"CA{secrets.token_hex(16)}"}
        self._sequence = count(1)
        self._marks: deque[tuple[float, Any]] = deque()
        """When the sound before each mark will have been heard, and the mark's name."""

    async def prepare(self) -> None:
        from websockets import WebSocketException, connect

        try:
            self._socket = await connect(
                self._url, max_size=LARGEST_MESSAGE, compression=None, close_timeout=1
            )
        except (OSError, WebSocketException) as error:
            raise CallFaultError(
                f"Could not connect to {self._url} ({describe(error)}). Is the agent running?"
            ) from error

    async def talk(self, line: Line) -> None:
        async with asyncio.TaskGroup() as group:
            sending = group.create_task(self._send_until_closed(line))
            await self._receive_until_closed(line)
            sending.cancel()
        await line.all_heard(self.seat.speaker)

    async def _receive_until_closed(self, line: Line) -> None:
        from websockets import ConnectionClosedError

        assert self._socket
        heard_at = 0.0
        try:
            async for message in self._socket:
                heard_at = self._receive(message, line, heard_at)
        except ConnectionClosedError as error:
            raise CallFaultError(f"The connection to {self._url} dropped: {error}.") from error

    async def _send_until_closed(self, line: Line) -> None:
        from websockets import ConnectionClosed

        with suppress(ConnectionClosed):  # The receiving side says what that means.
            await self._send_sound(line)

    async def close(self) -> None:
        from websockets import ConnectionClosed

        if self._socket:
            with suppress(ConnectionClosed, TimeoutError):
                await asyncio.wait_for(self._send("stop", self._ids), 1)
            await self._socket.close()

    def _receive(self, message: str | bytes, line: Line, heard_at: float) -> float:
        """Returns when all the sound so far will have been heard."""
        try:
            fields = json.loads(message)
            match fields.get("event"):
                case "media":
                    sound = self._codec.decode(base64.b64decode(fields["media"]["payload"]))
                    return line.play(self.seat.speaker, sound)
                case "mark":
                    self._marks.append((heard_at, fields["mark"]["name"]))
                case "clear":
                    line.clear(self.seat.speaker)
                    self._marks = deque((0.0, name) for _, name in self._marks)
                    return 0.0
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise CallFaultError(
                f"The agent sent something that is not a Media Streams message: {message[:80]!r}"
            ) from error
        return heard_at

    async def _send_sound(self, line: Line) -> None:
        assert self._socket
        hello = {"event": "connected", "protocol": "Call", "version": "1.0.0"}
        await self._socket.send(json.dumps(hello))
        start = {
            "streamSid": self._stream_id,
            "tracks": ["inbound"],
            "customParameters": {},
            "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": self._rate, "channels": 1},
        }
        await self._send("start", self._ids | start)
        keys: deque[str] = deque()
        line.on_key = keys.append
        chunks = count(1)
        async for frame in line.frames(self.seat.speaker):
            chunk = next(chunks)
            media = {
                "track": "inbound",
                "chunk": str(chunk),
                "timestamp": str(20 * (chunk - 1)),
                "payload": base64.b64encode(self._codec.encode(frame)).decode(),
            }
            await self._send("media", media)
            while keys:
                await self._send("dtmf", {"track": "inbound_track", "digit": keys.popleft()})
            while self._marks and self._marks[0][0] <= line.log.now:
                await self._send("mark", {"name": self._marks.popleft()[1]})

    async def _send(self, event: str, body: dict[str, Any]) -> None:
        assert self._socket
        envelope = {"streamSid": self._stream_id, "sequenceNumber": str(next(self._sequence))}
        await self._socket.send(json.dumps({"event": event, **envelope, event: body}))
