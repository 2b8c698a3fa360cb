"""The shapes of EVA's datasets and agent files. Only what is carried over is asked for."""

# Pydantic copies these defaults for each object.
# ruff: noqa: RUF012

from typing import Annotated, Any

from pydantic import Field, model_validator

from voicelab_gui.config.base import Text
from voicelab_gui.importers.shapes import ANY_CASE, OpenShape, Strings


class Parameter(OpenShape):
    name: Text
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


class AgentTool(OpenShape):
    id: str = ""
    name: Text
    description: str = ""
    tool_type: Annotated[str, ANY_CASE] = ""
    required_parameters: list[Parameter] = []
    optional_parameters: list[Parameter] = []

    @property
    def called(self) -> str:
        """Its name for a model, which cannot have spaces in it."""
        return self.id if self.id and " " in self.name.strip() else self.name.strip()


class AgentFile(OpenShape):
    id: str = ""
    name: Text
    role: str = ""
    personality: str = ""
    instructions: Text
    tools: list[AgentTool] = []


class DecisionTree(OpenShape):
    must_have_criteria: Strings = []
    nice_to_have_criteria: Strings = []
    negotiation_behavior: Strings = []
    resolution_condition: Strings = []
    failure_condition: Strings = []
    escalation_behavior: Strings = []
    edge_cases: Strings = []


class Goal(OpenShape):
    high_level_user_goal: Text
    starting_utterance: str = ""
    information_required: dict[str, Any] = {}
    decision_tree: DecisionTree = Field(default_factory=DecisionTree)


class User(OpenShape):
    name: str = ""
    gender: str = ""
    user_persona: str = ""


class TraceEvent(OpenShape):
    event_type: Annotated[str, ANY_CASE] = ""
    tool_name: str = ""
    params: dict[str, Any] = {}
    response: Any = None


class Trace(OpenShape):
    trace: list[TraceEvent] = []

    @model_validator(mode="before")
    @classmethod
    def _bare_list(cls, data: Any) -> Any:
        return {"trace": data} if isinstance(data, list) else data


class GroundTruth(OpenShape):
    expected_trace: Trace = Field(default_factory=Trace)


class Override(OpenShape):
    instructions: str = ""
    personality: str = ""
    tools_enabled: Strings | None = None


class Record(OpenShape):
    id: Text
    current_date_time: Text
    category: str = ""
    expected_flow: str = ""
    user_goal: Goal
    user_config: User
    ground_truth: GroundTruth = Field(default_factory=GroundTruth)
    starting_utterances: dict[str, str] = {}
    culture_overrides: dict[str, dict[str, Any]] = {}
    romanized_culture_overrides: dict[str, dict[str, Any]] = {}
    agent_override: Override | None = None

    @property
    def languages(self) -> list[str]:
        """The one that is imported comes first."""
        named = dict.fromkeys([*self.starting_utterances, *self.culture_overrides])
        return sorted(named, key=lambda language: language.lower() != "en") or ["en"]
