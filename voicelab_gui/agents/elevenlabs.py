"""The connector for an agent that is hosted on ElevenLabs."""

import base64
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlencode

from pydantic import Field

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.websocket_party import WebSocketParty, to_websocket_url
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.call.tools import format_tool_result
from voicelab_gui.config.models.base import ADVANCED, NonBlankText
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.placeholders import fill_placeholders
from voicelab_gui.config.models.providers import KeyVariable
from voicelab_gui.config.models.remote_agent import PlatformAgent, make_key_variable_field
from voicelab_gui.config.models.tool import ToolOrFile
from voicelab_gui.core.events import Usage

if TYPE_CHECKING:
    from voicelab_gui.audio.codecs import PcmCodec, TelephoneCodec
    from voicelab_gui.audio.frames import Samples

_PCM_RATES = {f"pcm_{rate}": rate for rate in (8000, 16_000, 22_050, 24_000, 44_100, 48_000)}


class ElevenLabsAgent(PlatformAgent, title="ElevenLabs"):
    """An agent that you have set up on ElevenLabs. Your mock tools answer its client tool calls."""

    DEFAULT_BASE_URL = "https://api.elevenlabs.io"
    USES_MOCKS = True

    type: Literal["elevenlabs"]
    agent_id: NonBlankText = Field(
        title="Agent ID", description="The ID shown on the agent's page in ElevenLabs."
    )
    dynamic_variables: dict[str, Any] = Field(
        {},
        title="Dynamic variables",
        description="Values for the agent's dynamic variables. "
        "Write {{context.NAME}} to use a value from the scenario's agent context.",
    )
    public: bool = Field(
        False,
        title="Public agent",
        description="Turn this on if the agent is public, so no API key is needed.",
    )
    overrides: dict[str, Any] = Field(
        {},
        title="Overrides",
        description="JSON that overrides the agent's settings in each call. "
        "It is sent to ElevenLabs as conversation_config_override.",
        json_schema_extra=ADVANCED,
    )
    tools: list[ToolOrFile] = Agent.model_fields["tools"]  # type: ignore[assignment]
    api_key_env: KeyVariable = make_key_variable_field("ELEVENLABS_API_KEY")

    def provider_key_variables(self) -> list[str]:
        return [] if self.public else super().provider_key_variables()

    def observable_tools(self, offered: list[str]) -> list[str] | None:
        return None if self.report_from or self.posts_reports else offered

    def tool_visibility_advice(self) -> str:
        return (
            "Add each of the agent's client tools (tools that ElevenLabs asks Voice Lab to run) to "
            'the scenario. For tools that run on a server, set the agent\'s "report_from" to a '
            "URL that lists the tool calls."
        )

    def party(self, context: PartyContext) -> Party:
        return _ElevenLabsParty(context, self)


class _ElevenLabsParty(WebSocketParty[ElevenLabsAgent]):
    """Runs one conversation with an ElevenLabs agent."""

    MESSAGE_DESCRIPTION = "an ElevenLabs event"
    _codecs: "tuple[PcmCodec | TelephoneCodec, ...]" = ()
    """The codec for audio sent to the agent, then the codec for audio received from the agent."""
    _last_interruption_id = 0
    """The event id of the latest interruption. Audio with this id or a lower id is dropped."""

    async def connect(self) -> None:
        agent = self.agent
        query = urlencode({"agent_id": agent.agent_id})
        base = f"{agent.base_url}/v1/convai/conversation"
        url = to_websocket_url(f"{base}?{query}")
        if headers := self.build_auth_header("xi-api-key", ""):
            signed = await self.http.request_json("GET", f"{base}/get-signed-url?{query}", headers)
            with faults.catch_malformed("a signed URL"):
                url = signed["signed_url"]
        await self.open(url)
        self.log.create_meter(self.speaker, self.speaker).on_usage(
            Usage(role=self.speaker, model="elevenlabs")
        )
        await self.send(
            {
                "type": "conversation_initiation_client_data",
                "dynamic_variables": fill_placeholders(
                    agent.dynamic_variables, self.placeholder_values
                ),
                "conversation_config_override": fill_placeholders(
                    agent.overrides, self.placeholder_values
                ),
            }
        )
        await self.receive_until(lambda: self._codecs)

    async def send_audio(self, frame: "Samples") -> None:
        await self.send(
            {"user_audio_chunk": base64.b64encode(self._codecs[0].encode(frame)).decode()}
        )

    async def handle_event(self, event: Any) -> None:
        match event["type"]:
            case "conversation_initiation_metadata":
                metadata = event["conversation_initiation_metadata_event"]
                names = "user_input_audio_format", "agent_output_audio_format"
                self._codecs = tuple(
                    _create_codec(metadata.get(name, "pcm_16000")) for name in names
                )
            case "audio":
                audio = event["audio_event"]
                if int(audio["event_id"]) > self._last_interruption_id:
                    self.play(self._codecs[1].decode(base64.b64decode(audio["audio_base_64"])))
            case "interruption":
                self._last_interruption_id = int(event["interruption_event"]["event_id"])
                self.clear()
            case "agent_response":
                self.report_spoken_text(
                    event["agent_response_event"]["agent_response"].strip() + " "
                )
            case "user_transcript":
                self.report_heard_text(event["user_transcription_event"]["user_transcript"] + " ")
            case "ping":
                await self.send({"type": "pong", "event_id": event["ping_event"]["event_id"]})
            case "client_tool_call":
                call = event["client_tool_call"]
                answer = {"type": "client_tool_result", "tool_call_id": call["tool_call_id"]}
                self.use_tool(
                    call["tool_name"],
                    call.get("parameters") or {},
                    lambda result: self.send(
                        answer | {"result": format_tool_result(result), "is_error": False}
                    ),
                )
            case kind:
                self.log_unhandled_event(kind, event)


def _create_codec(name: str) -> "PcmCodec | TelephoneCodec":
    """Return the codec for an ElevenLabs audio format, such as "pcm_16000"."""
    from voicelab_gui.audio.codecs import PcmCodec, TelephoneCodec

    if name == "ulaw_8000":
        return TelephoneCodec()
    if name not in _PCM_RATES:
        raise faults.sample_rate_error(
            name, "PCM or μ-law", "Change the agent's audio format in ElevenLabs."
        )
    return PcmCodec(_PCM_RATES[name])
