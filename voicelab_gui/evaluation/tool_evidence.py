"""What the checks on tool calls share."""

from voicelab_gui.core.record import CallRecord, ToolCall


def turn_of(call: ToolCall, record: CallRecord) -> tuple[int, ...]:
    """The agent's turn that the tool served."""
    return tuple(turn.number for turn in record.turns_by("agent") if turn.end >= call.at)[:1]
