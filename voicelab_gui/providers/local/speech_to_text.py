"""The embedded speech-to-text model: Whisper, on CTranslate2."""

import threading
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from ctranslate2 import get_cuda_device_count
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import _LANGUAGE_CODES

from voicelab_gui.audio.frames import SAMPLE_RATE, Samples, silence
from voicelab_gui.config.models.providers import SpeechToText
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Usage
from voicelab_gui.providers.base import OnProgress, UsageMeter
from voicelab_gui.providers.local import whisper_weights
from voicelab_gui.providers.local.catalogue import MODEL_SOURCES
from voicelab_gui.providers.local.download import download_model
from voicelab_gui.providers.local.runtime import get_inference_thread_count, load_once

_SURE = 0.9


class LocalTranscriber:
    def __init__(self, settings: SpeechToText, on_progress: OnProgress) -> None:
        name = self._name = settings.model
        self.language = None if settings.language == "auto" else settings.language
        if self.language and self.language not in _LANGUAGE_CODES:
            raise InputError(f'{name} has no language "{self.language}". Use a code such as en.')
        self._model = load_once(name, lambda: _weights(name, on_progress), _load, on_progress)

    async def transcribe(self, speech: Samples, meter: UsageMeter) -> str:
        return " ".join(part.text.strip() for part in await self._listen(speech, meter))

    async def transcribe_with_hint(self, speech: Samples, meter: UsageMeter, phrase: str) -> str:
        """Transcribe with a leaning towards a phrase, which is then heard if it is nearly there."""
        parts = await self._listen(speech, meter, hotwords=phrase)
        return " ".join(part.text.strip() for part in parts)

    async def transcribe_with_timestamps(
        self, speech: Samples, meter: UsageMeter
    ) -> list[tuple[str, float, float]]:
        parts = await self._listen(speech, meter, word_timestamps=True)
        return [(w.word, float(w.start), float(w.end)) for part in parts for w in part.words]

    async def _listen(self, speech: Samples, meter: UsageMeter, **options: Any) -> list[Any]:
        is_timed = "word_timestamps" in options

        def listen(whisper: Any, abandoned: threading.Event) -> list[Any]:
            parts, found = whisper.transcribe(
                speech,
                language=self.language,
                beam_size=1,
                temperature=0,
                without_timestamps=True,
                condition_on_previous_text=False,
                **options,
            )
            # A brief turn is easily taken for another language, so a sure one settles it.
            if is_timed and found.language_probability > _SURE and len(speech) > 2 * SAMPLE_RATE:
                self.language = found.language
            # With word times it goes on from the last word, and makes up more for the silence.
            return list(islice(parts, 1) if is_timed else parts)

        parts = await self._model.run(listen, meter)
        meter.on_usage(Usage(role=meter.role, model=self._name, cost_usd=0))
        return parts


def _weights(name: str, on_progress: OnProgress) -> Path:
    source, files = MODEL_SOURCES[name], whisper_weights.FILES
    return download_model(
        name, source.repository, source.revision, files, on_progress, whisper_weights.convert
    )


def _load(folder: Path) -> Any:
    if get_cuda_device_count():
        with suppress(RuntimeError, ValueError):  # CUDA's libraries are only missed on first use.
            whisper = WhisperModel(str(folder), "cuda")
            whisper.detect_language(silence(SAMPLE_RATE))
            return whisper
    return WhisperModel(
        str(folder), "cpu", compute_type="int8", cpu_threads=get_inference_thread_count()
    )
