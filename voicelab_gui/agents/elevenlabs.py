"""An agent that is set up on ElevenLabs."""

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

_PCM = {f"pcm_{rate}": rate for rate in (8000, 16_000, 22_050, 24_000, 44_100, 48_000)}


class ElevenLabsAgent(PlatformAgent, title="ElevenLabs"):
    """An ElevenLabs agent. Its client tools are answered from their mocks."""

    DEFAULT_BASE_URL = "https://api.elevenlabs.io"
    USES_MOCKS = True

    type: Literal["elevenlabs"]
    agent_id: NonBlankText = Field(title="Agent ID", description="From its page at ElevenLabs.")
    dynamic_variables: dict[str, Any] = Field(
        {}, title="Dynamic variables", description="A value may be {{context.NAME}}."
    )
    public: bool = Field(False, title="Public", description="Such an agent needs no key.")
    overrides: dict[str, Any] = Field(
        {},
        title="Overrides",
        description="Sent as conversation_config_override.",
        json_schema_extra=ADVANCED,
    )
    tools: list[ToolOrFile] = Agent.model_fields["tools"]  # type: ignore[assignment]
    api_key_env: KeyVariable = make_key_variable_field("ELEVENLABS_API_KEY")

    def provider_key_variables(self) -> list[str]:
        return [] if self.public else super().provider_key_variables()

    def observable_tools(self, offered: list[str]) -> list[str] | None:
        return None if self.report_from or self.posts_reports else offered

    def tool_visibility_advice(self) -> str:
        return 'Give the scenario each client tool. For a server tool, set "report_from".'

    def party(self, context: PartyContext) -> Party:
        return _Conversation(context, self)


class _Conversation(WebSocketParty[ElevenLabsAgent]):
    MESSAGE_DESCRIPTION = "an ElevenLabs event"
    _codecs: "tuple[PcmCodec | TelephoneCodec, ...]" = ()
    """For our sound, and for its own."""
    _interrupted_up_to = 0

    async def connect(self) -> None:
        agent, query = self.agent, urlencode({"agent_id": self.agent.agent_id})
        base = f"{agent.base_url}/v1/convai/conversation"
        url = to_websocket_url(f"{base}?{query}")
        if headers := self.build_auth_header("xi-api-key", ""):
            signed = await self.http.request_json("GET", f"{base}/get-signed-url?{query}", headers)
            with faults.catch_malformed("a signed address"):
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

    async def send_sound(self, frame: "Samples") -> None:
        await self.send(
            {"user_audio_chunk": base64.b64encode(self._codecs[0].encode(frame)).decode()}
        )

    async def handle_event(self, event: Any) -> None:
        match event["type"]:
            case "conversation_initiation_metadata":
                about = event["conversation_initiation_metadata_event"]
                names = "user_input_audio_format", "agent_output_audio_format"
                self._codecs = tuple(_codec(about.get(name, "pcm_16000")) for name in names)
            case "audio":
                sound = event["audio_event"]
                if int(sound["event_id"]) > self._interrupted_up_to:
                    self.play(self._codecs[1].decode(base64.b64decode(sound["audio_base_64"])))
            case "interruption":
                self._interrupted_up_to = int(event["interruption_event"]["event_id"])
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


def _codec(name: str) -> "PcmCodec | TelephoneCodec":
    from voicelab_gui.audio.codecs import PcmCodec, TelephoneCodec

    if name == "ulaw_8000":
        return TelephoneCodec()
    if name not in _PCM:
        raise faults.sample_rate_error(name, "PCM or μ-law", "Change the agent's audio format.")
    return PcmCodec(_PCM[name])
