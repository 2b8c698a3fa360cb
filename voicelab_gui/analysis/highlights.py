"""Finds the notable moments of a call: gaps, overlaps, slow replies and failed turns."""

from dataclasses import dataclass

from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.analysis.timing import MIN_OVERLAP_S, find_spoken_spans
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.util.text import format_duration

SLOW_REPLY_MS = 2000


@dataclass(frozen=True)
class SpeakerTransition:
    """A change of speaker: either the silence between two turns or the time when they overlap."""

    start: float
    end: float
    first: Turn
    second: Turn


def find_gaps_and_overlaps(
    record: CallRecord,
) -> tuple[list[SpeakerTransition], list[SpeakerTransition]]:
    """Return the silences between the two speakers, and the times when they overlap.

    A gap starts only when both speakers are silent, so a short interjection does not create one.
    """
    if record.start_event.mode == "text":
        spans = [(turn.start, turn.end, turn) for turn in record.turns]
    else:
        spans = [*find_spoken_spans(record, "caller"), *find_spoken_spans(record, "agent")]
    gaps: list[SpeakerTransition] = []
    overlaps: list[SpeakerTransition] = []
    silence_start = 0.0
    previous: Turn | None = None
    for start, end, turn in sorted(spans, key=lambda span: span[0]):
        if previous and previous.speaker != turn.speaker:
            if start > silence_start:
                gaps.append(SpeakerTransition(silence_start, start, previous, turn))
            elif (overlap_end := min(end, silence_start)) - start >= MIN_OVERLAP_S:
                overlaps.append(SpeakerTransition(start, overlap_end, previous, turn))
        if end >= silence_start:
            silence_start = end
            previous = turn
    return gaps, overlaps


def find_highlights(record: CallRecord, verdict: Verdict | None) -> list[tuple[float, str]]:
    """Return the time and description of each notable moment, such as a slow reply, in order."""
    highlights = [
        (record.turns[number].start, f"{name} failed at turn {number}")
        for name, score in (verdict.scores.items() if verdict else ())
        for number in score.evidence
        if score.status == "fail" and number < len(record.turns)
    ]
    highlights += [
        (
            reply.caller_turn.end,
            f"The agent took {format_duration(reply.latency_ms / 1000)} to reply",
        )
        for reply in find_replies(record)
        if reply.latency_ms >= SLOW_REPLY_MS
    ]
    highlights += [
        (overlap.start, f"The {overlap.second.speaker} talks over the {overlap.first.speaker}")
        for overlap in find_gaps_and_overlaps(record)[1]
        if overlap.second.manner != "backchannel"
    ]
    texts_by_time: dict[float, list[str]] = {}
    for at, text in sorted(highlights):
        texts_by_time.setdefault(at, []).append(text)
    return [(at, "; ".join(texts)) for at, texts in texts_by_time.items()]
