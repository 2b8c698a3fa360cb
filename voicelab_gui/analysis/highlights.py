"""Finds the notable moments of a call: gaps, overlaps, slow replies and failed turns."""

from dataclasses import dataclass

from voicelab_gui.analysis.conversation import Conversation
from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.analysis.silences import find_dead_air
from voicelab_gui.analysis.spans import find_gaps, find_overlaps
from voicelab_gui.analysis.timing import MIN_OVERLAP_S
from voicelab_gui.analysis.utterances import find_utterances
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.util.text import format_duration

SLOW_REPLY_MS = 2000


@dataclass(frozen=True)
class SpeakerTransition:
    """A silence or an overlap, with the speaker before it and the speaker who came in."""

    start: float
    end: float
    first: str
    second: str


def find_gaps_and_overlaps(
    record: CallRecord,
) -> tuple[list[SpeakerTransition], list[SpeakerTransition]]:
    """Return the silences between the two speakers, and the times when they overlap.

    A gap starts only when both speakers are silent, so a short interjection does not create one.
    """
    is_text_call = record.start_event.mode == "text"
    speech = [part for part in find_utterances(record) if part.is_measured or is_text_call]
    gaps = [
        SpeakerTransition(before.end, after.start, before.speaker, after.speaker)
        for before, after in find_gaps(speech)
        if before.speaker != after.speaker and after.start > before.end
    ]
    overlaps = [
        SpeakerTransition(
            overlap.start,
            overlap.end,
            min(overlap.interrupted or overlap.everyone),
            max(overlap.joined),
        )
        for overlap in find_overlaps(speech)
        if overlap.end - overlap.start >= MIN_OVERLAP_S
    ]
    return gaps, overlaps


def find_highlights(record: CallRecord, verdict: Verdict | None) -> list[tuple[float, str]]:
    """Return the time and description of each notable moment, such as a slow reply, in order."""
    highlights = [
        (record.turns[number].start, f"{name} failed at turn {number}")
        for name, score in (verdict.scores.items() if verdict else ())
        for number in score.evidence
        if score.status == "fail" and number < len(record.turns)
    ]
    replies = find_replies(record)
    highlights += [
        (reply.asked_at, f"The agent took {format_duration(reply.latency_ms / 1000)} to reply")
        for reply in replies
        if reply.latency_ms >= SLOW_REPLY_MS
    ]
    if record.start_event.mode == "voice":
        conversation = Conversation(record)
        reply_waits = {reply.asked_at for reply in replies}
        highlights += [
            (
                silence.start,
                f"The agent was silent for {format_duration(silence.duration_ms / 1000)}",
            )
            for silence in find_dead_air(record)
            if silence.duration_ms >= SLOW_REPLY_MS and silence.start not in reply_waits
        ]
        highlights += [
            (overlap.start, "The agent talks over the caller")
            for overlap in conversation.find_talk_overs()
        ]
        highlights += [
            (interruption.utterance.start, "The caller interrupts the agent")
            for interruption in conversation.interruptions
        ]
    texts_by_time: dict[float, list[str]] = {}
    for at, text in sorted(highlights):
        texts_by_time.setdefault(at, []).append(text)
    return [(at, "; ".join(texts)) for at, texts in texts_by_time.items()]
