"""An agent that takes and gives bare PCM on a WebSocket."""

from typing import Any, Literal

from pydantic import Field

from voicelab_gui.agents.link.raw import OnPcmSocket
from voicelab_gui.call.party import Party, Seat
from voicelab_gui.config.base import ADVANCED
from voicelab_gui.config.placeholders import filled, filled_address
from voicelab_gui.config.remote import Headers, RemoteAgent, SocketAddress


class WebSocketAgent(RemoteAgent, title="WebSocket, raw PCM"):
    """Binary messages carry mono 16-bit little-endian sound, both ways."""

    type: Literal["websocket"]
    url: SocketAddress = Field(title="Address", description="Such as ws://127.0.0.1:8765/audio.")
    sample_rate: int = Field(
        16_000, ge=8000, le=48_000, title="Sample rate (Hz)", description="Of the agent's socket."
    )
    reply_sample_rate: int | None = Field(
        None,
        ge=8000,
        le=48_000,
        title="Its own rate (Hz)",
        description="If the agent speaks at another rate than it listens.",
        json_schema_extra=ADVANCED,
    )
    headers: Headers = Field({}, json_schema_extra=ADVANCED)
    first_message: dict[str, Any] = Field(
        {},
        title="First message",
        description="JSON to send before any sound.",
        json_schema_extra=ADVANCED,
    )
    clear_event: str = Field(
        "clear",
        title="Clears with",
        description='A JSON message of this "type" or "event" drops sound that is not yet heard.',
        json_schema_extra=ADVANCED,
    )

    def gives_words(self) -> bool:
        return False

    def party(self, seat: Seat) -> Party:
        rates = self.sample_rate, self.reply_sample_rate or self.sample_rate
        return _Pcm(seat, self, *rates, 'Set "sample_rate" or "reply_sample_rate" to match.')


class _Pcm(OnPcmSocket[WebSocketAgent]):
    KNOWS_EVERY_EVENT = True
    PROTOCOL = "sound or a JSON object"

    async def connect(self) -> None:
        agent = self.agent
        await self.open(filled_address(agent.url, self.values), self.headers(agent.headers))
        if agent.first_message:
            await self.send(filled(agent.first_message, self.values))

    async def take(self, event: Any) -> None:
        kind = event.get("type", event.get("event"))
        if kind == self.agent.clear_event:
            self.clear()
        else:
            self.pass_over(kind, event)
