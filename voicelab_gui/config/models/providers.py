"""Which model plays which role."""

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
    make_validation_error,
)
from voicelab_gui.util.languages import parse_language_code
from voicelab_gui.util.text import suggest_closest

EMBEDDED_PREFIX = "local/"
DEFAULT_LANGUAGE_MODEL = "local/smollm2-1.7b"
EMBEDDED_LANGUAGE_MODELS = (DEFAULT_LANGUAGE_MODEL, "local/smollm2-360m", "local/smollm2-135m")
EMBEDDED_STT_MODELS = ("local/whisper-base", "local/whisper-tiny", "local/whisper-small")
EMBEDDED_TTS_MODELS = ("local/piper",)


class ProviderLimit(Config):
    """Holds for the whole run, however many workers it has."""

    provider: NonBlankText = Field(
        title="Provider",
        description="Such as openai or vapi; or a server's host, such as localhost:8000.",
    )
    concurrency: int | None = Field(
        None, ge=1, title="Requests at once", description="A call on a socket counts as one."
    )
    requests_per_minute: float | None = Field(
        None, gt=0, title="Requests a minute", description="They are spaced evenly."
    )

    @property
    def name(self) -> str:
        """An address that was pasted whole stands for its host."""
        provider = self.provider.strip().lower()
        with suppress(ValueError):
            return urlsplit(provider).netloc if "://" in provider else provider
        return ""

    def find_problems(self) -> Iterator[FieldProblem]:
        if not self.name:
            fix = "Write a provider's name, or a host such as localhost:8000."
            yield FieldProblem(("provider",), "This address has no host that can be read.", fix)
        if self.concurrency is None and self.requests_per_minute is None:
            fix = 'Set "concurrency" or "requests_per_minute".'
            yield FieldProblem((), "This limits nothing.", fix, "warning")


def _known_if_embedded(model: str, known: tuple[str, ...]) -> str:
    if model.startswith(EMBEDDED_PREFIX) and model not in known:
        raise make_validation_error(
            f'No embedded model for this role is called "{model}".', suggest_closest(model, known)
        )
    return model


def reject_secret_in_url(address: str) -> str:
    parts = urlsplit(address)
    # A key that comes from the environment, as in ?key={{env.NAME}}, is not in the file.
    has_password = parts.password and not parts.password.startswith("{{")
    if has_password or re.search(
        r"(key|token|secret)=(?!\{\{)|(^|&)(code|sig)=[^&{]{20}", parts.query, re.IGNORECASE
    ):
        raise make_validation_error(
            "This address holds a secret.", "Take it out: files and runs are shared."
        )
    return address


def _variable_name(name: str | None) -> str | None:
    # A long run of mixed-case letters and digits is a pasted key, even with no dash in it.
    if name and (
        not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)
        or (re.search(r"[A-Za-z0-9]{24}", name) and not name.isupper())
    ):
        raise make_validation_error(
            "This is not the name of an environment variable.",
            "Put the key in the environment, a .env file or the keyring, and give its name here.",
        )
    return name or None


def _plain_address(address: str | None) -> str | None:
    if not address:
        return None
    parts = urlsplit(address)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise make_validation_error(
            "This is not a web address.", "Begin it with http:// or https://."
        )
    return reject_secret_in_url(address)


OptionalHttpUrl = Annotated[str | None, AfterValidator(_plain_address)]
KeyVariable = Annotated[str | None, AfterValidator(_variable_name)]


