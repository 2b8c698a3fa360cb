"""Clients that reach remote models through litellm.

Importing this module takes seconds, so import it only when it is needed.
"""

import logging
import re
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import litellm
import soundfile

from voicelab_gui.audio.frames import Samples, decode_audio, encode_wav
from voicelab_gui.config.models.providers import (
    LanguageModel,
    ModelEndpoint,
    SpeechToText,
    TextToSpeech,
)
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.config.tools.parameter_schema import normalize_schema
from voicelab_gui.core.errors import CallFaultError, InputError, RunFaultError
from voicelab_gui.core.events import Speaker, Usage
from voicelab_gui.providers.base import ChatReply, ChatRequest, OnText, ToolRequest, UsageMeter
from voicelab_gui.providers.keys import make_missing_key_error, resolve_api_key
from voicelab_gui.providers.rate_limits import RateLimiter
from voicelab_gui.providers.retries import call_with_retries
from voicelab_gui.providers.structured_output import build_response_format
from voicelab_gui.providers.tool_call_assembler import ToolCallAssembler
from voicelab_gui.providers.unlogged import unlogged
from voicelab_gui.util.reasoning_tags import split_reasoning

litellm.suppress_debug_info = True
litellm.telemetry = False
# litellm's log lines can quote a request with its key. Voice Lab reports each failure itself.
logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", "Items? .* on TypedDict class")  # litellm's types cause this.

_PLAIN_TEXT_DATA = re.compile(r"data: *(?!\[DONE\])[^\s{]")
_FAILED_FINISH_REASON = re.compile(
    r"error|abort|content_filter|insufficient_system_resource", re.IGNORECASE
)


class StreamErrorDetector:
    """Detects the errors inside a model's streamed reply that litellm skips.

    litellm raises for a chunk that has an "error" key, but drops a chunk such as vLLM's
    `{"object": "error", "message": "…"}`, so a partial reply would look complete. litellm has no
    hook for raw chunks, so this class wraps the methods of the stream that receive them.
    """

    def __init__(self, stream: Any) -> None:
        self._message: str | None = None
        source = stream.completion_stream
        readers = (
            (stream, "chunk_creator"),
            (source, "chunk_parser"),
            (source, "_handle_string_chunk"),
        )
        for owner, method in readers:
            if hasattr(owner, method):
                setattr(owner, method, self._wrap_reader(getattr(owner, method)))

    def raise_if_any(self) -> None:
        """Raise ValueError if the stream contained an error, or finished because of one."""
        if self._message:
            raise ValueError(f"The reply stopped before it was complete ({self._message}).")

    def _wrap_reader(self, read: Callable[..., Any]) -> Callable[..., Any]:
        def check_and_read(*args: Any, **kwargs: Any) -> Any:
            self._message = self._message or _find_error((*args, *kwargs.values())[0])
            return read(*args, **kwargs)

        return check_and_read


def _find_error(chunk: Any) -> str | None:
    """Return the error in a chunk, if any. A chunk is a raw line, a dictionary or an object."""
    if isinstance(chunk, str):
        return chunk if _PLAIN_TEXT_DATA.match(chunk) else None
    if not (choices := _get_field(chunk, "choices")):
        message = _get_field(chunk, "message") or _get_field(chunk, "detail")
        return message if isinstance(message, str) else None
    reason = str(_get_field(choices[0], "finish_reason"))
    return reason if _FAILED_FINISH_REASON.search(reason) else None


def _get_field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else getattr(value, name, None)


def check_endpoint(endpoint: ModelEndpoint) -> None:
    """Raise InputError if a model's provider is unknown or its key is unset. Nothing is sent."""
    key = resolve_api_key(endpoint)
    if not endpoint.api_base and not _has_provider(endpoint.model):
        raise InputError(
            f'The provider of "{endpoint.model}" is not known. Put the provider first, as in '
            f"openai/{endpoint.model} or ollama_chat/{endpoint.model}."
        )
    needs = litellm.validate_environment(endpoint.model)
    variables = [name for name in needs["missing_keys"] if name.endswith("_API_KEY")]
    if key is None and variables and not needs["keys_in_environment"]:
        raise make_missing_key_error(endpoint.model, variables[0])


