"""The settings for analysing a recording.

The thresholds have the same names and defaults as in Replay, another tool that analyses calls.
"""

from typing import Literal, Self

from pydantic import Field, model_validator

from voicelab_gui.config.models.base import ADVANCED, LONG_TEXT, Config, make_validation_error


class FindingThresholds(Config, title="Finding thresholds"):
    """The limits that decide which gaps, overlaps and repeats in a recording are reported."""

    latency_threshold: float = Field(
        2,
        gt=0,
        title="Slow reply or pause (s)",
        description="A silence at least this long is reported as a slow reply or a pause.",
    )
    overlap_threshold: float = Field(
        0.2,
        ge=0,
        title="Overlap (s)",
        description="Speakers who talk at once for at least this long are reported as an overlap.",
    )
    min_n: int = Field(
        1,
        ge=1,
        le=50,
        title="Shortest repetition (words)",
        description="A repeated phrase with fewer words than this is not reported.",
        json_schema_extra=ADVANCED,
    )
    max_n: int = Field(
        10,
        ge=1,
        le=50,
        title="Longest repetition (words)",
        description="A repeated phrase with more words than this is not reported.",
        json_schema_extra=ADVANCED,
    )
    latency_window: float = Field(
        5,
        ge=0,
        le=60,
        title="Audio around a silence (s)",
        description="How many seconds before and after a slow reply or pause are sent to the "
        "model that judges whether it sounds natural.",
        json_schema_extra=ADVANCED,
    )
    overlap_window: float = Field(
        5,
        ge=0,
        le=60,
        title="Audio around an overlap (s)",
        description="How many seconds before and after an overlap are sent to the model that "
        "judges whether it sounds natural.",
        json_schema_extra=ADVANCED,
    )
    repetition_window: float = Field(
        3,
        ge=0,
        le=60,
        title="Audio around a repetition (s)",
        description="How many seconds before and after a repeated phrase are sent to the model "
        "that judges whether it sounds natural.",
        json_schema_extra=ADVANCED,
    )

    @model_validator(mode="after")
    def _check_repeat_lengths(self) -> Self:
        if self.min_n > self.max_n:
            raise make_validation_error(
                "The shortest repetition is longer than the longest repetition. "
                "Swap the two values."
            )
        return self


class AnalysisOptions(FindingThresholds, title="Analysis options"):
    """The settings for analysing a recording: speakers, transcription and thresholds."""

    speakers: int | None = Field(
        None,
        ge=1,
        le=8,
        title="Number of speakers",
        description=(
            "How many people speak in a mono recording. "
            "If this is empty, Voice Lab estimates the number, which is less reliable."
        ),
    )
    agent: str = Field(
        "",
        title="Agent's speaker",
        description=(
            'Which speaker is the agent: a name, a number, "left" or "right". If this is empty, '
            'the agent is the speaker with a name such as "agent" or "bot", or else the first to '
            "speak."
        ),
    )
    transcript: bool = Field(
        True,
        title="Transcribe",
        description=(
            "A transcript is needed to find repeated phrases. "
            "Without it, only timing is analysed, which is much faster."
        ),
    )
    diarizer: Literal["local", "pyannote"] = Field(
        "local",
        title="Speaker identification",
        description=(
            'How the speakers in a mono recording are told apart. "local" runs on this machine. '
            '"pyannote" uploads the recording to pyannote.ai, using your API key.'
        ),
    )
    criterion: str = Field(
        "",
        title="Tone criterion",
        description=(
            "A statement about the call's tone for the audio judge to check, "
            "such as: The agent stays calm and warm."
        ),
        json_schema_extra=LONG_TEXT | ADVANCED,
    )

    def thresholds(self) -> FindingThresholds:
        """Return only the thresholds, which are stored with each analysis."""
        return FindingThresholds(**self.model_dump(include=set(FindingThresholds.model_fields)))
