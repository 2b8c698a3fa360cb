"""Settings for language and speech models, what each is used for, and request rate limits."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, field_validator

from voicelab_gui.config.models.base import (
    ADVANCED,
    Config,
    FieldProblem,
    NonBlankText,
    describe_field,
    make_field_error,
    make_validation_error,
)
from voicelab_gui.util.languages import parse_language_code
from voicelab_gui.util.text import suggest_closest

EMBEDDED_PREFIX = "local/"
DEFAULT_LANGUAGE_MODEL = "local/smollm2-1.7b"
EMBEDDED_LANGUAGE_MODELS = (DEFAULT_LANGUAGE_MODEL, "local/smollm2-360m", "local/smollm2-135m")
EMBEDDED_STT_MODELS = ("local/whisper-base", "local/whisper-tiny", "local/whisper-small")
EMBEDDED_TTS_MODELS = ("local/piper",)
API_KEY_VARIABLE_HELP = (
    "Enter the name of the environment variable that holds the API key. Do not enter the key "
    "itself."
)


class ProviderLimit(Config):
    """A limit on requests to one provider. It applies to the whole run, across all workers."""

    provider: NonBlankText = Field(
        title="Provider",
        description="Enter a provider's name, such as openai or vapi, or a server's host, such "
        "as localhost:8000.",
    )
    concurrency: int | None = Field(
        None,
        ge=1,
        title="Concurrent requests",
        description="At most this many requests are in progress at once. A call that keeps a "
        "connection open, such as a WebSocket, counts as one request.",
    )
    requests_per_minute: float | None = Field(
        None,
        gt=0,
        title="Requests per minute",
        description="At most this many requests are sent each minute, at even intervals.",
    )

    @property
    def name(self) -> str:
        """The provider's name in lower case, or the host if a whole URL was entered."""
        provider = self.provider.strip().lower()
        with suppress(ValueError):
            return urlsplit(provider).netloc if "://" in provider else provider
        return ""

    def find_problems(self) -> Iterator[FieldProblem]:
        if not self.name:
            fix = "Write a provider's name, or a host such as localhost:8000."
            yield FieldProblem(("provider",), '"Provider" is an address with no valid host.', fix)
        if self.concurrency is None and self.requests_per_minute is None:
            fix = (
                f"Set {describe_field(ProviderLimit, 'concurrency')} "
                f"or {describe_field(ProviderLimit, 'requests_per_minute')}."
            )
            yield FieldProblem(
                (), "This provider limit has no effect, because it sets no maximum.", fix, "warning"
            )


def _reject_unknown_embedded_model(model: str, known: tuple[str, ...]) -> str:
    if model.startswith(EMBEDDED_PREFIX) and model not in known:
        raise make_validation_error(
            f'There is no embedded model called "{model}" for this role.',
            suggest_closest(model, known),
        )
    return model


def reject_secret_in_url(address: str) -> str:
    """Return `address` unchanged, or fail validation if it contains a password or an API key."""
    parts = urlsplit(address)
    # A key that comes from the environment, as in ?key={{env.NAME}}, is not in the file.
    has_password = parts.password and not parts.password.startswith("{{")
    if has_password or re.search(
        r"(key|token|secret)=(?!\{\{)|(^|&)(code|sig)=[^&{]{20}", parts.query, re.IGNORECASE
    ):
        raise make_field_error(
            "contains a password or an API key.",
            "Remove the secret from the address, because project files and runs get shared.",
        )
    return address


def _validate_variable_name(name: str | None) -> str | None:
    # A long run of mixed-case letters and digits is a pasted key, even with no dash in it.
    if name and (
        not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
        or (re.search(r"[A-Za-z0-9]{24}", name) and not name.isupper())
    ):
        raise make_field_error(
            "is not the name of an environment variable.",
            "Put the key in an environment variable, a .env file or the keyring, and enter the "
            "variable's name here.",
        )
    return name or None


def _validate_http_url(address: str | None) -> str | None:
    if not address:
        return None
    parts = urlsplit(address)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise make_field_error("is not a web address.", "Begin it with http:// or https://.")
    return reject_secret_in_url(address)


OptionalHttpUrl = Annotated[str | None, AfterValidator(_validate_http_url)]
KeyVariable = Annotated[str | None, AfterValidator(_validate_variable_name)]


