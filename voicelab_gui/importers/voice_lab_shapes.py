"""The shapes of voice-lab's files. Fields that its browser editor leaves out are optional here."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from voicelab_gui.config.base import Text


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _filled(value: Any) -> Any:
    return [item for item in value if item != ""] if isinstance(value, list) else value


_Strings = Annotated[list[str], BeforeValidator(_filled), BeforeValidator(_listed)]


class Shape(BaseModel):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, data: Any) -> Any:
        """The editor writes "" for what was never filled in, whatever its type."""
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value not in (None, "")}


class Function(Shape):
    name: Text
    description: str = ""
    parameters: dict[str, Any] = {}
    strict: bool = False


class ToolDefinition(Shape):
    type: str = "function"
    function: Function


class AgentPart(Shape):
    system_prompt: str = ""
    initial_message: str = ""
    tool_calls: list[ToolDefinition] = []
    success_criteria: dict[str, Any] = {}
    additional_context: dict[str, Any] = {}


class PersonaPart(Shape):
    name: Text
    initial_message: str = ""
    description: str = ""
    role: str = ""
    traits: _Strings = []
    mood: str = ""
    response_style: str = ""
    background_info: str = ""
    additional_context: dict[str, Any] = {}
    knowledge_base: dict[str, Any] = {}


class Components(Shape):
    underlying_llms: _Strings = Field(min_length=1)
    agent_system_prompts: _Strings = Field(min_length=1)


class NestedScenario(Shape):
    """Also the matrix shape, which adds `tested_components`."""

    tested_components: Components | None = None
    agent: AgentPart
    persona: PersonaPart


class FlatScenario(AgentPart):
    system_prompt: Text
    persona: PersonaPart


class MetricEntry(Shape):
    eval_prompt: Text
    eval_output: Annotated[
        Literal["success_flag", "range_score"], BeforeValidator(lambda value: str(value).lower())
    ] = "success_flag"
    range_score_success_threshold: int | None = Field(None, ge=0, lt=10)
