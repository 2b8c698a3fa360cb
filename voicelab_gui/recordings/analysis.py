"""The analysis of one recording, which is stored as analysis.json in the call's folder."""

from collections.abc import Iterable
from operator import not_
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from voicelab_gui.analysis.spans import sort_spans
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Speaker, Usage
from voicelab_gui.recordings.options import FindingThresholds
from voicelab_gui.util.files import write_atomically
from voicelab_gui.util.text import format_duration

FindingKind = Literal["slow_response", "pause", "overlap", "repetition"]
FindingLabel = Literal["natural", "unnatural"]
DiarizationMethod = Literal["channels", "local", "rttm", "pyannote", "one_speaker"]
LABELLED_BY_RULES = "rules"
FINDING_KIND_NAMES: dict[FindingKind, str] = {
    "slow_response": "Slow reply",
    "pause": "Pause",
    "overlap": "Overlap",
    "repetition": "Repetition",
}
_METHOD_DESCRIPTIONS: dict[DiarizationMethod, str] = {
    "channels": "Each speaker has a separate channel.",
    "local": "An embedded model identified the speakers.",
    "rttm": "The speakers were read from a segment file.",
    "pyannote": "pyannote.ai identified the speakers.",
    "one_speaker": "All speech was assigned to one speaker.",
}


class TimedWord(BaseModel, frozen=True):
    """A transcribed word, with its start and end in seconds."""

    text: str
    """The word, with a leading space if its language puts spaces between words."""
    start: float
    end: float


class SpeakerSegment(BaseModel, frozen=True):
    """A continuous stretch of speech by one speaker, with its start and end in seconds."""

    speaker: str
    start: float
    end: float
    words: tuple[TimedWord, ...] = ()
    has_sibilant_start: bool = Field(default=False, exclude_if=not_)
    """Whether the segment is brief, and begins with a sibilant such as "s"."""

    @property
    def text(self) -> str:
        """The segment's transcript, which is empty if the segment has no transcribed words."""
        return "".join(word.text for word in self.words).strip()


class Finding(BaseModel, frozen=True):
    """A slow reply, pause, overlap or repeat in a recording, with its start and end in seconds."""

    kind: FindingKind
    start: float
    end: float
    speaker: str | None
    """The speaker who caused the finding, or None for an overlap in which two began at once."""
    others: tuple[str, ...] = ()
    """The speaker before a slow reply, or the speakers who were interrupted in an overlap."""
    everyone: tuple[str, ...] = ()
    """All the speakers who took part in an overlap."""
    text: str = ""
    """The phrase that was repeated."""
    words: int = 0
    """The number of words in the repeated phrase."""
    count: int = 0
    """How many times the repeated phrase was said."""
    label: FindingLabel | None = None
    reason: str = ""
    labelled_by: str = LABELLED_BY_RULES
    """The name of the audio judge's model, or "rules" if the built-in rules gave the label."""
    reply: str = ""
    """The audio judge's full reply, if the audio judge gave the label."""

    @property
    def seconds(self) -> float:
        return round(self.end - self.start, 3)

    @property
    def identity(self) -> tuple[object, ...]:
        """A key that recognises the same pause, overlap or other finding after a new analysis.

        The key leaves out whether the finding was labelled natural or unnatural.
        """
        return self.kind, self.start, self.end, self.speaker, self.others, self.text

    def __str__(self) -> str:
        others = " and ".join(self.others)
        duration = format_duration(self.seconds)
        match self.kind:
            case "repetition":
                return f'{self.speaker} says "{self.text}" {self.count} times'
            case "slow_response":
                return f"{self.speaker} answers {others} after {duration}"
            case "pause":
                return f"{self.speaker} pauses for {duration}"
            case "overlap":
                if self.speaker:
                    return f"{self.speaker} talks over {others} for {duration}"
                return f"{' and '.join(self.everyone)} talk at once for {duration}"


