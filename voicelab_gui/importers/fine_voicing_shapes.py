"""The shapes of Fine Voicing's files, once their keys have been taken out."""

# Pydantic copies these defaults for each object.
# ruff: noqa: RUF012

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from voicelab_gui.config.base import Text
from voicelab_gui.importers.shapes import ANY_CASE, SPEAKER, OpenShape, Shape, field_of, keys_of

MOST_EXCHANGES = 499


class VoiceModel(Shape):
    provider: Annotated[str, ANY_CASE] = "openai"
    model: str = ""
    voice: str = ""


class Case(Shape):
    voice_model: VoiceModel
    instructions: Text
    test_mode: Annotated[Literal["text", "tts"], ANY_CASE] | None = None
    turns: int = Field(ge=0, le=MOST_EXCHANGES)
    language: str = ""

    @field_validator("instructions", mode="before")
    @classmethod
    def _joined(cls, value: Any) -> Any:
        is_lines = isinstance(value, list) and all(isinstance(line, str) for line in value)
        return "\n".join(value) if is_lines else value


class ModelBlock(Shape):
    provider: Annotated[str, ANY_CASE] = "openai"
    model: str = ""
    system_prompt_path: str = ""


class Generator(Shape):
    generation_prompt: ModelBlock | None = None
    next_message: ModelBlock | None = None


class Evaluator(Shape):
    conversation: ModelBlock | None = None
    information_extraction: ModelBlock | None = None
    conversation_continuation: ModelBlock | None = None


class Folders(Shape):
    dir: str = ""
    results_dir: str = "test-results"


class Settings(Shape):
    conversation_generator: Generator = Field(default_factory=Generator)
    conversation_evaluator: Evaluator = Field(default_factory=Evaluator)
    test_suite: Folders = Field(default_factory=Folders)

    @field_validator("conversation_generator", mode="before")
    @classmethod
    def _earliest_generator(cls, value: Any) -> Any:
        return {"generation_prompt": value} if _is_block(value) else value

    @field_validator("conversation_evaluator", mode="before")
    @classmethod
    def _earliest_evaluator(cls, value: Any) -> Any:
        return {"conversation": value} if _is_block(value) else value


def _is_block(value: Any) -> bool:
    return not keys_of(value).isdisjoint(ModelBlock.model_fields)


class Message(OpenShape):
    role: Annotated[Literal["user", "assistant", "system"], SPEAKER]
    content: str = ""


class Mark(OpenShape):
    score: float = Field(ge=1, le=5)
    explanation: str = ""


class Marks(OpenShape):
    evaluation: list[Mark] = []


class Evaluation(OpenShape):
    conversation: Marks = Field(default_factory=Marks)
    information: Any = ""

    @field_validator("conversation", mode="before")
    @classmethod
    def _unwrapped(cls, value: Any) -> Any:
        """A model writes this part, and does not always wrap its list."""
        is_bare = isinstance(value, list) or field_of(value, "score") is not None
        return {"evaluation": value if isinstance(value, list) else [value]} if is_bare else value


class Result(OpenShape):
    conversation: list[Message] = Field(min_length=1)
    evaluation: Evaluation = Field(default_factory=Evaluation)
