"""Implements Pipecat's WebSocket transport, in which each message is one protobuf frame."""

import json
from abc import abstractmethod
from functools import cache
from typing import TYPE_CHECKING, Any

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.remote_party import AgentT
from voicelab_gui.agents.transport.rtvi import RtviClient
from voicelab_gui.agents.transport.sample_rate import strip_wav_header
from voicelab_gui.agents.transport.websocket_party import WebSocketParty
from voicelab_gui.call.party import PartyContext

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_SUPPORTED_RATES = range(8000, 96_001)
# These are the members of Pipecat's Frame message that are used here, with their field numbers
# and types from Pipecat's frames.proto.
_FRAME_MEMBERS = {
    "text": (1, {}),
    "audio": (
        2,
        {"audio": (3, "BYTES"), "sample_rate": (4, "UINT32"), "num_channels": (5, "UINT32")},
    ),
    "transcription": (3, {}),
    "message": (4, {"data": (1, "STRING")}),
    "interruption": (5, {}),
}


@cache
def build_frame_class() -> Any:
    """Build the protobuf class for Pipecat's Frame message, without needing Pipecat installed."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="frames.proto", syntax="proto3")
    frame = file.message_type.add(name="Frame")
    frame.oneof_decl.add(name="frame")
    for member, (number, fields) in _FRAME_MEMBERS.items():
        frame.field.add(name=member, number=number, type_name=member.title(), oneof_index=0)
        message = file.message_type.add(name=member.title())
        for name, (field_number, kind) in fields.items():
            message.field.add(name=name, number=field_number, type=f"TYPE_{kind}")
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Frame"))


class PipecatSocketParty(WebSocketParty[AgentT]):
    """The base class for a connector that reaches a Pipecat bot over a WebSocket.

    A subclass defines `start_bot`. `rate` is the sample rate at which the bot receives audio.
    """

    MESSAGE_DESCRIPTION = "a Pipecat frame"

    def __init__(self, context: PartyContext, agent: AgentT, rate: int) -> None:
        from voicelab_gui.audio.codecs import PcmCodec

        super().__init__(context, agent)
        self._codec = PcmCodec(rate)
        self._frame_class = build_frame_class()
        self._rtvi = RtviClient(
            self, lambda message: self._send_frame(message={"data": json.dumps(message)})
        )

    @abstractmethod
    async def start_bot(self) -> tuple[str, dict[str, str]]:
        """Start the bot, and return its WebSocket URL and the HTTP headers to open it with."""

    async def connect(self) -> None:
        await self.open(*await self.start_bot())
        await self._rtvi.handshake()

    async def send_audio(self, frame: "Samples") -> None:
        audio = self._codec.encode(frame)
        rate = self._codec.rate_out
        await self._send_frame(audio={"audio": audio, "sample_rate": rate, "num_channels": 1})

    async def press_key(self, key: str) -> None:
        await self._rtvi.press_key(key)

    async def handle_event(self, event: Any) -> None:
        raise ValueError("the message is text, but Pipecat frames are binary")

    async def handle_bytes(self, message: bytes) -> None:
        from google.protobuf.message import DecodeError

        try:
            frame = self._frame_class.FromString(message)
        except DecodeError as error:
            raise ValueError(error) from error
        match kind := frame.WhichOneof("frame"):
            case "audio":
                audio, header_rate = strip_wav_header(frame.audio.audio)
                rate = header_rate or frame.audio.sample_rate
                if rate not in _SUPPORTED_RATES:
                    raise faults.sample_rate_error(f"at {rate:,} Hz", "8 to 96 kHz")
                self.play(self._codec.decode(audio, rate, frame.audio.num_channels or 1))
            case "message":
                self._rtvi.handle_message(json.loads(frame.message.data))
            case "interruption":
                self.clear()
            case _:
                self.log_unhandled_event(kind or "a Pipecat frame of an unknown type")

    async def _send_frame(self, **member: dict[str, Any]) -> None:
        await self.send(self._frame_class(**member).SerializeToString())
