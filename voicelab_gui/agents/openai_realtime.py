"""An agent on OpenAI's Realtime interface, by text or by speech."""

import base64
import os
from typing import TYPE_CHECKING, Any, Literal
from urllib.parse import urlencode

from pydantic import Field

from voicelab_gui.agents.link import faults
from voicelab_gui.agents.link.socket import OnSocket, socket_address
from voicelab_gui.agents.link.usage import token_usage
from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party, Seat, TurnTaker
from voicelab_gui.call.tools import (
    MOST_TOOL_ROUNDS,
    endless_tool_rounds,
    parsed_arguments,
    result_text,
)
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.config.base import ADVANCED, Text
from voicelab_gui.config.hosted import HostedAgent
from voicelab_gui.config.models import KeyVariable
from voicelab_gui.config.remote import key_field
from voicelab_gui.config.tool_schema import standardised
from voicelab_gui.core.errors import RunFaultError

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_RATE = 24_000
_FORMAT = {"type": "audio/pcm", "rate": _RATE}
# The caller began to speak just as we asked for a reply; the server's own stands.
_HARMLESS = "conversation_already_has_active_response"


class RealtimeAgent(HostedAgent, title="OpenAI Realtime"):
    """A prompt and tools on one of OpenAI's Realtime models."""

    USUAL_BASE = "https://api.openai.com/v1"
    NEEDS_SOUND = False

    type: Literal["openai-realtime"]
    model: Text = Field(title="Model", description="The name of a Realtime model.")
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
    api_key_env: KeyVariable = key_field("OPENAI_API_KEY")

    @property
    def base(self) -> str:
        return (self.api_base or os.environ.get("OPENAI_BASE_URL") or self.USUAL_BASE).rstrip("/")

    def party(self, seat: Seat) -> Party:
        return (_Session if seat.plan.mode == "voice" else _Writer)(seat, self)


class _Session(OnSocket[RealtimeAgent]):
    PROTOCOL = "a Realtime event"
    CLOSES_TO_HANG_UP = False

    def __init__(self, seat: Seat, agent: RealtimeAgent) -> None:
        from voicelab_gui.audio.pcm import PcmCodec

        super().__init__(seat, agent)
        self._codec = PcmCodec(_RATE)
        self._is_set_up = self._is_answering = False
        self._item, self._sent_ms, self._tool_rounds = None, 0.0, 0

    async def connect(self) -> None:
        query = urlencode({"model": self.agent.model})
        await self.open(socket_address(f"{self.agent.base}/realtime?{query}"), self.key_header())
        await self.tell("session.update", session=self._settings())
        await self.until(lambda: self._is_set_up)

    async def begin(self, *, speaks_first: bool) -> None:
        if speaks_first:
            await self.tell("response.create")

    async def send_sound(self, frame: "Samples") -> None:
        sound = base64.b64encode(self._codec.encode(frame)).decode()
        await self.tell("input_audio_buffer.append", audio=sound)

    async def tell(self, kind: str, **fields: Any) -> None:
        await self.send({"type": kind, **fields})

    async def take(self, event: Any) -> None:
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
                self.said(event["delta"])
            case "conversation.item.input_audio_transcription.completed":
                self.heard(event["transcript"] + " ")
            case "input_audio_buffer.speech_started":
                await self._yield()
            case "response.done":
                self._finish(event["response"])
            case "error":
                if event["error"].get("code") != _HARMLESS:
                    raise self._fault(event["error"])
            case kind:
                self.pass_over(kind)

    def _check_format(self, session: dict[str, Any]) -> None:
        given = ((session.get("audio") or {}).get("output") or {}).get("format") or _FORMAT
        if self.seat.plan.mode == "voice" and _FORMAT | given != _FORMAT:
            raise faults.wrong_rate(given, "PCM at 24,000 Hz")
        self._is_set_up = True

    async def _yield(self) -> None:
        if (unheard_ms := 1000 * (self.heard_by - self.log.now)) > 0:
            self.clear()
            played = max(0, int(self._sent_ms - unheard_ms))
            await self.tell(
                "conversation.item.truncate",
                item_id=self._item,
                content_index=0,
                audio_end_ms=played,
            )

    def _finish(self, response: dict[str, Any]) -> None:
        usage = response.get("usage") or {}
        heard, spoken = (usage.get(f"{way}_token_details") or {} for way in ("input", "output"))
        self.log.meter(self.me, self.me).used(
            token_usage(
                self.me,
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
            (item["call_id"], item["name"], parsed_arguments(item["arguments"]))
            for item in response.get("output") or []
            if item.get("type") == "function_call" and item.get("status") != "incomplete"
        ]
        self.said(" ")
        self._tool_rounds = self._tool_rounds + 1 if calls else 0
        self._is_answering = False
        self._answering_tools = self.spawn(self._use_tools(calls, response.get("status")))

    async def _use_tools(self, calls: list[tuple[str, str, Any]], status: str | None) -> None:
        for call_id, name, arguments in calls:
            output = result_text(await self.toolbox.call(name, arguments))
            item = {"type": "function_call_output", "call_id": call_id, "output": output}
            await self.tell("conversation.item.create", item=item)
        if self.toolbox.ended_call:
            self.hang_up()
        elif self._tool_rounds >= MOST_TOOL_ROUNDS:
            raise endless_tool_rounds(self.me)
        elif self._tool_rounds and status != "cancelled":
            self._is_answering = True
            await self.tell("response.create")
        else:
            self._tool_rounds = 0

    def _fault(self, error: dict[str, Any]) -> Exception:
        reason = " ".join(str(error[key]) for key in ("message", "code") if error.get(key))
        fault = faults.refusal(self.agent.model, None, reason)
        is_hopeless = error.get("code") == "model_not_found"
        return RunFaultError(str(fault), fault.cause) if is_hopeless else fault

    def _settings(self) -> dict[str, Any]:
        plan, agent = self.seat.plan, self.agent
        settings: dict[str, Any] = {
            "type": "realtime",
            "instructions": self.instructions(),
            "output_modalities": ["audio" if plan.mode == "voice" else "text"],
            "tools": [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": standardised(tool.parameters),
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


class _Writer(_Session, TurnTaker):
    async def talk(self, line: Line) -> None:
        await TurnTaker.talk(self, line)

    def said(self, text: str) -> None:
        self._utterance.say(text)

    async def respond(self, heard: str | None, utterance: Utterance) -> None:
        self._utterance, self._is_answering = utterance, True
        if heard is not None:
            content = [{"type": "input_text", "text": heard or "(silence)"}]
            item = {"type": "message", "role": "user", "content": content}
            await self.tell("conversation.item.create", item=item)
        await self.tell("response.create")
        while self._is_answering:
            await self.until(lambda: not self._is_answering)
            await self._answering_tools
        if self.toolbox.ended_call:
            utterance.hang_up(f"The {self.me} hung up.")