@cache
def _has_provider(model: str) -> bool:
    try:
        litellm.get_llm_provider(model)
    except litellm.BadRequestError:
        return False
    return True


def _build_connection_arguments(endpoint: ModelEndpoint) -> dict[str, Any]:
    """Return the litellm arguments that every request to this model needs."""
    return {
        # A model with an address but no provider is assumed to be on an OpenAI-compatible server.
        "model": endpoint.model if _has_provider(endpoint.model) else f"openai/{endpoint.model}",
        "api_base": endpoint.api_base,
        "api_key": resolve_api_key(endpoint),
        "timeout": endpoint.timeout_s,
        "max_retries": 0,  # litellm's silent retries would count as the agent's latency.
        # The user's code may have set up litellm loggers in this process. They would otherwise
        # receive this request's prompt and key.
        "no-log": True,
    }


class RemoteChat:
    """A language model that is reached through litellm, with retries and rate limits."""

    def __init__(self, settings: LanguageModel, limits: RateLimiter) -> None:
        self._settings = settings
        self._limits = limits

    async def reply(
        self, request: ChatRequest, meter: UsageMeter, on_text: OnText | None = None
    ) -> ChatReply:
        connection = _build_connection_arguments(self._settings)
        arguments = connection | {
            "messages": list(request.messages),
            "tools": [_serialise_tool(tool) for tool in request.tools] or None,
            "temperature": self._settings.temperature,
            "max_tokens": self._settings.max_tokens,
            "seed": request.seed,
            "drop_params": True,
        }
        structured = build_response_format(connection["model"], request)
        has_streamed_text = False

        def forward_text(text: str) -> None:
            nonlocal has_streamed_text
            has_streamed_text = True
            if on_text:
                on_text(text)

        async def attempt() -> tuple[ChatReply, Any]:
            if on_text:
                return await _request_streamed_reply(arguments, forward_text)
            return await _request_whole_reply(arguments, structured)

        reply, usage = await call_with_retries(
            self._settings,
            self._limits,
            meter,
            attempt,
            can_start_over=lambda: not has_streamed_text,
        )
        meter.on_usage(self._price_usage(usage, meter))
        return reply

    def _price_usage(self, usage: Any, meter: UsageMeter) -> Usage:
        model = self._settings.model
        if not usage or not usage.total_tokens:
            return Usage(role=meter.role, model=model)
        try:
            cost = sum(litellm.cost_per_token(model=model, usage_object=usage))
        except Exception:  # litellm raises various exceptions for a model with no price.
            cost = None
        return Usage(
            role=meter.role,
            model=model,
            input_tokens=usage.prompt_tokens,
            output_tokens=usage.completion_tokens,
            cost_usd=cost,
        )


def _serialise_tool(tool: Tool) -> dict[str, Any]:
    fields = tool.model_dump(include={"name", "description", *(["strict"] if tool.strict else [])})
    return {
        "type": "function",
        "function": fields | {"parameters": normalize_schema(tool.parameters)},
    }


async def _request_whole_reply(
    arguments: dict[str, Any], structured: dict[str, Any]
) -> tuple[ChatReply, Any]:
    """Request a reply without streaming, and return it with litellm's usage object."""
    try:
        response = await litellm.acompletion(**unlogged(arguments | structured))
    except litellm.BadRequestError:
        if not structured:
            raise
        # A proxy or an older deployment of the model may reject structured output.
        return await _request_whole_reply(arguments, {})
    message = response.choices[0].message
    requests = [
        ToolRequest(call.id, call.function.name, call.function.arguments)
        for call in message.tool_calls or []
    ]
    return ChatReply(message.content or "", requests), getattr(response, "usage", None)