class ModelEndpoint(Config):
    """The name, server, API key variable, timeout and retries that every model has."""

    model: NonBlankText
    api_base: OptionalHttpUrl = Field(
        None,
        title="Server address",
        description="To use Ollama or any OpenAI-compatible server, enter its address, such as "
        "http://localhost:8000/v1.",
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = Field(
        None,
        title="API key variable",
        description=API_KEY_VARIABLE_HELP,
        json_schema_extra=ADVANCED,
    )
    timeout_s: float = Field(
        60,
        gt=0,
        title="Timeout (s)",
        description="Voice Lab waits this long for the server to answer before it tries again.",
        json_schema_extra=ADVANCED,
    )
    retries: int = Field(
        4,
        ge=0,
        le=20,
        title="Retries",
        description="A request is retried up to this many times after a rate limit or a server "
        "error.",
        json_schema_extra=ADVANCED,
    )

    @property
    def is_embedded(self) -> bool:
        return self.model.startswith(EMBEDDED_PREFIX)


class LanguageModel(ModelEndpoint, json_schema_extra={"x-choice": "Model with options"}):
    """A language model."""

    model: NonBlankText = Field(
        DEFAULT_LANGUAGE_MODEL,
        title="Model",
        description="Choose an embedded model, or enter a provider and a model as the litellm "
        "library names them, such as openai/NAME or ollama_chat/NAME.",
        examples=list(EMBEDDED_LANGUAGE_MODELS),
        json_schema_extra={"x-widget": "model", "x-role": "chat"},
    )
    temperature: float | None = Field(
        None,
        ge=0,
        le=2,
        title="Temperature",
        description="A higher temperature gives more varied replies. Leave it empty to use the "
        "provider's default.",
        json_schema_extra=ADVANCED,
    )
    max_tokens: int | None = Field(
        None,
        gt=0,
        title="Maximum reply length (tokens)",
        description="A reply is cut off after this many tokens.",
        json_schema_extra=ADVANCED,
    )

    @field_validator("model")
    @classmethod
    def _validate_model_name(cls, model: str) -> str:
        if model.endswith(".gguf"):
            return model
        return _reject_unknown_embedded_model(model, EMBEDDED_LANGUAGE_MODELS)


class AudioModel(LanguageModel, json_schema_extra={"x-choice": "On"}):
    """A language model that accepts audio as input."""

    model: NonBlankText = Field(
        title="Model",
        description="Enter a model that accepts audio. For a provider's model, write "
        "PROVIDER/NAME, as the litellm library does. For a model on your own server, "
        "such as Voxtral or Qwen2-Audio, write its name.",
        json_schema_extra={"x-widget": "model", "x-role": "audio"},
    )

    @field_validator("model")
    @classmethod
    def _validate_model_name(cls, model: str) -> str:
        if model.startswith(EMBEDDED_PREFIX):
            raise make_validation_error(
                "The embedded language models do not accept audio.",
                "Choose an audio model from a provider, or one on your own server.",
            )
        return model


class SpeechToText(ModelEndpoint, json_schema_extra={"x-choice": "On"}):
    """A speech-to-text model."""

    model: NonBlankText = Field(
        EMBEDDED_STT_MODELS[0],
        title="Model",
        description="Choose an embedded model, or enter a provider's speech-to-text model as the "
        "litellm library names it, such as openai/whisper-1.",
        examples=list(EMBEDDED_STT_MODELS),
        json_schema_extra={"x-widget": "model", "x-role": "stt"},
    )
    language: str = Field(
        "en",
        title="Language",
        description="Enter the two-letter code of the language to transcribe, or auto to detect "
        "it. Leave it empty to use the suite's language.",
    )

    @field_validator("model")
    @classmethod
    def _validate_model_name(cls, model: str) -> str:
        return _reject_unknown_embedded_model(model, EMBEDDED_STT_MODELS)

    @field_validator("language")
    @classmethod
    def _remove_region(cls, language: str) -> str:
        return parse_language_code(language) or language


class TextToSpeech(ModelEndpoint):
    """A text-to-speech model."""

    model: NonBlankText = Field(
        EMBEDDED_TTS_MODELS[0],
        title="Model",
        description="Choose the embedded model, or enter a provider's text-to-speech model as the "
        "litellm library names it, such as openai/tts-1.",
        examples=list(EMBEDDED_TTS_MODELS),
        json_schema_extra={"x-widget": "model", "x-role": "tts"},
    )
    caller_voice: str | None = Field(
        None,
        title="Caller's voice",
        description="The caller speaks with this voice. The embedded model's default is "
        "en_US-john-medium.",
    )
    agent_voice: str | None = Field(
        None,
        title="Agent's voice",
        description="If the agent replies in text, its replies are read aloud in this voice. The "
        "embedded model's default is en_US-ljspeech-medium.",
    )

    @field_validator("model")
    @classmethod
    def _validate_model_name(cls, model: str) -> str:
        return _reject_unknown_embedded_model(model, EMBEDDED_TTS_MODELS)


class Models(Config):
    """The model for each role. A role that is left out uses the embedded default."""

    caller: LanguageModel = Field(
        default_factory=LanguageModel,
        title="Simulated caller",
        description="This model plays the caller, following a goal and a persona.",
    )
    judge: LanguageModel = Field(
        default_factory=LanguageModel,
        title="Judge",
        description="This model reads each call and answers the question that each judge metric "
        "asks. An embedded judge is little better than chance, so its scores are "
        "advisory and do not affect whether a call passes.",
    )
    stt: SpeechToText | None = Field(
        default_factory=SpeechToText,
        title="Speech to text",
        description="This model transcribes the caller and the agent in voice calls.",
    )
    tts: TextToSpeech = Field(
        default_factory=TextToSpeech,
        title="Text to speech",
        description="In voice calls, this model speaks for a caller or an agent that produces "
        "only text.",
    )
    audio_judge: AudioModel | None = Field(
        None,
        title="Audio judge",
        description="This model listens to a call's audio to judge its tone. When you analyse a "
        "recording, it also says whether each pause or overlap sounds natural.",
    )
