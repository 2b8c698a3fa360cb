"""Pydantic models for the datasets and agent files of EVA, a benchmark for voice agents.

They cover only the fields that are imported.
"""

# Mutable defaults are safe here, because pydantic copies them for each object.
# ruff: noqa: RUF012

from typing import Annotated, Any

from pydantic import Field, model_validator

from voicelab_gui.config.models.base import NonBlankText
from voicelab_gui.importers.common.models import CASE_INSENSITIVE, LenientImportModel, StringList


class EvaParameter(LenientImportModel):
    """A parameter of an agent's tool, as defined in a file of the EVA benchmark.

    The file may give just the parameter's name.
    """

    name: NonBlankText
    type: str | list[str] = "string"
    description: str = ""
    enum: list[Any] | None = None
    items: dict[str, Any] | None = None
    properties: dict[str, Any] | None = None
    additional_properties: Any = None

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_name(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data


class EvaTool(LenientImportModel):
    """A function that an agent can call, as defined in a file of the EVA benchmark."""

    id: str = ""
    name: NonBlankText
    description: str = ""
    tool_type: Annotated[str, CASE_INSENSITIVE] = ""
    required_parameters: list[EvaParameter] = []
    optional_parameters: list[EvaParameter] = []

    @property
    def function_name(self) -> str:
        """The function name that a language model uses to call this tool.

        If the tool's name contains spaces and the tool has an id, the id is used.
        """
        return self.id if self.id and " " in self.name.strip() else self.name.strip()


class EvaAgentFile(LenientImportModel):
    """A file that defines an agent for the EVA benchmark, such as airline_agent.yaml."""

    id: str = ""
    name: NonBlankText
    role: str = ""
    personality: str = ""
    instructions: NonBlankText
    tools: list[EvaTool] = []


class EvaDecisionTree(LenientImportModel):
    """The rules for what the simulated caller accepts and when it stops, in the EVA benchmark."""

    must_have_criteria: StringList = []
    nice_to_have_criteria: StringList = []
    negotiation_behavior: StringList = []
    resolution_condition: StringList = []
    failure_condition: StringList = []
    escalation_behavior: StringList = []
    edge_cases: StringList = []


class EvaUserGoal(LenientImportModel):
    """What the simulated caller wants and knows in a test case of the EVA benchmark."""

    high_level_user_goal: NonBlankText
    starting_utterance: str = ""
    information_required: dict[str, Any] = {}
    decision_tree: EvaDecisionTree = Field(default_factory=EvaDecisionTree)


class EvaUserConfig(LenientImportModel):
    """The simulated caller's name, gender and persona in a test case of the EVA benchmark."""

    name: str = ""
    gender: str = ""
    user_persona: str = ""


class EvaTraceEvent(LenientImportModel):
    """One step, such as a tool call or its result, that an EVA benchmark test case expects."""

    event_type: Annotated[str, CASE_INSENSITIVE] = ""
    tool_name: str = ""
    params: dict[str, Any] = {}
    response: Any = None


class EvaTrace(LenientImportModel):
    """The steps that a correct agent is expected to take in a test case of the EVA benchmark."""

    trace: list[EvaTraceEvent] = []

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_list(cls, data: Any) -> Any:
        return {"trace": data} if isinstance(data, list) else data


class EvaGroundTruth(LenientImportModel):
    """The correct result of an EVA test case. Only its list of expected steps is imported."""

    expected_trace: EvaTrace = Field(default_factory=EvaTrace)


class EvaAgentOverride(LenientImportModel):
    """Changes to the agent's prompt and tools for a single test case of the EVA benchmark."""

    instructions: str = ""
    personality: str = ""
    tools_enabled: StringList | None = None


class EvaDatasetRecord(LenientImportModel):
    """One test case from EVA, a benchmark for voice agents whose files can be imported."""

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
        """The languages that this test case is written in, with English first if it is present.

        Only the first language is imported.
        """
        languages = dict.fromkeys([*self.starting_utterances, *self.culture_overrides])
        return sorted(languages, key=lambda language: language.lower() != "en") or ["en"]
