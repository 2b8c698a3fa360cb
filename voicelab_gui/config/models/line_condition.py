"""The state of the line from the caller to the agent."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import (
    ADVANCED,
    Config,
    ExistingFile,
    FieldProblem,
    NonBlankText,
    find_audio_problems,
)


class LineCondition(Config):
    """What the agent has to hear through. With nothing but a name, the line is clean."""

    name: NonBlankText = Field(title="Name", description="Tells it apart in results.")
    noise: Literal["none", "white", "street", "hum", "babble"] = Field(
        "none", title="Noise", description="Behind the caller, for the whole call."
    )
    snr_db: float = Field(
        15,
        ge=-10,
        le=60,
        title="Signal to noise (dB)",
        description="How far the caller's speech stands above the noise.",
    )
    telephone: bool = Field(False, title="Telephone", description="8 kHz μ-law.")
    packet_loss: float = Field(
        0, ge=0, le=50, title="Packet loss (%)", description="Lost in bursts, and heard as gaps."
    )
    second_talker: bool = Field(
        False, title="Second talker", description="Somebody else is talking near the caller."
    )
    volume_db: float = Field(
        0, ge=-60, le=20, title="Volume (dB)", description="-20 is a caller far from the phone."
    )
    jitter_ms: float = Field(
        0,
        ge=0,
        le=500,
        title="Jitter (ms)",
        description="The spread of packets' delays. One that is over 40 ms late is smoothed over.",
        json_schema_extra=ADVANCED,
    )
    burst_ms: float = Field(
        60,
        ge=20,
        le=2000,
        title="Length of a loss (ms)",
        description="On average.",
        json_schema_extra=ADVANCED,
    )
    noise_file: ExistingFile | None = Field(
        None,
        title="Noise of your own",
        description="A recording, looped, in place of the built-in noise.",
        json_schema_extra=ADVANCED,
    )
    talker_file: ExistingFile | None = Field(
        None,
        title="Talker of your own",
        description="A recording, looped, as the second talker.",
        json_schema_extra=ADVANCED,
    )
    talker_below_db: float = Field(
        12,
        ge=-10,
        le=60,
        title="Talker's distance (dB)",
        description="How far the second talker is below the caller.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_audio_problems("noise_file", self.noise_file)
        yield from find_audio_problems("talker_file", self.talker_file)
        if "snr_db" in self.model_fields_set and self.noise == "none" and not self.noise_file:
            yield FieldProblem(
                ("noise",), "There is a level, but no noise.", "Choose one.", "warning"
            )
