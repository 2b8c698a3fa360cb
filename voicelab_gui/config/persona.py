"""Who the simulated caller is."""

from typing import Annotated, Literal

from pydantic import Field

from voicelab_gui.config.base import ADVANCED, HIDDEN, LONG_TEXT, Document
from voicelab_gui.config.references import OrFile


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
    traits: list[str] = Field([], title="Traits", description="A word or two each.")
    mood: str = Field(
        "", title="Mood", examples=["neutral", "happy", "frustrated", "angry", "confused"]
    )
    style: str = Field(
        "", title="Way of speaking", examples=["casual", "formal", "curt", "verbose", "friendly"]
    )
    role: str = Field(
        "", title="Role", description="Such as hotel receptionist.", json_schema_extra=ADVANCED
    )
    background: str = Field("", title="Background", json_schema_extra=LONG_TEXT | ADVANCED)
    voice: str | None = Field(
        None,
        title="Voice",
        description="Replaces the suite's caller voice in spoken calls.",
        json_schema_extra=ADVANCED,
    )


PersonaOrFile = Annotated[Persona, OrFile("persona")]
