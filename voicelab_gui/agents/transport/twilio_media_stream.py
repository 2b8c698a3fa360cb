"""Twilio's Media Streams, with Voice Lab in Twilio's role."""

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
    HANDLES_EVERY_EVENT = True
    MESSAGE_DESCRIPTION = "a Media Streams message"

    def __init__(self, seat: PartyContext, agent: AgentT) -> None:
        from voicelab_gui.audio.codecs import TELEPHONE_SAMPLE_RATE, TelephoneCodec

        super().__init__(seat, agent)
        self._codec, self._rate = TelephoneCodec(), TELEPHONE_SAMPLE_RATE
        self._checked = SampleRateValidator(
            TELEPHONE_SAMPLE_RATE, "Twilio takes only 8 kHz μ-law.", sample_bytes=1
        )
        call = self.placeholder_values["call_id"] = f"CA{secrets.token_hex(16)}"
        self.twilio_ids = {"accountSid": f"AC{'0' * 32}", "callSid": call}
        self.parameters: dict[str, str] = {}
        self._stream_id = f"MZ{secrets.token_hex(16)}"
        self._sequence, self._chunks = count(1), count(1)
        self._marks: deque[tuple[float, Any]] = deque()
        """When the sound before each mark will have been heard, and the mark's name."""

    @abstractmethod
    async def find_stream(self) -> tuple[str, dict[str, str]]:
        """The socket's address and headers."""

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
        await self._tell("start", self.twilio_ids | start)

    async def send_hang_up(self) -> None:
        await self._tell("stop", self.twilio_ids)

    async def send_sound(self, frame: "Samples") -> None:
        chunk = next(self._chunks)
        media = {
            "track": "inbound",
            "chunk": str(chunk),
            "timestamp": str(20 * (chunk - 1)),
            "payload": base64.b64encode(self._codec.encode(frame)).decode(),
        }
        await self._tell("media", media)
        while self._marks and self._marks[0][0] <= self.log.now:
            await self._tell("mark", {"name": self._marks.popleft()[1]})

    async def press_key(self, key: str) -> None:
        await self._tell("dtmf", {"track": "inbound_track", "digit": key})

    async def handle_event(self, event: Any) -> None:
        match kind := event.get("event"):
            case "media":
                payload = base64.b64decode(event["media"]["payload"])
                self.play(self._codec.decode(self._checked(payload, self.log.clock.now())))
            case "mark":
                self._marks.append((self.playback_ends_at, event["mark"]["name"]))
            case "clear":
                self.clear()
                self._marks = deque((0.0, name) for _, name in self._marks)
            case _:
                self.log_unhandled_event(kind or event.get("type"), event)

    async def _tell(self, event: str, body: dict[str, Any]) -> None:
        envelope = {"streamSid": self._stream_id, "sequenceNumber": str(next(self._sequence))}
        await self.send({"event": event, **envelope, event: body})
