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
    """Fails if the agent calls an unknown tool, or passes arguments that break a tool's schema."""

    type: Literal["tool_arguments"]

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["whole_call"]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        checkable = [call for call in record.tool_calls if not _explain_uncheckable(call, record)]
        invalid = [(call, " ".join(errors)) for call in checkable if (errors := _find_errors(call))]
        if not invalid:
            return None
        details = tuple(
            redact_and_truncate(f"Invalid call to {call.name}: {errors}", 400)
            for call, errors in invalid
        )
        turns = (number for call, _ in invalid for number in find_tool_call_turn(call, record))
        return Score(
            status="fail",
            value=round(1 - len(invalid) / len(checkable), 4),
            reason=details[0],
            evidence=tuple(dict.fromkeys(turns)),
            details=details,
        )

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        # If only some tools' calls can be observed, the metric checks just those tools.
        names = record.start_event.only_tools_visible or (None,)
        needs = [ToolCallsRequirement(name, with_arguments=True) for name in names]
        if gap := explain_missing_evidence(record, needs):
            return error_score(gap)
        calls = record.tool_calls
        for call in calls:
            if gap := _explain_uncheckable(call, record):
                return error_score(gap)
        if not calls:
            return not_applicable_score(
                "The agent called no tool, so there are no arguments to check."
            )
        reason = f"The agent made {format_count(len(calls), 'tool call')}, and none was invalid."
        return Score(status="pass", value=1.0, reason=reason)


def _explain_uncheckable(call: ToolCall, record: CallRecord) -> str | None:
    """Explain why a tool call cannot be checked against its schema, or return None if it can."""
    if call.is_unknown:
        return None
    if call.parameters is None:
        return f'The schema of {call.name} is not known. Add the tool to the scenario\'s "tools".'
    if has_hidden_text(record, call.arguments):
        return HIDDEN_TEXT_MESSAGE
    return explain_missing_arguments(record, call.name)


def _find_errors(call: ToolCall) -> list[str]:
    if call.is_unknown:
        return ["There is no such tool."]
    return find_argument_errors(call.parameters or {}, call.arguments)
