"""Finds what a transcript misses in a recording: clicks, fragments of words and other sounds."""

from collections.abc import Mapping, Sequence
from itertools import dropwhile

from voicelab_gui.analysis.spans import find_overlaps
from voicelab_gui.audio.frames import SAMPLE_RATE
from voicelab_gui.audio.sibilance import MAX_FRAGMENT_S, starts_with_sibilant
from voicelab_gui.recordings.analysis import SpeakerSegment
from voicelab_gui.recordings.speech_detection import RecordingTrack, find_other_sounds

MAX_CLICK_S = 0.2
"""A shorter sound with no words is treated as a click, so that it does not start a pause."""


def drop_opening_blips(segments: list[SpeakerSegment]) -> list[SpeakerSegment]:
    """Remove any clicks before the first real speech.

    Otherwise the silence between a click and that speech would be reported as a pause.
    """
    return list(dropwhile(lambda part: part.end - part.start <= MAX_CLICK_S, segments)) or segments


def find_sounds(
    segments: Sequence[SpeakerSegment], tracks: Mapping[str, RecordingTrack]
) -> list[SpeakerSegment]:
    """Return the sounds on each speaker's channel that are not speech."""
    return [
        SpeakerSegment(speaker=name, start=round(start, 3), end=round(end, 3))
        for name, track in tracks.items()
        for start, end in find_other_sounds(
            track, [(part.start, part.end) for part in segments if part.speaker == name]
        )
    ]


def mark_sibilants(
    segments: Sequence[SpeakerSegment], tracks: Mapping[str, RecordingTrack]
) -> list[SpeakerSegment]:
    """Return the segments, setting `has_sibilant_start` on brief ones that start with a hiss."""

    def has_sibilant_start(segment: SpeakerSegment) -> bool:
        seconds = segment.end - segment.start
        return seconds <= MAX_FRAGMENT_S and starts_with_sibilant(
            tracks[segment.speaker].read(
                round(segment.start * SAMPLE_RATE), round(seconds * SAMPLE_RATE)
            )
        )

    return [
        part.model_copy(update={"has_sibilant_start": has_sibilant_start(part)})
        for part in segments
    ]


def may_hide_speech(sounds: Sequence[SpeakerSegment], segments: Sequence[SpeakerSegment]) -> bool:
    """Return whether any sound classed as non-speech might really be an interruption.

    That is possible if the sound starts while another speaker is talking.
    """
    starts = {(sound.speaker, sound.start) for sound in sounds}
    return any(
        (speaker, overlap.start) in starts
        for overlap in find_overlaps([*sounds, *segments])
        for speaker in overlap.joined
    )
