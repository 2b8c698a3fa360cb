"""Pydantic models for the files of Fine Voicing, another tool for testing voice agents.

They have no API key fields, because keys are removed before a file is validated.
"""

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
    """The agent's provider, AI model and voice in a file of the Fine Voicing testing tool."""

    provider: Annotated[str, CASE_INSENSITIVE] = "openai"
    model: str = ""
    voice: str = ""


class FineVoicingCase(ImportModel):
    """A test case of Fine Voicing, another testing tool whose files are imported.

    It gives an agent, the agent's instructions and the length of the call.
    """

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
    """The language model and prompt file that the Fine Voicing testing tool uses for one task.

    An example of a task is judging a conversation.
    """

    provider: Annotated[str, CASE_INSENSITIVE] = "openai"
    model: str = ""
    system_prompt_path: str = ""


class FineVoicingGenerator(ImportModel):
    """The settings with which Fine Voicing, another testing tool, simulates a caller.

    They cover inventing the caller and writing the caller's messages.
    """

    generation_prompt: FineVoicingModelBlock | None = None
    next_message: FineVoicingModelBlock | None = None


class FineVoicingEvaluator(ImportModel):
    """The settings with which Fine Voicing, another testing tool, judges a conversation."""

    conversation: FineVoicingModelBlock | None = None
    information_extraction: FineVoicingModelBlock | None = None
    conversation_continuation: FineVoicingModelBlock | None = None


class FineVoicingFolders(ImportModel):
    """The folders in which Fine Voicing, another testing tool, keeps test cases and results."""

    dir: str = ""
    results_dir: str = "test-results"


class FineVoicingSettings(ImportModel):
    """The project settings (`config.json`) of Fine Voicing, another testing tool."""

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
    """One message in a conversation that was saved by Fine Voicing, another testing tool."""

    role: Annotated[Literal["user", "assistant", "system"], NORMALISED_ROLE]
    content: str = ""


class FineVoicingScore(LenientImportModel):
    """The rating from 1 to 5 that Fine Voicing, another testing tool, gave one agent reply."""

    score: float = Field(ge=1, le=5)
    explanation: str = ""


class FineVoicingScores(LenientImportModel):
    """The ratings that Fine Voicing, another testing tool, gave a conversation's agent replies."""

    evaluation: list[FineVoicingScore] = []


class FineVoicingEvaluation(LenientImportModel):
    """The assessment of one conversation by Fine Voicing, another testing tool.

    It holds the ratings of the agent's replies, and the information that the agent collected.
    """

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
    """A result file of Fine Voicing, another testing tool: one conversation and its ratings."""

    conversation: list[FineVoicingMessage] = Field(min_length=1)
    evaluation: FineVoicingEvaluation = Field(default_factory=FineVoicingEvaluation)
