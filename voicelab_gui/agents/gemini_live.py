"""The connector for Google's Gemini Live API."""

import base64
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.token_cost import price_token_usage
from voicelab_gui.agents.transport.websocket_party import WebSocketParty, to_websocket_url
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.config.models.base import ADVANCED, NonBlankText
from voicelab_gui.config.models.providers import KeyVariable
from voicelab_gui.config.models.remote_agent import HostedAgent, make_key_variable_field
from voicelab_gui.config.tools.parameter_schema import normalize_schema

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_INPUT_SAMPLE_RATE = 16_000
_OUTPUT_SAMPLE_RATE = 24_000


class GeminiAgent(HostedAgent, title="Gemini Live"):
    """Runs your prompt on one of Google's Gemini Live models. Mocks answer its tool calls."""

    DEFAULT_BASE_URL = "https://generativelanguage.googleapis.com"

    type: Literal["gemini-live"]
    model: NonBlankText = Field(
        title="Model", description="The name of a Gemini model that supports the Live API."
    )
    api_version: Literal["v1beta", "v1", "v1alpha"] = Field(
        "v1beta",
        title="API version",
        description="The version of the Gemini API to use. Preview models need v1beta.",
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = make_key_variable_field("GEMINI_API_KEY")

    def party(self, context: PartyContext) -> Party:
        return _GeminiParty(context, self)


class _GeminiParty(WebSocketParty[GeminiAgent]):
    """Runs one Gemini Live session for a voice call."""

    MESSAGE_DESCRIPTION = "a Gemini Live message"
    CLOSES_TO_HANG_UP = False
    _is_set_up = False

    async def connect(self) -> None:
        from voicelab_gui.audio.codecs import PcmCodec

        agent = self.agent
        self._codec = PcmCodec(_INPUT_SAMPLE_RATE, _OUTPUT_SAMPLE_RATE)
        service = f"google.ai.generativelanguage.{agent.api_version}.GenerativeService"
        url = to_websocket_url(f"{agent.base_url}/ws/{service}.BidiGenerateContent")
        await self.open(url, self.build_auth_header("x-goog-api-key", ""))
        await self.send({"setup": self._build_session_settings()})
        await self.receive_until(lambda: self._is_set_up)

    async def on_call_start(self, *, speaks_first: bool) -> None:
        if speaks_first:
            _, cue = self.context.models.prompts.render_messages("agent", prompt="", context={})
            await self.send({"realtimeInput": {"text": cue["content"]}})

    async def send_audio(self, frame: "Samples") -> None:
        audio = base64.b64encode(self._codec.encode(frame)).decode()
        await self.send(
            {
                "realtimeInput": {
                    "audio": {"data": audio, "mimeType": f"audio/pcm;rate={_INPUT_SAMPLE_RATE}"}
                }
            }
        )

    async def handle_event(self, event: Any) -> None:
        for kind, content in event.items():
            match kind:
                case "setupComplete":
                    self._is_set_up = True
                case "serverContent":
                    self._handle_content(content)
                case "toolCall":
                    for call in content["functionCalls"]:
                        self._handle_tool_call(call)
                case "usageMetadata":
                    self._log_usage(content)
                case _:
                    self.log_unhandled_event(kind)

    def _handle_content(self, content: dict[str, Any]) -> None:
        if content.get("interrupted"):
            self.clear()
            self.report_state(is_responding=None)
        elif content.get("modelTurn"):
            self.report_state(is_responding=True)
        for part in (content.get("modelTurn") or {}).get("parts") or ():
            if audio := part.get("inlineData"):
                kind, _, rate = audio["mimeType"].partition(";rate=")
                if kind != "audio/pcm" or not 8000 <= int(rate or _OUTPUT_SAMPLE_RATE) <= 96_000:
                    raise faults.sample_rate_error(audio["mimeType"], "PCM at 8 to 96 kHz")
                # Google sends both standard and URL-safe base64, and this function decodes both.
                self.play(
                    self._codec.decode(base64.urlsafe_b64decode(audio["data"]), int(rate or 0))
                )
        if text := (content.get("inputTranscription") or {}).get("text"):
            self.report_heard_text(text)
        if text := (content.get("outputTranscription") or {}).get("text"):
            self.report_spoken_text(text)
        if content.get("turnComplete"):
            self.report_spoken_text(" ")
            self.report_state(is_responding=False)

    def _handle_tool_call(self, call: dict[str, Any]) -> None:
        call_fields = {"id": call.get("id"), "name": call["name"]}

        async def answer(result: Any) -> None:
            response = result if isinstance(result, dict) else {"output": result}
            await self.send(
                {"toolResponse": {"functionResponses": [call_fields | {"response": response}]}}
            )

        self.use_tool(call["name"], call.get("args") or {}, answer)

    def _log_usage(self, usage: dict[str, Any]) -> None:
        def count_tokens(direction: str) -> tuple[int | None, int]:
            parts = usage.get(f"{direction}TokensDetails") or ()
            audio = sum(
                part.get("tokenCount", 0) for part in parts if part.get("modality") == "AUDIO"
            )
            return usage.get(f"{direction}TokenCount"), audio

        model = f"gemini/{self.agent.model}"
        is_cached = bool(usage.get("cachedContentTokenCount"))
        priced_usage = price_token_usage(
            self.speaker,
            model,
            count_tokens("prompt"),
            count_tokens("response"),
            is_cached=is_cached,
        )
        self.log.create_meter(self.speaker, self.speaker).on_usage(priced_usage)

    def _build_session_settings(self) -> dict[str, Any]:
        agent = self.agent
        generation: dict[str, Any] = {"responseModalities": ["AUDIO"]}
        if agent.voice:
            generation["speechConfig"] = {
                "voiceConfig": {"prebuiltVoiceConfig": {"voiceName": agent.voice}}
            }
        tools = [
            {
                "name": tool.name,
                "description": tool.description,
                "parametersJsonSchema": normalize_schema(tool.parameters),
            }
            for tool in self.context.plan.tools
        ]
        return {
            "model": f"models/{agent.model.removeprefix('models/')}",
            "generationConfig": generation,
            "systemInstruction": {"parts": [{"text": self.build_system_prompt()}]},
            "tools": [{"functionDeclarations": tools}] if tools else [],
            "inputAudioTranscription": {},
            "outputAudioTranscription": {},
        }
