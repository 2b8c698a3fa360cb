"""How long the caller waited for each reply."""

from dataclasses import dataclass
from itertools import pairwise

from voicelab_gui.core.events import TextArrived, TurnHeard, Waited
from voicelab_gui.core.record import CallRecord, Turn


@dataclass(frozen=True)
class Reply:
    asked: Turn
    turn: Turn
    latency_ms: int
    """From the end of the caller's turn, less the tester's own waiting."""


def replies(record: CallRecord) -> list[Reply]:
    """The agent's first turn after each of the caller's. A greeting or a cutting-in is no reply."""
    if not record.opening.timed:
        return []
    waits, found, asked = _agents_waits(record), [], None
    for turn in _audible(record):
        if turn.speaker == "caller":
            asked = turn
        elif asked and turn.start >= asked.end:
            seconds = turn.start - asked.end - _covered(waits, asked.end, turn.start)
            found.append(Reply(asked, turn, round(1000 * seconds)))
            asked = None
    return found


def thinking_ms(record: CallRecord, reply: Reply) -> int | None:
    """From having heard the caller to its first word, for an agent that our models speak for."""
    number = reply.turn.number
    heard = [
        e.at for e in record.events if isinstance(e, TurnHeard) and e.turn == reply.asked.number
    ]
    began = [e.at for e in record.events if isinstance(e, TextArrived) and e.turn == number]
    if not heard or not began:
        return None
    return round(1000 * (began[0] - heard[0] - _covered(_agents_waits(record), heard[0], began[0])))


def unanswered(record: CallRecord) -> list[Turn]:
    """Caller turns that the agent had its chance to answer, and let pass."""
    turns = _audible(record)
    ignored = [turn for turn, after in pairwise(turns) if turn.speaker == after.speaker == "caller"]
    # An agent that hangs up has given its answer.
    had_its_turn = not record.cut_short and record.ending and record.ending.by != "agent"
    if had_its_turn and turns and turns[-1].speaker == "caller":
        ignored.append(turns[-1])
    return ignored


def _agents_waits(record: CallRecord) -> list[tuple[float, float]]:
    return [
        (event.at, event.at + event.seconds)
        for event in record.events
        if isinstance(event, Waited) and event.speaker == "agent"
    ]


def _audible(record: CallRecord) -> list[Turn]:
    return [turn for turn in record.turns if not turn.is_empty]


def _covered(spans: list[tuple[float, float]], start: float, end: float) -> float:
    """How much of `start` to `end` the spans cover, counting overlaps once."""
    total = 0.0
    for first, last in sorted(spans):
        first, last = max(first, start), min(last, end)
        if last > first:
            total, start = total + last - first, last
    return total
