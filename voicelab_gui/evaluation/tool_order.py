"""Checks the order of the agent's tool calls."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from voicelab_gui.config.base import WORDS, Finding
from voicelab_gui.config.tool import Tool, unknown_tool
from voicelab_gui.core.evidence import Need, ToolCalls
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Bench, Evaluator, cut_short, never_happened
from voicelab_gui.evaluation.tool_evidence import turn_of


class ToolOrder(Evaluator, title="Calls tools in order"):
    """Passes if each tool is first called after the one before it. Others may come between."""

    type: Literal["tool_order"]
    tools: list[str] = Field(
        min_length=2, title="Tools", description="With commas between.", json_schema_extra=WORDS
    )

    def review_against(self, tools: list[Tool]) -> Iterator[Finding]:
        for finding in (each for name in self.tools for each in unknown_tool(name, tools)):
            yield Finding(("tools",), finding.message, finding.fix, finding.severity)

    def watched_tools(self) -> list[str]:
        return self.tools

    def evidence_needed(self) -> list[Need]:
        return [ToolCalls(name) for name in self.tools]

    async def score_call(self, record: CallRecord, bench: Bench) -> Score:
        done = 0
        for call in record.tool_calls:
            if done < len(self.tools) and call.name == self.tools[done]:
                done += 1
            elif call.name in self.tools[done:] and call.name not in self.tools[:done]:
                reason = f"The agent called {call.name} before {self.tools[done]}."
                return Score(
                    status="fail", value=False, reason=reason, evidence=turn_of(call, record)
                )
        if done < len(self.tools):
            after = f" after {self.tools[done - 1]}" if done else ""
            reason = f"The agent never called {self.tools[done]}{after}."
            return cut_short() if record.cut_short else never_happened(reason)
        return Score(status="pass", value=True, reason=f"It called {', then '.join(self.tools)}.")
