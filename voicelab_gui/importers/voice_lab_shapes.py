"""The shapes of voice-lab's files. Fields that its browser editor leaves out are optional here."""

# Pydantic copies these defaults for each object.
# ruff: noqa: RUF012

from typing import Annotated, Any, Literal

from pydantic import Field

from voicelab_gui.config.base import Text
from voicelab_gui.importers.shapes import ANY_CASE, SPEAKER, OpenShape, Shape, Strings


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
    traits: Strings = []
    mood: str = ""
    response_style: str = ""
    background_info: str = ""
    additional_context: dict[str, Any] = {}
    knowledge_base: dict[str, Any] = {}


class Components(Shape):
    underlying_llms: Strings = Field(min_length=1)
    agent_system_prompts: Strings = Field(min_length=1)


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
    eval_output: Annotated[Literal["success_flag", "range_score"], ANY_CASE] = "success_flag"
    range_score_success_threshold: int | None = Field(None, ge=0, lt=10)


class ChatMessage(OpenShape):
    role: Annotated[Literal["user", "assistant", "system"], SPEAKER]
    content: str = ""


class ChatPersona(Shape):
    profession: str = ""
    emotional_state: str = ""
    chat_style: str = ""
    context: Text
    initial_message: str = ""


class ChatScenario(Shape):
    scenario_id: Text
    agent_system_prompt: Text
    successful_outcome: Text
    user_persona: ChatPersona
    guidelines: str = ""
    mock_messages: list[ChatMessage] = []
    chatbot_url: str = ""
    chat_input_selector: str = ""
    shadow_root_selector: str = ""


class Conversation(OpenShape):
    conversation_id: str = ""
    messages: list[ChatMessage] = Field(min_length=1)
