"""An agent on Ultravox. Its files can be edited and checked, but it cannot be called."""

from typing import Literal

from pydantic import Field

from voicelab_gui.config.base import ADVANCED
from voicelab_gui.config.hosted import HostedAgent
from voicelab_gui.config.models import KeyVariable


class UltravoxAgent(HostedAgent, title="Ultravox"):
    """A prompt and tools on Ultravox. This version can only run its prompt on another model."""

    type: Literal["ultravox"]
    model: str = Field("", title="Model", description="Empty leaves it to Ultravox.")
    api_key_env: KeyVariable = Field(
        "ULTRAVOX_API_KEY",
        title="Key variable",
        description="The name of the environment variable that holds the key, never the key.",
        json_schema_extra=ADVANCED,
    )
