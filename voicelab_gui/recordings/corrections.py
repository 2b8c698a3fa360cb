"""A person's corrections to who spoke when."""

from collections.abc import Sequence

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.problems import quoted
from voicelab_gui.recordings.analysis import Analysis, Segment, in_order, speakers_of
from voicelab_gui.recordings.as_call import with_findings
from voicelab_gui.recordings.sources import AGENT_NAME


def choose_agent(named: str, speakers: Sequence[str]) -> tuple[str, bool]:
    """The speaker, and whether that is a guess. `speakers` are in the order they first speak."""
    if not (wanted := named.strip().casefold()):
        marks = {each: len(AGENT_NAME.findall(each)) for each in speakers}
        likely = [each for each in speakers if marks[each] == max(1, *marks.values())]
        return (likely[0], False) if len(likely) == 1 else (speakers[0], True)
    sides = {"1": "left", "2": "right", "left": "channel 1", "right": "channel 2"}
    for name in (wanted, sides.get(wanted), f"speaker {wanted}", f"channel {wanted}"):
        for each in speakers:
            if each.casefold() == name:
                return each, False
    if wanted.isdecimal() and 1 <= int(wanted) <= len(speakers):
        return speakers[int(wanted) - 1], False
    raise InputError(f'No speaker is called "{named}". The agent is one of {quoted(speakers)}.')


def with_agent(analysis: Analysis, speaker: str) -> Analysis:
    return with_findings(analysis.model_copy(update={"agent": speaker, "agent_is_guess": False}))


def replaced(analysis: Analysis, old: Segment | None, *new: Segment) -> Analysis:
    """Raises InputError."""
    segments = in_order([*(each for each in analysis.segments if each is not old), *new])
    if analysis.agent not in (*speakers_of(segments), *analysis.silent):
        raise InputError("The agent would have nothing left. Choose another as the agent first.")
    return with_findings(analysis.model_copy(update={"segments": segments, "is_corrected": True}))


def moved(segment: Segment, start: float, end: float) -> Segment:
    """It keeps the words that are inside its new edges."""
    words = tuple(word for word in segment.words if start <= (word.start + word.end) / 2 < end)
    return Segment(speaker=segment.speaker, start=round(start, 3), end=round(end, 3), words=words)
