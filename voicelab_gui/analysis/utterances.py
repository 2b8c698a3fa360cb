"""Divides a call's speech into utterances, which are stretches with no long silence in them.

All of a call's timing is worked out from its utterances.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from voicelab_gui.analysis.phrases import can_be_said_in, split_sentences
from voicelab_gui.analysis.timing import MIN_STOP_GAP_S
from voicelab_gui.core.events import SPEAKERS, Speaker
from voicelab_gui.core.record import CallRecord, Turn

_MAX_PACE_RATIO = 3
"""A pause is matched to a sentence's end if that changes the pace by less than this factor."""
_Period = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Utterance:
    """A stretch of one speaker's speech with no silence of half a second or more.

    In a text call, an utterance is one message.
    """

    turn: Turn
    """The turn of the transcript that the utterance belongs to."""
    spans: tuple[_Period, ...]
    """The start and end of each stretch of speech. Only brief pauses separate them."""
    text: str
    """The words, or "" if they are not known."""

    @property
    def speaker(self) -> Speaker:
        return self.turn.speaker

    @property
    def start(self) -> float:
        return self.spans[0][0]

    @property
    def end(self) -> float:
        return self.spans[-1][1]

    @property
    def seconds(self) -> float:
        return self.end - self.start

    @property
    def has_sibilant_start(self) -> bool:
        """Whether the utterance is brief and begins with a hiss, like the "s" of "stop"."""
        return self.start in self.turn.sibilant_starts

    @property
    def is_measured(self) -> bool:
        """Whether the utterance's times come from audio, rather than from when its text arrived."""
        return self.turn.is_finished and self.end > self.start


def find_utterances(record: CallRecord) -> list[Utterance]:
    """Return everything audible that either speaker said, ordered by start time."""
    turns = [
        turn for turn in record.turns if not turn.is_empty and (turn.spans or turn.played != "")
    ]
    utterances = [utterance for turn in turns for utterance in _split_turn(record, turn)]
    if record.start_event.mode == "voice":
        utterances = [
            joined
            for speaker in SPEAKERS
            for joined in _join_across_turns(part for part in utterances if part.speaker == speaker)
        ]
    return sorted(utterances, key=lambda utterance: (utterance.start, utterance.turn.number))


def _split_turn(record: CallRecord, turn: Turn) -> Iterator[Utterance]:
    """Yield a turn's utterances, each with its share of the turn's words."""
    if not (spans := turn.spans):
        yield Utterance(turn, ((turn.start, turn.end),), turn.text)
        return
    groups: list[list[_Period]] = []
    for start, end in spans:
        if groups and start - groups[-1][-1][1] < MIN_STOP_GAP_S:
            groups[-1].append((start, max(end, groups[-1][-1][1])))
        else:
            groups.append([(start, end)])
    if len(turn.span_texts) == len(spans):
        span_texts = iter(turn.span_texts)
        texts = [" ".join(next(span_texts) for _ in group) for group in groups]
    else:
        texts = _divide_text(
            _get_spoken_text(record, turn), [group[-1][1] - group[0][0] for group in groups]
        )
    for group, text in zip(groups, texts, strict=True):
        yield Utterance(turn, tuple(group), text.strip())


def _get_spoken_text(record: CallRecord, turn: Turn) -> str:
    """Return the words that were spoken in a turn.

    An agent may send more text than it had time to say. The transcript is then returned instead.
    """
    has_own_voice = turn.speaker == "agent" and not record.start_event.agent_is_spoken_for
    if has_own_voice and turn.spans and not can_be_said_in(turn.text, turn.end - turn.start):
        return turn.heard or ""
    return turn.text


def _divide_text(text: str, lengths_s: Sequence[float]) -> list[str]:
    """Split `text` among several stretches of speech, in proportion to their lengths in seconds.

    Each split is made at the nearest end of a sentence. If no sentence ends nearby, the split is
    made between words.
    """
    if len(lengths_s) == 1:
        return [text]
    sentence_ends = list(accumulate(map(len, split_sentences(text))))[:-1]
    word_ends = [match.end() for match in re.finditer(r"\S+\s*", text)]
    cuts = [0]
    seconds_left = sum(lengths_s)
    for seconds in lengths_s[:-1]:
        done = cuts[-1]
        expected = (len(text) - done) * seconds / seconds_left if seconds else 0
        seconds_left -= seconds
        cut = _find_nearest(sentence_ends, done + expected, done)
        if not expected / _MAX_PACE_RATIO < cut - done < expected * _MAX_PACE_RATIO:
            cut = _find_nearest(word_ends, done + expected, done)
        cuts.append(cut)
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]


def _find_nearest(positions: Sequence[int], target: float, after: int) -> int:
    """Return the position nearest to `target`, among those that are greater than `after`.

    Returns `after` if there is no such position.
    """
    index = bisect_left(positions, target)
    nearby = [position for position in positions[max(0, index - 1) : index + 1] if position > after]
    return min(nearby, key=lambda position: abs(position - target), default=after)


def _join_across_turns(utterances: Iterator[Utterance]) -> list[Utterance]:
    """Join one speaker's utterances that are in separate turns but have almost no gap between."""
    joined: list[Utterance] = []
    for utterance in sorted(utterances, key=lambda utterance: utterance.start):
        last = joined[-1] if joined else None
        if (
            last
            and last.is_measured
            and utterance.is_measured
            and last.end <= utterance.start < last.end + MIN_STOP_GAP_S
            and not (last.speaker == "caller" and (last.turn.intended or utterance.turn.intended))
        ):
            text = f"{last.text} {utterance.text}".strip()
            joined[-1] = Utterance(last.turn, last.spans + utterance.spans, text)
        else:
            joined.append(utterance)
    return joined
