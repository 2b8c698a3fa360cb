"""Checks the order of the agent's tool calls."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import WORD_LIST, FieldProblem
from voicelab_gui.config.models.tool import Tool, find_unknown_tool_problems
from voicelab_gui.core.evidence import EvidenceRequirement, ToolCallsRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import (
    Evaluator,
    EvaluatorContext,
    cut_short_score,
    find_tool_call_turn,
    score_required_absent,
)


class ToolOrder(Evaluator, title="Calls tools in order"):
    """Passes if the agent calls all these tools in this order. Other tools may come between."""

    type: Literal["tool_order"]
    tools: list[str] = Field(
        min_length=2,
        title="Tools",
        description=(
            "The names of the tools in the order that the agent must call them, separated by "
            "commas."
        ),
        json_schema_extra=WORD_LIST,
    )

    def find_tool_problems(self, tools: list[Tool]) -> Iterator[FieldProblem]:
        for name in self.tools:
            for problem in find_unknown_tool_problems(name, tools):
                yield FieldProblem(("tools",), problem.message, problem.fix, problem.severity)

    def required_tool_names(self) -> list[str]:
        return self.tools

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return [ToolCallsRequirement(name) for name in self.tools]

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        order = ", then ".join(self.tools)
        expectation = f"The expected order is {order}."
        done = 0
        for call in record.tool_calls:
            if done < len(self.tools) and call.name == self.tools[done]:
                done += 1
            elif call.name in self.tools[done:] and call.name not in self.tools[:done]:
                reason = f"The agent called {call.name} before {self.tools[done]}. {expectation}"
                return Score(
                    status="fail",
                    value=False,
                    reason=reason,
                    evidence=find_tool_call_turn(call, record),
                )
        if done < len(self.tools):
            after = f" after {self.tools[done - 1]}" if done else ""
            reason = f"The agent never called {self.tools[done]}{after}. {expectation}"
            return cut_short_score() if record.is_cut_short else score_required_absent(reason)
        return Score(status="pass", value=True, reason=f"The agent called {order}, as expected.")
