"""The connector for an agent that sends and receives raw PCM audio over a WebSocket."""

from typing import Any, Literal

from pydantic import Field

from voicelab_gui.agents.transport.websocket_party import PcmSocketParty
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.config.models.base import ADVANCED
from voicelab_gui.config.models.placeholders import fill_placeholders, fill_url_placeholders
from voicelab_gui.config.models.remote_agent import Headers, RemoteAgent, WebSocketUrl


class WebSocketAgent(RemoteAgent, title="WebSocket, raw PCM"):
    """An agent on a WebSocket that sends and receives raw audio (mono 16-bit little-endian PCM)."""

    type: Literal["websocket"]
    url: WebSocketUrl = Field(
        title="Address",
        description="The URL of the agent's WebSocket, such as ws://127.0.0.1:8765/audio.",
    )
    sample_rate: int = Field(
        16_000,
        ge=8000,
        le=48_000,
        title="Sample rate (Hz)",
        description="The sample rate of the audio that the agent receives and sends.",
    )
    reply_sample_rate: int | None = Field(
        None,
        ge=8000,
        le=48_000,
        title="Reply sample rate (Hz)",
        description="The sample rate of the audio that the agent sends. "
        "Set this only if it differs from the rate that the agent receives.",
        json_schema_extra=ADVANCED,
    )
    headers: Headers = Field({}, json_schema_extra=ADVANCED)
    first_message: dict[str, Any] = Field(
        {},
        title="First message",
        description="A JSON message to send to the agent after connecting, before any audio.",
        json_schema_extra=ADVANCED,
    )
    clear_event: str = Field(
        "clear",
        title="Interruption event",
        description='When the agent sends a JSON message whose "type" or "event" field has this '
        "value, the agent's audio that has not played yet is dropped.",
        json_schema_extra=ADVANCED,
    )

    def provides_text(self) -> bool:
        return False

    def party(self, context: PartyContext) -> Party:
        return _RawAudioParty(
            context,
            self,
            rate_out=self.sample_rate,
            rate_in=self.reply_sample_rate or self.sample_rate,
            fix='Set the agent\'s "sample_rate" or "reply_sample_rate" to the rate of its audio.',
        )


class _RawAudioParty(PcmSocketParty[WebSocketAgent]):
    """Exchanges raw PCM audio with a WebSocket agent during one call."""

    HANDLES_EVERY_EVENT = True
    MESSAGE_DESCRIPTION = "audio or a JSON object"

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
