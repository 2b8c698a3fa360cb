"""Checks that the agent's tool calls are well formed."""

from typing import Literal

from voicelab_gui.config.tools.argument_validation import find_argument_errors
from voicelab_gui.core.evidence import (
    HIDDEN_TEXT_MESSAGE,
    EvidenceRequirement,
    ToolCallsRequirement,
    explain_missing_arguments,
    explain_missing_evidence,
    has_hidden_text,
)
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, ToolCall
from voicelab_gui.evaluation.evaluator import (
    Evaluator,
    EvaluatorContext,
    error_score,
    find_tool_call_turn,
    not_applicable_score,
)
from voicelab_gui.util.secrets import redact_and_truncate
from voicelab_gui.util.text import format_count


class ToolArguments(Evaluator, title="Valid tool calls"):
    """Fails if the agent calls a tool that does not exist, or breaks a tool's schema."""

    type: Literal["tool_arguments"]

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["whole_call"]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        readable = [call for call in record.tool_calls if not _why_unreadable(call, record)]
        wrong = [(call, " ".join(faults)) for call in readable if (faults := _faults(call))]
        if not wrong:
            return None
        details = tuple(
            redact_and_truncate(f"{call.name}: {faults}", 400) for call, faults in wrong
        )
        return Score(
            status="fail",
            value=round(1 - len(wrong) / len(readable), 4),
            reason=details[0],
            evidence=tuple(
                dict.fromkeys(n for call, _ in wrong for n in find_tool_call_turn(call, record))
            ),
            details=details,
        )

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        # Where only the offered tools can be seen, this checks those.
        names = record.start_event.only_tools_visible or (None,)
        gap = explain_missing_evidence(
            record, [ToolCallsRequirement(name, with_arguments=True) for name in names]
        )
        calls = record.tool_calls
        if gap := gap or next(
            filter(None, (_why_unreadable(each, record) for each in calls)), None
        ):
            return error_score(gap)
        if not calls:
            return not_applicable_score("The agent called no tool.")
        return Score(
            status="pass", value=1.0, reason=f"{format_count(len(calls), 'call')}, all valid."
        )


def _why_unreadable(call: ToolCall, record: CallRecord) -> str | None:
    """Why this call cannot be compared with its schema, if it cannot."""
    if call.is_unknown:
        return None
    if call.parameters is None:
        return f'The schema of {call.name} is not known. Add the tool to the scenario\'s "tools".'
    if has_hidden_text(record, call.arguments):
        return HIDDEN_TEXT_MESSAGE
    return explain_missing_arguments(record, call.name)


def _faults(call: ToolCall) -> list[str]:
    if call.is_unknown:
        return ["There is no such tool."]
    return find_argument_errors(call.parameters or {}, call.arguments)
