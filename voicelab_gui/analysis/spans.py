"""Finds gaps, overlaps and turns, given the times at which each speaker was talking."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Protocol, TypeVar


class SpeechSpan(Protocol):
    """A stretch of speech by one speaker, with its start and end in seconds."""

    @property
    def speaker(self) -> str: ...
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...


SpanT = TypeVar("SpanT", bound=SpeechSpan)


@dataclass(frozen=True)
class Overlap:
    """A period in which two or more speakers talk at once."""

    start: float
    end: float
    joined: frozenset[str]
    """The speakers who began to talk at its start."""
    interrupted: frozenset[str]
    """The speakers who were already talking."""
    everyone: frozenset[str]


def sort_spans(spans: Iterable[SpanT]) -> list[SpanT]:
    """Return the spans ordered by start time, and then by end time."""
    return sorted(spans, key=lambda span: (span.start, span.end))


def find_gaps(spans: Iterable[SpanT]) -> Iterator[tuple[SpanT, SpanT]]:
    """Yield the pair of spans on either side of each silence, however short the silence is."""
    latest: SpanT | None = None
    for span in sort_spans(spans):
        if latest and span.start >= latest.end:
            yield latest, span
        if not latest or span.end > latest.end:
            latest = span


def find_overlaps(spans: Iterable[SpeechSpan]) -> Iterator[Overlap]:
    """Yield every period in which two or more speakers talk at once, however short it is."""
    edges = sorted(
        (at, change, span.speaker)
        for span in spans
        for at, change in ((span.start, 1), (span.end, -1))
    )
    open_spans: Counter[str] = Counter()
    start: float | None = None
    joined = interrupted = everyone = frozenset[str]()
    for at, changes in groupby(edges, key=lambda edge: edge[0]):
        talking_before = frozenset(+open_spans)
        for _, change, speaker in changes:
            open_spans[speaker] += change
        talking = frozenset(+open_spans)
        if len(talking) > 1:
            if start is None:
                start = at
                joined, interrupted = talking - talking_before, talking & talking_before
            everyone |= talking
        elif start is not None:
            yield Overlap(start, at, joined, interrupted, everyone)
            start = None
            everyone = frozenset()


def group_into_turns(spans: Iterable[SpanT]) -> list[list[SpanT]]:
    """Group spans into turns, each of which has one speaker.

    A turn continues through a pause. It also continues if another speaker says something that
    ends before the turn's current span does, such as "mm-hm".
    """
    turns: list[list[SpanT]] = []
    current_turn: list[SpanT] = []
    for span in sort_spans(spans):
        if current_turn and current_turn[-1].speaker == span.speaker:
            current_turn.append(span)
            continue
        turns.append([span])
        if not current_turn or span.end > current_turn[-1].end:
            current_turn = turns[-1]
    return turns


def covered_seconds(periods: Iterable[tuple[float, float]], start: float, end: float) -> float:
    """Return how many seconds from `start` to `end` lie in any of the `periods`."""
    total = 0.0
    for period_start, period_end in sorted(periods):
        period_start, period_end = max(period_start, start), min(period_end, end)
        if period_end > period_start:
            total = total + period_end - period_start
            start = period_end
    return total
