"""Any model that litellm reaches. Importing this takes seconds, so it is done on first use."""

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
# Its log lines can quote a request, key and all, and each failure is reported in our own words.
logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", "Items? .* on TypedDict class")  # About litellm's own types.

_PLAIN_TEXT_DATA = re.compile(r"data: *(?!\[DONE\])[^\s{]")
_FAILED = re.compile(r"error|abort|content_filter|insufficient_system_resource", re.IGNORECASE)


class StreamErrorDetector:
    """Watches one of litellm's streams."""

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
                setattr(owner, method, self._watching(getattr(owner, method)))

    def raise_if_any(self) -> None:
        """Raise ValueError if the stream held an error, or gave one as its reason for ending."""
        if self._message:
            raise ValueError(f"its answer broke off ({self._message}).")

    def _watching(self, read: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*given: Any, **named: Any) -> Any:
            self._message = self._message or _error_in((*given, *named.values())[0])
            return read(*given, **named)

        return watched


def _error_in(chunk: Any) -> str | None:
    """What a raw line, a parsed chunk or one of the openai package's chunks says went wrong."""
    if isinstance(chunk, str):
        return chunk if _PLAIN_TEXT_DATA.match(chunk) else None
    if not (choices := _field(chunk, "choices")):
        message = _field(chunk, "message") or _field(chunk, "detail")
        return message if isinstance(message, str) else None
    reason = str(_field(choices[0], "finish_reason"))
    return reason if _FAILED.search(reason) else None


