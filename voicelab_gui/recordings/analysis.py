"""What is known of one recording. It is kept as analysis.json, beside the call made from it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Speaker, Usage
from voicelab_gui.recordings.options import FindingThresholds
from voicelab_gui.util.files import write_atomically

FindingKind = Literal["slow_response", "pause", "overlap", "repetition"]
FindingLabel = Literal["natural", "unnatural"]
DiarizationMethod = Literal["channels", "local", "rttm", "pyannote", "one_speaker"]
LABELLED_BY_RULES = "rules"
FINDING_KIND_NAMES: dict[FindingKind, str] = {
    "slow_response": "Slow reply",
    "pause": "Pause",
    "overlap": "Overlap",
    "repetition": "Repeat",
}
METHOD_NAMES: dict[DiarizationMethod, str] = {
    "channels": "one to a channel",
    "local": "told apart by a local model",
    "rttm": "from the file of segments",
    "pyannote": "told apart by pyannote.ai",
    "one_speaker": "all speech taken as one person's",
}


class TimedWord(BaseModel, frozen=True):
    text: str
    start: float
    end: float


class SpeakerSegment(BaseModel, frozen=True):
    speaker: str
    start: float
    end: float
    words: tuple[TimedWord, ...] = ()

    @property
    def text(self) -> str:
        """A word brings its own leading space, where its language has them."""
        return "".join(word.text for word in self.words).strip()


class Finding(BaseModel, frozen=True):
    kind: FindingKind
    start: float
    end: float
    speaker: str | None
    """Who kept the other waiting, paused, cut in or repeated. None if two began at once."""
    others: tuple[str, ...] = ()
    """Who spoke before the gap, or was already speaking."""
    everyone: tuple[str, ...] = ()
    """In an overlap."""
    text: str = ""
    words: int = 0
    count: int = 0
    label: FindingLabel | None = None
    reason: str = ""
    labelled_by: str = LABELLED_BY_RULES
    """Or the name of the model that heard it."""
    reply: str = ""
    """That model's whole answer."""

    @property
    def seconds(self) -> float:
        return round(self.end - self.start, 3)

    @property
    def identity(self) -> tuple[object, ...]:
        return self.kind, self.start, self.end, self.speaker, self.others, self.text

    def __str__(self) -> str:
        others, length = " and ".join(self.others), f"{self.seconds:.{1 + (self.seconds < 1)}f} s"
        if self.kind == "repetition":
            return f'{self.speaker} says "{self.text}" {self.count} times'
        if self.kind == "overlap" and not self.speaker:
            return f"{' and '.join(self.everyone)} talk at once for {length}"
        return {
            "slow_response": f"{self.speaker} answers {others} after {length}",
            "pause": f"{self.speaker} pauses for {length}",
            "overlap": f"{self.speaker} talks over {others} for {length}",
        }[self.kind]


class RecordingAnalysis(BaseModel, frozen=True):
    version: Literal[1] = 1
    source: str
    duration: float
    method: DiarizationMethod
    sees_overlaps: bool
    is_transcribed: bool = False
    language: str = "en"
    agent: str
    agent_is_guess: bool = False
    is_corrected: bool = False
    thresholds: FindingThresholds
    segments: list[SpeakerSegment]
    silent: list[str] = []
    """Those with a channel or file of their own, and no speech in it."""
    tracks: dict[Speaker, str] = {}
    """Whose sound caller.wav and agent.wav hold."""
    findings: list[Finding] = []
    warnings: list[str] = []
    usage: list[Usage] = []

    @property
    def speakers(self) -> list[str]:
        return list(dict.fromkeys((*list_speakers(self.segments), *self.silent)))

    def get_findings(self, kind: FindingKind) -> list[Finding]:
        return [each for each in self.findings if each.kind == kind]

    def can_detect(self, kind: FindingKind) -> bool:
        """Where it cannot, finding none says nothing."""
        return {
            "overlap": self.sees_overlaps,
            "repetition": self.is_transcribed,
            "slow_response": len(self.speakers) > 1,
        }.get(kind, True)

    def get_clip_window(self, finding: Finding) -> tuple[float, float]:
        """The clip that a model hears."""
        name = {"overlap": "overlap", "repetition": "repetition"}.get(finding.kind, "latency")
        reach = getattr(self.thresholds, f"{name}_window")
        start, end = max(0.0, finding.start - reach), min(self.duration, finding.end + reach)
        return round(start, 3), round(end, 3)

    @property
    def speaker_summary(self) -> str:
        """How the speakers were found, and how far to trust that."""
        guess = ", taken to be the first to speak" * self.agent_is_guess
        return (
            f"Speakers: {METHOD_NAMES[self.method]}{', then corrected' * self.is_corrected}. "
            f"The agent is {self.agent}{guess}."
        )

    def save(self, call: Path) -> None:
        write_atomically(call / "analysis.json", self.model_dump_json() + "\n")

    @classmethod
    def load(cls, call: Path) -> "RecordingAnalysis | None":
        """None if the call was not made from a recording. Raises InputError."""
        path = call / "analysis.json"
        try:
            return cls.model_validate_json(path.read_bytes())
        except FileNotFoundError:
            return None
        except (OSError, ValidationError):
            raise InputError(f"{path} is damaged, or was written by a newer Voice Lab.") from None


def list_speakers(segments: Iterable[SpeakerSegment]) -> list[str]:
    """In the order in which they first speak."""
    return list(dict.fromkeys(each.speaker for each in sort_segments(segments)))


def sort_segments(segments: Iterable[SpeakerSegment]) -> list[SpeakerSegment]:
    return sorted(segments, key=lambda each: (each.start, each.end))


def merge_spans_into_segments(
    speaker: str, spans: Iterable[tuple[float, float]], gap: float
) -> list[SpeakerSegment]:
    """Spans that are less than `gap` apart become one."""
    joined: list[list[float]] = []
    for start, end in sorted(spans):
        if joined and start - joined[-1][1] < gap:
            joined[-1][1] = max(joined[-1][1], end)
        else:
            joined.append([start, end])
    return [SpeakerSegment(speaker=speaker, start=round(a, 3), end=round(b, 3)) for a, b in joined]
