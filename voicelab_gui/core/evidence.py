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
from voicelab_gui.core.secrets import HIDDEN

CUT_SHORT = "The call was cut short, so this cannot be told."
DEPENDS_ON_HIDDEN_TEXT = (
    "This depends on a key that was hidden when the call was stored. Make the call again."
)
OR_MAKE_ADVISORY = 'Or mark the check "advisory".'
ASK_FOR_REPORTS = (
    'Set the agent\'s "report_from", or if it runs on this machine, pass it {{report_url}}.'
)
_LONGEST_WORDLESS_S = 1.5
"""A shorter sound with an empty transcript is taken for a cough or a click."""


@dataclass(frozen=True)
class Words:
    """Every word that one side said."""

    speaker: Speaker
    as_heard: bool = False
    """Whether they must come from the recording, in a spoken call."""


@dataclass(frozen=True)
class ToolCalls:
    """Every call of one tool, or with no name, of any tool."""

    name: str | None = None
    with_arguments: bool = False
    counted: bool = False
    """Whether it matters how many there were."""


Need = Words | ToolCalls | Literal["whole_call", "state", "cost", "times", "overlaps", "hang_up"]


def first_gap(record: CallRecord, needs: Iterable[Need]) -> str | None:
    """Say why the first unmet need could not be observed, and what would let it be."""
    return next(filter(None, (_gap(record, need) for need in needs)), None)


def has_hidden_text(record: CallRecord, value: Any) -> bool:
    """Whether a key was taken out of this part of a stored call."""
    return record.keys_are_hidden and HIDDEN in json.dumps(value, default=str)


def has_hidden_tool_text(record: CallRecord) -> bool:
    """Whether a key was taken out of the arguments or the result of any tool call."""
    return has_hidden_text(record, [[call.arguments, call.result] for call in record.tool_calls])


def why_arguments_unseen(record: CallRecord, tool: str | None) -> str | None:
    """The reason that a connector gave for not seeing a tool's arguments, if it gave one."""
    return _reported(record, "tool_arguments", tool)


def _gap(record: CallRecord, need: Need) -> str | None:
    match need:
        case Words():
            return _in_words(record, need)
        case ToolCalls():
            return _in_tool_calls(record, need)
        case "whole_call":
            return CUT_SHORT if record.cut_short else None
        case "state":
            return _in_state(record)
        case "cost":
            usage = [used for used in record.usage if used.role == "agent"]
            if usage and total_cost(usage) is not None:
                return None
            return f"The agent's cost is not known. Use a model with a price. {OR_MAKE_ADVISORY}"
        case "times":
            if record.opening.timed:
                return _reported(record, "times")
            return "This call was imported without its times. Import its recording instead."
        case "overlaps":
            if record.opening.overlaps_visible:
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


def _in_words(record: CallRecord, need: Words) -> str | None:
    if need.speaker == "agent" and (reason := _reported(record, "words")):
        return reason
    as_heard = need.as_heard and record.opening.mode == "voice"
    for turn in record.turns_by(need.speaker):
        if has_hidden_text(record, turn.heard if as_heard else turn.text):
            return DEPENDS_ON_HIDDEN_TEXT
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
    if turn.manner == "keys" or (turn.finished and turn.cut_off and not turn.spans):
        return False
    return as_heard or not (turn.intended or turn.reasoning)


def _in_tool_calls(record: CallRecord, need: ToolCalls) -> str | None:
    if reason := _reported(record, "tool_calls", need.name):
        return reason
    opening, only = record.opening, record.opening.only_tools_visible
    if not opening.tool_calls_visible or (only is not None and need.name not in only):
        which = f"calls of {need.name}" if need.name else "tool calls"
        extent = "cannot all be seen" if only and not need.name else "cannot be seen"
        return f"The agent's {which} {extent}. {opening.how_to_show_tool_calls or ASK_FOR_REPORTS}"
    if need.counted and (reason := _reported(record, "tool_count", need.name)):
        return reason
    return why_arguments_unseen(record, need.name) if need.with_arguments else None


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
    return DEPENDS_ON_HIDDEN_TEXT if has_hidden_text(record, record.reported_state) else None
