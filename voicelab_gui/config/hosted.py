"""What speech-to-speech models that take a prompt have in common."""

from pydantic import Field

from voicelab_gui.config.base import LONG_TEXT, Text
from voicelab_gui.config.kinds import Agent
from voicelab_gui.config.remote import PlatformAgent
from voicelab_gui.config.tool import ToolOrFile


class HostedAgent(PlatformAgent):
    SHOWS_TOOL_CALLS = USES_MOCKS = True

    prompt: Text = Field(
        title="Prompt",
        description="The agent's instructions.",
        json_schema_extra=LONG_TEXT | {"x-order": -1},
    )
    voice: str | None = Field(
        None, title="Voice", description="One of the provider's. Empty leaves it to them."
    )
    tools: list[ToolOrFile] = Agent.model_fields["tools"]  # type: ignore[assignment]

    def instructions(self) -> str:
        return self.prompt
