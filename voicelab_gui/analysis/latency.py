"""How long the caller waited for each reply."""

import math
from dataclasses import dataclass

from voicelab_gui.core.events import StageReported, TextArrived, TurnHeard, Waited
from voicelab_gui.core.record import CallRecord, Turn


@dataclass(frozen=True)
class AgentReply:
    caller_turn: Turn
    turn: Turn
    latency_ms: int
    """From the end of the caller's turn, less the tester's own waiting."""
    used_tool: bool = False


def find_replies(record: CallRecord) -> list[AgentReply]:
    """The agent's first turn after each of the caller's. A greeting or a cutting-in is no reply."""
    if not record.start_event.timed:
        return []
    waits, found, asked = find_agent_waits(record), [], None
    for turn in _audible(record):
        if turn.speaker == "caller":
            asked = None if turn.manner == "aside" else turn
        elif asked and turn.start >= asked.end:
            seconds = turn.start - asked.end - covered_seconds(waits, asked.end, turn.start)
            used_tool = any(asked.end <= call.at <= turn.end for call in record.tool_calls)
            found.append(AgentReply(asked, turn, round(1000 * seconds), used_tool))
            asked = None
        elif asked and turn.end > asked.end:
            asked = None  # It answered before the caller was done.
    return found


def reply_at_percentile(ranked: list[AgentReply], share: float) -> AgentReply:
    """By nearest rank, so that the figure is always a wait that really happened."""
    return ranked[math.ceil(share * len(ranked) / 100) - 1]


def measure_thinking_ms(record: CallRecord, reply: AgentReply) -> int | None:
    """From having heard the caller to its first word, for an agent that our models speak for."""
    number = reply.turn.number
    heard = [
        e.at
        for e in record.events
        if isinstance(e, TurnHeard) and e.turn == reply.caller_turn.number
    ]
    began = [e.at for e in record.events if isinstance(e, TextArrived) and e.turn == number]
    if not heard or not began:
        return None
    return round(
        1000 * (began[0] - heard[0] - covered_seconds(find_agent_waits(record), heard[0], began[0]))
    )


def collect_reported_stages(record: CallRecord, reply: AgentReply) -> dict[str, int]:
    """What the agent says of this reply, and how much of the wait that leaves unexplained."""
    stages: dict[str, int] = {}
    for event in record.events:
        if isinstance(event, StageReported) and reply.caller_turn.end <= event.at <= reply.turn.end:
            # A later sentence of the reply is reported too, but nobody waited for it.
            stages.setdefault(event.name, round(event.ms))
    return stages | {"unexplained": reply.latency_ms - sum(stages.values())} if stages else {}


def find_unanswered_turns(record: CallRecord) -> list[Turn]:
    """Caller turns that the agent had its chance to answer, and let pass."""
    callers = [turn for turn in _audible(record) if turn.speaker == "caller"]
    agents = [turn for turn in _audible(record) if turn.speaker == "agent"]
    # An agent that hangs up has given its answer.
    ending = record.end_event
    is_open_ended = not ending or (ending.reason == "hung_up" and not ending.by)  # A recording.
    had_last_turn = ending and not (record.is_cut_short or is_open_ended) and ending.by != "agent"
    ignored = []
    for turn, following in zip(callers, [*callers[1:], None], strict=False):
        # A person may go on without waiting, and cuts the simulator short by taking over.
        is_owed = turn.manner != "aside" and not turn.by_human and not turn.cut_off
        had_turn = not following.by_human if following else had_last_turn
        until = following.start if following else math.inf
        if (
            is_owed
            and had_turn
            and not any(each.end >= turn.end and each.start <= until for each in agents)
        ):
            ignored.append(turn)
    return ignored


def find_agent_waits(record: CallRecord) -> list[tuple[float, float]]:
    return [
        (event.at, event.at + event.seconds)
        for event in record.events
        if isinstance(event, Waited) and event.speaker == "agent"
    ]


def _audible(record: CallRecord) -> list[Turn]:
    heard = (
        turn for turn in record.turns if not turn.is_empty and (turn.spans or turn.played != "")
    )
    return sorted(
        (turn for turn in heard if turn.manner != "backchannel"), key=lambda turn: turn.start
    )


def covered_seconds(spans: list[tuple[float, float]], start: float, end: float) -> float:
    """How much of `start` to `end` the spans cover, counting overlaps once."""
    total = 0.0
    for first, last in sorted(spans):
        first, last = max(first, start), min(last, end)
        if last > first:
            total, start = total + last - first, last
    return total
