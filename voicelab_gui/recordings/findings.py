"""Gaps, overlaps and repeats, from who spoke when."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import regex

from voicelab_gui.recordings.analysis import Finding, SpeakerSegment, TimedWord, sort_segments
from voicelab_gui.recordings.options import FindingThresholds


def detect_findings(segments: Sequence[SpeakerSegment], limits: FindingThresholds) -> list[Finding]:
    found = [
        *(gap for gap in find_gaps(segments) if gap.seconds >= limits.latency_threshold),
        *(each for each in find_overlaps(segments) if each.seconds >= limits.overlap_threshold),
        *(
            each
            for turn in group_into_turns(segments)
            for each in find_repeats(turn, limits.min_n, limits.max_n)
        ),
    ]
    return sorted(found, key=lambda each: (each.start, each.end))


def find_gaps(segments: Sequence[SpeakerSegment]) -> Iterator[Finding]:
    """Every silence, however short. It runs from the end of all speech."""
    last: SpeakerSegment | None = None
    for segment in sort_segments(segments):
        if last and segment.start >= last.end:
            is_own = segment.speaker == last.speaker
            yield Finding(
                kind="pause" if is_own else "slow_response",
                start=last.end,
                end=segment.start,
                speaker=segment.speaker,
                others=() if is_own else (last.speaker,),
            )
        if not last or segment.end > last.end:
            last = segment


def find_response_gaps(segments: Sequence[SpeakerSegment]) -> list[Finding]:
    """The gap at each change of speaker, slow or not."""
    return [gap for gap in find_gaps(segments) if gap.others]


def find_overlaps(segments: Sequence[SpeakerSegment]) -> Iterator[Finding]:
    edges = sorted(
        (at, step, each.speaker)
        for each in segments
        for at, step in ((each.start, 1), (each.end, -1))
    )
    talking: Counter[str] = Counter()
    began: tuple[float, set[str], set[str]] | None = None
    everyone: set[str] = set()
    for at, changes in groupby(edges, key=lambda edge: edge[0]):
        before = set(+talking)
        for _, step, speaker in changes:
            talking[speaker] += step
        now = set(+talking)
        if len(now) > 1:
            began, everyone = began or (at, now - before, now & before), everyone | now
        elif began:
            start, new, old = began
            yield Finding(
                kind="overlap",
                start=start,
                end=at,
                speaker=min(new) if len(new) == 1 else None,
                others=tuple(sorted(old)),
                everyone=tuple(sorted(everyone)),
            )
            began, everyone = None, set()


def group_into_turns(segments: Sequence[SpeakerSegment]) -> list[list[SpeakerSegment]]:
    """A turn goes on through a pause, and through what another says wholly inside it."""
    found: list[list[SpeakerSegment]] = []
    floor: list[SpeakerSegment] = []
    for segment in sort_segments(segments):
        if floor and floor[-1].speaker == segment.speaker:
            floor.append(segment)
            continue
        found.append([segment])
        if not floor or segment.end > floor[-1].end:
            floor = found[-1]
    return found


def normalise_word(word: str) -> str:
    return regex.sub(r"\W+", "", word.casefold())


def find_repeats(turn: Sequence[SpeakerSegment], shortest: int, longest: int) -> Iterator[Finding]:
    """ "No no no no" is one repeat, of one word, and not also one of two."""
    said: list[TimedWord] = [
        word for segment in turn for word in segment.words if normalise_word(word.text)
    ]
    tokens, taken = [normalise_word(word.text) for word in said], set[int]()
    for size in range(shortest, longest + 1):
        at = 0
        while at + 2 * size <= len(tokens):
            phrase, count = tokens[at : at + size], 1
            while tokens[at + count * size : at + (count + 1) * size] == phrase:
                count += 1
            places = range(at, at + count * size)
            if count > 1 and not (len(set(phrase)) < size and taken.issuperset(places)):
                taken.update(places)
                yield Finding(
                    kind="repetition",
                    start=said[at].start,
                    end=said[places[-1]].end,
                    speaker=turn[0].speaker,
                    text="".join(word.text for word in said[at : at + size]).strip(" ,.?!;:"),
                    words=size,
                    count=count,
                )
            at += count * size if count > 1 else 1