class RecordingAnalysis(BaseModel, frozen=True):
    """The speakers, speech segments and findings of one recording."""

    version: Literal[1] = 1
    source: str
    duration: float
    method: DiarizationMethod
    sees_overlaps: bool
    """Whether the method that identified the speakers can detect overlapping speech."""
    is_transcribed: bool = False
    language: str = "en"
    agent: str
    agent_is_guess: bool = False
    is_corrected: bool = False
    """Whether the user has edited the segments."""
    thresholds: FindingThresholds
    segments: list[SpeakerSegment]
    silent: list[str] = []
    """The speakers who have a separate channel or file that contains no speech."""
    tracks: dict[Speaker, str] = {}
    """The names of the speakers whose audio is stored in caller.wav and agent.wav."""
    findings: list[Finding] = []
    sounds: list[SpeakerSegment] = []
    """The sounds that are not speech, such as hold music, each with the speaker of its channel."""
    doubt: str = ""
    """Why the split between the speakers may be wrong, or "" if it can be trusted."""
    warnings: list[str] = []
    usage: list[Usage] = []

    @property
    def speakers(self) -> list[str]:
        """The speakers in the order in which they first speak, followed by any silent speakers."""
        return list(dict.fromkeys((*list_speakers(self.segments), *self.silent)))

    @property
    def speaker_doubt(self) -> str:
        """A message that says why nothing can be scored by speaker, or "" if it can."""
        if not self.doubt or self.is_corrected:
            return ""
        if self.method == "channels":
            return f"It is not certain who spoke when. {self.doubt}"
        return (
            f"It is not certain who spoke when. {self.doubt} Set the number of speakers, correct "
            "the speakers in the window, or use a recording with a channel for each speaker."
        )

    def get_findings(self, kind: FindingKind) -> list[Finding]:
        return [finding for finding in self.findings if finding.kind == kind]

    def can_detect(self, kind: FindingKind) -> bool:
        """Return whether a kind of finding, such as "overlap", can be detected in this recording.

        For example, repeated phrases cannot be detected without a transcript. In that case an empty
        list of findings does not mean that nothing was repeated.
        """
        return {
            "overlap": self.sees_overlaps,
            "repetition": self.is_transcribed,
            "slow_response": len(self.speakers) > 1,
            "pause": True,
        }[kind]

    def get_clip_window(self, finding: Finding) -> tuple[float, float]:
        """Return the start and end, in seconds, of a finding plus a margin on each side.

        An audio model listens to this clip to judge whether the pause, overlap or repeat is
        natural.
        """
        margin = {
            "slow_response": self.thresholds.latency_window,
            "pause": self.thresholds.latency_window,
            "overlap": self.thresholds.overlap_window,
            "repetition": self.thresholds.repetition_window,
        }[finding.kind]
        start = max(0.0, finding.start - margin)
        end = min(self.duration, finding.end + margin)
        return round(start, 3), round(end, 3)

    @property
    def speaker_summary(self) -> str:
        """A message that says how the speakers were identified, and which is the agent."""
        sentences = [_METHOD_DESCRIPTIONS[self.method]]
        if self.is_corrected:
            sentences.append("The segments were then corrected by hand.")
        if self.agent_is_guess:
            sentences.append(f"The agent is assumed to be {self.agent}, who speaks first.")
        else:
            sentences.append(f"The agent is {self.agent}.")
        return " ".join(sentences)

    def save(self, call_folder: Path) -> None:
        """Write the analysis to analysis.json in a call's folder."""
        write_atomically(call_folder / "analysis.json", self.model_dump_json() + "\n")

    @classmethod
    def load(cls, call_folder: Path) -> "RecordingAnalysis | None":
        """Read the analysis in a call's folder, or return None if the call is not a recording.

        Raises InputError if the file is damaged.
        """
        path = call_folder / "analysis.json"
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError):
            raise InputError(f"{path} is damaged, or was written by a newer Voice Lab.") from None


def list_speakers(segments: Iterable[SpeakerSegment]) -> list[str]:
    """Return the speakers' names in the order in which they first speak."""
    return list(dict.fromkeys(segment.speaker for segment in sort_spans(segments)))


def merge_spans_into_segments(
    speaker: str, spans: Iterable[tuple[float, float]], gap: float
) -> list[SpeakerSegment]:
    """Convert one speaker's spans of speech into segments, joining spans less than `gap` apart."""
    merged: list[list[float]] = []
    for start, end in sorted(spans):
        if merged and start - merged[-1][1] < gap:
            merged[-1][1] = max(merged[-1][1], end)
        else:
            merged.append([start, end])
    return [
        SpeakerSegment(speaker=speaker, start=round(start, 3), end=round(end, 3))
        for start, end in merged
    ]
