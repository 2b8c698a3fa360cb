"""An agent on Google's Gemini Live interface."""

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

_RATE, _ITS_RATE = 16_000, 24_000


class GeminiAgent(HostedAgent, title="Gemini Live"):
    """A prompt and tools on one of Gemini's Live models."""

    DEFAULT_BASE_URL = "https://generativelanguage.googleapis.com"

    type: Literal["gemini-live"]
    model: NonBlankText = Field(title="Model", description="The name of a Live model.")
    api_version: Literal["v1beta", "v1", "v1alpha"] = Field(
        "v1beta",
        title="API version",
        description="Preview models need v1beta.",
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = make_key_variable_field("GEMINI_API_KEY")

    def party(self, context: PartyContext) -> Party:
        return _Session(context, self)


class _Session(WebSocketParty[GeminiAgent]):
    MESSAGE_DESCRIPTION = "a Gemini Live message"
    CLOSES_TO_HANG_UP = False
    _is_set_up = False

    async def connect(self) -> None:
        from voicelab_gui.audio.codecs import PcmCodec

        agent, self._codec = self.agent, PcmCodec(_RATE, _ITS_RATE)
        service = f"google.ai.generativelanguage.{agent.api_version}.GenerativeService"
        url = to_websocket_url(f"{agent.base_url}/ws/{service}.BidiGenerateContent")
        await self.open(url, self.build_auth_header("x-goog-api-key", ""))
        await self.send({"setup": self._settings()})
        await self.receive_until(lambda: self._is_set_up)

    async def on_call_start(self, *, speaks_first: bool) -> None:
        if speaks_first:
            _, cue = self.context.models.prompts.render_messages("agent", prompt="", context={})
            await self.send({"realtimeInput": {"text": cue["content"]}})

    async def send_sound(self, frame: "Samples") -> None:
        sound = base64.b64encode(self._codec.encode(frame)).decode()
        await self.send(
            {"realtimeInput": {"audio": {"data": sound, "mimeType": f"audio/pcm;rate={_RATE}"}}}
        )

    async def handle_event(self, event: Any) -> None:
        for kind, content in event.items():
            match kind:
                case "setupComplete":
                    self._is_set_up = True
                case "serverContent":
                    self._take_content(content)
                case "toolCall":
                    for call in content["functionCalls"]:
                        self._take_call(call)
                case "usageMetadata":
                    self._take_usage(content)
                case _:
                    self.log_unhandled_event(kind)

    def _take_content(self, content: dict[str, Any]) -> None:
        if content.get("interrupted"):
            self.clear()
        for part in (content.get("modelTurn") or {}).get("parts") or ():
            if sound := part.get("inlineData"):
                kind, _, rate = sound["mimeType"].partition(";rate=")
                if kind != "audio/pcm" or not 8000 <= int(rate or _ITS_RATE) <= 96_000:
                    raise faults.sample_rate_error(sound["mimeType"], "PCM at 8 to 96 kHz")
                # Google writes base64 in either alphabet.
                self.play(
                    self._codec.decode(base64.urlsafe_b64decode(sound["data"]), int(rate or 0))
                )
        for name, report in (
            ("inputTranscription", self.report_heard_text),
            ("outputTranscription", self.report_spoken_text),
        ):
            if text := (content.get(name) or {}).get("text"):
                report(text)
        if content.get("turnComplete"):
            self.report_spoken_text(" ")

    def _take_call(self, call: dict[str, Any]) -> None:
        about = {"id": call.get("id"), "name": call["name"]}

        async def answer(result: Any) -> None:
            response = result if isinstance(result, dict) else {"output": result}
            await self.send(
                {"toolResponse": {"functionResponses": [about | {"response": response}]}}
            )

        self.use_tool(call["name"], call.get("args") or {}, answer)

    def _take_usage(self, usage: dict[str, Any]) -> None:
        def tokens(way: str) -> tuple[int | None, int]:
            parts = usage.get(f"{way}TokensDetails") or ()
            sound = sum(
                each.get("tokenCount", 0) for each in parts if each.get("modality") == "AUDIO"
            )
            return usage.get(f"{way}TokenCount"), sound

        model, is_cached = f"gemini/{self.agent.model}", bool(usage.get("cachedContentTokenCount"))
        used = price_token_usage(
            self.speaker, model, tokens("prompt"), tokens("response"), is_cached=is_cached
        )
        self.log.create_meter(self.speaker, self.speaker).on_usage(used)

    def _settings(self) -> dict[str, Any]:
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
