"""The connector for OpenAI's Realtime API, in text calls and voice calls."""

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
from voicelab_gui.call.utterance import OutgoingUtterance
from voicelab_gui.config.models.base import ADVANCED, NonBlankText
from voicelab_gui.config.models.providers import KeyVariable
from voicelab_gui.config.models.remote_agent import HostedAgent, make_key_variable_field
from voicelab_gui.config.tools.parameter_schema import normalize_schema
from voicelab_gui.core.errors import RunFaultError

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_SAMPLE_RATE = 24_000
_AUDIO_FORMAT = {"type": "audio/pcm", "rate": _SAMPLE_RATE}
# The server sends this error if the caller starts speaking just as a response is requested. The
# response that the server started by itself continues, so the error can be ignored.
_HARMLESS_ERROR_CODE = "conversation_already_has_active_response"


class RealtimeAgent(HostedAgent, title="OpenAI Realtime"):
    """Runs your prompt on one of OpenAI's Realtime models. Mocks answer its tool calls."""

    DEFAULT_BASE_URL = "https://api.openai.com/v1"
    NEEDS_SOUND = False

    type: Literal["openai-realtime"]
    model: NonBlankText = Field(
        title="Model", description="The name of an OpenAI Realtime model, such as gpt-realtime-2.1."
    )
    turn_detection: Literal["server_vad", "semantic_vad"] = Field(
        "server_vad",
        title="Turn detection",
        description="How the model decides that the caller has finished speaking: "
        "by silence (server_vad), or by what the caller said (semantic_vad).",
        json_schema_extra=ADVANCED,
    )
    transcription_model: str = Field(
        "",
        title="Transcription model",
        description="The model that OpenAI uses to transcribe the caller. "
        "Set this to see what the agent heard.",
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = make_key_variable_field("OPENAI_API_KEY")

    @property
    def base_url(self) -> str:
        url = self.api_base or os.environ.get("OPENAI_BASE_URL") or self.DEFAULT_BASE_URL
        return url.rstrip("/")

    def party(self, context: PartyContext) -> Party:
        if context.plan.mode == "voice":
            return _RealtimeParty(context, self)
        return _RealtimeTextParty(context, self)


class _RealtimeParty(WebSocketParty[RealtimeAgent]):
    """Runs one OpenAI Realtime session for a voice call."""

    MESSAGE_DESCRIPTION = "a Realtime event"
    CLOSES_TO_HANG_UP = False

    def __init__(self, context: PartyContext, agent: RealtimeAgent) -> None:
        from voicelab_gui.audio.codecs import PcmCodec

        super().__init__(context, agent)
        self._codec = PcmCodec(_SAMPLE_RATE)
        self._is_set_up = self._is_answering = False
        self._audio_item_id: str | None = None
        """The id of the conversation item whose audio arrived most recently."""
        self._item_audio_ms = 0.0
        self._tool_rounds = 0

    async def connect(self) -> None:
        query = urlencode({"model": self.agent.model})
        await self.open(
            to_websocket_url(f"{self.agent.base_url}/realtime?{query}"), self.build_auth_header()
        )
        await self.send_event("session.update", session=self._build_session_settings())
        await self.receive_until(lambda: self._is_set_up)

    async def on_call_start(self, *, speaks_first: bool) -> None:
        if speaks_first:
            await self.send_event("response.create")

    async def send_audio(self, frame: "Samples") -> None:
        audio = base64.b64encode(self._codec.encode(frame)).decode()
        await self.send_event("input_audio_buffer.append", audio=audio)

    async def send_event(self, kind: str, **fields: Any) -> None:
        await self.send({"type": kind, **fields})

    async def handle_event(self, event: Any) -> None:
        match event["type"]:
            case "session.updated":
                self._check_format(event.get("session") or {})
            case "response.output_audio.delta":
                audio = base64.b64decode(event["delta"])
                if event["item_id"] != self._audio_item_id:
                    self._audio_item_id = event["item_id"]
                    self._item_audio_ms = 0.0
                self._item_audio_ms += len(audio) * 500 / _SAMPLE_RATE  # Each sample has two bytes.
                self.play(self._codec.decode(audio))
            case "response.output_audio_transcript.delta" | "response.output_text.delta":
                self.report_spoken_text(event["delta"])
            case "conversation.item.input_audio_transcription.completed":
                self.report_heard_text(event["transcript"] + " ")
            case "input_audio_buffer.speech_started":
                await self._handle_interruption()
            case "response.created":
                self.report_state(is_responding=True)
            case "response.done":
                self._finish_response(event["response"])
            case "error":
                if event["error"].get("code") != _HARMLESS_ERROR_CODE:
                    raise self._build_error(event["error"])
            case kind:
                self.log_unhandled_event(kind)

    def _check_format(self, session: dict[str, Any]) -> None:
        audio_format = ((session.get("audio") or {}).get("output") or {}).get(
            "format"
        ) or _AUDIO_FORMAT
        if self.context.plan.mode == "voice" and _AUDIO_FORMAT | audio_format != _AUDIO_FORMAT:
            raise faults.sample_rate_error(audio_format, "PCM at 24,000 Hz")
        self._is_set_up = True

    async def _handle_interruption(self) -> None:
        """Drop the agent's unplayed audio, and tell the server how much of it the caller heard."""
        if (unheard_ms := 1000 * (self.playback_ends_at - self.log.now)) > 0:
            self.clear()
            played_ms = max(0, int(self._item_audio_ms - unheard_ms))
            await self.send_event(
                "conversation.item.truncate",
                item_id=self._audio_item_id,
                content_index=0,
                audio_end_ms=played_ms,
            )

    def _finish_response(self, response: dict[str, Any]) -> None:
        """Log the usage of a finished response, and start running its tool calls."""
        usage = response.get("usage") or {}
        input_details = usage.get("input_token_details") or {}
        output_details = usage.get("output_token_details") or {}
        self.log.create_meter(self.speaker, self.speaker).on_usage(
            price_token_usage(
                self.speaker,
                self.agent.model,
                (usage.get("input_tokens"), input_details.get("audio_tokens")),
                (usage.get("output_tokens"), output_details.get("audio_tokens")),
                is_cached=bool(input_details.get("cached_tokens")),
            )
        )
        if response.get("status") == "failed":
            raise self._build_error((response.get("status_details") or {}).get("error") or {})
        # A complete tool call is run even if the rest of its response was cut off.
        calls = [
            (item["call_id"], item["name"], parse_tool_arguments(item["arguments"]))
            for item in response.get("output") or []
            if item.get("type") == "function_call" and item.get("status") != "incomplete"
        ]
        self.report_spoken_text(" ")
        self._tool_rounds = self._tool_rounds + 1 if calls else 0
        self._is_answering = False
        self.report_state(is_responding=None if calls else False)
        self._tools_task = self.spawn(self._run_tools(calls, response.get("status")))

    async def _run_tools(self, calls: list[tuple[str, str, Any]], status: str | None) -> None:
        """Run the mock of each tool that the OpenAI model called, and send the model the results.

        The model is then asked to continue its reply, unless a tool ended the call or `status` is
        "cancelled". `status` is that of the response that asked for the tools.
        """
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

    def _build_error(self, error: dict[str, Any]) -> Exception:
        reason = " ".join(str(error[key]) for key in ("message", "code") if error.get(key))
        fault = faults.refusal_error(self.agent.model, None, reason)
        stops_run = error.get("code") == "model_not_found"
        return RunFaultError(str(fault), fault.cause) if stops_run else fault

    def _build_session_settings(self) -> dict[str, Any]:
        plan = self.context.plan
        agent = self.agent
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
            audio_input: dict[str, Any] = {
                "format": _AUDIO_FORMAT,
                "turn_detection": {"type": agent.turn_detection},
            }
            if agent.transcription_model:
                audio_input["transcription"] = {"model": agent.transcription_model}
            audio_output: dict[str, Any] = {"format": _AUDIO_FORMAT}
            if agent.voice:
                audio_output["voice"] = agent.voice
            settings["audio"] = {"input": audio_input, "output": audio_output}
        return settings


class _RealtimeTextParty(_RealtimeParty, TurnTakingParty):
    """Runs one OpenAI Realtime session for a text call."""

    async def talk(self, line: Line) -> None:
        await TurnTakingParty.talk(self, line)

    def report_spoken_text(self, text: str) -> None:
        self._utterance.say(text)

    async def respond(self, heard: str | None, utterance: OutgoingUtterance) -> None:
        self._utterance = utterance
        self._is_answering = True
        if heard is not None:
            content = [{"type": "input_text", "text": heard or "(silence)"}]
            item = {"type": "message", "role": "user", "content": content}
            await self.send_event("conversation.item.create", item=item)
        await self.send_event("response.create")
        while self._is_answering:
            await self.receive_until(lambda: not self._is_answering)
            await self._tools_task
        if self.toolbox.has_ended_call:
            utterance.hang_up(f"The {self.speaker} hung up.")
