"""Detects slow replies, pauses, overlaps and repeats in a recording's speaker segments."""

from collections.abc import Iterator, Sequence

import regex

from voicelab_gui.analysis import spans
from voicelab_gui.recordings.analysis import Finding, SpeakerSegment
from voicelab_gui.recordings.options import FindingThresholds


def detect_findings(
    segments: Sequence[SpeakerSegment], thresholds: FindingThresholds
) -> list[Finding]:
    """Return the slow replies, pauses, overlaps and repeats that reach their thresholds.

    They are in time order, and are not yet labelled natural or unnatural.
    """
    findings = [gap for gap in find_gaps(segments) if gap.seconds >= thresholds.latency_threshold]
    findings += [
        overlap
        for overlap in find_overlaps(segments)
        if overlap.seconds >= thresholds.overlap_threshold
    ]
    for turn in spans.group_into_turns(segments):
        findings += find_repeats(turn, thresholds.min_n, thresholds.max_n)
    return sorted(findings, key=lambda finding: (finding.start, finding.end))


def find_gaps(segments: Sequence[SpeakerSegment]) -> Iterator[Finding]:
    """Yield every gap between segments in which nobody speaks, however short it is.

    A gap is a "pause" if the same speaker continues after it, and otherwise a "slow_response".
    """
    for before, after in spans.find_gaps(segments):
        is_same_speaker = after.speaker == before.speaker
        yield Finding(
            kind="pause" if is_same_speaker else "slow_response",
            start=before.end,
            end=after.start,
            speaker=after.speaker,
            others=() if is_same_speaker else (before.speaker,),
        )


def find_response_gaps(segments: Sequence[SpeakerSegment]) -> list[Finding]:
    """Return the gap at each change of speaker, whether or not the reply was slow."""
    return [gap for gap in find_gaps(segments) if gap.kind == "slow_response"]


def find_overlaps(segments: Sequence[SpeakerSegment]) -> Iterator[Finding]:
    """Yield every period in which two or more speakers talk at once, however short it is."""
    for overlap in spans.find_overlaps(segments):
        yield Finding(
            kind="overlap",
            start=overlap.start,
            end=overlap.end,
            speaker=min(overlap.joined) if len(overlap.joined) == 1 else None,
            others=tuple(sorted(overlap.interrupted)),
            everyone=tuple(sorted(overlap.everyone)),
        )


def normalise_word(word: str) -> str:
    """Return text in lower case, without spaces or punctuation."""
    return regex.sub(r"\W+", "", word.casefold())


def find_repeats(
    turn: Sequence[SpeakerSegment], min_words: int, max_words: int
) -> Iterator[Finding]:
    """Yield each phrase of `min_words` to `max_words` words that a turn repeats back to back.

    "No no no no" is reported once, as a repeat of "no", and not again as a repeat of "no no".
    """
    words = [word for segment in turn for word in segment.words if normalise_word(word.text)]
    tokens = [normalise_word(word.text) for word in words]
    reported_indexes = set[int]()
    for size in range(min_words, max_words + 1):
        first = 0
        while first + 2 * size <= len(tokens):
            phrase = tokens[first : first + size]
            count = 1
            while tokens[first + count * size : first + (count + 1) * size] == phrase:
                count += 1
            indexes = range(first, first + count * size)
            if count > 1 and not (len(set(phrase)) < size and reported_indexes.issuperset(indexes)):
                reported_indexes.update(indexes)
                text = "".join(word.text for word in words[first : first + size])
                yield Finding(
                    kind="repetition",
                    start=words[first].start,
                    end=words[indexes[-1]].end,
                    speaker=turn[0].speaker,
                    text=text.strip(" ,.?!;:"),
                    words=size,
                    count=count,
                )
            first += count * size if count > 1 else 1
