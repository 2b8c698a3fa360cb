"""An agent on OpenAI's Realtime interface, by text or by speech."""

import base64
import os
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlencode

from pydantic import Field

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.token_cost import price_token_usage
from voicelab_gui.agents.transport.websocket_party import WebSocketParty, to_websocket_url
from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party, PartyContext, TurnTakingParty
from voicelab_gui.call.tools import (
    MAX_TOOL_ROUNDS,
    format_tool_result,
    parse_tool_arguments,
    too_many_tool_rounds_error,
)
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.config.models.base import ADVANCED, NonBlankText
from voicelab_gui.config.models.providers import KeyVariable
from voicelab_gui.config.models.remote_agent import HostedAgent, make_key_variable_field
from voicelab_gui.config.tools.parameter_schema import normalize_schema
from voicelab_gui.core.errors import RunFaultError

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_RATE = 24_000
_FORMAT = {"type": "audio/pcm", "rate": _RATE}
# The caller began to speak just as we asked for a reply; the server's own stands.
_HARMLESS = "conversation_already_has_active_response"


class RealtimeAgent(HostedAgent, title="OpenAI Realtime"):
    """A prompt and tools on one of OpenAI's Realtime models."""

    DEFAULT_BASE_URL = "https://api.openai.com/v1"
    NEEDS_SOUND = False

    type: Literal["openai-realtime"]
    model: NonBlankText = Field(title="Model", description="The name of a Realtime model.")
    turn_detection: Literal["server_vad", "semantic_vad"] = Field(
        "server_vad",
        title="Turn detection",
        description="How it tells that the caller is done.",
        json_schema_extra=ADVANCED,
    )
    transcription_model: str = Field(
        "",
        title="Transcription model",
        description="Name one to have OpenAI say what it heard.",
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = make_key_variable_field("OPENAI_API_KEY")

    @property
    def base_url(self) -> str:
        return (self.api_base or os.environ.get("OPENAI_BASE_URL") or self.DEFAULT_BASE_URL).rstrip(
            "/"
        )

    def party(self, context: PartyContext) -> Party:
        return (_Session if context.plan.mode == "voice" else _Writer)(context, self)


class _Session(WebSocketParty[RealtimeAgent]):
    MESSAGE_DESCRIPTION = "a Realtime event"
    CLOSES_TO_HANG_UP = False

    def __init__(self, seat: PartyContext, agent: RealtimeAgent) -> None:
        from voicelab_gui.audio.codecs import PcmCodec

        super().__init__(seat, agent)
        self._codec = PcmCodec(_RATE)
        self._is_set_up = self._is_answering = False
        self._item, self._sent_ms, self._tool_rounds = None, 0.0, 0

    async def connect(self) -> None:
        query = urlencode({"model": self.agent.model})
        await self.open(
            to_websocket_url(f"{self.agent.base_url}/realtime?{query}"), self.build_auth_header()
        )
        await self.send_event("session.update", session=self._settings())
        await self.receive_until(lambda: self._is_set_up)

    async def on_call_start(self, *, speaks_first: bool) -> None:
        if speaks_first:
            await self.send_event("response.create")

    async def send_sound(self, frame: "Samples") -> None:
        sound = base64.b64encode(self._codec.encode(frame)).decode()
        await self.send_event("input_audio_buffer.append", audio=sound)

    async def send_event(self, kind: str, **fields: Any) -> None:
        await self.send({"type": kind, **fields})

    async def handle_event(self, event: Any) -> None:
        match event["type"]:
            case "session.updated":
                self._check_format(event.get("session") or {})
            case "response.output_audio.delta":
                sound = base64.b64decode(event["delta"])
                self._sent_ms *= event["item_id"] == self._item
                self._item, self._sent_ms = (
                    event["item_id"],
                    self._sent_ms + len(sound) * 500 / _RATE,
                )
                self.play(self._codec.decode(sound))
            case "response.output_audio_transcript.delta" | "response.output_text.delta":
                self.report_spoken_text(event["delta"])
            case "conversation.item.input_audio_transcription.completed":
                self.report_heard_text(event["transcript"] + " ")
            case "input_audio_buffer.speech_started":
                await self._yield()
            case "response.done":
                self._finish(event["response"])
            case "error":
                if event["error"].get("code") != _HARMLESS:
                    raise self._fault(event["error"])
            case kind:
                self.log_unhandled_event(kind)

    def _check_format(self, session: dict[str, Any]) -> None:
        given = ((session.get("audio") or {}).get("output") or {}).get("format") or _FORMAT
        if self.context.plan.mode == "voice" and _FORMAT | given != _FORMAT:
            raise faults.sample_rate_error(given, "PCM at 24,000 Hz")
        self._is_set_up = True

    async def _yield(self) -> None:
        if (unheard_ms := 1000 * (self.playback_ends_at - self.log.now)) > 0:
            self.clear()
            played = max(0, int(self._sent_ms - unheard_ms))
            await self.send_event(
                "conversation.item.truncate",
                item_id=self._item,
                content_index=0,
                audio_end_ms=played,
            )

    def _finish(self, response: dict[str, Any]) -> None:
        usage = response.get("usage") or {}
        heard, spoken = (usage.get(f"{way}_token_details") or {} for way in ("input", "output"))
        self.log.create_meter(self.speaker, self.speaker).on_usage(
            price_token_usage(
                self.speaker,
                self.agent.model,
                (usage.get("input_tokens"), heard.get("audio_tokens")),
                (usage.get("output_tokens"), spoken.get("audio_tokens")),
                is_cached=bool(heard.get("cached_tokens")),
            )
        )
        if response.get("status") == "failed":
            raise self._fault((response.get("status_details") or {}).get("error") or {})
        # A call that was made in full counts, even if the rest of its response was cut off.
        calls = [
            (item["call_id"], item["name"], parse_tool_arguments(item["arguments"]))
            for item in response.get("output") or []
            if item.get("type") == "function_call" and item.get("status") != "incomplete"
        ]
        self.report_spoken_text(" ")
        self._tool_rounds = self._tool_rounds + 1 if calls else 0
        self._is_answering = False
        self._answering_tools = self.spawn(self._use_tools(calls, response.get("status")))

    async def _use_tools(self, calls: list[tuple[str, str, Any]], status: str | None) -> None:
        for call_id, name, arguments in calls:
            output = format_tool_result(await self.toolbox.call(name, arguments))
            item = {"type": "function_call_output", "call_id": call_id, "output": output}
            await self.send_event("conversation.item.create", item=item)
        if self.toolbox.has_ended_call:
            self.hang_up()
        elif self._tool_rounds >= MAX_TOOL_ROUNDS:
            raise too_many_tool_rounds_error(self.speaker)
        elif self._tool_rounds and status != "cancelled":
            self._is_answering = True
            await self.send_event("response.create")
        else:
            self._tool_rounds = 0

    def _fault(self, error: dict[str, Any]) -> Exception:
        reason = " ".join(str(error[key]) for key in ("message", "code") if error.get(key))
        fault = faults.refusal_error(self.agent.model, None, reason)
        is_hopeless = error.get("code") == "model_not_found"
        return RunFaultError(str(fault), fault.cause) if is_hopeless else fault

    def _settings(self) -> dict[str, Any]:
        plan, agent = self.context.plan, self.agent
        settings: dict[str, Any] = {
            "type": "realtime",
            "instructions": self.build_system_prompt(),
            "output_modalities": ["audio" if plan.mode == "voice" else "text"],
            "tools": [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": normalize_schema(tool.parameters),
                }
                for tool in plan.tools
            ],
        }
        if plan.mode == "voice":
            ears: dict[str, Any] = {
                "format": _FORMAT,
                "turn_detection": {"type": agent.turn_detection},
            }
            if agent.transcription_model:
                ears["transcription"] = {"model": agent.transcription_model}
            voice = {"format": _FORMAT} | ({"voice": agent.voice} if agent.voice else {})
            settings["audio"] = {"input": ears, "output": voice}
        return settings


class _Writer(_Session, TurnTakingParty):
    async def talk(self, line: Line) -> None:
        await TurnTakingParty.talk(self, line)

    def report_spoken_text(self, text: str) -> None:
        self._utterance.say(text)

    async def respond(self, heard: str | None, utterance: Utterance) -> None:
        self._utterance, self._is_answering = utterance, True
        if heard is not None:
            content = [{"type": "input_text", "text": heard or "(silence)"}]
            item = {"type": "message", "role": "user", "content": content}
            await self.send_event("conversation.item.create", item=item)
        await self.send_event("response.create")
        while self._is_answering:
            await self.receive_until(lambda: not self._is_answering)
            await self._answering_tools
        if self.toolbox.has_ended_call:
            utterance.hang_up(f"The {self.speaker} hung up.")