async def _request_streamed_reply(
    arguments: dict[str, Any], on_text: OnText
) -> tuple[ChatReply, Any]:
    """Stream a reply to `on_text`, and return the whole reply with litellm's usage object."""
    streaming = {"stream": True, "stream_options": {"include_usage": True}}
    stream = await litellm.acompletion(**unlogged(arguments | streaming))
    text = reasoning = ""
    usage = None
    calls = ToolCallAssembler()
    errors = StreamErrorDetector(stream)
    try:
        async for chunk in stream:
            usage = getattr(chunk, "usage", None) or usage
            for choice in chunk.choices[:1]:
                reasoning += getattr(choice.delta, "reasoning_content", None) or ""
                if choice.delta.content:
                    text += choice.delta.content
                    on_text(choice.delta.content)
                if legacy_call := getattr(choice.delta, "function_call", None):
                    calls.add("", 0, legacy_call.name or "", legacy_call.arguments or "")
                for part in choice.delta.tool_calls or []:
                    function = part.function
                    calls.add(
                        part.id or "", part.index, function.name or "", function.arguments or ""
                    )
    finally:
        await stream.aclose()
    errors.raise_if_any()
    if stream.received_finish_reason == "length" and not (
        split_reasoning(text)[0].strip() or calls.calls
    ):
        raise ValueError('The model reached its token limit before it replied. Raise "max_tokens".')
    if not (text or calls.calls or stream.received_finish_reason):
        raise ValueError(
            "The server's response was not a chat completion (a language model's reply). "
            "Check the server's address."
        )
    requests = [
        ToolRequest(call.id or f"call_{number}", call.name, call.arguments)
        for number, call in enumerate(calls.get_sorted_calls())
    ]
    return ChatReply(text, requests, reasoning), usage


def _get_speech_usage(endpoint: ModelEndpoint, response: Any, meter: UsageMeter) -> Usage:
    # litellm reports zero for some speech models whose price it does not know.
    cost = response._hidden_params.get("response_cost") or None
    return Usage(role=meter.role, model=endpoint.model, cost_usd=cost)


class RemoteTranscriber:
    """A speech-to-text model that is reached through litellm, with retries and rate limits."""

    def __init__(self, settings: SpeechToText, limits: RateLimiter) -> None:
        self._settings = settings
        self._limits = limits
        self.language = None if settings.language == "auto" else settings.language

    async def transcribe(self, speech: Samples, meter: UsageMeter) -> str:
        return str((await self._request_transcript(speech, meter)).text or "").strip()

    async def transcribe_with_timestamps(
        self, speech: Samples, meter: UsageMeter
    ) -> list[tuple[str, float, float]]:
        response = await self._request_transcript(
            speech, meter, response_format="verbose_json", timestamp_granularities=["word"]
        )
        words = getattr(response, "words", None) or []
        if response.text and not words:
            raise RunFaultError(
                f"{self._settings.model} does not provide word timestamps. "
                "Choose another speech-to-text model."
            )
        # OpenAI's timed words lack punctuation, which is needed later to interpret pauses.
        written = str(response.text or "").split()
        texts = written if len(written) == len(words) else [word["word"] for word in words]
        return [
            (f" {text.strip()}", float(word["start"]), float(word["end"]))
            for text, word in zip(texts, words, strict=True)
        ]

    async def _request_transcript(self, speech: Samples, meter: UsageMeter, **options: Any) -> Any:
        settings = self._settings
        response = await call_with_retries(
            settings,
            self._limits,
            meter,
            lambda: litellm.atranscription(
                **_build_connection_arguments(settings),
                file=("speech.wav", encode_wav(speech), "audio/wav"),
                language=self.language,
                **options,
            ),
        )
        meter.on_usage(_get_speech_usage(settings, response, meter))
        return response


class RemoteSynthesiser:
    """A text-to-speech model that is reached through litellm, with retries and rate limits."""

    def __init__(self, settings: TextToSpeech, limits: RateLimiter) -> None:
        self._settings = settings
        self._limits = limits

    def choose_voice(self, voice: str | None, speaker: Speaker) -> str:
        # litellm translates OpenAI's voice names for providers that use other names.
        return voice or ("alloy" if speaker == "agent" else "echo")

    async def speak(self, text: str, voice: str, meter: UsageMeter, rate: float = 1) -> Samples:
        settings = self._settings
        response = await call_with_retries(
            settings,
            self._limits,
            meter,
            lambda: litellm.aspeech(
                **_build_connection_arguments(settings),
                input=text,
                voice=voice,
                response_format="wav",
                **({} if rate == 1 else {"speed": rate}),
            ),
        )
        meter.on_usage(_get_speech_usage(settings, response, meter))
        try:
            return decode_audio(response.content)
        except soundfile.LibsndfileError as error:
            raise CallFaultError(f"{settings.model} did not answer with audio.") from error
