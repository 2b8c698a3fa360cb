"""Runs the embedded text-to-speech model, Piper. The `piper-tts` package is under the GPL."""

import re
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
from piper import PiperVoice, SynthesisConfig

from voicelab_gui.audio.frames import Samples, resample_to_line_rate, silence
from voicelab_gui.config.models.providers import TextToSpeech
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Speaker, Usage
from voicelab_gui.providers.base import OnProgress, UsageMeter
from voicelab_gui.providers.local.catalogue import DEFAULT_VOICES, VOICES_REPOSITORY
from voicelab_gui.providers.local.download import download_model
from voicelab_gui.providers.local.runtime import SharedModel, load_once
from voicelab_gui.providers.local.text_normalisation import normalise_for_speech

_VOICE_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]+)_[A-Z]+)-(?P<name>\w+)-(?P<quality>\w+)")
# Without random noise, the same text always gives the same audio, so results are repeatable.
_STYLE = SynthesisConfig(noise_scale=0, noise_w_scale=0, volume=0.7)


class LocalSynthesiser:
    """The embedded Piper text-to-speech model. Each voice is downloaded when it is first used."""

    def __init__(self, settings: TextToSpeech, on_progress: OnProgress) -> None:
        self._name = settings.model
        self._on_progress = on_progress

    def choose_voice(self, voice: str | None, speaker: Speaker) -> str:
        voice = voice or DEFAULT_VOICES[speaker]
        self._load(voice)
        return voice

    async def speak(self, text: str, voice: str, meter: UsageMeter, rate: float = 1) -> Samples:
        text = normalise_for_speech(text, voice)

        def synthesise(piper: PiperVoice, abandoned: threading.Event) -> Samples:
            style = replace(_STYLE, length_scale=piper.config.length_scale / rate)
            chunks = [chunk.audio_float_array for chunk in piper.synthesize(text, style)]
            return resample_to_line_rate(
                np.concatenate([silence(0), *chunks]), piper.config.sample_rate
            )

        speech = await self._load(voice).run(synthesise, meter)
        meter.on_usage(Usage(role=meter.role, model=self._name, cost_usd=0))
        return speech

    def _load(self, voice: str) -> SharedModel[PiperVoice]:
        parts = _VOICE_NAME.fullmatch(voice)
        if not parts:
            raise InputError(
                f'"{voice}" is not the name of a Piper voice. Use a name such as '
                f"en_US-john-medium from the list at huggingface.co/{VOICES_REPOSITORY}."
            )
        file = (
            "{language}/{locale}/{name}/{quality}/".format_map(parts.groupdict()) + f"{voice}.onnx"
        )

        def find() -> Path:
            files = [f"{file}.json", file]
            folder = download_model(voice, VOICES_REPOSITORY, "main", files, self._on_progress)
            return folder / f"{voice}.onnx"

        return load_once(voice, find, PiperVoice.load, self._on_progress)
