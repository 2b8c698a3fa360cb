"""Splits what one speaker said into pieces of text for "contains" and "matches" to search."""

from collections.abc import Iterator
from itertools import groupby

from voicelab_gui.core.events import Speaker
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.util.secrets import REDACTED


def get_turn_text(turn: Turn, *, as_heard: bool) -> str:
    """Return a turn's text. With `as_heard`, return the transcript of its audio if there is one."""
    return turn.heard if as_heard and turn.heard is not None else turn.text


def iter_passages(
    record: CallRecord, speaker: Speaker, *, as_heard: bool = False
) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Yield each passage of a speaker's words to search, with the numbers of its turns.

    Every turn is a passage. Consecutive turns of the speaker are also joined into one passage,
    because a pause can fall in the middle of a phrase or a code.
    """
    turns = [
        turn for turn in record.turns if turn.speaker == speaker or turn.manner != "backchannel"
    ]
    groups = [
        list(group) for who, group in groupby(turns, lambda turn: turn.speaker) if who == speaker
    ]
    single_turns = [[turn] for group in groups for turn in group]
    joined_turns = [group for group in groups if len(group) > 1]
    for passage in single_turns + joined_turns:
        text = " ".join(get_turn_text(turn, as_heard=as_heard) for turn in passage)
        # Nobody said the placeholder for a redacted key, so no match may include it or span it.
        for part in text.split(REDACTED) if record.keys_are_hidden else [text]:
            yield part, tuple(turn.number for turn in passage)


def format_turn_range(numbers: tuple[int, ...]) -> str:
    """Name the turns of a passage: "in turn 3" or "in turns 3 to 5"."""
    first, last = numbers[0], numbers[-1]
    return f"in turn {first}" if first == last else f"in turns {first} to {last}"
