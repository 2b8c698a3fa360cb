"""Measures how long the caller waited for each of the agent's replies."""

import math
from dataclasses import dataclass

from voicelab_gui.core.events import StageReported, TextArrived, TurnHeard, Waited
from voicelab_gui.core.record import CallRecord, Turn


@dataclass(frozen=True)
class AgentReply:
    """A turn in which the agent replied to the caller, and how long the caller waited for it."""

    caller_turn: Turn
    turn: Turn
    latency_ms: int
    """The time from the end of the caller's turn to the reply, minus delays caused by Voice Lab."""
    used_tool: bool = False


def find_replies(record: CallRecord) -> list[AgentReply]:
    """Return the agent's first turn after each caller turn, with its latency.

    A greeting is not a reply, and neither is a turn that starts while the caller is speaking.
    """
    if not record.start_event.timed:
        return []
    waits = find_agent_waits(record)
    replies = []
    caller_turn: Turn | None = None
    for turn in _find_audible_turns(record):
        if turn.speaker == "caller":
            caller_turn = None if turn.manner == "aside" else turn
        elif caller_turn and turn.start >= caller_turn.end:
            seconds = (
                turn.start - caller_turn.end - covered_seconds(waits, caller_turn.end, turn.start)
            )
            used_tool = any(caller_turn.end <= call.at <= turn.end for call in record.tool_calls)
            replies.append(AgentReply(caller_turn, turn, round(1000 * seconds), used_tool))
            caller_turn = None
        elif caller_turn and turn.end > caller_turn.end:
            caller_turn = None  # The agent answered before the caller had finished.
    return replies


def reply_at_percentile(sorted_replies: list[AgentReply], percentile: float) -> AgentReply:
    """Return the reply at a percentile (up to 100) of replies that are sorted by latency.

    The nearest-rank method is used, so the result is always a latency that really occurred.
    """
    return sorted_replies[math.ceil(percentile * len(sorted_replies) / 100) - 1]


def measure_thinking_ms(record: CallRecord, reply: AgentReply) -> int | None:
    """Return how long a text-based agent took to start writing a reply in a voice call.

    The time runs from the transcript of the caller's turn to the agent's first text, without delays
    that Voice Lab caused. Returns None if either moment is not in the call's log.
    """
    transcript_times = [
        event.at
        for event in record.events
        if isinstance(event, TurnHeard) and event.turn == reply.caller_turn.number
    ]
    text_times = [
        event.at
        for event in record.events
        if isinstance(event, TextArrived) and event.turn == reply.turn.number
    ]
    if not transcript_times or not text_times:
        return None
    start, end = transcript_times[0], text_times[0]
    return round(1000 * (end - start - covered_seconds(find_agent_waits(record), start, end)))


def collect_reported_stages(record: CallRecord, reply: AgentReply) -> dict[str, int]:
    """Return the milliseconds that the agent reported for each step of a reply, such as TTS.

    The entry "unexplained" is the reply's latency that those steps do not account for. The result
    is empty if the agent reported no steps.
    """
    stages: dict[str, int] = {}
    for event in record.events:
        if isinstance(event, StageReported) and reply.caller_turn.end <= event.at <= reply.turn.end:
            # Later sentences of the reply are reported too, but the caller did not wait for them.
            stages.setdefault(event.name, round(event.ms))
    return stages | {"unexplained": reply.latency_ms - sum(stages.values())} if stages else {}


def find_unanswered_turns(record: CallRecord) -> list[Turn]:
    """Return the caller turns that the agent had a chance to answer but did not."""
    turns = _find_audible_turns(record)
    caller_turns = [turn for turn in turns if turn.speaker == "caller"]
    agent_turns = [turn for turn in turns if turn.speaker == "agent"]
    unanswered = []
    for turn, next_turn in zip(caller_turns, [*caller_turns[1:], None], strict=False):
        # A human caller may continue without waiting, and cuts a turn short by taking over.
        needs_reply = turn.manner != "aside" and not turn.by_human and not turn.cut_off
        had_chance = not next_turn.by_human if next_turn else _is_last_reply_expected(record)
        deadline = next_turn.start if next_turn else math.inf
        has_reply = any(reply.end >= turn.end and reply.start <= deadline for reply in agent_turns)
        if needs_reply and had_chance and not has_reply:
            unanswered.append(turn)
    return unanswered


def _is_last_reply_expected(record: CallRecord) -> bool:
    """Return whether the agent should have replied to the caller's last turn."""
    ending = record.end_event
    if ending is None or record.is_cut_short:
        return False
    is_end_of_recording = ending.reason == "hung_up" and not ending.by
    # When the agent hangs up, that counts as its reply.
    return not is_end_of_recording and ending.by != "agent"


def find_agent_waits(record: CallRecord) -> list[tuple[float, float]]:
    """Return the start and end of each period in which Voice Lab made the agent wait.

    Such a wait, as for a rate limit or a retry, is not the agent's fault.
    """
    return [
        (event.at, event.at + event.seconds)
        for event in record.events
        if isinstance(event, Waited) and event.speaker == "agent"
    ]


def _find_audible_turns(record: CallRecord) -> list[Turn]:
    """Return the audible turns by start time, leaving out acknowledgements such as "mm-hm"."""
    audible = (
        turn for turn in record.turns if not turn.is_empty and (turn.spans or turn.played != "")
    )
    return sorted(
        (turn for turn in audible if turn.manner != "backchannel"), key=lambda turn: turn.start
    )


def covered_seconds(spans: list[tuple[float, float]], start: float, end: float) -> float:
    """Return how many seconds from `start` to `end` lie in any of the time ranges `spans`."""
    total = 0.0
    for span_start, span_end in sorted(spans):
        span_start, span_end = max(span_start, start), min(span_end, end)
        if span_end > span_start:
            total = total + span_end - span_start
            start = span_end
    return total
