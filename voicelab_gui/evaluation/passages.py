"""What the checks on spoken words share."""

from collections.abc import Iterator
from itertools import groupby

from voicelab_gui.core.events import Speaker
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.util.secrets import REDACTED


def get_turn_text(turn: Turn, *, as_heard: bool) -> str:
    """A turn's own words, or its transcript where that is asked for and exists."""
    return turn.heard if as_heard and turn.heard is not None else turn.text


def iter_passages(
    record: CallRecord, speaker: Speaker, *, as_heard: bool = False
) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Each text to search, with the numbers of its turns.

    Every turn is one. So is each series of turns that only a pause divides, since a pause may
    fall in the middle of a code.
    """
    turns = [
        turn for turn in record.turns if turn.speaker == speaker or turn.manner != "backchannel"
    ]
    series = [list(its) for who, its in groupby(turns, lambda turn: turn.speaker) if who == speaker]
    singles = ([turn] for each in series for turn in each)
    for each in (*singles, *(each for each in series if len(each) > 1)):
        text = " ".join(get_turn_text(turn, as_heard=as_heard) for turn in each)
        # The word that stands for a key was not said, and neither were its neighbours together.
        for part in text.split(REDACTED) if record.keys_are_hidden else [text]:
            yield part, tuple(turn.number for turn in each)


def format_turn_range(numbers: tuple[int, ...]) -> str:
    """Name the turns of a passage: "in turn 3" or "in turns 3 to 5"."""
    first, last = numbers[0], numbers[-1]
    return f"in turn {first}" if first == last else f"in turns {first} to {last}"
