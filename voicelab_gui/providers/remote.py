"""Any model that litellm reaches. Importing this takes seconds, so it is done on first use."""

import logging
import warnings
from functools import cache
from typing import Any

import litellm
import soundfile

from voicelab_gui.audio.frames import Samples, decode, encode_wav
from voicelab_gui.config.models import Endpoint, LanguageModel, SpeechToText, TextToSpeech
from voicelab_gui.config.tool import Tool
from voicelab_gui.config.tool_schema import standardised
from voicelab_gui.core.errors import CallFaultError, InputError, RunFaultError
from voicelab_gui.core.events import Speaker, Usage
from voicelab_gui.core.reasoning import split_reasoning
from voicelab_gui.providers.base import ChatReply, ChatRequest, Meter, OnText, ToolRequest
from voicelab_gui.providers.keys import key_for, missing_key
from voicelab_gui.providers.limits import Limits
from voicelab_gui.providers.retrying import with_retries
from voicelab_gui.providers.stream_errors import StreamErrors
from voicelab_gui.providers.structured import response_format
from voicelab_gui.providers.tool_fragments import ToolCallAssembler
from voicelab_gui.providers.unlogged import unlogged

litellm.suppress_debug_info = True
litellm.telemetry = False
# Its log lines can quote a request, key and all, and each failure is reported in our own words.
logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", "Items? .* on TypedDict class")  # About litellm's own types.


def check(endpoint: Endpoint) -> None:
    """Raise InputError for a name or a key that cannot work. Contacts nobody."""
    key = key_for(endpoint)
    if not endpoint.api_base and not _has_provider(endpoint.model):
        raise InputError(
            f'litellm does not know who serves "{endpoint.model}". Put the provider first, as in '
            f"openai/{endpoint.model} or ollama_chat/{endpoint.model}."
        )
    needs = litellm.validate_environment(endpoint.model)
    variables = [name for name in needs["missing_keys"] if name.endswith("_API_KEY")]
    if key is None and variables and not needs["keys_in_environment"]:
        raise missing_key(endpoint.model, variables[0])


@cache
def _has_provider(model: str) -> bool:
    try:
        litellm.get_llm_provider(model)
    except litellm.BadRequestError:
        return False
    return True


def _connection(endpoint: Endpoint) -> dict[str, Any]:
    return {
        # A server that is named only by its address is taken to be OpenAI-compatible.
        "model": endpoint.model if _has_provider(endpoint.model) else f"openai/{endpoint.model}",
        "api_base": endpoint.api_base,
        "api_key": key_for(endpoint),
        "timeout": endpoint.timeout_s,
        "max_retries": 0,  # Hidden retries would be charged to the agent as latency.
    }


class RemoteChat:
    def __init__(self, settings: LanguageModel, limits: Limits) -> None:
        self._settings, self._limits = settings, limits

    async def reply(
        self, request: ChatRequest, meter: Meter, on_text: OnText | None = None
    ) -> ChatReply:
        arguments = _connection(self._settings) | {
            "messages": list(request.messages),
            "tools": [_definition(tool) for tool in request.tools] or None,
            "temperature": self._settings.temperature,
            "max_tokens": self._settings.max_tokens,
            "seed": request.seed,
            "drop_params": True,
        }
        structured = response_format(_connection(self._settings)["model"], request)
        spoken = False

        def pass_on(text: str) -> None:
            nonlocal spoken
            spoken = True
            if on_text:
                on_text(text)

        reply, usage = await with_retries(
            self._settings,
            self._limits,
            meter,
            lambda: _streamed(arguments, pass_on) if on_text else _whole(arguments, structured),
            can_start_over=lambda: not spoken,
        )
        meter.used(self._priced(usage, meter))
        return reply

    def _priced(self, usage: Any, meter: Meter) -> Usage:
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
    return {"type": "function", "function": fields | {"parameters": standardised(tool.parameters)}}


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
    errors = StreamErrors(stream)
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
        for number, call in enumerate(calls.in_order())
    ]
    return ChatReply(text, requests, reasoning), usage


def _speech_usage(endpoint: Endpoint, response: Any, meter: Meter) -> Usage:
    # litellm reports zero for some speech models whose price it does not know.
    cost = response._hidden_params.get("response_cost") or None
    return Usage(role=meter.role, model=endpoint.model, cost_usd=cost)


class RemoteTranscriber:
    def __init__(self, settings: SpeechToText, limits: Limits) -> None:
        self._settings, self._limits = settings, limits
        self.language = None if settings.language == "auto" else settings.language

    async def transcribe(self, speech: Samples, meter: Meter) -> str:
        return str((await self._ask(speech, meter)).text or "").strip()

    async def timed_words(self, speech: Samples, meter: Meter) -> list[tuple[str, float, float]]:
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

    async def _ask(self, speech: Samples, meter: Meter, **options: Any) -> Any:
        settings = self._settings
        response = await with_retries(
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
        meter.used(_speech_usage(settings, response, meter))
        return response


class RemoteSynthesiser:
    def __init__(self, settings: TextToSpeech, limits: Limits) -> None:
        self._settings, self._limits = settings, limits

    def choose_voice(self, voice: str | None, speaker: Speaker) -> str:
        # litellm translates OpenAI's voice names for the providers that have their own.
        return voice or ("alloy" if speaker == "agent" else "echo")

    async def speak(self, text: str, voice: str, meter: Meter, rate: float = 1) -> Samples:
        settings = self._settings
        response = await with_retries(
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
        meter.used(_speech_usage(settings, response, meter))
        try:
            return decode(response.content)
        except soundfile.LibsndfileError as error:
            raise CallFaultError(f"{settings.model} did not answer with audio.") from error
