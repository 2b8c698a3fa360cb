"""Checks that the agent used a tool."""

import json
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from voicelab_gui.config.base import Finding, Text
from voicelab_gui.config.tool import TOOL_NAME, Tool, arguments_match, unknown_tool
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.problems import quoted
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Bench, Evaluator, avoided, happened, never_happened
from voicelab_gui.evaluation.tool_evidence import turn_of, unseen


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

    def watched_tools(self) -> list[str]:
        return [self.tool]

    async def evaluate(self, record: CallRecord, bench: Bench) -> Score:
        calls = [call for call in record.tool_calls if call.name == self.tool]
        for call in calls:
            if not self.arguments or arguments_match(self.arguments, call.arguments):
                reason = f"The agent called {self.tool} with {_json(call.arguments)}."
                return happened(reason, turn_of(call, record), forbidden=self.never)
        if hidden := unseen(record, [self.tool], arguments=bool(calls)):
            return hidden
        if self.never:
            how = f" with {_json(self.arguments)}" if self.arguments else ""
            return avoided(self, record, f"The agent never called {self.tool}{how}.")
        if calls:
            reason = (
                f"The agent called {self.tool} with {_json(calls[-1].arguments)}, "
                f"not {_json(self.arguments)}."
            )
            return never_happened(record, reason, turn_of(calls[-1], record))
        others = dict.fromkeys(call.name for call in record.tool_calls)
        instead = f" It called {quoted(others)}." if others else ""
        return never_happened(record, f"The agent never called {self.tool}.{instead}")


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
