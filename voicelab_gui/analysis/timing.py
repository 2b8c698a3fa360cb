"""Measures a call's speaking time and greeting, and whether its timing can be trusted."""

from dataclasses import dataclass

from voicelab_gui.analysis.spans import covered_seconds
from voicelab_gui.core.events import Paced, Speaker, Waited
from voicelab_gui.core.evidence import explain_unsure_speakers
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.util.text import format_duration

MIN_OVERLAP_S = 0.2
MIN_STOP_GAP_S = 0.5
"""The shortest silence that counts as a stop. Shorter gaps occur between words and sentences."""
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


def find_agent_waits(record: CallRecord) -> list[tuple[float, float]]:
    """Return the start and end of each period in which Voice Lab made the agent wait.

    Such a wait, as for a rate limit or a retry, is not the agent's fault.
    """
    if record.start_event.mode == "voice" and not record.start_event.agent_is_spoken_for:
        return []  # An agent that hears the audio itself never waits for Voice Lab's transcription.
    return [
        (event.at, event.at + event.seconds)
        for event in record.events
        if isinstance(event, Waited) and event.speaker == "agent"
    ]


def find_pacing_event(record: CallRecord) -> Paced | None:
    """Return the event that records how far this machine lagged behind real time, or None."""
    return next((event for event in reversed(record.events) if isinstance(event, Paced)), None)


def measure_edge_lag_ms(record: CallRecord) -> int:
    """Return this machine's longest stall at the start or end of a turn, in milliseconds.

    Latency is measured between those moments, so a stall there distorts it.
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
    """Return why a call's timing cannot be trusted, or None if it can.

    This machine may have fallen behind, or a recording's speakers may have been mixed up.
    """
    if (pacing := find_pacing_event(record)) is None:
        return explain_unsure_speakers(record)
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
