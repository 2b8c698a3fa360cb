"""The interfaces that embedded and remote models implement, and the types that they exchange."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from voicelab_gui.config.models.tool import Tool
from voicelab_gui.core.errors import VoiceLabError
from voicelab_gui.core.events import ModelRole, Speaker, Usage

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

Message = dict[str, Any]
"""A chat message in OpenAI's format."""
OnText = Callable[[str], None]
"""A callback that receives each piece of a reply's text as it is generated."""
OnProgress = Callable[[str, float | None], None]
"""A callback that receives the name of the current step, and its progress from 0 to 1 if known."""
OnWait = Callable[[float, float, str], None]
"""A callback for a delayed request: seconds already waited, seconds still to wait, and why."""


class BatchPendingError(VoiceLabError):
    """Raised when a score must wait for the provider to answer the judge's batch of requests."""

    def __init__(self) -> None:
        super().__init__(
            "The provider has not answered the judge's batch yet. Resume the run to collect the "
            "scores."
        )


@dataclass(frozen=True)
class UsageMeter:
    """The callbacks through which a model request reports its tokens, cost and waiting time."""

    role: ModelRole
    on_usage: Callable[[Usage], None]
    on_wait: OnWait


def make_null_meter(role: ModelRole) -> UsageMeter:
    """Return a `UsageMeter` whose callbacks do nothing, for requests whose cost is not tracked."""
    return UsageMeter(role, lambda usage: None, lambda waited_s, remaining_s, reason: None)


@dataclass(frozen=True)
class ChatRequest:
    """A request for a language model's next reply."""

    messages: Sequence[Message]
    tools: Sequence[Tool] = ()
    seed: int | None = None
    reply_schema: dict[str, Any] | None = None
    """A JSON Schema that constrains an embedded model, which may ignore format instructions."""
    one_line: bool = False
    """Whether an embedded model is stopped at the end of its first line."""
    enforce_schema: bool = False
    """Whether a remote model must also follow `reply_schema`, if its provider supports that."""


@dataclass(frozen=True)
class ToolRequest:
    """A language model's request to call a tool."""

    id: str
    name: str
    arguments: str
    """The arguments as JSON text, which may be malformed."""


@dataclass(frozen=True)
class ChatReply:
    """A language model's reply: its text, and any tools that it asks to call."""

    text: str
    tool_requests: Sequence[ToolRequest] = ()
    reasoning: str = ""
    """The model's reasoning, if the provider sent it separately from the text."""


class ChatModel(Protocol):
    """A language model, embedded or remote. Get one from `ModelPool.chat`.

    Example:
        request = ChatRequest([{"role": "user", "content": "Hello"}])
        reply = await pool.chat(settings).reply(request, make_null_meter("caller"))
    """

    async def reply(
        self, request: ChatRequest, meter: UsageMeter, on_text: OnText | None = None
    ) -> ChatReply:
        """Generate the next reply in a conversation.

        Args:
            request: The messages so far, and the tools that the model may call.
            meter: Receives the request's usage and delays.
            on_text: If given, the reply is streamed, and this receives each piece of its text.

        Returns:
            The complete reply.

        Raises:
            CallFaultError: The model could not answer.
        """


BatchReplyFunction = Callable[[Sequence[ChatRequest], UsageMeter], list[str]]
"""A function that answers requests through a provider's batch API, with one text per request.

It raises BatchPendingError until the answers have arrived, and CallFaultError if a request failed.
"""


class Transcriber(Protocol):
    """A speech-to-text model, embedded or remote. Get one from `ModelPool.transcriber`.

    Example:
        text = await pool.transcriber(settings).transcribe(speech, make_null_meter("stt"))
    """

    language: str | None
    """The language that was configured, or that `transcribe_with_timestamps` has detected."""

    async def transcribe(self, speech: "Samples", meter: UsageMeter) -> str:
        """Transcribe a clip of speech.

        Args:
            speech: Mono audio at `audio.frames.SAMPLE_RATE`.
            meter: Receives the request's usage and delays.

        Returns:
            The words, or "" if none were recognised.
        """

    async def transcribe_with_timestamps(
        self, speech: "Samples", meter: UsageMeter
    ) -> list[tuple[str, float, float]]:
        """Transcribe a clip of speech, and find when each word was said.

        Args:
            speech: Mono audio at `audio.frames.SAMPLE_RATE`.
            meter: Receives the request's usage and delays.

        Returns:
            Each word, including any space before it, with its start and end in seconds.
        """


class Synthesiser(Protocol):
    """A text-to-speech model, embedded or remote. Get one from `ModelPool.synthesiser`.

    Example:
        synthesiser = pool.synthesiser(settings)
        voice = synthesiser.choose_voice(None, "caller")
        speech = await synthesiser.speak("Hello", voice, make_null_meter("tts"))
    """

    def choose_voice(self, voice: str | None, speaker: Speaker) -> str:
        """Choose the voice for one side of a call. This may block while the voice is loaded.

        Args:
            voice: The voice that the user asked for, if any.
            speaker: The side whose default voice is used if `voice` is None.

        Returns:
            The name of the voice, to pass to `speak`.
        """

    async def speak(self, text: str, voice: str, meter: UsageMeter, rate: float = 1) -> "Samples":
        """Synthesise speech.

        Args:
            text: The words to say.
            voice: A name that `choose_voice` returned.
            meter: Receives the request's usage and delays.
            rate: The speed of the speech, where 1 is normal and 2 is twice as fast.

        Returns:
            Mono audio at `audio.frames.SAMPLE_RATE`.
        """
