"""What speech-to-speech agents that a provider hosts have in common."""

from pydantic import Field

from voicelab_gui.config.base import LONG_TEXT, Text
from voicelab_gui.config.kinds import Agent
from voicelab_gui.config.models import KeyVariable


class HostedAgent(Agent):
    prompt: Text = Field(
        title="Prompt",
        description="The agent's instructions.",
        json_schema_extra=LONG_TEXT | {"x-order": -1},
    )
    voice: str | None = Field(
        None, title="Voice", description="One of the provider's. Empty leaves it to them."
    )
    api_key_env: KeyVariable = None

    def instructions(self) -> str:
        return self.prompt

    def key_variables(self) -> list[str]:
        return [self.api_key_env] if self.api_key_env else []
