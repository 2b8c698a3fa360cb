"""Answers an agent's tool calls from their mocks, and logs them."""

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
    StateReported,
    ToolInvoked,
    ToolReturned,
    Unobservable,
    Unobserved,
)

MAX_TOOL_ROUNDS = 10
MAX_TOOL_CALLS = 1000
"""In one call. An agent that makes more is in a loop."""


def parse_tool_arguments(arguments: str) -> Any:
    """Broken JSON stays text, so that the record shows what the model really sent."""
    try:
        return json.loads(arguments or "{}")
    except (ValueError, RecursionError):
        return arguments


def format_tool_result(result: Any) -> str:
    return result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)


def to_json_value(value: Any) -> Any:
    """A copy of anything, fit for the log."""
    return json.loads(to_json(value, fallback=str, inf_nan_mode="strings"))


def too_many_tool_calls_error() -> CallFaultError:
    return CallFaultError(
        f"The agent made over {MAX_TOOL_CALLS:,} tool calls in one call. Look for a loop in it.",
        "too_large",
    )


def too_many_tool_rounds_error(speaker: Speaker) -> VoiceLabError:
    """The error for a model that only ever asks for more tools. It fails an agent under test."""
    message = (
        f"The {speaker} called tools {MAX_TOOL_ROUNDS} times running and never finished its reply."
    )
    return NoReplyError(message) if speaker == "agent" else CallFaultError(message)


class Toolbox:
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
        self._back_end = ToolBackend(state)
        self._calls = 0
        self.has_ended_call = False
        """Whether a tool that hangs up has been called."""

    @property
    def has_calls(self) -> bool:
        return self._calls > 0

    async def call(self, name: str, arguments: Any) -> Any:
        """A wrong call is answered with an error, as a real back end would answer it."""
        tool = self._tools.get(name)
        number = self.record_invocation(name, arguments, is_unknown=tool is None)
        result: Any
        if tool is None:
            result = {"error": f'There is no tool called "{name}".'}
        elif not isinstance(arguments, dict):
            result = {"error": "The arguments are not a JSON object."}
        else:
            answer, before = tool.mock.select_answer(arguments), self._back_end.state
            result = to_json_value(await self._back_end.run_tool(tool, answer, arguments))
            if self._back_end.state is not before and self._back_end.state != before:
                self.record_state(to_json_value(self._back_end.state))
            if answer.delay_ms:
                await self._log.clock.sleep(answer.delay_ms / 1000)
            self.has_ended_call |= tool.ends_call
        self.record_result(number, result)
        return result

    def record_state(self, state: Any) -> None:
        if self._is_under_test:
            self._log.emit(StateReported(at=self._log.now, state=state))

    def record_unobserved(self, what: Unobservable, reason: str, tool: str | None = None) -> None:
        """Put on the record that a check cannot rely on seeing this, and how to change that."""
        if self._is_under_test:
            self._log.emit(Unobserved(at=self._log.now, what=what, reason=reason, tool=tool))

    def record_call(self, name: str, arguments: Any, result: Any, at: float | None = None) -> None:
        self.record_result(self.record_invocation(name, arguments, at), result)

    def record_invocation(
        self, name: str, arguments: Any, at: float | None = None, *, is_unknown: bool = False
    ) -> int:
        """A caller's own tools must not be taken for the agent's."""
        log, number = self._log, self._calls
        if number >= MAX_TOOL_CALLS:
            raise too_many_tool_calls_error()
        self._calls += 1
        if self._is_under_test:
            at = log.now if at is None else at
            schema = self._tools[name].parameters if name in self._tools else None
            known: dict[str, Any] = {"parameters": schema, "is_unknown": is_unknown}
            log.emit(
                ToolInvoked(
                    at=at, number=number, name=name, arguments=to_json_value(arguments), **known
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
