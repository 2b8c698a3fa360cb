"""Defines a persona, which describes the person that a simulated caller plays."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import Field

from voicelab_gui.config.models.base import (
    ADVANCED,
    HIDDEN,
    LONG_TEXT,
    WORD_LIST,
    Document,
    FieldProblem,
)
from voicelab_gui.config.models.language import LANGUAGE_EXAMPLES, find_language_problems
from voicelab_gui.config.models.references import OrFile
from voicelab_gui.util.languages import parse_language_code

HabitFrequency = Literal["never", "sometimes", "often"]


class Persona(Document):
    """The person that a simulated caller plays, and how that person talks."""

    KIND = "persona"

    kind: Literal["persona"] = Field("persona", json_schema_extra=HIDDEN)
    description: str = Field(
        "",
        title="Description",
        description="Describe who this person is and what situation they are in.",
        json_schema_extra=LONG_TEXT,
    )
    traits: list[str] = Field(
        [],
        title="Traits",
        description='List personality traits, separated by commas, such as "impatient, forgetful".',
        json_schema_extra=WORD_LIST,
    )
    mood: str = Field(
        "",
        title="Mood",
        description="The caller is in this mood during the call. Choose a mood or type your own.",
        examples=["neutral", "happy", "frustrated", "angry", "confused"],
    )
    style: str = Field(
        "",
        title="Speaking style",
        description="The caller talks in this style. Choose a style or type your own.",
        examples=["casual", "formal", "curt", "verbose", "friendly"],
    )
    language: str = Field(
        "",
        title="Language",
        description="The caller speaks this language instead of the suite's language. Enter a "
        "code such as es or pt-BR.",
        examples=[*LANGUAGE_EXAMPLES],
    )
    voice: str | None = Field(
        None,
        title="Voice",
        description="In voice calls, the caller speaks with this voice instead of the suite's "
        "caller voice.",
        examples=["en_US-john-medium", "en_US-ljspeech-medium", "en_GB-cori-high"],
        json_schema_extra={"x-widget": "voice"},
    )
    speaking_rate: float = Field(
        1,
        ge=0.5,
        le=2,
        title="Speaking rate",
        description="This sets how fast the caller speaks: 1 is normal speed, and 2 is twice as "
        "fast.",
        json_schema_extra={"x-widget": "slider"},
    )
    patience: Literal["low", "medium", "high"] = Field(
        "medium",
        title="Patience",
        description="A caller who has to keep repeating themselves gives up and hangs up. This "
        "happens once they have said something twice (low), 3 times (medium) or 5 "
        "times (high).",
    )
    interrupts: HabitFrequency = Field(
        "never",
        title="Interruptions",
        description="This sets how often the caller interrupts the agent in voice calls.",
    )
    backchannels: HabitFrequency = Field(
        "never",
        title="Backchannels",
        description='This sets how often the caller says "mm-hm" or similar while the agent is '
        "speaking.",
        json_schema_extra=ADVANCED,
    )
    pauses: HabitFrequency = Field(
        "never",
        title="Pauses",
        description="This sets how often the caller pauses in the middle of a sentence.",
        json_schema_extra=ADVANCED,
    )
    goes_silent: HabitFrequency = Field(
        "never",
        title="Silences",
        description="This sets how often the caller stays silent for a while instead of replying.",
        json_schema_extra=ADVANCED,
    )
    talks_aside: HabitFrequency = Field(
        "never",
        title="Side conversations",
        description="This sets how often the caller speaks to someone else in the room.",
        json_schema_extra=ADVANCED,
    )
    role: str = Field(
        "",
        title="Role",
        description="Enter this person's job or role, such as hotel receptionist.",
        json_schema_extra=ADVANCED,
    )
    background: str = Field(
        "",
        title="Background",
        description="Describe any of this person's history that is relevant to the call.",
        json_schema_extra=LONG_TEXT | ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_language_problems(self.language)

    @property
    def language_code(self) -> str | None:
        return parse_language_code(self.language)


PersonaOrFile = Annotated[Persona, OrFile("persona")]
