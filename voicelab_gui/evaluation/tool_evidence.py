"""What the checks on tool calls share."""

from collections.abc import Iterable

from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, ToolCall
from voicelab_gui.evaluation.evaluator import unobserved


def unseen(record: CallRecord, tools: Iterable[str], *, arguments: bool = False) -> Score | None:
    """An absence proves nothing where a call could have been made out of sight."""
    only = record.opening.only_tools_visible
    for tool in tools:
        if not record.opening.tool_calls_visible or (only is not None and tool not in only):
            return Score(status="not_applicable", reason=f"Calls of {tool} cannot be seen.")
    return unobserved(record, arguments=arguments)


def turn_of(call: ToolCall, record: CallRecord) -> tuple[int, ...]:
    """The agent's turn that the tool served."""
    return tuple(turn.number for turn in record.turns_by("agent") if turn.end >= call.at)[:1]
