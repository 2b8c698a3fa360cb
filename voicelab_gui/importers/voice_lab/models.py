"""Pydantic models for the files of voice-lab, a separate testing tool with a similar name.

Fields that voice-lab's browser editor omits are optional.
"""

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
    """The name, description and parameters of a function that an imported agent can call.

    It comes from a scenario of voice-lab, another testing tool.
    """

    name: NonBlankText
    description: str = ""
    parameters: dict[str, Any] = {}
    strict: bool = False


class VoiceLabTool(ImportModel):
    """An agent's tool in OpenAI's format, from a scenario of voice-lab, another testing tool."""

    type: str = "function"
    function: VoiceLabFunction


class VoiceLabAgent(ImportModel):
    """The agent under test in a scenario imported from voice-lab, another testing tool."""

    system_prompt: str = ""
    initial_message: str = ""
    tool_calls: list[VoiceLabTool] = []
    success_criteria: dict[str, Any] = {}
    additional_context: dict[str, Any] = {}


class VoiceLabPersona(ImportModel):
    """The simulated person whom the agent calls in a scenario of voice-lab, another test tool."""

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
    """The language models and prompts that an imported scenario tests in every combination.

    The scenario comes from voice-lab, another testing tool.
    """

    underlying_llms: StringList = Field(min_length=1)
    agent_system_prompts: StringList = Field(min_length=1)


class NestedScenario(ImportModel):
    """A scenario of voice-lab, another testing tool, with its agent in a nested object.

    The optional `tested_components` lists AI models and prompts to test in every combination.
    """

    tested_components: VoiceLabComponents | None = None
    agent: VoiceLabAgent
    persona: VoiceLabPersona


class FlatScenario(VoiceLabAgent):
    """A scenario of voice-lab, another testing tool, with the agent's fields at its top level."""

    system_prompt: NonBlankText
    persona: VoiceLabPersona


class VoiceLabMetric(ImportModel):
    """One metric in `eval_metrics.json`, a file of voice-lab, another testing tool."""

    eval_prompt: NonBlankText
    eval_output: Annotated[Literal["success_flag", "range_score"], CASE_INSENSITIVE] = (
        "success_flag"
    )
    range_score_success_threshold: int | None = Field(None, ge=0, lt=10)


class WebChatMessage(LenientImportModel):
    """One message in a website chat that was saved by voice-lab, another testing tool."""

    role: Annotated[Literal["user", "assistant", "system"], NORMALISED_ROLE]
    content: str = ""


class WebChatPersona(ImportModel):
    """The simulated user in a chatbot test imported from voice-lab, another testing tool."""

    profession: str = ""
    emotional_state: str = ""
    chat_style: str = ""
    context: NonBlankText
    initial_message: str = ""


class WebChatScenario(ImportModel):
    """A test of a website's chatbot, imported from voice-lab, another testing tool."""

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
    """A conversation with a website's chatbot, saved by voice-lab, another testing tool."""

    conversation_id: str = ""
    messages: list[WebChatMessage] = Field(min_length=1)
