"""Provides the AI models that a run uses, loading them in advance so that no call waits."""

from collections.abc import Collection, Iterable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING

from voicelab_gui.config.models.providers import (
    LanguageModel,
    ModelEndpoint,
    ProviderLimit,
    SpeechToText,
    TextToSpeech,
)
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Speaker
from voicelab_gui.providers.base import ChatModel, OnProgress, Synthesiser, Transcriber
from voicelab_gui.providers.keys import get_key_variables, load_from_keyring, resolve_api_key
from voicelab_gui.providers.prompts import PromptRenderer
from voicelab_gui.providers.rate_limits import RateLimiter
from voicelab_gui.util.garbage_collection import pause_garbage_collection
from voicelab_gui.util.installation import format_install_hint
from voicelab_gui.util.secrets import register_secrets

if TYPE_CHECKING:
    from voicelab_gui.providers.speech_cache import SpeechCache

LOCAL_MODULES = ("xllamacpp", "faster_whisper", "piper", "gguf", "safetensors", "ml_dtypes")
_NON_SECRET_SUFFIXES = ("_BASE", "_VERSION", "_PROJECT", "_LOCATION")
LOCAL_INSTALL_HINT = format_install_hint("local")


def is_local_extra_installed() -> bool:
    """Return whether the packages that run the embedded models are installed."""
    return all(find_spec(module) for module in LOCAL_MODULES)


class ModelPool:
    """Creates the language, speech-to-text and text-to-speech clients that one run uses.

    `check` and `load` block, so async code must call them in a thread. Each model's runtime takes
    seconds to import, so it is imported only when a run needs it.
    """

    def __init__(
        self,
        on_progress: OnProgress = lambda text, fraction: None,
        prompts: Mapping[str, str] | None = None,
        limits: Collection[ProviderLimit] = (),
    ) -> None:
        self.rate_limiter = RateLimiter(limits)
        self.prompts = PromptRenderer(prompts)
        self._speech_caches: dict[TextToSpeech, SpeechCache] = {}
        self.on_progress = on_progress
        self.verified_audio_models: set[LanguageModel] = set()

    def check(self, endpoints: Collection[ModelEndpoint]) -> None:
        """Raise InputError if a model has an unknown name, no key or missing packages.

        No network request is made.
        """
        variables = {name for endpoint in endpoints for name in get_key_variables(endpoint)}
        load_from_keyring(variables)
        register_secrets(name for name in variables if not name.endswith(_NON_SECRET_SUFFIXES))
        remote = [endpoint for endpoint in endpoints if not endpoint.is_embedded]
        for endpoint in remote:
            resolve_api_key(endpoint)
        embedded = sorted({endpoint.model for endpoint in endpoints if endpoint.is_embedded})
        if embedded and not is_local_extra_installed():
            raise InputError(
                f"This run uses embedded models ({', '.join(embedded)}), which are not installed. "
                f'{LOCAL_INSTALL_HINT}. Or choose other models under "models" in the suite.'
            )
        if remote:
            self.on_progress("Loading litellm", None)
            with pause_garbage_collection():
                from voicelab_gui.providers.remote import check_endpoint

            for endpoint in remote:
                check_endpoint(endpoint)

    def load(
        self, endpoints: Iterable[ModelEndpoint], voices: Collection[tuple[str | None, Speaker]]
    ) -> None:
        """Download and load the embedded models among `endpoints`, and the voices they need."""
        for endpoint in (endpoint for endpoint in endpoints if endpoint.is_embedded):
            if isinstance(endpoint, LanguageModel):
                self.chat(endpoint)
            elif isinstance(endpoint, SpeechToText):
                self.transcriber(endpoint)
            elif isinstance(endpoint, TextToSpeech):
                for voice, speaker in voices:
                    self.synthesiser(endpoint).choose_voice(voice, speaker)

    def chat(self, settings: LanguageModel) -> ChatModel:
        if settings.is_embedded:
            from voicelab_gui.providers.local.chat import LocalChat

            return LocalChat(settings, self.on_progress, self.prompts)
        from voicelab_gui.providers.remote import RemoteChat

        return RemoteChat(settings, self.rate_limiter)

    def transcriber(self, settings: SpeechToText) -> Transcriber:
        if settings.is_embedded:
            from voicelab_gui.providers.local.speech_to_text import LocalTranscriber

            return LocalTranscriber(settings, self.on_progress)
        from voicelab_gui.providers.remote import RemoteTranscriber

        return RemoteTranscriber(settings, self.rate_limiter)

    def speech_cache(self, settings: TextToSpeech) -> "SpeechCache":
        from voicelab_gui.providers.speech_cache import SpeechCache

        cache = SpeechCache(settings, self.synthesiser(settings))
        return self._speech_caches.setdefault(settings, cache)

    def synthesiser(self, settings: TextToSpeech) -> Synthesiser:
        if settings.is_embedded:
            from voicelab_gui.providers.local.text_to_speech import LocalSynthesiser

            return LocalSynthesiser(settings, self.on_progress)
        from voicelab_gui.providers.remote import RemoteSynthesiser

        return RemoteSynthesiser(settings, self.rate_limiter)