class ModelEndpoint(Config):
    """Where a model is, and how patiently to ask it."""

    model: NonBlankText
    api_base: OptionalHttpUrl = Field(
        None,
        title="Server address",
        description="For Ollama or any OpenAI-compatible server, such as http://localhost:8000/v1.",
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = Field(
        None,
        title="Key variable",
        description="The name of the environment variable that holds the key, never the key.",
        json_schema_extra=ADVANCED,
    )
    timeout_s: float = Field(
        60,
        gt=0,
        title="Time-out (s)",
        description="How long to wait for the server before trying again.",
        json_schema_extra=ADVANCED,
    )
    retries: int = Field(
        4,
        ge=0,
        le=20,
        title="Retries",
        description="Further attempts after a rate limit or a server fault.",
        json_schema_extra=ADVANCED,
    )

    @property
    def is_embedded(self) -> bool:
        return self.model.startswith(EMBEDDED_PREFIX)


class LanguageModel(ModelEndpoint, json_schema_extra={"x-choice": "With a server or key"}):
    """A language model."""

    model: NonBlankText = Field(
        DEFAULT_LANGUAGE_MODEL,
        title="Model",
        description="An embedded model, or any litellm name: ollama_chat/NAME, openai/NAME…",
        examples=list(EMBEDDED_LANGUAGE_MODELS),
        json_schema_extra={"x-widget": "model", "x-role": "chat"},
    )
    temperature: float | None = Field(
        None,
        ge=0,
        le=2,
        title="Temperature",
        description="Higher is more varied. Empty leaves it to the provider.",
        json_schema_extra=ADVANCED,
    )
    max_tokens: int | None = Field(
        None,
        gt=0,
        title="Longest reply (tokens)",
        description="A longer reply is cut off.",
        json_schema_extra=ADVANCED,
    )

    @field_validator("model")
    @classmethod
    def _known(cls, model: str) -> str:
        if model.endswith(".gguf"):
            return model
        return _known_if_embedded(model, EMBEDDED_LANGUAGE_MODELS)


class AudioModel(LanguageModel, json_schema_extra={"x-choice": "On"}):
    """A language model that takes sound."""

    model: NonBlankText = Field(
        title="Model",
        description="Any litellm name, or one on your server: Voxtral, Qwen2-Audio…",
        json_schema_extra={"x-widget": "model", "x-role": "audio"},
    )

    @field_validator("model")
    @classmethod
    def _known(cls, model: str) -> str:
        if model.startswith(EMBEDDED_PREFIX):
            raise make_validation_error("No embedded model takes sound.", "Name one on a server.")
        return model


class SpeechToText(ModelEndpoint, json_schema_extra={"x-choice": "On"}):
    """A speech-to-text model."""

    model: NonBlankText = Field(
        EMBEDDED_STT_MODELS[0],
        title="Model",
        description="An embedded model, or any litellm transcription model.",
        examples=list(EMBEDDED_STT_MODELS),
        json_schema_extra={"x-widget": "model", "x-role": "stt"},
    )
    language: str = Field(
        "en",
        title="Language",
        description="Its two-letter code, or auto to detect it. Unless set, the suite's language.",
    )

    @field_validator("model")
    @classmethod
    def _known(cls, model: str) -> str:
        return _known_if_embedded(model, EMBEDDED_STT_MODELS)

    @field_validator("language")
    @classmethod
    def _without_region(cls, language: str) -> str:
        return parse_language_code(language) or language


class TextToSpeech(ModelEndpoint):
    """A text-to-speech model."""

    model: NonBlankText = Field(
        EMBEDDED_TTS_MODELS[0],
        title="Model",
        description="The embedded model, or any litellm speech model.",
        examples=list(EMBEDDED_TTS_MODELS),
        json_schema_extra={"x-widget": "model", "x-role": "tts"},
    )
    caller_voice: str | None = Field(
        None,
        title="Caller's voice",
        description="A voice of that model. The embedded default is en_US-john-medium.",
    )
    agent_voice: str | None = Field(
        None,
        title="Agent's voice",
        description="A voice of that model. The embedded default is en_US-ljspeech-medium.",
    )

    @field_validator("model")
    @classmethod
    def _known(cls, model: str) -> str:
        return _known_if_embedded(model, EMBEDDED_TTS_MODELS)


class Models(Config):
    """The model for each role. A role that is left out uses the embedded default."""

    caller: LanguageModel = Field(
        default_factory=LanguageModel,
        title="Simulated caller",
        description="Plays the caller from a goal and a persona.",
    )
    judge: LanguageModel = Field(
        default_factory=LanguageModel,
        title="Judge",
        description="An embedded judge is little better than chance, so its verdicts are advisory.",
    )
    stt: SpeechToText | None = Field(
        default_factory=SpeechToText,
        title="Speech to text",
        description="Hears both sides of a spoken call.",
    )
    tts: TextToSpeech = Field(
        default_factory=TextToSpeech,
        title="Text to speech",
        description="Speaks for a side that has no voice of its own.",
    )
    audio_judge: AudioModel | None = Field(
        None,
        title="Audio judge",
        description="Hears a call to judge its tone, and labels a recording's pauses and overlaps.",
    )
