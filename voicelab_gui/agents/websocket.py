"""An agent that takes and gives bare PCM on a WebSocket."""

from typing import Any, Literal

from pydantic import Field

from voicelab_gui.agents.transport.websocket_party import PcmSocketParty
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.config.models.base import ADVANCED
from voicelab_gui.config.models.placeholders import fill_placeholders, fill_url_placeholders
from voicelab_gui.config.models.remote_agent import Headers, RemoteAgent, WebSocketUrl


class WebSocketAgent(RemoteAgent, title="WebSocket, raw PCM"):
    """Binary messages carry mono 16-bit little-endian sound, both ways."""

    type: Literal["websocket"]
    url: WebSocketUrl = Field(title="Address", description="Such as ws://127.0.0.1:8765/audio.")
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

    def provides_text(self) -> bool:
        return False

    def party(self, context: PartyContext) -> Party:
        rates = self.sample_rate, self.reply_sample_rate or self.sample_rate
        return _Pcm(context, self, *rates, 'Set "sample_rate" or "reply_sample_rate" to match.')


class _Pcm(PcmSocketParty[WebSocketAgent]):
    HANDLES_EVERY_EVENT = True
    MESSAGE_DESCRIPTION = "sound or a JSON object"

    async def connect(self) -> None:
        agent = self.agent
        await self.open(
            fill_url_placeholders(agent.url, self.placeholder_values),
            self.fill_headers(agent.headers),
        )
        if agent.first_message:
            await self.send(fill_placeholders(agent.first_message, self.placeholder_values))

    async def handle_event(self, event: Any) -> None:
        kind = event.get("type", event.get("event"))
        if kind == self.agent.clear_event:
            self.clear()
        else:
            self.log_unhandled_event(kind, event)
