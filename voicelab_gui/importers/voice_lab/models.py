"""The shapes of voice-lab's files. Fields that its browser editor leaves out are optional here."""

# Pydantic copies these defaults for each object.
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
    name: NonBlankText
    description: str = ""
    parameters: dict[str, Any] = {}
    strict: bool = False


class VoiceLabTool(ImportModel):
    type: str = "function"
    function: VoiceLabFunction


class VoiceLabAgent(ImportModel):
    system_prompt: str = ""
    initial_message: str = ""
    tool_calls: list[VoiceLabTool] = []
    success_criteria: dict[str, Any] = {}
    additional_context: dict[str, Any] = {}


class VoiceLabPersona(ImportModel):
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
    underlying_llms: StringList = Field(min_length=1)
    agent_system_prompts: StringList = Field(min_length=1)


class NestedScenario(ImportModel):
    """Also the matrix shape, which adds `tested_components`."""

    tested_components: VoiceLabComponents | None = None
    agent: VoiceLabAgent
    persona: VoiceLabPersona


class FlatScenario(VoiceLabAgent):
    system_prompt: NonBlankText
    persona: VoiceLabPersona


class VoiceLabMetric(ImportModel):
    eval_prompt: NonBlankText
    eval_output: Annotated[Literal["success_flag", "range_score"], CASE_INSENSITIVE] = (
        "success_flag"
    )
    range_score_success_threshold: int | None = Field(None, ge=0, lt=10)


class WebChatMessage(LenientImportModel):
    role: Annotated[Literal["user", "assistant", "system"], NORMALISED_ROLE]
    content: str = ""


class WebChatPersona(ImportModel):
    profession: str = ""
    emotional_state: str = ""
    chat_style: str = ""
    context: NonBlankText
    initial_message: str = ""


class WebChatScenario(ImportModel):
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
    conversation_id: str = ""
    messages: list[WebChatMessage] = Field(min_length=1)
