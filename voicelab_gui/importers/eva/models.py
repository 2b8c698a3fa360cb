"""The shapes of EVA's datasets and agent files. Only what is carried over is asked for."""

# Pydantic copies these defaults for each object.
# ruff: noqa: RUF012

from typing import Annotated, Any

from pydantic import Field, model_validator

from voicelab_gui.config.models.base import NonBlankText
from voicelab_gui.importers.common.models import CASE_INSENSITIVE, LenientImportModel, StringList


class EvaParameter(LenientImportModel):
    name: NonBlankText
    type: str | list[str] = "string"
    description: str = ""
    enum: list[Any] | None = None
    items: dict[str, Any] | None = None
    properties: dict[str, Any] | None = None
    additional_properties: Any = None

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data


class EvaTool(LenientImportModel):
    id: str = ""
    name: NonBlankText
    description: str = ""
    tool_type: Annotated[str, CASE_INSENSITIVE] = ""
    required_parameters: list[EvaParameter] = []
    optional_parameters: list[EvaParameter] = []

    @property
    def function_name(self) -> str:
        """Its name for a model, which cannot have spaces in it."""
        return self.id if self.id and " " in self.name.strip() else self.name.strip()


class EvaAgentFile(LenientImportModel):
    id: str = ""
    name: NonBlankText
    role: str = ""
    personality: str = ""
    instructions: NonBlankText
    tools: list[EvaTool] = []


class EvaDecisionTree(LenientImportModel):
    must_have_criteria: StringList = []
    nice_to_have_criteria: StringList = []
    negotiation_behavior: StringList = []
    resolution_condition: StringList = []
    failure_condition: StringList = []
    escalation_behavior: StringList = []
    edge_cases: StringList = []


class EvaUserGoal(LenientImportModel):
    high_level_user_goal: NonBlankText
    starting_utterance: str = ""
    information_required: dict[str, Any] = {}
    decision_tree: EvaDecisionTree = Field(default_factory=EvaDecisionTree)


class EvaUserConfig(LenientImportModel):
    name: str = ""
    gender: str = ""
    user_persona: str = ""


class EvaTraceEvent(LenientImportModel):
    event_type: Annotated[str, CASE_INSENSITIVE] = ""
    tool_name: str = ""
    params: dict[str, Any] = {}
    response: Any = None


class EvaTrace(LenientImportModel):
    trace: list[EvaTraceEvent] = []

    @model_validator(mode="before")
    @classmethod
    def _bare_list(cls, data: Any) -> Any:
        return {"trace": data} if isinstance(data, list) else data


class EvaGroundTruth(LenientImportModel):
    expected_trace: EvaTrace = Field(default_factory=EvaTrace)


class EvaAgentOverride(LenientImportModel):
    instructions: str = ""
    personality: str = ""
    tools_enabled: StringList | None = None


class EvaDatasetRecord(LenientImportModel):
    id: NonBlankText
    current_date_time: NonBlankText
    category: str = ""
    expected_flow: str = ""
    user_goal: EvaUserGoal
    user_config: EvaUserConfig
    ground_truth: EvaGroundTruth = Field(default_factory=EvaGroundTruth)
    starting_utterances: dict[str, str] = {}
    culture_overrides: dict[str, dict[str, Any]] = {}
    romanized_culture_overrides: dict[str, dict[str, Any]] = {}
    agent_override: EvaAgentOverride | None = None

    @property
    def languages(self) -> list[str]:
        """The one that is imported comes first."""
        named = dict.fromkeys([*self.starting_utterances, *self.culture_overrides])
        return sorted(named, key=lambda language: language.lower() != "en") or ["en"]
