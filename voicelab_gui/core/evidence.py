"""What a metric may need to see of a call, and whether a record shows it.

A metric declares its needs, and a record's events say what was observable. A need that is not
met makes the metric's score an error, with the setting that would meet it.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, assert_never

from voicelab_gui.core.events import Speaker, StateReported, Unobservable, Unobserved
from voicelab_gui.core.record import CallRecord, Turn, total_cost
from voicelab_gui.util.secrets import REDACTED

CUT_SHORT_MESSAGE = "The call was cut short, so this cannot be told."
HIDDEN_TEXT_MESSAGE = (
    "This depends on a key that was hidden when the call was stored. Make the call again."
)
MAKE_ADVISORY_HINT = 'Or mark the check "advisory".'
REPORT_TOOL_CALLS_HINT = (
    'Set the agent\'s "report_from", or if it runs on this machine, pass it {{report_url}}.'
)
_LONGEST_WORDLESS_S = 1.5
"""A shorter sound with an empty transcript is taken for a cough or a click."""


@dataclass(frozen=True)
class WordsRequirement:
    """Every word that one side said."""

    speaker: Speaker
    as_heard: bool = False
    """Whether they must come from the recording, in a spoken call."""


@dataclass(frozen=True)
class ToolCallsRequirement:
    """Every call of one tool, or with no name, of any tool."""

    name: str | None = None
    with_arguments: bool = False
    needs_count: bool = False
    """Whether it matters how many there were."""


EvidenceRequirement = (
    WordsRequirement
    | ToolCallsRequirement
    | Literal["whole_call", "state", "cost", "times", "overlaps", "hang_up"]
)


def explain_missing_evidence(
    record: CallRecord, needs: Iterable[EvidenceRequirement]
) -> str | None:
    """Say why the first unmet need could not be observed, and what would let it be."""
    return next(filter(None, (_gap(record, need) for need in needs)), None)


def has_hidden_text(record: CallRecord, value: Any) -> bool:
    """Whether a key was taken out of this part of a stored call."""
    return record.keys_are_hidden and REDACTED in json.dumps(value, default=str)


def has_hidden_tool_text(record: CallRecord) -> bool:
    """Whether a key was taken out of the arguments or the result of any tool call."""
    return has_hidden_text(record, [[call.arguments, call.result] for call in record.tool_calls])


def explain_missing_arguments(record: CallRecord, tool: str | None) -> str | None:
    """The reason that a connector gave for not seeing a tool's arguments, if it gave one."""
    return _reported(record, "tool_arguments", tool)


def _gap(record: CallRecord, need: EvidenceRequirement) -> str | None:
    match need:
        case WordsRequirement():
            return _in_words(record, need)
        case ToolCallsRequirement():
            return _in_tool_calls(record, need)
        case "whole_call":
            return CUT_SHORT_MESSAGE if record.is_cut_short else None
        case "state":
            return _in_state(record)
        case "cost":
            usage = [used for used in record.usage if used.role == "agent"]
            if usage and total_cost(usage) is not None:
                return None
            return f"The agent's cost is not known. Use a model with a price. {MAKE_ADVISORY_HINT}"
        case "times":
            if record.start_event.timed:
                return _reported(record, "times")
            return "This call was imported without its times. Import its recording instead."
        case "overlaps":
            if record.start_event.overlaps_visible:
                return None
            return "This recording does not show overlaps. Use one with a channel for each side."
        case "hang_up":
            return _reported(record, "hang_up")
        case _:
            assert_never(need)


def _reported(record: CallRecord, what: Unobservable, tool: str | None = None) -> str | None:
    """The reason that a connector gave for not seeing something."""
    for event in record.events:
        if not isinstance(event, Unobserved) or event.what != what:
            continue
        if tool is None or event.tool in (None, tool):
            return event.reason
    return None


def _in_words(record: CallRecord, need: WordsRequirement) -> str | None:
    if need.speaker == "agent" and (reason := _reported(record, "words")):
        return reason
    as_heard = need.as_heard and record.start_event.mode == "voice"
    for turn in record.turns_by(need.speaker):
        if has_hidden_text(record, turn.heard if as_heard else turn.text):
            return HIDDEN_TEXT_MESSAGE
        if not _needs_transcript(turn, as_heard=as_heard):
            continue
        if turn.heard is None:
            return (
                f"The {need.speaker}'s words in turn {turn.number} were not transcribed. "
                'Turn on "models.stt" in the suite.'
            )
        if not turn.heard.strip() and turn.end - turn.start > _LONGEST_WORDLESS_S:
            return (
                f"The {need.speaker} spoke in turn {turn.number}, but no words were recognised. "
                'Check "language" and "models.stt" in the suite.'
            )
    return None


def _needs_transcript(turn: Turn, *, as_heard: bool) -> bool:
    """Whether only speech-to-text can give this turn's words."""
    if turn.manner == "keys" or (turn.is_finished and turn.cut_off and not turn.spans):
        return False
    return as_heard or not (turn.intended or turn.reasoning)


def _in_tool_calls(record: CallRecord, need: ToolCallsRequirement) -> str | None:
    if reason := _reported(record, "tool_calls", need.name):
        return reason
    opening, only = record.start_event, record.start_event.only_tools_visible
    if not opening.tool_calls_visible or (only is not None and need.name not in only):
        which = f"calls of {need.name}" if need.name else "tool calls"
        extent = "cannot all be seen" if only and not need.name else "cannot be seen"
        return f"The agent's {which} {extent}. {opening.how_to_show_tool_calls or REPORT_TOOL_CALLS_HINT}"
    if need.needs_count and (reason := _reported(record, "tool_count", need.name)):
        return reason
    return explain_missing_arguments(record, need.name) if need.with_arguments else None


def _in_state(record: CallRecord) -> str | None:
    # Without a report, the state is the one that the call began with, whatever the agent did.
    was_reported = any(isinstance(event, StateReported) for event in record.events)
    if not was_reported and (reason := _reported(record, "tool_calls")):
        return reason
    if record.reported_state is None:
        return (
            'There is no state to check. Give the scenario a "state" for its mocks to change, '
            "or have the agent report its own."
        )
    return HIDDEN_TEXT_MESSAGE if has_hidden_text(record, record.reported_state) else None
