"""Checks that the agent's tool calls are well formed."""

from typing import Literal

from voicelab_gui.config.argument_check import argument_faults
from voicelab_gui.core.evidence import (
    DEPENDS_ON_HIDDEN_TEXT,
    Need,
    ToolCalls,
    first_gap,
    has_hidden_text,
    why_arguments_unseen,
)
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.problems import counted
from voicelab_gui.core.record import CallRecord, ToolCall
from voicelab_gui.core.secrets import shortened
from voicelab_gui.evaluation.evaluator import Bench, Evaluator, cannot_tell, not_applicable
from voicelab_gui.evaluation.tool_evidence import turn_of


class ToolArguments(Evaluator, title="Valid tool calls"):
    """Fails if the agent calls a tool that does not exist, or breaks a tool's schema."""

    type: Literal["tool_arguments"]

    def evidence_needed(self) -> list[Need]:
        return ["whole_call"]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        readable = [call for call in record.tool_calls if not _why_unreadable(call, record)]
        wrong = [(call, " ".join(faults)) for call in readable if (faults := _faults(call))]
        if not wrong:
            return None
        details = tuple(shortened(f"{call.name}: {faults}", 400) for call, faults in wrong)
        return Score(
            status="fail",
            value=round(1 - len(wrong) / len(readable), 4),
            reason=details[0],
            evidence=tuple(dict.fromkeys(n for call, _ in wrong for n in turn_of(call, record))),
            details=details,
        )

    async def score_call(self, record: CallRecord, bench: Bench) -> Score:
        # Where only the offered tools can be seen, this checks those.
        names = record.opening.only_tools_visible or (None,)
        gap = first_gap(record, [ToolCalls(name, with_arguments=True) for name in names])
        calls = record.tool_calls
        if gap := gap or next(
            filter(None, (_why_unreadable(each, record) for each in calls)), None
        ):
            return cannot_tell(gap)
        if not calls:
            return not_applicable("The agent called no tool.")
        return Score(status="pass", value=1.0, reason=f"{counted(len(calls), 'call')}, all valid.")


def _why_unreadable(call: ToolCall, record: CallRecord) -> str | None:
    """Why this call cannot be compared with its schema, if it cannot."""
    if call.is_unknown:
        return None
    if call.parameters is None:
        return f'The schema of {call.name} is not known. Add the tool to the scenario\'s "tools".'
    if has_hidden_text(record, call.arguments):
        return DEPENDS_ON_HIDDEN_TEXT
    return why_arguments_unseen(record, call.name)


def _faults(call: ToolCall) -> list[str]:
    if call.is_unknown:
        return ["There is no such tool."]
    return argument_faults(call.parameters or {}, call.arguments)
