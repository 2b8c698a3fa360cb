"""An agent on OpenAI's Realtime interface."""

from typing import Literal

from pydantic import Field

from voicelab_gui.config.base import ADVANCED, Text
from voicelab_gui.config.hosted import HostedAgent
from voicelab_gui.config.models import KeyVariable


class RealtimeAgent(HostedAgent, title="OpenAI Realtime"):
    """A prompt and tools on one of OpenAI's Realtime models."""

    type: Literal["openai-realtime"]
    model: Text = Field(title="Model", description="The name of a Realtime model.")
    api_key_env: KeyVariable = Field(
        "OPENAI_API_KEY",
        title="Key variable",
        description="The name of the environment variable that holds the key, never the key.",
        json_schema_extra=ADVANCED,
    )
