"""Models of voice-lab's files. Fields that voice-lab's browser editor omits are optional."""

# Mutable defaults are safe here, because pydantic copies them for each object.
# ruff: noqa: RUF012

from typing import Annotated, Any, Literal

from pydantic import Field

from voicelab_gui.config.models.base import NonBlankText
from voicelab_gui.importers.common.models import (
    CASE_INSENSITIVE,
    NORMALISED_ROLE,
    ImportModel,
    LenientImportModel,
    StringList,
)


class VoiceLabFunction(ImportModel):
    """The name, description and parameters of a tool in a voice-lab scenario."""

    name: NonBlankText
    description: str = ""
    parameters: dict[str, Any] = {}
    strict: bool = False


class VoiceLabTool(ImportModel):
    """A tool in a voice-lab scenario, written in OpenAI's format."""

    type: str = "function"
    function: VoiceLabFunction


class VoiceLabAgent(ImportModel):
    """The agent under test in a voice-lab scenario."""

    system_prompt: str = ""
    initial_message: str = ""
    tool_calls: list[VoiceLabTool] = []
    success_criteria: dict[str, Any] = {}
    additional_context: dict[str, Any] = {}


class VoiceLabPersona(ImportModel):
    """The simulated person who answers the agent's call in a voice-lab scenario."""

    name: NonBlankText
    initial_message: str = ""
    description: str = ""
    role: str = ""
    traits: StringList = []
    mood: str = ""
    response_style: str = ""
    background_info: str = ""
    additional_context: dict[str, Any] = {}
    knowledge_base: dict[str, Any] = {}


class VoiceLabComponents(ImportModel):
    """The models and prompts of a matrix scenario. Every combination of them is tested."""

    underlying_llms: StringList = Field(min_length=1)
    agent_system_prompts: StringList = Field(min_length=1)


class NestedScenario(ImportModel):
    """A voice-lab scenario whose agent is a nested object.

    A scenario in the matrix format is the same, with `tested_components` added.
    """

    tested_components: VoiceLabComponents | None = None
    agent: VoiceLabAgent
    persona: VoiceLabPersona


class FlatScenario(VoiceLabAgent):
    """A voice-lab scenario that has the agent's fields at its top level."""

    system_prompt: NonBlankText
    persona: VoiceLabPersona


class VoiceLabMetric(ImportModel):
    """One metric in voice-lab's `eval_metrics.json`."""

    eval_prompt: NonBlankText
    eval_output: Annotated[Literal["success_flag", "range_score"], CASE_INSENSITIVE] = (
        "success_flag"
    )
    range_score_success_threshold: int | None = Field(None, ge=0, lt=10)


class WebChatMessage(LenientImportModel):
    """One message in a voice-lab web chat."""

    role: Annotated[Literal["user", "assistant", "system"], NORMALISED_ROLE]
    content: str = ""


class WebChatPersona(ImportModel):
    """The simulated user in a voice-lab web-chat scenario."""

    profession: str = ""
    emotional_state: str = ""
    chat_style: str = ""
    context: NonBlankText
    initial_message: str = ""


class WebChatScenario(ImportModel):
    """A voice-lab scenario that tests a chatbot on a website."""

    scenario_id: NonBlankText
    agent_system_prompt: NonBlankText
    successful_outcome: NonBlankText
    user_persona: WebChatPersona
    guidelines: str = ""
    mock_messages: list[WebChatMessage] = []
    chatbot_url: str = ""
    chat_input_selector: str = ""
    shadow_root_selector: str = ""


class WebChatConversation(LenientImportModel):
    """A web chat that voice-lab has saved."""

    conversation_id: str = ""
    messages: list[WebChatMessage] = Field(min_length=1)
