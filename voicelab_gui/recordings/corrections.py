"""A person's corrections to who spoke when."""

from collections.abc import Sequence

from voicelab_gui.core.errors import InputError
from voicelab_gui.recordings.analysis import (
    RecordingAnalysis,
    SpeakerSegment,
    list_speakers,
    sort_segments,
)
from voicelab_gui.recordings.call_storage import recompute_findings
from voicelab_gui.recordings.sources import AGENT_NAME_PATTERN
from voicelab_gui.util.text import quote_names


def choose_agent(named: str, speakers: Sequence[str]) -> tuple[str, bool]:
    """The speaker, and whether that is a guess. `speakers` are in the order they first speak."""
    if not (wanted := named.strip().casefold()):
        marks = {each: len(AGENT_NAME_PATTERN.findall(each)) for each in speakers}
        likely = [each for each in speakers if marks[each] == max(1, *marks.values())]
        return (likely[0], False) if len(likely) == 1 else (speakers[0], True)
    sides = {"1": "left", "2": "right", "left": "channel 1", "right": "channel 2"}
    for name in (wanted, sides.get(wanted), f"speaker {wanted}", f"channel {wanted}"):
        for each in speakers:
            if each.casefold() == name:
                return each, False
    if wanted.isdecimal() and 1 <= int(wanted) <= len(speakers):
        return speakers[int(wanted) - 1], False
    raise InputError(
        f'No speaker is called "{named}". The agent is one of {quote_names(speakers)}.'
    )


def set_agent_speaker(analysis: RecordingAnalysis, speaker: str) -> RecordingAnalysis:
    return recompute_findings(
        analysis.model_copy(update={"agent": speaker, "agent_is_guess": False})
    )


def replace_segment(
    analysis: RecordingAnalysis, old: SpeakerSegment | None, *new: SpeakerSegment
) -> RecordingAnalysis:
    """Raises InputError."""
    segments = sort_segments([*(each for each in analysis.segments if each is not old), *new])
    if analysis.agent not in (*list_speakers(segments), *analysis.silent):
        raise InputError("The agent would have nothing left. Choose another as the agent first.")
    return recompute_findings(
        analysis.model_copy(update={"segments": segments, "is_corrected": True})
    )


def resize_segment(segment: SpeakerSegment, start: float, end: float) -> SpeakerSegment:
    """It keeps the words that are inside its new edges."""
    words = tuple(word for word in segment.words if start <= (word.start + word.end) / 2 < end)
    return SpeakerSegment(
        speaker=segment.speaker, start=round(start, 3), end=round(end, 3), words=words
    )
