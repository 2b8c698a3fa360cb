"""The caller's side of a stored call, said again as it was said."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from voicelab_gui.call.party import ForkPoint, PartyContext
from voicelab_gui.callers.caller_party import CallerAction
from voicelab_gui.callers.script import ActionSequenceParty
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.words import split_words

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_MARGIN_S = 0.05
_SAME_ENOUGH = 0.85
"""The share of words in common, since no two transcriptions are quite alike."""


def extract_caller_actions(
    record: CallRecord, before: int | None = None
) -> Iterator[tuple[Turn, CallerAction]]:
    """The caller's turns that were heard, with the sound of each if the call has tracks."""
    agents = record.turns_by("agent")
    for turn in record.turns_by("caller"):
        if (before is not None and turn.number >= before) or not (turn.text or turn.spans):
            continue
        if turn.manner == "keys":
            yield (
                turn,
                CallerAction(
                    keys="".join(key for key in turn.text.partition(":")[2] if key not in " ]")
                ),
            )
            continue
        over = [each.start for each in agents if each.start <= turn.start]
        after_s = max(0.1, round(turn.start - max(over, default=turn.start), 1))
        yield turn, CallerAction(turn.text, turn.manner, after_s, sounds=_sound_of(record, turn))


def _sound_of(record: CallRecord, turn: Turn) -> "tuple[Samples, ...]":
    if not (track := record.tracks.get("caller", record.mixed_track)) or turn.end <= turn.start:
        return ()
    from voicelab_gui.audio.frames import SAMPLE_RATE
    from voicelab_gui.audio.tracks import read_track

    start, end = (
        round(SAMPLE_RATE * at) for at in (max(0, turn.start - _MARGIN_S), turn.end + _MARGIN_S)
    )
    return (read_track(track, start, end - start),)


class ReplayParty(ActionSequenceParty):
    def __init__(self, seat: PartyContext, earlier: ForkPoint) -> None:
        super().__init__(seat, [])
        self._earlier = earlier

    async def prepare(self) -> None:
        found = await run_in_thread(
            lambda: list(extract_caller_actions(self._earlier.record, self._earlier.before_turn))
        )
        self.actions = [await self.presynthesize(move) for _, move in found]
        self.resume(0)

    def compare_answers(self) -> None:
        log, earlier = self.context.log, self._earlier
        then = [
            turn for turn in earlier.record.turns_by("agent") if turn.number < earlier.before_turn
        ]
        now = CallRecord(log.events).turns_by("agent")
        for old, new in zip(then, now, strict=False):
            if not (old.text and new.text):
                log.note(f"Turn {new.number} was not transcribed, so it cannot be compared.")
            elif _differ(old, new):
                log.note(f'Turn {new.number} came out differently. In the original: "{old.text}"')
        if len(now) < len(then):
            log.note(f"The agent has had {len(now)} turns, where the original had {len(then)}.")
        log.note("The replay ends here, and the call goes on live.")


def _differ(old: Turn, new: Turn) -> bool:
    """Its own words must be the same. Of a transcription, most must be, and every number."""
    was, now = split_words(old.text), split_words(new.text)
    if old.intended and new.intended:
        return split_words(old.intended) != split_words(new.intended)
    numbers = [[word for word in each if any(map(str.isdigit, word))] for each in (was, now)]
    return numbers[0] != numbers[1] or SequenceMatcher(None, was, now).ratio() < _SAME_ENOUGH
