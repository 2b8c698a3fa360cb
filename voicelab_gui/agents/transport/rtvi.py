"""RTVI: what a Pipecat bot says about itself, over whichever transport."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from pydantic import Field

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.streaming_party import StreamingParty
from voicelab_gui.config.models.base import Config
from voicelab_gui.config.models.remote_agent import ADVANCED_LAST
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import StageReported, Unobservable
from voicelab_gui.core.evidence import REPORT_TOOL_CALLS_HINT
from voicelab_gui.util.secrets import redact_and_truncate

_LABEL = "rtvi-ai"
_READY_WITHIN_S = 10
_RAISE_LEVEL = "Set function_call_report_level to FULL in the bot's RTVIObserverParams."
_VOUCH = 'If it is FULL for every tool, set "reports_every_tool_call" on the agent.'
_FROM_THE_CALLER = (
    "user-started-speaking",
    "user-stopped-speaking",
    "user-transcription",
    "user-llm-text",
)


class RtviSettings(Config):
    """The setting of every agent whose tool calls come by RTVI."""

    reports_every_tool_call: bool = Field(
        False,
        title="Reports every tool call",
        description="Set this if the bot's function_call_report_level is FULL for every tool. "
        "A call with no tool event then counts as a call with no tool.",
        json_schema_extra=ADVANCED_LAST,
    )


class RtviClient:
    def __init__(
        self, party: StreamingParty[Any], send: Callable[[dict[str, Any]], Awaitable[None]]
    ) -> None:
        self._party, self._send = party, send
        self._is_ready = False
        self._tools: dict[str, int] = {}
        self._has_reported_tools = False
        self._runs_explained = 1
        """How many more runs of the bot's model a turn or a visible tool's result would explain."""
        self._model_ran_unprompted = False

    async def send_client_ready(self) -> None:
        self._party.add_cleanup("sum up", self._note_if_absent)
        await self._tell("client-ready", {"version": "2.0.0", "about": {"library": "voicelab"}})

    async def handshake(self) -> None:
        """A bot may ignore sound until it is ready. One without RTVI never says that it is."""
        await self.send_client_ready()
        with suppress(TimeoutError):
            async with asyncio.timeout(min(_READY_WITHIN_S, self._party.agent.timeout_s / 2)):
                await self._party.receive_until(lambda: self._is_ready or self._party.has_spoken)

    async def _note_if_absent(self) -> None:
        """A bot can turn off the events of any tool, so their absence alone proves nothing."""
        if not self._is_ready:
            reason = f"The bot does not speak RTVI, so its tool calls are hidden. {REPORT_TOOL_CALLS_HINT}"
        elif self._party.agent.reports_every_tool_call:
            return
        elif not self._has_reported_tools:
            reason = f"The bot reported no tool call, and may hide them. {_RAISE_LEVEL} {_VOUCH}"
        elif self._model_ran_unprompted:
            reason = (
                "The bot's model ran again with no turn or tool call before it, as it does after "
                f"a hidden tool call. {_RAISE_LEVEL} {_VOUCH}"
            )
        else:
            return
        self._unobserved("tool_calls", reason)

    async def press_key(self, key: str) -> None:
        await self._tell("dtmf", {"buttons": [key]})

    def handle_message(self, message: Any) -> None:
        party = self._party
        with faults.catch_malformed("an RTVI message", message):
            data = message.get("data")
            kind = message["type"] if message.get("label") == _LABEL else None
            self._follow_model(kind)
            match kind:
                case "bot-ready":
                    self._is_ready = True
                case "bot-tts-text":
                    party.report_spoken_text(data["text"] + " ")
                case "user-transcription":
                    if data["final"]:
                        party.report_heard_text(data["text"] + " ")
                case "llm-function-call-in-progress":
                    self._tool_began(data)
                case "llm-function-call-stopped":
                    if (number := self._tools.pop(data["tool_call_id"], None)) is not None:
                        party.toolbox.record_result(number, data.get("result"))
                case "metrics" if party.speaker == "agent":
                    for stage in (each for each in data.get("ttfb") or [] if each["value"] > 0):
                        name, ms = str(stage["processor"]), 1000 * stage["value"]
                        party.log.emit(StageReported(at=party.log.now, name=name, ms=ms))
                case "error" if data.get("fatal"):
                    raise faults.refusal_error(party.peer_name, None, data.get("error"))
                case "error":
                    # The call goes on, and what is seen to fail still counts, but it cannot pass.
                    words = f"The bot reported an error: {redact_and_truncate(str(data.get('error')), 400)}"
                    party.log.note(words)
                    party.late_fault = party.late_fault or CallFaultError(words, "rejected")
                case _:
                    party.log_unhandled_event(message.get("type"))

    def _follow_model(self, kind: str | None) -> None:
        if kind == "bot-llm-started":
            self._model_ran_unprompted |= self._runs_explained == 0
            self._runs_explained = max(0, self._runs_explained - 1)
        elif kind == "llm-function-call-stopped":
            self._runs_explained += 1
        elif kind in _FROM_THE_CALLER:
            self._runs_explained = 1

    def _tool_began(self, data: dict[str, Any]) -> None:
        agent, name, arguments = self._party.agent, data.get("function_name"), data.get("arguments")
        if agent.report_from or agent.posts_reports:
            return  # It would be counted twice.
        self._has_reported_tools = True
        if not name:
            self._unobserved(
                "tool_calls", f"The bot called a tool but hid its name. {_RAISE_LEVEL}"
            )
            return
        if arguments is None:
            self._unobserved(
                "tool_arguments", f"The bot hid its tool's arguments. {_RAISE_LEVEL}", name
            )
        self._tools[data["tool_call_id"]] = self._party.toolbox.record_invocation(name, arguments)

    def _unobserved(self, what: Unobservable, reason: str, tool: str | None = None) -> None:
        agent = self._party.agent
        if not (agent.report_from or agent.posts_reports):
            self._party.toolbox.record_unobserved(what, reason, tool)

    async def _tell(self, kind: str, data: dict[str, Any]) -> None:
        await self._send({"label": _LABEL, "type": kind, "id": uuid.uuid4().hex[:8], "data": data})
