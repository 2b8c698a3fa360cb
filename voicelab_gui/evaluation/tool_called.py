"""Checks that the agent used a tool."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from voicelab_gui.config.base import Finding, Text
from voicelab_gui.config.tool import TOOL_NAME, Tool, arguments_match, unknown_tool
from voicelab_gui.core.events import Unobserved
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.problems import quoted
from voicelab_gui.core.record import CallRecord, ToolCall
from voicelab_gui.evaluation.evaluator import Bench, Evaluator, avoided, happened, never_happened


class ToolCalled(Evaluator, title="Calls a tool"):
    """Passes if the agent calls the tool, with these arguments among others."""

    type: Literal["tool_called"]
    tool: Text = Field(
        title="Tool",
        description="The name of a tool that the agent is offered.",
        json_schema_extra=TOOL_NAME,
    )
    arguments: dict[str, Any] = Field(
        {}, title="With arguments", description="Those left out may be anything."
    )
    never: bool = Field(False, title="Never", description="Turns it round: such a call fails.")

    def review_against(self, tools: list[Tool]) -> Iterator[Finding]:
        return unknown_tool(self.tool, tools)

    def watched_tool(self) -> str:
        return self.tool

    def _unseen(self, record: CallRecord, *, was_called: bool) -> Score | None:
        """An absence proves nothing where the call could have been made out of sight."""
        only = record.opening.only_tools_visible
        if not record.opening.tool_calls_visible or (only is not None and self.tool not in only):
            return Score(status="not_applicable", reason=f"Calls of {self.tool} cannot be seen.")
        for event in record.events:
            if isinstance(event, Unobserved) and (event.what == "tool_calls" or was_called):
                return Score(
                    status="error" if event.is_fault else "not_applicable", reason=event.reason
                )
        return None

    async def evaluate(self, record: CallRecord, bench: Bench) -> Score:
        calls = [call for call in record.tool_calls if call.name == self.tool]
        for call in calls:
            if not self.arguments or arguments_match(self.arguments, call.arguments):
                reason = f"The agent called {self.tool} with {_json(call.arguments)}."
                return happened(reason, _turn_of(call, record), forbidden=self.never)
        if unseen := self._unseen(record, was_called=bool(calls)):
            return unseen
        if self.never:
            how = f" with {_json(self.arguments)}" if self.arguments else ""
            return avoided(self, record, f"The agent never called {self.tool}{how}.")
        if calls:
            reason = (
                f"The agent called {self.tool} with {_json(calls[-1].arguments)}, "
                f"not {_json(self.arguments)}."
            )
            return never_happened(record, reason, _turn_of(calls[-1], record))
        others = dict.fromkeys(call.name for call in record.tool_calls)
        instead = f" It called {quoted(others)}." if others else ""
        return never_happened(record, f"The agent never called {self.tool}.{instead}")


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _turn_of(call: ToolCall, record: CallRecord) -> tuple[int, ...]:
    """The agent's turn that the tool served."""
    return tuple(turn.number for turn in record.turns_by("agent") if turn.end >= call.at)[:1]
