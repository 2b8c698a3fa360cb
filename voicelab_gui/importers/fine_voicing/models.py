"""Models of Fine Voicing's files. They have no API key fields, because keys are removed first."""

# Mutable defaults are safe here, because pydantic copies them for each object.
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
    """The provider, model and voice of the agent in a Fine Voicing test case."""

    provider: Annotated[str, CASE_INSENSITIVE] = "openai"
    model: str = ""
    voice: str = ""


class FineVoicingCase(ImportModel):
    """A Fine Voicing test case: an agent, its instructions and the length of the call."""

    voice_model: FineVoicingVoiceModel
    instructions: NonBlankText
    test_mode: Annotated[Literal["text", "tts"], CASE_INSENSITIVE] | None = None
    turns: int = Field(ge=0, le=MAX_EXCHANGES)
    language: str = ""

    @field_validator("instructions", mode="before")
    @classmethod
    def _join_lines(cls, value: Any) -> Any:
        is_lines = isinstance(value, list) and all(isinstance(line, str) for line in value)
        return "\n".join(value) if is_lines else value


class FineVoicingModelBlock(ImportModel):
    """The model and prompt file that Fine Voicing uses for one task."""

    provider: Annotated[str, CASE_INSENSITIVE] = "openai"
    model: str = ""
    system_prompt_path: str = ""


class FineVoicingGenerator(ImportModel):
    """Fine Voicing's settings for inventing a caller and writing the caller's messages."""

    generation_prompt: FineVoicingModelBlock | None = None
    next_message: FineVoicingModelBlock | None = None


class FineVoicingEvaluator(ImportModel):
    """Fine Voicing's settings for judging a conversation."""

    conversation: FineVoicingModelBlock | None = None
    information_extraction: FineVoicingModelBlock | None = None
    conversation_continuation: FineVoicingModelBlock | None = None


class FineVoicingFolders(ImportModel):
    """The folders that contain a Fine Voicing project's test cases and results."""

    dir: str = ""
    results_dir: str = "test-results"


class FineVoicingSettings(ImportModel):
    """The contents of Fine Voicing's `config.json`."""

    conversation_generator: FineVoicingGenerator = Field(default_factory=FineVoicingGenerator)
    conversation_evaluator: FineVoicingEvaluator = Field(default_factory=FineVoicingEvaluator)
    test_suite: FineVoicingFolders = Field(default_factory=FineVoicingFolders)

    @field_validator("conversation_generator", mode="before")
    @classmethod
    def _upgrade_generator(cls, value: Any) -> Any:
        """Convert the "generator" settings from Fine Voicing's earliest format.

        That format gave the AI model and prompt directly, not under "generation_prompt".
        """
        return {"generation_prompt": value} if _is_model_block(value) else value

    @field_validator("conversation_evaluator", mode="before")
    @classmethod
    def _upgrade_evaluator(cls, value: Any) -> Any:
        """Convert the "evaluator" settings from Fine Voicing's earliest format.

        That format gave the AI model and prompt directly, not under "conversation".
        """
        return {"conversation": value} if _is_model_block(value) else value


def _is_model_block(value: Any) -> bool:
    return not get_normalised_keys(value).isdisjoint(FineVoicingModelBlock.model_fields)


class FineVoicingMessage(LenientImportModel):
    """One message in the conversation of a Fine Voicing result."""

    role: Annotated[Literal["user", "assistant", "system"], NORMALISED_ROLE]
    content: str = ""


class FineVoicingScore(LenientImportModel):
    """Fine Voicing's rating of one agent reply, from 1 to 5."""

    score: float = Field(ge=1, le=5)
    explanation: str = ""


class FineVoicingScores(LenientImportModel):
    """Fine Voicing's ratings of all the agent's replies in a conversation."""

    evaluation: list[FineVoicingScore] = []


class FineVoicingEvaluation(LenientImportModel):
    """The ratings in a Fine Voicing result, and the information that the agent collected."""

    conversation: FineVoicingScores = Field(default_factory=FineVoicingScores)
    information: Any = ""

    @field_validator("conversation", mode="before")
    @classmethod
    def _accept_bare_scores(cls, value: Any) -> Any:
        """Wrap a list of ratings, or a single rating, in the expected `{"evaluation": [...]}`.

        A language model writes this field, so its shape varies.
        """
        if isinstance(value, list):
            return {"evaluation": value}
        return {"evaluation": [value]} if get_field(value, "score") is not None else value


class FineVoicingResult(LenientImportModel):
    """A Fine Voicing result file: one conversation and its evaluation."""

    conversation: list[FineVoicingMessage] = Field(min_length=1)
    evaluation: FineVoicingEvaluation = Field(default_factory=FineVoicingEvaluation)