def _field(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else getattr(value, name, None)


def check_endpoint(endpoint: ModelEndpoint) -> None:
    """Raise InputError for a name or a key that cannot work. Contacts nobody."""
    key = resolve_api_key(endpoint)
    if not endpoint.api_base and not _has_provider(endpoint.model):
        raise InputError(
            f'litellm does not know who serves "{endpoint.model}". Put the provider first, as in '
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


def _connection(endpoint: ModelEndpoint) -> dict[str, Any]:
    return {
        # A server that is named only by its address is taken to be OpenAI-compatible.
        "model": endpoint.model if _has_provider(endpoint.model) else f"openai/{endpoint.model}",
        "api_base": endpoint.api_base,
        "api_key": resolve_api_key(endpoint),
        "timeout": endpoint.timeout_s,
        "max_retries": 0,  # Hidden retries would be charged to the agent as latency.
    }


class RemoteChat:
    def __init__(self, settings: LanguageModel, limits: RateLimiter) -> None:
        self._settings, self._limits = settings, limits

    async def reply(
        self, request: ChatRequest, meter: UsageMeter, on_text: OnText | None = None
    ) -> ChatReply:
        arguments = _connection(self._settings) | {
            "messages": list(request.messages),
            "tools": [_definition(tool) for tool in request.tools] or None,
            "temperature": self._settings.temperature,
            "max_tokens": self._settings.max_tokens,
            "seed": request.seed,
            "drop_params": True,
        }
        structured = build_response_format(_connection(self._settings)["model"], request)
        spoken = False

        def pass_on(text: str) -> None:
            nonlocal spoken
            spoken = True
            if on_text:
                on_text(text)

        reply, usage = await call_with_retries(
            self._settings,
            self._limits,
            meter,
            lambda: _streamed(arguments, pass_on) if on_text else _whole(arguments, structured),
            can_start_over=lambda: not spoken,
        )
        meter.on_usage(self._priced(usage, meter))
        return reply

    def _priced(self, usage: Any, meter: UsageMeter) -> Usage:
        model = self._settings.model
        if not usage or not usage.total_tokens:
            return Usage(role=meter.role, model=model)
        try:
            cost = sum(litellm.cost_per_token(model=model, usage_object=usage))
        except Exception:  # litellm has no one error for a model without a price.
            cost = None
        return Usage(
            role=meter.role,
            model=model,
            input_tokens=usage.prompt_tokens,
            output_tokens=usage.completion_tokens,
            cost_usd=cost,
        )


def _definition(tool: Tool) -> dict[str, Any]:
    fields = tool.model_dump(include={"name", "description", *(["strict"] if tool.strict else [])})
    return {
        "type": "function",
        "function": fields | {"parameters": normalize_schema(tool.parameters)},
    }


async def _whole(arguments: dict[str, Any], structured: dict[str, Any]) -> tuple[ChatReply, Any]:
    try:
        response = await litellm.acompletion(**unlogged(arguments | structured))
    except litellm.BadRequestError:
        if not structured:
            raise
        # A proxy or an older deployment of the model may not take a schema.
        return await _whole(arguments, {})
    message = response.choices[0].message
    requests = [
        ToolRequest(call.id, call.function.name, call.function.arguments)
        for call in message.tool_calls or []
    ]
    return ChatReply(message.content or "", requests), getattr(response, "usage", None)


async def _streamed(arguments: dict[str, Any], on_text: OnText) -> tuple[ChatReply, Any]:
    streaming = {"stream": True, "stream_options": {"include_usage": True}}
    stream = await litellm.acompletion(**unlogged(arguments | streaming))
    text, reasoning, usage, calls = "", "", None, ToolCallAssembler()
    errors = StreamErrorDetector(stream)
    try:
        async for chunk in stream:
            usage = getattr(chunk, "usage", None) or usage
            for choice in chunk.choices[:1]:
                reasoning += getattr(choice.delta, "reasoning_content", None) or ""
                if choice.delta.content:
                    text += choice.delta.content
                    on_text(choice.delta.content)
                if older := getattr(choice.delta, "function_call", None):
                    calls.add("", 0, older.name or "", older.arguments or "")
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
        raise ValueError('it used up its tokens before it answered. Raise "max_tokens".')
    if not (text or calls.calls or stream.received_finish_reason):
        raise ValueError("its answer was not a chat completion. Check the address.")
    requests = [
        ToolRequest(call.id or f"call_{number}", call.name, call.arguments)
        for number, call in enumerate(calls.get_sorted_calls())
    ]
    return ChatReply(text, requests, reasoning), usage


def _speech_usage(endpoint: ModelEndpoint, response: Any, meter: UsageMeter) -> Usage:
    # litellm reports zero for some speech models whose price it does not know.
    cost = response._hidden_params.get("response_cost") or None
    return Usage(role=meter.role, model=endpoint.model, cost_usd=cost)


class RemoteTranscriber:
    def __init__(self, settings: SpeechToText, limits: RateLimiter) -> None:
        self._settings, self._limits = settings, limits
        self.language = None if settings.language == "auto" else settings.language

    async def transcribe(self, speech: Samples, meter: UsageMeter) -> str:
        return str((await self._ask(speech, meter)).text or "").strip()

    async def transcribe_with_timestamps(
        self, speech: Samples, meter: UsageMeter
    ) -> list[tuple[str, float, float]]:
        response = await self._ask(
            speech, meter, response_format="verbose_json", timestamp_granularities=["word"]
        )
        words = getattr(response, "words", None) or []
        if response.text and not words:
            raise RunFaultError(f"{self._settings.model} gives no word times. Name another model.")
        # OpenAI's timed words have no punctuation, which the rules for a pause go by.
        written = str(response.text or "").split()
        texts = written if len(written) == len(words) else [each["word"] for each in words]
        return [
            (f" {text.strip()}", float(each["start"]), float(each["end"]))
            for text, each in zip(texts, words, strict=True)
        ]

    async def _ask(self, speech: Samples, meter: UsageMeter, **options: Any) -> Any:
        settings = self._settings
        response = await call_with_retries(
            settings,
            self._limits,
            meter,
            lambda: litellm.atranscription(
                **_connection(settings),
                file=("speech.wav", encode_wav(speech), "audio/wav"),
                language=self.language,
                **options,
            ),
        )
        meter.on_usage(_speech_usage(settings, response, meter))
        return response


class RemoteSynthesiser:
    def __init__(self, settings: TextToSpeech, limits: RateLimiter) -> None:
        self._settings, self._limits = settings, limits

    def choose_voice(self, voice: str | None, speaker: Speaker) -> str:
        # litellm translates OpenAI's voice names for the providers that have their own.
        return voice or ("alloy" if speaker == "agent" else "echo")

    async def speak(self, text: str, voice: str, meter: UsageMeter, rate: float = 1) -> Samples:
        settings = self._settings
        response = await call_with_retries(
            settings,
            self._limits,
            meter,
            lambda: litellm.aspeech(
                **_connection(settings),
                input=text,
                voice=voice,
                response_format="wav",
                **({} if rate == 1 else {"speed": rate}),
            ),
        )
        meter.on_usage(_speech_usage(settings, response, meter))
        try:
            return decode_audio(response.content)
        except soundfile.LibsndfileError as error:
            raise CallFaultError(f"{settings.model} did not answer with audio.") from error
