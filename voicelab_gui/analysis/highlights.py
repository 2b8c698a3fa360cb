"""The moments of a call that are worth a look: its gaps, overlaps and problems."""

from dataclasses import dataclass

from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.analysis.timing import MIN_OVERLAP_S, find_spoken_spans
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.core.record import CallRecord, Turn

SLOW_REPLY_MS = 2000


@dataclass(frozen=True)
class SpeakerTransition:
    """A silence from one speaker to the other, or a stretch in which the second cut in."""

    start: float
    end: float
    first: Turn
    second: Turn


def find_gaps_and_overlaps(
    record: CallRecord,
) -> tuple[list[SpeakerTransition], list[SpeakerTransition]]:
    """A gap runs from the end of all speech, so a brief interjection makes none."""
    sounds = [*find_spoken_spans(record, "caller"), *find_spoken_spans(record, "agent")]
    if record.start_event.mode == "text":
        sounds = [(turn.start, turn.end, turn) for turn in record.turns]
    gaps, overlaps, quiet_from, last = [], [], 0.0, None
    for start, end, turn in sorted(sounds, key=lambda sound: sound[0]):
        if last and last.speaker != turn.speaker:
            if start > quiet_from:
                gaps.append(SpeakerTransition(quiet_from, start, last, turn))
            elif min(end, quiet_from) - start >= MIN_OVERLAP_S:
                overlaps.append(SpeakerTransition(start, min(end, quiet_from), last, turn))
        if end >= quiet_from:
            quiet_from, last = end, turn
    return gaps, overlaps


def find_highlights(record: CallRecord, verdict: Verdict | None) -> list[tuple[float, str]]:
    """When each begins, and what it is, in order."""
    found = [
        (record.turns[number].start, f"{name} failed at turn {number}")
        for name, score in (verdict.scores.items() if verdict else ())
        for number in score.evidence
        if score.status == "fail" and number < len(record.turns)
    ]
    found += [
        (reply.caller_turn.end, f"A wait of {reply.latency_ms:,} ms")
        for reply in find_replies(record)
        if reply.latency_ms >= SLOW_REPLY_MS
    ]
    found += [
        (each.start, f"The {each.second.speaker} talks over the {each.first.speaker}")
        for each in find_gaps_and_overlaps(record)[1]
        if each.second.manner != "backchannel"
    ]
    at_each: dict[float, list[str]] = {}
    for at, text in sorted(found):
        at_each.setdefault(at, []).append(text)
    return [(at, "; ".join(texts)) for at, texts in at_each.items()]
