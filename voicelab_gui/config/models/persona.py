"""Who the simulated caller is."""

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
    """Who the simulated caller is, and how they talk."""

    KIND = "persona"

    kind: Literal["persona"] = Field("persona", json_schema_extra=HIDDEN)
    description: str = Field(
        "",
        title="Description",
        description="Who this person is, and what their day is like.",
        json_schema_extra=LONG_TEXT,
    )
    traits: list[str] = Field(
        [],
        title="Traits",
        description="A word or two each, with commas between.",
        json_schema_extra=WORD_LIST,
    )
    mood: str = Field(
        "",
        title="Mood",
        description="Choose one, or write your own.",
        examples=["neutral", "happy", "frustrated", "angry", "confused"],
    )
    style: str = Field(
        "",
        title="Way of speaking",
        description="Choose one, or write your own.",
        examples=["casual", "formal", "curt", "verbose", "friendly"],
    )
    language: str = Field(
        "",
        title="Language",
        description="Its code. It replaces the suite's language in this caller's calls.",
        examples=[*LANGUAGE_EXAMPLES],
    )
    voice: str | None = Field(
        None,
        title="Voice",
        description="Replaces the suite's caller voice in spoken calls.",
        examples=["en_US-john-medium", "en_US-ljspeech-medium", "en_GB-cori-high"],
        json_schema_extra={"x-widget": "voice"},
    )
    speaking_rate: float = Field(
        1,
        ge=0.5,
        le=2,
        title="Speaking rate",
        description="1 is the voice's own pace, and 2 is twice as fast.",
        json_schema_extra={"x-widget": "slider"},
    )
    patience: Literal["low", "medium", "high"] = Field(
        "medium",
        title="Patience",
        description="The caller gives up after saying the same thing 2, 3 or 5 times.",
    )
    interrupts: HabitFrequency = Field(
        "never", title="Interrupts", description="Cuts in on the agent, in spoken calls."
    )
    backchannels: HabitFrequency = Field(
        "never",
        title='Says "mm-hm"',
        description="While the agent speaks.",
        json_schema_extra=ADVANCED,
    )
    pauses: HabitFrequency = Field(
        "never", title="Pauses", description="Stops in mid-sentence.", json_schema_extra=ADVANCED
    )
    goes_silent: HabitFrequency = Field(
        "never",
        title="Goes silent",
        description="Says nothing for a time.",
        json_schema_extra=ADVANCED,
    )
    talks_aside: HabitFrequency = Field(
        "never",
        title="Talks aside",
        description="To somebody in the room.",
        json_schema_extra=ADVANCED,
    )
    role: str = Field(
        "", title="Role", description="Such as hotel receptionist.", json_schema_extra=ADVANCED
    )
    background: str = Field(
        "",
        title="Background",
        description="Their history, where it bears on a call.",
        json_schema_extra=LONG_TEXT | ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_language_problems(self.language)

    @property
    def language_code(self) -> str | None:
        return parse_language_code(self.language)


PersonaOrFile = Annotated[Persona, OrFile("persona")]
