"""Replays the caller's turns from a stored call, with their original audio if it was recorded."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from voicelab_gui.call.party import ForkPoint, PartyContext
from voicelab_gui.callers.caller_party import CallerAction
from voicelab_gui.callers.script import ActionSequenceParty
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.util.text import format_count
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.words import split_words

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_MARGIN_S = 0.05
_MIN_SIMILARITY = 0.85
"""Two transcripts of a turn match if they share this fraction of words. They are rarely equal."""


def extract_caller_actions(
    record: CallRecord, before: int | None = None
) -> Iterator[tuple[Turn, CallerAction]]:
    """Yield each caller turn in a stored call, with the action that would repeat it.

    Empty turns are skipped, as are turns numbered `before` or later. An action includes the
    turn's audio if the call was recorded.
    """
    agent_turns = record.turns_by("agent")
    for turn in record.turns_by("caller"):
        if (before is not None and turn.number >= before) or not (turn.text or turn.spans):
            continue
        if turn.manner == "keys":
            # A keypad turn is stored as the text "[keypad: 123]".
            keys = "".join(key for key in turn.text.partition(":")[2] if key not in " ]")
            yield turn, CallerAction(keys=keys)
            continue
        agent_starts = [reply.start for reply in agent_turns if reply.start <= turn.start]
        after_s = max(0.1, round(turn.start - max(agent_starts, default=turn.start), 1))
        sounds = _read_turn_audio(record, turn)
        yield turn, CallerAction(turn.text, turn.manner, after_s, sounds=sounds)


def _read_turn_audio(record: CallRecord, turn: Turn) -> "tuple[Samples, ...]":
    """Return a turn's recorded audio as a tuple of one item, or an empty tuple if it has none."""
    if not (track := record.tracks.get("caller", record.mixed_track)) or turn.end <= turn.start:
        return ()
    from voicelab_gui.audio.frames import SAMPLE_RATE
    from voicelab_gui.audio.tracks import read_track

    start = round(SAMPLE_RATE * max(0, turn.start - _MARGIN_S))
    end = round(SAMPLE_RATE * (turn.end + _MARGIN_S))
    return (read_track(track, start, end - start),)


class ReplayParty(ActionSequenceParty):
    """A caller that repeats what was said in a stored call, up to a chosen turn."""

    def __init__(self, context: PartyContext, fork_point: ForkPoint) -> None:
        super().__init__(context, [])
        self._fork_point = fork_point

    async def prepare(self) -> None:
        fork = self._fork_point
        turns = await run_in_thread(
            lambda: list(extract_caller_actions(fork.record, fork.before_turn))
        )
        self.actions = [await self.presynthesize(action) for _, action in turns]
        self.resume(0)

    def compare_answers(self) -> None:
        """Add a transcript note wherever the agent answers differently from the stored call."""
        log = self.context.log
        fork = self._fork_point
        old_turns = [
            turn for turn in fork.record.turns_by("agent") if turn.number < fork.before_turn
        ]
        new_turns = CallRecord(log.events).turns_by("agent")
        for old, new in zip(old_turns, new_turns, strict=False):
            if not (old.text and new.text):
                log.note(
                    f"Turn {new.number} was not transcribed, so it cannot be compared with the "
                    "original call."
                )
            elif _turns_differ(old, new):
                log.note(
                    f'Turn {new.number} differs from the original call, which had: "{old.text}"'
                )
        if len(new_turns) < len(old_turns):
            log.note(
                f"The agent took {format_count(len(new_turns), 'turn')} in the replay, "
                f"but {len(old_turns)} in the original call."
            )
        log.note("The replay ends here, and the call continues live.")


def _turns_differ(old: Turn, new: Turn) -> bool:
    """Return whether the agent said something different in two versions of a turn.

    If the agent sent text for both versions, every word must match. If there are only transcripts,
    which may contain mistakes, it is enough for most words and every number to match.
    """
    if old.intended and new.intended:
        return split_words(old.intended) != split_words(new.intended)
    old_words, new_words = split_words(old.text), split_words(new.text)
    return (
        _find_numbers(old_words) != _find_numbers(new_words)
        or SequenceMatcher(None, old_words, new_words).ratio() < _MIN_SIMILARITY
    )


def _find_numbers(words: list[str]) -> list[str]:
    return [word for word in words if any(map(str.isdigit, word))]
