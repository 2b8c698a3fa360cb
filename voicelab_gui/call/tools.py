"""Answers an agent's tool calls with the tools' mocks, and logs each call and its result."""

import json
from collections.abc import Iterable
from typing import Any

from pydantic_core import to_json

from voicelab_gui.call.log import CallLog
from voicelab_gui.call.tool_backend import ToolBackend
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.core.errors import CallFaultError, NoReplyError, VoiceLabError
from voicelab_gui.core.events import (
    Speaker,
    StageReported,
    StateReported,
    ToolInvoked,
    ToolReturned,
    Unobservable,
    Unobserved,
)

MAX_TOOL_ROUNDS = 10
MAX_TOOL_CALLS = 1000
"""The most tool calls allowed in one call. An agent that makes more is taken to be in a loop."""


def parse_tool_arguments(arguments: str) -> Any:
    """Parse a tool call's JSON arguments.

    Invalid JSON is returned as text, so that the log shows what the model really sent.
    """
    try:
        return json.loads(arguments or "{}")
    except (ValueError, RecursionError):
        return arguments


def format_tool_result(result: Any) -> str:
    """Return a tool's result as text for a model: a string unchanged, and anything else as JSON."""
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def to_json_value(value: Any) -> Any:
    """Return a copy of `value` that can be stored as JSON. Unsupported objects become strings."""
    return json.loads(to_json(value, fallback=str, inf_nan_mode="strings"))


def too_many_tool_calls_error() -> CallFaultError:
    """Return the error for an agent that has made more than `MAX_TOOL_CALLS` tool calls."""
    return CallFaultError(
        f"The agent made over {MAX_TOOL_CALLS:,} tool calls in one call. "
        "It may be stuck in a loop.",
        "too_large",
    )


def too_many_tool_rounds_error(speaker: Speaker) -> VoiceLabError:
    """Return the error for a model that keeps calling tools and never finishes its reply.

    The call's outcome is `fail` if the model is the agent, and `error` if it is the caller.
    """
    message = (
        f"The {speaker} called tools {MAX_TOOL_ROUNDS} times in a row and never finished its reply."
    )
    return NoReplyError(message) if speaker == "agent" else CallFaultError(message)


class Toolbox:
    """Runs the mocked tools of the agent or the caller, and logs their use and their data.

    If `is_under_test` is false, the party is the caller. Its tool calls are then logged only as
    notes, so that metrics never mistake them for the agent's tool calls.
    """

    def __init__(
        self,
        tools: Iterable[Tool],
        log: CallLog,
        state: dict[str, Any],
        *,
        is_under_test: bool = True,
    ) -> None:
        self._is_under_test = is_under_test
        self._tools = {tool.name: tool for tool in tools}
        self._log = log
        self._backend = ToolBackend(state)
        self._call_count = 0
        self.has_ended_call = False
        """Whether the party has asked to hang up, such as by calling a tool that ends the call."""

    @property
    def has_calls(self) -> bool:
        return self._call_count > 0

    async def call(self, name: str, arguments: Any) -> Any:
        """Run a mocked tool, log the tool call, and return its result.

        An unknown tool or malformed arguments give an error result, as a real back end would.
        """
        tool = self._tools.get(name)
        number = self.record_invocation(name, arguments, is_unknown=tool is None)
        result: Any
        if tool is None:
            result = {"error": f'There is no tool called "{name}".'}
        elif not isinstance(arguments, dict):
            result = {"error": "The arguments are not a JSON object."}
        else:
            answer = tool.mock.select_answer(arguments)
            old_state = self._backend.state
            result = to_json_value(await self._backend.run_tool(tool, answer, arguments))
            if self._backend.state is not old_state and self._backend.state != old_state:
                self.record_state(to_json_value(self._backend.state))
            if answer.delay_ms:
                await self._log.clock.sleep(answer.delay_ms / 1000)
            self.has_ended_call |= tool.ends_call
        self.record_result(number, result)
        return result

    def record_state(self, state: Any) -> None:
        if self._is_under_test:
            self._log.emit(StateReported(at=self._log.now, state=state))

    def record_stage(self, name: str, ms: float) -> None:
        """Log the time that the agent reports for one step of its reply, such as speech-to-text."""
        if self._is_under_test:
            self._log.emit(StageReported(at=self._log.now, name=name, ms=ms))

    def record_unobserved(self, what: Unobservable, reason: str, tool: str | None = None) -> None:
        """Log that some data, such as the agent's tool calls, could not be seen in this call.

        `what` names the data. Metrics that need it then cannot pass. `reason` is shown to the user,
        and should say how to make the data visible.
        """
        if self._is_under_test:
            self._log.emit(Unobserved(at=self._log.now, what=what, reason=reason, tool=tool))

    def record_call(self, name: str, arguments: Any, result: Any, at: float | None = None) -> None:
        """Log a finished tool call that the party ran itself."""
        self.record_result(self.record_invocation(name, arguments, at), result)

    def record_invocation(
        self, name: str, arguments: Any, at: float | None = None, *, is_unknown: bool = False
    ) -> int:
        """Log the start of a tool call, and return the number to pass to `record_result`."""
        log = self._log
        number = self._call_count
        if number >= MAX_TOOL_CALLS:
            raise too_many_tool_calls_error()
        self._call_count += 1
        if self._is_under_test:
            log.emit(
                ToolInvoked(
                    at=log.now if at is None else at,
                    number=number,
                    name=name,
                    arguments=to_json_value(arguments),
                    parameters=self._tools[name].parameters if name in self._tools else None,
                    is_unknown=is_unknown,
                )
            )
        else:
            log.note(f"The caller used its tool {name}.")
        return number

    def record_result(self, number: int, result: Any) -> None:
        if self._is_under_test:
            self._log.emit(
                ToolReturned(at=self._log.now, number=number, result=to_json_value(result))
            )
