"""Caches synthesised speech, so that each scripted line is synthesised only once."""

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

_SILENCE_RATIO = 1 / 100
"""A sample counts as silence if it is no louder than this share of the clip's loudest sample."""


class SpeechCache:
    """A cache of the speech that one text-to-speech model has synthesised during a run.

    Speech is also cached on disk for later runs. The exception is a model on a custom server,
    because the model behind that address may change between runs.
    """

    def __init__(self, settings: TextToSpeech, synthesiser: Synthesiser) -> None:
        self._settings = settings
        self._synthesiser = synthesiser
        self._audio_by_key: dict[str, Samples] = {}
        self._locks: dict[str, asyncio.Lock] = {}

    async def speak(self, text: str, voice: str, meter: UsageMeter, rate: float) -> Samples:
        """Return the speech for a text, with the silence at both ends trimmed off."""
        if not any(character.isalnum() for character in text):
            return silence(0)
        identity = ascii((__version__, self._settings.model, voice, rate, text))
        key = hashlib.sha256(identity.encode()).hexdigest()[:32]
        async with self._locks.setdefault(key, asyncio.Lock()):
            if key not in self._audio_by_key:
                self._audio_by_key[key] = await self._load_or_synthesise(
                    key, text, voice, meter, rate
                )
        return self._audio_by_key[key]

    async def _load_or_synthesise(
        self, key: str, text: str, voice: str, meter: UsageMeter, rate: float
    ) -> Samples:
        path = None
        if not self._settings.api_base:
            path = get_models_cache_folder().with_name("speech") / f"{key}.wav"
        if path and path.exists():
            with suppress(soundfile.LibsndfileError):
                return await run_in_thread(partial(decode_audio, path))
        audio = await self._synthesiser.speak(text, voice, meter, rate)
        levels = np.abs(audio)
        audible = np.flatnonzero(levels > levels.max(initial=0) * _SILENCE_RATIO)
        if len(audible):
            audio = audio[audible[0] : audible[-1] + 1]
        wav = encode_wav(audio)
        if path:
            with suppress(WriteError):
                await run_in_thread(partial(write_atomically, path, wav))
        # Decoding the WAV gives this run exactly the samples that later runs will read from disk.
        return decode_audio(wav)
