"""Implements Twilio's Media Streams protocol, with Voice Lab acting as Twilio."""

import base64
import secrets
from abc import abstractmethod
from collections import deque
from itertools import count
from typing import TYPE_CHECKING, Any

from voicelab_gui.agents.transport.remote_party import AgentT
from voicelab_gui.agents.transport.sample_rate import SampleRateValidator
from voicelab_gui.agents.transport.websocket_party import WebSocketParty
from voicelab_gui.call.party import PartyContext

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples


class MediaStreamParty(WebSocketParty[AgentT]):
    """The base class for a connector that calls an agent's WebSocket as Twilio would.

    A subclass defines `find_stream`, and may add custom parameters to `self.parameters` there.
    """

    HANDLES_EVERY_EVENT = True
    MESSAGE_DESCRIPTION = "a Media Streams message"

    def __init__(self, context: PartyContext, agent: AgentT) -> None:
        from voicelab_gui.audio.codecs import TELEPHONE_SAMPLE_RATE, TelephoneCodec

        super().__init__(context, agent)
        self._codec = TelephoneCodec()
        self._rate = TELEPHONE_SAMPLE_RATE
        self._validate_rate = SampleRateValidator(
            TELEPHONE_SAMPLE_RATE, "Twilio accepts only 8 kHz μ-law audio.", sample_bytes=1
        )
        call_sid = self.placeholder_values["call_id"] = f"CA{secrets.token_hex(16)}"
        self.twilio_ids = {"accountSid": f"AC{'0' * 32}", "callSid": call_sid}
        self.parameters: dict[str, str] = {}
        self._stream_id = f"MZ{secrets.token_hex(16)}"
        self._sequence_numbers = count(1)
        self._chunk_numbers = count(1)
        self._marks: deque[tuple[float, Any]] = deque()
        """The marks to echo back: the time at which the audio before each ends, and its name."""

    @abstractmethod
    async def find_stream(self) -> tuple[str, dict[str, str]]:
        """Return the URL of the agent's WebSocket, and the HTTP headers to open it with."""

    async def connect(self) -> None:
        await self.open(*await self.find_stream())

    async def on_call_start(self, *, speaks_first: bool) -> None:
        await self.send({"event": "connected", "protocol": "Call", "version": "1.0.0"})
        start = {
            "streamSid": self._stream_id,
            "tracks": ["inbound"],
            "customParameters": self.parameters,
            "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": self._rate, "channels": 1},
        }
        await self._send_event("start", self.twilio_ids | start)

    async def send_hang_up(self) -> None:
        await self._send_event("stop", self.twilio_ids)

    async def send_audio(self, frame: "Samples") -> None:
        chunk = next(self._chunk_numbers)
        media = {
            "track": "inbound",
            "chunk": str(chunk),
            "timestamp": str(20 * (chunk - 1)),
            "payload": base64.b64encode(self._codec.encode(frame)).decode(),
        }
        await self._send_event("media", media)
        while self._marks and self._marks[0][0] <= self.log.now:
            await self._send_event("mark", {"name": self._marks.popleft()[1]})

    async def press_key(self, key: str) -> None:
        await self._send_event("dtmf", {"track": "inbound_track", "digit": key})

    async def handle_event(self, event: Any) -> None:
        match kind := event.get("event"):
            case "media":
                payload = base64.b64decode(event["media"]["payload"])
                self.play(self._codec.decode(self._validate_rate(payload, self.log.clock.now())))
            case "mark":
                self._marks.append((self.playback_ends_at, event["mark"]["name"]))
            case "clear":
                self.clear()
                self._marks = deque((0.0, name) for _, name in self._marks)
            case _:
                self.log_unhandled_event(kind or event.get("type"), event)

    async def _send_event(self, event: str, body: dict[str, Any]) -> None:
        envelope = {
            "streamSid": self._stream_id,
            "sequenceNumber": str(next(self._sequence_numbers)),
        }
        await self.send({"event": event, **envelope, event: body})
