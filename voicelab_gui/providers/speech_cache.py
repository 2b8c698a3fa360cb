"""Fixed lines are synthesised once, and kept."""

import asyncio
import hashlib
from contextlib import suppress
from functools import partial

import numpy as np
import soundfile

from voicelab_gui import __version__
from voicelab_gui.audio.frames import Samples, decode_audio, encode_wav, silence
from voicelab_gui.config.models.providers import TextToSpeech
from voicelab_gui.core.errors import WriteError
from voicelab_gui.providers.base import Synthesiser, UsageMeter
from voicelab_gui.providers.local.catalogue import get_models_cache_folder
from voicelab_gui.util.files import write_atomically
from voicelab_gui.util.threads import run_in_thread

_FAINTEST = 1 / 100


class SpeechCache:
    """One run's. It is on disk too, unless the model is on a server that may change under it."""

    def __init__(self, settings: TextToSpeech, synthesiser: Synthesiser) -> None:
        self._settings = settings
        self._synthesiser = synthesiser
        self._sounds: dict[str, Samples] = {}
        self._locks: dict[str, asyncio.Lock] = {}

    async def speak(self, text: str, voice: str, meter: UsageMeter, rate: float) -> Samples:
        """With no silence at either end."""
        if not any(character.isalnum() for character in text):
            return silence(0)
        identity = ascii((__version__, self._settings.model, voice, rate, text))
        key = hashlib.sha256(identity.encode()).hexdigest()[:32]
        async with self._locks.setdefault(key, asyncio.Lock()):
            if key not in self._sounds:
                self._sounds[key] = await self._find_or_make(key, text, voice, meter, rate)
        return self._sounds[key]

    async def _find_or_make(
        self, key: str, text: str, voice: str, meter: UsageMeter, rate: float
    ) -> Samples:
        path = (
            None
            if self._settings.api_base
            else get_models_cache_folder().with_name("speech") / f"{key}.wav"
        )
        if path and path.exists():
            with suppress(soundfile.LibsndfileError):
                return await run_in_thread(partial(decode_audio, path))
        sound = await self._synthesiser.speak(text, voice, meter, rate)
        if len(audible := np.flatnonzero(np.abs(sound) > np.abs(sound).max(initial=0) * _FAINTEST)):
            sound = sound[audible[0] : audible[-1] + 1]
        stored = encode_wav(sound)
        if path:
            with suppress(WriteError):
                await run_in_thread(partial(write_atomically, path, stored))
        return decode_audio(stored)  # The same samples as every later run will get.
