"""Builds speaker segments and analyses for tests that need no audio."""

from voicelab_gui.recordings.analysis import RecordingAnalysis, SpeakerSegment, TimedWord
from voicelab_gui.recordings.call_storage import recompute_findings
from voicelab_gui.recordings.options import FindingThresholds


def segment(speaker, start, end, text=""):
    """Return a segment whose words are spread evenly over its length."""
    step = (end - start) / max(1, len(text.split()))
    words = [
        TimedWord(text=f" {word}", start=start + index * step, end=start + (index + 1) * step)
        for index, word in enumerate(text.split())
    ]
    return SpeakerSegment(speaker=speaker, start=start, end=end, words=words)


def analyse(segments, **thresholds):
    """Return the analysis of a 99-second recording in which the speaker "a" is the agent."""
    analysis = RecordingAnalysis(
        source="call.wav",
        duration=99,
        method="channels",
        sees_overlaps=True,
        is_transcribed=any(part.words for part in segments),
        agent="a",
        thresholds=FindingThresholds(**thresholds),
        segments=segments,
    )
    return recompute_findings(analysis)
