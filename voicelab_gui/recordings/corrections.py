"""Applies the user's choice of agent, and the user's corrections to who spoke when."""

from collections.abc import Sequence

from voicelab_gui.analysis.spans import sort_spans
from voicelab_gui.core.errors import InputError
from voicelab_gui.recordings.analysis import (
    RecordingAnalysis,
    SpeakerSegment,
    list_speakers,
)
from voicelab_gui.recordings.call_storage import recompute_findings
from voicelab_gui.recordings.sources import AGENT_NAME_PATTERN
from voicelab_gui.util.text import quote_names

_CHANNEL_ALIASES = {"1": "left", "2": "right", "left": "channel 1", "right": "channel 2"}


def choose_agent(choice: str, speakers: Sequence[str]) -> tuple[str, bool]:
    """Return which speaker in a recording is the agent, and whether that is only a guess.

    `choice` is a speaker's name or number, "left", "right" or empty. If it is empty, a speaker with
    a name such as "agent" is chosen. If no speaker has such a name, the guess is whoever speaks
    first, which is the first of `speakers`. Raises InputError if no speaker matches `choice`.
    """
    if not (wanted := choice.strip().casefold()):
        counts = {speaker: len(AGENT_NAME_PATTERN.findall(speaker)) for speaker in speakers}
        likely = [speaker for speaker in speakers if counts[speaker] == max(1, *counts.values())]
        return (likely[0], False) if len(likely) == 1 else (speakers[0], True)
    for name in (wanted, _CHANNEL_ALIASES.get(wanted), f"speaker {wanted}", f"channel {wanted}"):
        for speaker in speakers:
            if speaker.casefold() == name:
                return speaker, False
    if wanted.isdecimal() and 1 <= int(wanted) <= len(speakers):
        return speakers[int(wanted) - 1], False
    raise InputError(
        f'The recording has no speaker called "{choice}". '
        f"Choose which of its speakers is the agent: {quote_names(speakers)}."
    )


def set_agent_speaker(analysis: RecordingAnalysis, speaker: str) -> RecordingAnalysis:
    """Return the analysis with `speaker` as the agent, and with its findings updated."""
    return recompute_findings(
        analysis.model_copy(update={"agent": speaker, "agent_is_guess": False})
    )


def replace_segment(
    analysis: RecordingAnalysis, old: SpeakerSegment | None, *new: SpeakerSegment
) -> RecordingAnalysis:
    """Return the analysis with the segment `old` replaced by `new`, and its findings updated.

    With no `old`, segments are only added. With no `new`, `old` is only removed. Raises InputError
    if the agent would have no speech left.
    """
    unchanged = (segment for segment in analysis.segments if segment is not old)
    segments = sort_spans([*unchanged, *new])
    if analysis.agent not in (*list_speakers(segments), *analysis.silent):
        raise InputError(
            "This change would leave the agent with no speech. "
            "Choose another speaker as the agent first."
        )
    return recompute_findings(
        analysis.model_copy(update={"segments": segments, "is_corrected": True})
    )


def resize_segment(segment: SpeakerSegment, start: float, end: float) -> SpeakerSegment:
    """Return a segment with a new start and end, keeping only the words that fall inside it.

    A word falls inside if the middle of the word does.
    """
    words = tuple(word for word in segment.words if start <= (word.start + word.end) / 2 < end)
    return SpeakerSegment(
        speaker=segment.speaker, start=round(start, 3), end=round(end, 3), words=words
    )
