"""Detects slow replies, pauses, overlaps and repeats in a recording's speaker segments."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import regex

from voicelab_gui.recordings.analysis import Finding, SpeakerSegment, sort_segments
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
    for turn in group_into_turns(segments):
        findings += find_repeats(turn, thresholds.min_n, thresholds.max_n)
    return sorted(findings, key=lambda finding: (finding.start, finding.end))


def find_gaps(segments: Sequence[SpeakerSegment]) -> Iterator[Finding]:
    """Yield every gap between segments in which nobody speaks, however short it is.

    A gap is a "pause" if the same speaker continues after it, and otherwise a "slow_response".
    """
    latest: SpeakerSegment | None = None
    for segment in sort_segments(segments):
        if latest and segment.start >= latest.end:
            is_same_speaker = segment.speaker == latest.speaker
            yield Finding(
                kind="pause" if is_same_speaker else "slow_response",
                start=latest.end,
                end=segment.start,
                speaker=segment.speaker,
                others=() if is_same_speaker else (latest.speaker,),
            )
        if not latest or segment.end > latest.end:
            latest = segment


def find_response_gaps(segments: Sequence[SpeakerSegment]) -> list[Finding]:
    """Return the gap at each change of speaker, whether or not the reply was slow."""
    return [gap for gap in find_gaps(segments) if gap.kind == "slow_response"]


def find_overlaps(segments: Sequence[SpeakerSegment]) -> Iterator[Finding]:
    """Yield every period in which two or more speakers talk at once, however short it is."""
    edges = sorted(
        (at, change, segment.speaker)
        for segment in segments
        for at, change in ((segment.start, 1), (segment.end, -1))
    )
    open_segments: Counter[str] = Counter()
    start: float | None = None
    interrupters: set[str] = set()
    interrupted: set[str] = set()
    everyone: set[str] = set()
    for at, changes in groupby(edges, key=lambda edge: edge[0]):
        talking_before = set(+open_segments)
        for _, change, speaker in changes:
            open_segments[speaker] += change
        talking = set(+open_segments)
        if len(talking) > 1:
            if start is None:
                start = at
                interrupters = talking - talking_before
                interrupted = talking & talking_before
            everyone |= talking
        elif start is not None:
            yield Finding(
                kind="overlap",
                start=start,
                end=at,
                speaker=min(interrupters) if len(interrupters) == 1 else None,
                others=tuple(sorted(interrupted)),
                everyone=tuple(sorted(everyone)),
            )
            start = None
            everyone = set()


def group_into_turns(segments: Sequence[SpeakerSegment]) -> list[list[SpeakerSegment]]:
    """Group segments into turns, each of which has one speaker.

    A turn continues through a pause. It also continues if another speaker says something that
    ends before the turn's current segment does, such as "mm-hm".
    """
    turns: list[list[SpeakerSegment]] = []
    current_turn: list[SpeakerSegment] = []
    for segment in sort_segments(segments):
        if current_turn and current_turn[-1].speaker == segment.speaker:
            current_turn.append(segment)
            continue
        turns.append([segment])
        if not current_turn or segment.end > current_turn[-1].end:
            current_turn = turns[-1]
    return turns


def normalise_word(word: str) -> str:
    """Return text in lower case, without spaces or punctuation."""
    return regex.sub(r"\W+", "", word.casefold())


def find_repeats(
    turn: Sequence[SpeakerSegment], min_words: int, max_words: int
) -> Iterator[Finding]:
    """Yield each phrase of `min_words` to `max_words` words that a turn repeats back to back.

    "No no no no" is one finding, of a single word. It is not also a repeat of "no no".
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
