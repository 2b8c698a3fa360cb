"""A client for RTVI, the protocol in which a Pipecat bot reports transcripts and tool calls."""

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
from voicelab_gui.core.events import Unobservable
from voicelab_gui.core.evidence import REPORT_TOOL_CALLS_HINT
from voicelab_gui.util.secrets import redact_and_truncate

_LABEL = "rtvi-ai"
_MAX_READY_WAIT_S = 10
_REPORT_LEVEL_ADVICE = "Set function_call_report_level to FULL in the bot's RTVIObserverParams."
_TRUST_ADVICE = (
    "If the level is already FULL for every tool, "
    'turn on "reports_every_tool_call" in the agent\'s settings.'
)
_CALLER_EVENTS = (
    "user-started-speaking",
    "user-stopped-speaking",
    "user-transcription",
    "user-llm-text",
)


class RtviSettings(Config):
    """Settings for agents that use RTVI, Pipecat's protocol for transcripts and tool calls."""

    reports_every_tool_call: bool = Field(
        False,
        title="Reports every tool call",
        description="Turn this on if the bot's function_call_report_level is FULL for every tool. "
        "If the bot then reports no tool calls, metrics trust that it made none.",
        json_schema_extra=ADVANCED_LAST,
    )


class RtviClient:
    """Handles the transcripts and tool calls that a Pipecat bot sends in its RTVI protocol.

    One client serves one call, over any transport. `send` delivers one message to the bot. Pass
    each message from the bot to `handle_message`.
    """

    def __init__(
        self, party: StreamingParty[Any], send: Callable[[dict[str, Any]], Awaitable[None]]
    ) -> None:
        self._party = party
        self._send = send
        self._is_ready = False
        self._running_tools: dict[str, int] = {}
        """The log's number for each tool call that is still running, keyed by the bot's id."""
        self._has_reported_tools = False
        self._expected_model_runs = 1
        """How many more times the bot's model is expected to run.

        It runs once for each caller turn and each tool result. Any extra run suggests that the bot
        called a tool without reporting it.
        """
        self._has_unexpected_model_run = False

    async def send_client_ready(self) -> None:
        self._party.add_cleanup(
            "check whether the bot hid any tool calls", self._check_for_hidden_tool_calls
        )
        await self._send_message(
            "client-ready", {"version": "2.0.0", "about": {"library": "voicelab"}}
        )

    async def handshake(self) -> None:
        """Tell the bot that the client is ready, and wait for the bot to be ready or to speak.

        A bot may ignore audio until it is ready. The wait is limited, because a bot without RTVI
        never answers.
        """
        await self.send_client_ready()
        with suppress(TimeoutError):
            async with asyncio.timeout(min(_MAX_READY_WAIT_S, self._party.agent.timeout_s / 2)):
                await self._party.receive_until(lambda: self._is_ready or self._party.has_spoken)

    async def _check_for_hidden_tool_calls(self) -> None:
        """At the end of the call, log if the bot may have used tools without reporting them.

        A bot can be configured to keep its tool calls private, so the absence of reports does not
        prove that it used no tools.
        """
        if not self._is_ready:
            reason = (
                "The bot does not speak RTVI, so Voice Lab cannot see its tool calls. "
                f"{REPORT_TOOL_CALLS_HINT}"
            )
        elif self._party.agent.reports_every_tool_call:
            return
        elif not self._has_reported_tools:
            reason = (
                "The bot reported no tool calls, but it may be set to hide them. "
                f"{_REPORT_LEVEL_ADVICE} {_TRUST_ADVICE}"
            )
        elif self._has_unexpected_model_run:
            reason = (
                "The bot may have made a hidden tool call: its model ran again although there was "
                f"no new caller turn or tool result. {_REPORT_LEVEL_ADVICE} {_TRUST_ADVICE}"
            )
        else:
            return
        self._record_unobserved("tool_calls", reason)

    async def press_key(self, key: str) -> None:
        await self._send_message("dtmf", {"buttons": [key]})

    def handle_message(self, message: Any) -> None:
        party = self._party
        with faults.catch_malformed("an RTVI message", message):
            data = message.get("data")
            kind = message["type"] if message.get("label") == _LABEL else None
            self._count_model_runs(kind)
            match kind:
                case "bot-ready":
                    self._is_ready = True
                case "bot-llm-started":
                    party.report_state(is_responding=True)
                case "bot-llm-stopped" | "bot-interrupted":
                    # Speech may still follow, so this does not show that the reply is over.
                    party.report_state(is_responding=None)
                case "bot-tts-text":
                    party.report_spoken_text(data["text"] + " ")
                case "user-transcription":
                    if data["final"]:
                        party.report_heard_text(data["text"] + " ")
                case "llm-function-call-in-progress":
                    self._record_tool_start(data)
                case "llm-function-call-stopped":
                    if (number := self._running_tools.pop(data["tool_call_id"], None)) is not None:
                        party.toolbox.record_result(number, data.get("result"))
                case "metrics" if party.speaker == "agent":
                    self._log_stage_times(data.get("ttfb") or [])
                case "error" if data.get("fatal"):
                    raise faults.refusal_error(party.peer_name, None, data.get("error"))
                case "error":
                    # The call continues and can still fail on a metric, but it cannot pass.
                    detail = redact_and_truncate(str(data.get("error")), 400)
                    note = f"The bot reported an error: {detail}"
                    party.log.note(note)
                    party.deferred_error = party.deferred_error or CallFaultError(note, "rejected")
                case _:
                    party.log_unhandled_event(message.get("type"))

    def _log_stage_times(self, stages: list[dict[str, Any]]) -> None:
        """Log the time to first byte that the bot reports for each processor in its pipeline."""
        for stage in stages:
            if stage["value"] > 0:
                self._party.toolbox.record_stage(str(stage["processor"]), 1000 * stage["value"])

    def _count_model_runs(self, kind: str | None) -> None:
        if kind == "bot-llm-started":
            self._has_unexpected_model_run |= self._expected_model_runs == 0
            self._expected_model_runs = max(0, self._expected_model_runs - 1)
        elif kind == "llm-function-call-stopped":
            self._expected_model_runs += 1
        elif kind in _CALLER_EVENTS:
            self._expected_model_runs = 1

    def _record_tool_start(self, data: dict[str, Any]) -> None:
        agent = self._party.agent
        name = data.get("function_name")
        arguments = data.get("arguments")
        if agent.report_from or agent.posts_reports:
            return  # The agent's report lists this tool call, so it would be counted twice.
        self._has_reported_tools = True
        if not name:
            self._record_unobserved(
                "tool_calls", f"The bot called a tool but hid its name. {_REPORT_LEVEL_ADVICE}"
            )
            return
        if arguments is None:
            self._record_unobserved(
                "tool_arguments",
                f"The bot called a tool but hid its arguments. {_REPORT_LEVEL_ADVICE}",
                name,
            )
        self._running_tools[data["tool_call_id"]] = self._party.toolbox.record_invocation(
            name, arguments
        )

    def _record_unobserved(self, what: Unobservable, reason: str, tool: str | None = None) -> None:
        """Log that the bot's messages left out something that metrics need, such as tool calls.

        Nothing is logged if the agent also reports its tool calls over HTTP, because metrics can
        use that report instead.
        """
        agent = self._party.agent
        if not (agent.report_from or agent.posts_reports):
            self._party.toolbox.record_unobserved(what, reason, tool)

    async def _send_message(self, kind: str, data: dict[str, Any]) -> None:
        await self._send({"label": _LABEL, "type": kind, "id": uuid.uuid4().hex[:8], "data": data})
