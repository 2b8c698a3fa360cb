"""Line conditions: noise, packet loss and other changes to the audio that the agent hears."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import (
    ADVANCED,
    Config,
    ExistingFile,
    FieldProblem,
    NonBlankText,
    describe_field,
    find_audio_problems,
)


class LineCondition(Config):
    """Noise, packet loss and other changes to the caller's audio before the agent hears it.

    A line condition that has only a name leaves the audio unchanged.
    """

    name: NonBlankText = Field(
        title="Name", description="This name identifies the line condition in results."
    )
    noise: Literal["none", "white", "street", "hum", "babble"] = Field(
        "none",
        title="Background noise",
        description="This noise plays behind the caller for the whole call.",
    )
    snr_db: float = Field(
        15,
        ge=-10,
        le=60,
        title="Signal-to-noise ratio (dB)",
        description="The caller's speech is this many decibels louder than the background noise.",
    )
    telephone: bool = Field(
        False,
        title="Telephone quality",
        description="The caller's audio is reduced to telephone quality (8 kHz μ-law).",
    )
    packet_loss: float = Field(
        0,
        ge=0,
        le=50,
        title="Packet loss (%)",
        description="This percentage of the caller's audio is lost in bursts, which the agent "
        "hears as gaps.",
    )
    second_talker: bool = Field(
        False, title="Background speaker", description="Another person talks near the caller."
    )
    volume_db: float = Field(
        0,
        ge=-60,
        le=20,
        title="Volume change (dB)",
        description="The caller's volume changes by this many decibels. For example, -20 sounds "
        "like a caller who is far from the phone.",
    )
    jitter_ms: float = Field(
        0,
        ge=0,
        le=500,
        title="Jitter (ms)",
        description="The delay of audio packets varies by this much. As on an internet call, a "
        "packet that is over 40 ms late is dropped, and substitute audio fills the "
        "gap.",
        json_schema_extra=ADVANCED,
    )
    burst_ms: float = Field(
        60,
        ge=20,
        le=2000,
        title="Packet loss burst length (ms)",
        description="Each burst of packet loss lasts this long on average.",
        json_schema_extra=ADVANCED,
    )
    noise_file: ExistingFile | None = Field(
        None,
        title="Background noise file",
        description="This recording is played in a loop instead of the built-in background noise.",
        json_schema_extra=ADVANCED,
    )
    talker_file: ExistingFile | None = Field(
        None,
        title="Background speaker file",
        description="This recording is played in a loop as the background speaker.",
        json_schema_extra=ADVANCED,
    )
    talker_below_db: float = Field(
        12,
        ge=-10,
        le=60,
        title="Background speaker level (dB below caller)",
        description="The background speaker is this many decibels quieter than the caller.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_audio_problems("noise_file", self.noise_file)
        yield from find_audio_problems("talker_file", self.talker_file)
        if "snr_db" in self.model_fields_set and self.noise == "none" and not self.noise_file:
            message = "The signal-to-noise ratio has no effect, because there is no noise."
            fix = f"Set {describe_field(LineCondition, 'noise')}."
            yield FieldProblem(("noise",), message, fix, "warning")
