"""How a recording is analysed. The thresholds have Replay's names and defaults."""

from typing import Literal, Self

from pydantic import Field, model_validator

from voicelab_gui.config.models.base import ADVANCED, LONG_TEXT, Config, make_validation_error


class FindingThresholds(Config):
    latency_threshold: float = Field(
        2, gt=0, title="Slow reply or pause (s)", description="A gap this long is flagged."
    )
    overlap_threshold: float = Field(
        0.2, ge=0, title="Overlap (s)", description="A shorter one is passed over."
    )
    min_n: int = Field(1, ge=1, le=50, title="Shortest repeat (words)", json_schema_extra=ADVANCED)
    max_n: int = Field(10, ge=1, le=50, title="Longest repeat (words)", json_schema_extra=ADVANCED)
    latency_window: float = Field(
        5, ge=0, le=60, title="Heard around a gap (s)", json_schema_extra=ADVANCED
    )
    overlap_window: float = Field(
        5, ge=0, le=60, title="Heard around an overlap (s)", json_schema_extra=ADVANCED
    )
    repetition_window: float = Field(
        3, ge=0, le=60, title="Heard around a repeat (s)", json_schema_extra=ADVANCED
    )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.min_n > self.max_n:
            raise make_validation_error(
                "The shortest repeat is longer than the longest. Swap them."
            )
        return self


class AnalysisOptions(FindingThresholds):
    speakers: int | None = Field(
        None,
        ge=1,
        le=8,
        title="Speakers",
        description="In a mono recording. Empty works it out; giving it is safer.",
    )
    agent: str = Field(
        "",
        title="The agent is",
        description="A speaker's name or number, left or right. Empty takes the first to speak.",
    )
    transcript: bool = Field(
        True, title="Transcribe", description="Repeats need it. Timing alone is far quicker."
    )
    diarizer: Literal["local", "pyannote"] = Field(
        "local",
        title="Tell voices apart",
        description="For mono. pyannote uploads the recording to pyannote.ai, with your key.",
    )
    criterion: str = Field(
        "",
        title="Criterion about tone",
        description="For the audio judge, such as: The agent stays calm and warm.",
        json_schema_extra=LONG_TEXT | ADVANCED,
    )

    def thresholds(self) -> FindingThresholds:
        return FindingThresholds(**self.model_dump(include=set(FindingThresholds.model_fields)))
