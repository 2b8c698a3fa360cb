"""What the two tracks say about a call's timing. docs/timing.md draws each of these."""

from dataclasses import dataclass

from voicelab_gui.analysis.latency import covered_seconds, find_agent_waits
from voicelab_gui.core.events import Paced, Speaker
from voicelab_gui.core.record import CallRecord, Turn

MIN_OVERLAP_S = 0.2
MIN_STOP_GAP_S = 0.5
"""A shorter gap is between words or sentences."""
BACKCHANNEL_WINDOW_S = 0.7
MAX_EDGE_LAG_MS = 50
MAX_LAG_MS = 250
_NEAR_AN_EDGE_S = 0.06


@dataclass(frozen=True)
class TimedSpan:
    turn: Turn
    """The one that shows it."""
    start: float
    duration_ms: int


def find_spoken_spans(record: CallRecord, speaker: Speaker) -> list[tuple[float, float, Turn]]:
    """Each stretch of sound, in order."""
    turns = (
        turn for turn in record.turns_by(speaker) if turn.is_finished and turn.end > turn.start
    )
    return [(*span, turn) for turn in turns for span in turn.spans or [(turn.start, turn.end)]]


def speaking_seconds(record: CallRecord, speaker: Speaker) -> float:
    return sum(end - start for start, end, _ in find_spoken_spans(record, speaker))


def measure_greeting_delay(record: CallRecord) -> TimedSpan | None:
    first = min(record.turns, key=lambda turn: turn.start, default=None)
    if first is None or first.speaker != "agent":
        return None
    return TimedSpan(
        first,
        0,
        round(1000 * (first.start - covered_seconds(find_agent_waits(record), 0, first.start))),
    )


def find_dead_air(record: CallRecord) -> list[TimedSpan]:
    """Silences that the agent ended and should have: before a reply, or inside its own turn."""
    sounds = sorted(
        [*find_spoken_spans(record, "caller"), *find_spoken_spans(record, "agent")],
        key=lambda each: each[0],
    )
    found, quiet_from, last, waits = [], 0.0, None, find_agent_waits(record)
    for start, end, turn in sounds:
        # After an aside, or a question of its own, the agent is right to wait.
        is_owed = (
            last is None or last is turn or (last.speaker == "caller" and last.manner != "aside")
        )
        if turn.speaker == "agent" and start > quiet_from and is_owed:
            seconds = start - quiet_from - covered_seconds(waits, quiet_from, start)
            found.append(TimedSpan(turn, quiet_from, round(1000 * seconds)))
        if end > quiet_from and turn.manner != "backchannel":
            quiet_from, last = end, turn
    return found


def find_talk_overs(record: CallRecord) -> list[TimedSpan]:
    """Each time the agent began while the caller was in mid-turn, a pause in it included."""
    agents = _stretches(record)
    return [
        TimedSpan(turn, start, round(1000 * seconds))
        for callers in record.turns_by("caller")
        if callers.manner not in ("backchannel", "aside")
        for start, end, turn in agents
        if start > callers.start and (seconds := min(end, callers.end) - start) >= MIN_OVERLAP_S
    ]


def measure_yield_times(record: CallRecord) -> list[TimedSpan]:
    """For each interruption, how long the agent went on."""
    agents = _stretches(record)
    return [
        TimedSpan(turn, turn.start, round(1000 * max(0.0, end - turn.start)))
        for turn in record.turns_by("caller")
        if turn.manner == "interruption"
        for start, end, _ in agents
        if start <= turn.start < end + MIN_STOP_GAP_S
    ]


def find_backchannels(record: CallRecord) -> list[tuple[Turn, Turn, float | None]]:
    """Each, with the agent's turn that it fell in, and when the agent stopped if it soon did."""
    return [
        (turn, agents, end if end <= turn.end + BACKCHANNEL_WINDOW_S else None)
        for turn in record.turns_by("caller")
        if turn.manner == "backchannel"
        for start, end, agents in _stretches(record)
        if start <= turn.start < end
    ]


def _stretches(record: CallRecord) -> list[tuple[float, float, Turn]]:
    """The agent's speech, run together across gaps that are no stop."""
    joined: list[tuple[float, float, Turn]] = []
    for start, end, turn in find_spoken_spans(record, "agent"):
        if joined and start - joined[-1][1] < MIN_STOP_GAP_S:
            start, _, turn = joined.pop()
        joined.append((start, end, turn))
    return joined


def find_pacing_event(record: CallRecord) -> Paced | None:
    return next((event for event in reversed(record.events) if isinstance(event, Paced)), None)


def measure_edge_lag_ms(record: CallRecord) -> int:
    """The tester's longest stall around the start or end of a turn, where it bends a figure."""
    paced, edges = (
        find_pacing_event(record),
        [at for turn in record.turns for at in (turn.start, turn.end)],
    )
    return max(
        (
            round(min(1000 * (end - start), paced.worst_ms if paced else 0))
            for start, end in (paced.stalls if paced else ())
            if any(start - _NEAR_AN_EDGE_S <= at <= end + _NEAR_AN_EDGE_S for at in edges)
        ),
        default=0,
    )


def explain_unreliable_timing(record: CallRecord) -> str | None:
    """Whether the tester itself was too late for this call's timing to be believed."""
    if (paced := find_pacing_event(record)) is None:
        return None
    # Where the line speaks for the agent no frame leaves this process, so a short stall bends none.
    near_edge = 0 if record.start_event.agent_is_spoken_for else measure_edge_lag_ms(record)
    for late, bound, where in (
        (near_edge, MAX_EDGE_LAG_MS, " at the edge of a turn"),
        (paced.worst_ms, MAX_LAG_MS, ""),
    ):
        if late > bound:
            return (
                f"Voice Lab itself ran {late:,.0f} ms late{where}, over its bound of {bound} ms, "
                "so this call cannot be timed. Run fewer calls at once, or on a quieter machine."
            )
    return None
