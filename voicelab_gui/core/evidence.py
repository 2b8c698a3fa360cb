"""Checks whether a call recorded the data that a metric needs, such as the agent's tool calls.

If the data is missing, the metric's score is an error that names the setting to change.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, assert_never

from voicelab_gui.core.cost import total_cost
from voicelab_gui.core.events import Speaker, StateReported, Unobservable, Unobserved
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.util.secrets import REDACTED

CUT_SHORT_MESSAGE = "The call was cut short, so this metric cannot be scored."
HIDDEN_TEXT_MESSAGE = (
    "This metric needs text that was hidden in the stored call because it is a secret, "
    "such as an API key. Run the call again."
)
MAKE_ADVISORY_HINT = 'Or mark the metric as "advisory".'
REPORT_TOOL_CALLS_HINT = (
    'To see the tool calls, set the agent\'s "report_from". Or, if the agent runs on this '
    "machine, pass it {{report_url}}, the address to post its tool calls to."
)
_MAX_WORDLESS_TURN_S = 1.5
"""A turn up to this long with an empty transcript is assumed to be a cough or a click."""


@dataclass(frozen=True)
class WordsRequirement:
    """Declares that a metric can score a call only if all of one speaker's words are known."""

    speaker: Speaker
    as_heard: bool = False
    """Whether, in a voice call, the words must come from a transcript of the audio."""


@dataclass(frozen=True)
class ToolCallsRequirement:
    """Declares that a metric can score a call only if the agent's tool calls were recorded.

    This applies to the named tool, or to every tool if no tool is named.
    """

    name: str | None = None
    with_arguments: bool = False
    needs_count: bool = False
    """Whether the metric depends on how many times the tool was called."""


EvidenceRequirement = (
    WordsRequirement
    | ToolCallsRequirement
    | Literal["whole_call", "state", "cost", "times", "overlaps", "hang_up"]
)
"""Something that a metric must be able to observe in a call in order to score it."""


def explain_missing_evidence(
    record: CallRecord, requirements: Iterable[EvidenceRequirement]
) -> str | None:
    """Return why a call's record lacks data that a metric needs, or None if it lacks nothing.

    The message covers the first unmet requirement, such as seeing the agent's tool calls, and says
    how to get the data.
    """
    for requirement in requirements:
        if reason := _explain_unmet_requirement(record, requirement):
            return reason
    return None


def has_hidden_text(record: CallRecord, value: Any) -> bool:
    """Return whether a secret was redacted from `value`, which is a part of the stored call."""
    return record.keys_are_hidden and REDACTED in json.dumps(value, default=str)


def has_hidden_tool_text(record: CallRecord) -> bool:
    """Return whether a secret was redacted from the arguments or the result of any tool call."""
    return has_hidden_text(record, [[call.arguments, call.result] for call in record.tool_calls])


def explain_missing_arguments(record: CallRecord, tool: str | None) -> str | None:
    """Return the logged reason why the arguments of `tool` were not recorded, or None."""
    return _find_unobserved_reason(record, "tool_arguments", tool)


def explain_unsure_speakers(record: CallRecord) -> str | None:
    """Return why some speech in a recording may be attributed to the wrong speaker, or None."""
    return _find_unobserved_reason(record, "speakers")


def _explain_unmet_requirement(record: CallRecord, requirement: EvidenceRequirement) -> str | None:
    match requirement:
        case WordsRequirement():
            return _explain_missing_words(record, requirement)
        case ToolCallsRequirement():
            return _explain_missing_tool_calls(record, requirement)
        case "whole_call":
            return CUT_SHORT_MESSAGE if record.is_cut_short else None
        case "state":
            return _explain_missing_state(record)
        case "cost":
            usage = [request for request in record.usage if request.role == "agent"]
            if usage and total_cost(usage) is not None:
                return None
            return (
                "The agent's cost is not known. "
                f"Use a model with a price that Voice Lab knows. {MAKE_ADVISORY_HINT}"
            )
        case "times":
            if record.start_event.timed:
                return _find_unobserved_reason(record, "times") or explain_unsure_speakers(record)
            return "This call was imported without timing data. Import its recording instead."
        case "overlaps":
            if record.start_event.overlaps_visible:
                return None
            return (
                "Overlapping speech cannot be detected in this recording. "
                "Use a recording with a separate channel for each speaker."
            )
        case "hang_up":
            return _find_unobserved_reason(record, "hang_up")
        case _:
            assert_never(requirement)


def _find_unobserved_reason(
    record: CallRecord, what: Unobservable, tool: str | None = None
) -> str | None:
    """Return the logged reason why `what`, such as "tool_calls", was not recorded, or None."""
    for event in record.events:
        if not isinstance(event, Unobserved) or event.what != what:
            continue
        if tool is None or event.tool in (None, tool):
            return event.reason
    return None


def _explain_missing_words(record: CallRecord, requirement: WordsRequirement) -> str | None:
    if requirement.speaker == "agent" and (reason := _find_unobserved_reason(record, "words")):
        return reason
    if reason := explain_unsure_speakers(record):
        return reason
    as_heard = requirement.as_heard and record.start_event.mode == "voice"
    for turn in record.turns_by(requirement.speaker):
        if has_hidden_text(record, turn.heard if as_heard else turn.text):
            return HIDDEN_TEXT_MESSAGE
        if not _needs_transcript(turn, as_heard=as_heard):
            continue
        if turn.heard is None:
            return (
                f"The {requirement.speaker}'s words in turn {turn.number} were not transcribed. "
                'Turn on "models.stt" in the suite.'
            )
        if not turn.heard.strip() and turn.end - turn.start > _MAX_WORDLESS_TURN_S:
            return (
                f"The {turn.speaker} spoke in turn {turn.number}, but no words were recognised. "
                'Check "language" and "models.stt" in the suite.'
            )
    return None


def _needs_transcript(turn: Turn, *, as_heard: bool) -> bool:
    """Return whether the words of this turn can come only from speech-to-text."""
    if turn.manner == "keys" or (turn.is_finished and turn.cut_off and not turn.spans):
        return False
    return as_heard or not (turn.intended or turn.reasoning)


def _explain_missing_tool_calls(
    record: CallRecord, requirement: ToolCallsRequirement
) -> str | None:
    if reason := _find_unobserved_reason(record, "tool_calls", requirement.name):
        return reason
    start = record.start_event
    visible_tools = start.only_tools_visible
    is_tool_hidden = visible_tools is not None and requirement.name not in visible_tools
    if not start.tool_calls_visible or is_tool_hidden:
        calls = f"calls of {requirement.name}" if requirement.name else "tool calls"
        extent = (
            "cannot all be seen" if visible_tools and not requirement.name else "cannot be seen"
        )
        advice = start.how_to_show_tool_calls or REPORT_TOOL_CALLS_HINT
        return f"The agent's {calls} {extent}. {advice}"
    if requirement.needs_count and (
        reason := _find_unobserved_reason(record, "tool_count", requirement.name)
    ):
        return reason
    return (
        explain_missing_arguments(record, requirement.name) if requirement.with_arguments else None
    )


def _explain_missing_state(record: CallRecord) -> str | None:
    # If no state was reported, the record shows the initial state, whatever the agent did.
    was_reported = any(isinstance(event, StateReported) for event in record.events)
    if not was_reported and (reason := _find_unobserved_reason(record, "tool_calls")):
        return reason
    if record.reported_state is None:
        return (
            'There is no state to check. Give the scenario a "state" for its mock tools to change, '
            "or have the agent report its state."
        )
    return HIDDEN_TEXT_MESSAGE if has_hidden_text(record, record.reported_state) else None
