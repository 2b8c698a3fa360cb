"""What the rest of Voice Lab asks of a model, wherever it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from voicelab_gui.config.models.tool import Tool
from voicelab_gui.core.errors import VoiceLabError
from voicelab_gui.core.events import ModelRole, Speaker, Usage

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

Message = dict[str, Any]
"""A chat message in OpenAI's shape."""
OnText = Callable[[str], None]
OnProgress = Callable[[str, float | None], None]
"""What is being done, and how far along it is from 0 to 1, if known."""


class BatchPendingError(VoiceLabError):
    """The answer will come with the judge's batch."""

    def __init__(self) -> None:
        super().__init__("This awaits the judge's batch. Resume the run to collect it.")


@dataclass(frozen=True)
class UsageMeter:
    """Where a request reports what it used and how long it was held up."""

    role: ModelRole
    on_usage: Callable[[Usage], None]
    on_wait: Callable[[float, float, str], None]
    """Seconds already lost, seconds still to be lost, and why."""


def make_null_meter(role: ModelRole) -> UsageMeter:
    """A meter for a request whose usage and waits are not recorded."""
    return UsageMeter(role, lambda usage: None, lambda so_far, to_come, reason: None)


@dataclass(frozen=True)
class ChatRequest:
    messages: Sequence[Message]
    tools: Sequence[Tool] = ()
    seed: int | None = None
    # The rest steer the embedded models, which are too small to follow instructions alone.
    reply_schema: dict[str, Any] | None = None
    one_line: bool = False
    enforce_schema: bool = False
    """Whether a hosted model is held to `reply_schema` too, where its provider can do that."""


@dataclass(frozen=True)
class ToolRequest:
    id: str
    name: str
    arguments: str
    """JSON, unless the model got it wrong."""


@dataclass(frozen=True)
class ChatReply:
    text: str
    tool_requests: Sequence[ToolRequest] = ()
    reasoning: str = ""
    """What the provider gave as the model's reasoning, apart from the text."""


class ChatModel(Protocol):
    async def reply(
        self, request: ChatRequest, meter: UsageMeter, on_text: OnText | None = None
    ) -> ChatReply:
        """Streams to `on_text` if it is given. Raises CallFaultError."""


BatchReplyFunction = Callable[[Sequence[ChatRequest], UsageMeter], list[str]]
"""The answers to requests that go in a batch. Raises AwaitsBatchError and CallFaultError."""


class Transcriber(Protocol):
    language: str | None
    """As it was told, or has worked out from `timed_words`."""

    async def transcribe(self, speech: "Samples", meter: UsageMeter) -> str: ...

    async def transcribe_with_timestamps(
        self, speech: "Samples", meter: UsageMeter
    ) -> list[tuple[str, float, float]]:
        """Each with the space before it, its start and its end."""


class Synthesiser(Protocol):
    def choose_voice(self, voice: str | None, speaker: Speaker) -> str: ...

    async def speak(
        self, text: str, voice: str, meter: UsageMeter, rate: float = 1
    ) -> "Samples": ...
