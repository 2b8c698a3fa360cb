"""Twilio's Media Streams, with Voice Lab in Twilio's role."""

import base64
import secrets
from abc import abstractmethod
from collections import deque
from itertools import count
from typing import TYPE_CHECKING, Any

from voicelab_gui.agents.link.pace import RateCheck
from voicelab_gui.agents.link.remote import Settings
from voicelab_gui.agents.link.socket import OnSocket
from voicelab_gui.call.party import Seat

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples


class MediaStream(OnSocket[Settings]):
    KNOWS_EVERY_EVENT = True
    PROTOCOL = "a Media Streams message"

    def __init__(self, seat: Seat, agent: Settings) -> None:
        from voicelab_gui.audio.telephone import RATE, TelephoneCodec

        super().__init__(seat, agent)
        self._codec, self._rate = TelephoneCodec(), RATE
        self._checked = RateCheck(RATE, "Twilio takes only 8 kHz μ-law.", sample_bytes=1)
        call = self.values["call_id"] = f"CA{secrets.token_hex(16)}"
        self.ids = {"accountSid": f"AC{'0' * 32}", "callSid": call}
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

    async def begin(self, *, speaks_first: bool) -> None:
        await self.send({"event": "connected", "protocol": "Call", "version": "1.0.0"})
        start = {
            "streamSid": self._stream_id,
            "tracks": ["inbound"],
            "customParameters": self.parameters,
            "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": self._rate, "channels": 1},
        }
        await self._tell("start", self.ids | start)

    async def say_goodbye(self) -> None:
        await self._tell("stop", self.ids)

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

    async def press(self, key: str) -> None:
        await self._tell("dtmf", {"track": "inbound_track", "digit": key})

    async def take(self, event: Any) -> None:
        match kind := event.get("event"):
            case "media":
                payload = base64.b64decode(event["media"]["payload"])
                self.play(self._codec.decode(self._checked(payload, self.log.clock.now())))
            case "mark":
                self._marks.append((self.heard_by, event["mark"]["name"]))
            case "clear":
                self.clear()
                self._marks = deque((0.0, name) for _, name in self._marks)
            case _:
                self.pass_over(kind or event.get("type"), event)

    async def _tell(self, event: str, body: dict[str, Any]) -> None:
        envelope = {"streamSid": self._stream_id, "sequenceNumber": str(next(self._sequence))}
        await self.send({"event": event, **envelope, event: body})
