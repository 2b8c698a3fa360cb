"""Measures a voice call's timing from the caller's and the agent's audio. See docs/timing.md."""

from dataclasses import dataclass

from voicelab_gui.analysis.latency import covered_seconds, find_agent_waits
from voicelab_gui.core.events import Paced, Speaker
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.util.text import format_duration

MIN_OVERLAP_S = 0.2
MIN_STOP_GAP_S = 0.5
"""The shortest silence that counts as a stop. Shorter gaps occur between words and sentences."""
BACKCHANNEL_WINDOW_S = 0.7
"""If the agent stops within this time after a backchannel, it may have stopped because of it."""
MAX_EDGE_LAG_MS = 50
"""How far this machine may fall behind at the start or end of a turn, for timing to be reliable."""
MAX_LAG_MS = 250
"""How far this machine may fall behind at any point in a call, for timing to be reliable."""
_EDGE_MARGIN_S = 0.06


@dataclass(frozen=True)
class TimedSpan:
    """A measured period of a call, such as a silence or an overlap."""

    turn: Turn
    """The turn that serves as evidence for the measurement."""
    start: float
    duration_ms: int


def find_spoken_spans(record: CallRecord, speaker: Speaker) -> list[tuple[float, float, Turn]]:
    """Return the start, end and turn of each stretch of speech by one speaker, in order."""
    turns = (
        turn for turn in record.turns_by(speaker) if turn.is_finished and turn.end > turn.start
    )
    return [(*span, turn) for turn in turns for span in turn.spans or [(turn.start, turn.end)]]


def speaking_seconds(record: CallRecord, speaker: Speaker) -> float:
    """Return the total time for which one speaker was speaking, without pauses."""
    return sum(end - start for start, end, _ in find_spoken_spans(record, speaker))


def measure_greeting_delay(record: CallRecord) -> TimedSpan | None:
    """Return the time until the agent's greeting, or None if the agent did not speak first."""
    first = min(record.turns, key=lambda turn: turn.start, default=None)
    if first is None or first.speaker != "agent":
        return None
    seconds = first.start - covered_seconds(find_agent_waits(record), 0, first.start)
    return TimedSpan(first, 0, round(1000 * seconds))


def find_dead_air(record: CallRecord) -> list[TimedSpan]:
    """Return the silences that the agent is responsible for: before a reply or within its turn."""
    spans = [*find_spoken_spans(record, "caller"), *find_spoken_spans(record, "agent")]
    waits = find_agent_waits(record)
    silences = []
    silence_start = 0.0
    previous: Turn | None = None
    for start, end, turn in sorted(spans, key=lambda span: span[0]):
        # The agent is right to wait after the caller's aside, or after finishing its own turn.
        should_speak = (
            previous is None
            or previous is turn
            or (previous.speaker == "caller" and previous.manner != "aside")
        )
        if turn.speaker == "agent" and start > silence_start and should_speak:
            seconds = start - silence_start - covered_seconds(waits, silence_start, start)
            silences.append(TimedSpan(turn, silence_start, round(1000 * seconds)))
        if end > silence_start and turn.manner != "backchannel":
            silence_start = end
            previous = turn
    return silences


def find_talk_overs(record: CallRecord) -> list[TimedSpan]:
    """Return each overlap in which the agent started speaking during a caller's turn.

    A pause inside the caller's turn counts as part of that turn.
    """
    agent_spans = _merge_agent_spans(record)
    return [
        TimedSpan(turn, start, round(1000 * seconds))
        for caller_turn in record.turns_by("caller")
        if caller_turn.manner not in ("backchannel", "aside")
        for start, end, turn in agent_spans
        if start > caller_turn.start
        and (seconds := min(end, caller_turn.end) - start) >= MIN_OVERLAP_S
    ]


def measure_yield_times(record: CallRecord) -> list[TimedSpan]:
    """Return how long the agent kept speaking after each of the caller's interruptions."""
    agent_spans = _merge_agent_spans(record)
    return [
        TimedSpan(turn, turn.start, round(1000 * max(0.0, end - turn.start)))
        for turn in record.turns_by("caller")
        if turn.manner == "interruption"
        for start, end, _ in agent_spans
        if start <= turn.start < end + MIN_STOP_GAP_S
    ]


def find_backchannels(record: CallRecord) -> list[tuple[Turn, Turn, float | None]]:
    """Return each backchannel, such as "mm-hm", that the caller made while the agent was speaking.

    Each item holds the backchannel, the agent's turn, and the time at which the agent stopped. The
    time is None if the agent did not stop soon afterwards.
    """
    return [
        (turn, agent_turn, end if end <= turn.end + BACKCHANNEL_WINDOW_S else None)
        for turn in record.turns_by("caller")
        if turn.manner == "backchannel"
        for start, end, agent_turn in _merge_agent_spans(record)
        if start <= turn.start < end
    ]


def _merge_agent_spans(record: CallRecord) -> list[tuple[float, float, Turn]]:
    """Return the periods in which the agent spoke, joining periods split by a brief pause."""
    merged: list[tuple[float, float, Turn]] = []
    for start, end, turn in find_spoken_spans(record, "agent"):
        if merged and start - merged[-1][1] < MIN_STOP_GAP_S:
            start, _, turn = merged.pop()
        merged.append((start, end, turn))
    return merged


def find_pacing_event(record: CallRecord) -> Paced | None:
    """Return the event that records how far this machine lagged behind real time, or None."""
    return next((event for event in reversed(record.events) if isinstance(event, Paced)), None)


def measure_edge_lag_ms(record: CallRecord) -> int:
    """Return the longest that this machine fell behind real time as a turn began or ended.

    Such a delay, in milliseconds, distorts measurements such as the agent's latency.
    """
    if (pacing := find_pacing_event(record)) is None:
        return 0
    edges = [at for turn in record.turns for at in (turn.start, turn.end)]
    return max(
        (
            round(min(1000 * (end - start), pacing.worst_ms))
            for start, end in pacing.stalls
            if any(start - _EDGE_MARGIN_S <= at <= end + _EDGE_MARGIN_S for at in edges)
        ),
        default=0,
    )


def explain_unreliable_timing(record: CallRecord) -> str | None:
    """Return a message if this machine fell too far behind to time the call, or else None."""
    if (pacing := find_pacing_event(record)) is None:
        return None
    # A text-based agent's audio never leaves this process, so a short stall does not distort it.
    edge_lag_ms = 0 if record.start_event.agent_is_spoken_for else measure_edge_lag_ms(record)
    for lag_ms, limit_ms, where in (
        (edge_lag_ms, MAX_EDGE_LAG_MS, " at the start or end of a turn"),
        (pacing.worst_ms, MAX_LAG_MS, ""),
    ):
        if lag_ms > limit_ms:
            lag = format_duration(lag_ms / 1000, exact=True)
            limit = format_duration(limit_ms / 1000, exact=True)
            return (
                f"Timing is unreliable: this machine ran {lag} behind{where}, and the limit is "
                f"{limit}. Run fewer calls at once, or use a less busy machine."
            )
    return None
