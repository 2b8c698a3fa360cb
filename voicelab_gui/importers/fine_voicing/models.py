"""The shapes of Fine Voicing's files, once their keys have been taken out."""

# Pydantic copies these defaults for each object.
# ruff: noqa: RUF012

from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from voicelab_gui.config.models.base import NonBlankText
from voicelab_gui.importers.common.models import (
    CASE_INSENSITIVE,
    NORMALISED_ROLE,
    ImportModel,
    LenientImportModel,
    get_field,
    get_normalised_keys,
)

MAX_EXCHANGES = 499


class FineVoicingVoiceModel(ImportModel):
    provider: Annotated[str, CASE_INSENSITIVE] = "openai"
    model: str = ""
    voice: str = ""


class FineVoicingCase(ImportModel):
    voice_model: FineVoicingVoiceModel
    instructions: NonBlankText
    test_mode: Annotated[Literal["text", "tts"], CASE_INSENSITIVE] | None = None
    turns: int = Field(ge=0, le=MAX_EXCHANGES)
    language: str = ""

    @field_validator("instructions", mode="before")
    @classmethod
    def _joined(cls, value: Any) -> Any:
        is_lines = isinstance(value, list) and all(isinstance(line, str) for line in value)
        return "\n".join(value) if is_lines else value


class FineVoicingModelBlock(ImportModel):
    provider: Annotated[str, CASE_INSENSITIVE] = "openai"
    model: str = ""
    system_prompt_path: str = ""


class FineVoicingGenerator(ImportModel):
    generation_prompt: FineVoicingModelBlock | None = None
    next_message: FineVoicingModelBlock | None = None


class FineVoicingEvaluator(ImportModel):
    conversation: FineVoicingModelBlock | None = None
    information_extraction: FineVoicingModelBlock | None = None
    conversation_continuation: FineVoicingModelBlock | None = None


class FineVoicingFolders(ImportModel):
    dir: str = ""
    results_dir: str = "test-results"


class FineVoicingSettings(ImportModel):
    conversation_generator: FineVoicingGenerator = Field(default_factory=FineVoicingGenerator)
    conversation_evaluator: FineVoicingEvaluator = Field(default_factory=FineVoicingEvaluator)
    test_suite: FineVoicingFolders = Field(default_factory=FineVoicingFolders)

    @field_validator("conversation_generator", mode="before")
    @classmethod
    def _earliest_generator(cls, value: Any) -> Any:
        return {"generation_prompt": value} if _is_block(value) else value

    @field_validator("conversation_evaluator", mode="before")
    @classmethod
    def _earliest_evaluator(cls, value: Any) -> Any:
        return {"conversation": value} if _is_block(value) else value


def _is_block(value: Any) -> bool:
    return not get_normalised_keys(value).isdisjoint(FineVoicingModelBlock.model_fields)


class FineVoicingMessage(LenientImportModel):
    role: Annotated[Literal["user", "assistant", "system"], NORMALISED_ROLE]
    content: str = ""


class FineVoicingScore(LenientImportModel):
    score: float = Field(ge=1, le=5)
    explanation: str = ""


class FineVoicingScores(LenientImportModel):
    evaluation: list[FineVoicingScore] = []


class FineVoicingEvaluation(LenientImportModel):
    conversation: FineVoicingScores = Field(default_factory=FineVoicingScores)
    information: Any = ""

    @field_validator("conversation", mode="before")
    @classmethod
    def _unwrapped(cls, value: Any) -> Any:
        """A model writes this part, and does not always wrap its list."""
        is_bare = isinstance(value, list) or get_field(value, "score") is not None
        return {"evaluation": value if isinstance(value, list) else [value]} if is_bare else value


class FineVoicingResult(LenientImportModel):
    conversation: list[FineVoicingMessage] = Field(min_length=1)
    evaluation: FineVoicingEvaluation = Field(default_factory=FineVoicingEvaluation)
