"""Runs the embedded speech-to-text model, Whisper, with CTranslate2."""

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

_MIN_LANGUAGE_PROBABILITY = 0.9


class LocalTranscriber:
    """An embedded Whisper model. Creating one downloads and loads the model if necessary."""

    def __init__(self, settings: SpeechToText, on_progress: OnProgress) -> None:
        name = self._name = settings.model
        self.language = None if settings.language == "auto" else settings.language
        if self.language and self.language not in _LANGUAGE_CODES:
            raise InputError(
                f'{name} does not support the language "{self.language}". Use a code such as "en".'
            )
        self._model = load_once(
            name, lambda: _download_weights(name, on_progress), _load, on_progress
        )

    async def transcribe(self, speech: Samples, meter: UsageMeter) -> str:
        return " ".join(
            segment.text.strip() for segment in await self._transcribe_segments(speech, meter)
        )

    async def transcribe_with_hint(self, speech: Samples, meter: UsageMeter, phrase: str) -> str:
        """Transcribe speech with `phrase` as a hint, which makes Whisper more likely to hear it."""
        segments = await self._transcribe_segments(speech, meter, hotwords=phrase)
        return " ".join(segment.text.strip() for segment in segments)

    async def transcribe_with_timestamps(
        self, speech: Samples, meter: UsageMeter
    ) -> list[tuple[str, float, float]]:
        segments = await self._transcribe_segments(speech, meter, word_timestamps=True)
        return [
            (word.word, float(word.start), float(word.end))
            for segment in segments
            for word in segment.words
        ]

    async def _transcribe_segments(
        self, speech: Samples, meter: UsageMeter, **options: Any
    ) -> list[Any]:
        is_timed = "word_timestamps" in options

        def run_whisper(whisper: Any, abandoned: threading.Event) -> list[Any]:
            segments, info = whisper.transcribe(
                speech,
                language=self.language,
                beam_size=1,
                temperature=0,
                without_timestamps=True,
                condition_on_previous_text=False,
                **options,
            )
            # The language of a short turn is often misdetected, so the first confident detection
            # on a longer turn is used for all later turns.
            is_confident = info.language_probability > _MIN_LANGUAGE_PROBABILITY
            if is_timed and is_confident and len(speech) > 2 * SAMPLE_RATE:
                self.language = info.language
            # With timestamps, Whisper resumes after the last word and invents text for the silence
            # there, so only the first segment is kept.
            return list(islice(segments, 1) if is_timed else segments)

        segments = await self._model.run(run_whisper, meter)
        meter.on_usage(Usage(role=meter.role, model=self._name, cost_usd=0))
        return segments


def _download_weights(name: str, on_progress: OnProgress) -> Path:
    source, files = MODEL_SOURCES[name], whisper_weights.FILES
    return download_model(
        name, source.repository, source.revision, files, on_progress, whisper_weights.convert
    )


def _load(folder: Path) -> Any:
    """Load Whisper on a GPU if one works, or else on the CPU."""
    if get_cuda_device_count():
        with suppress(RuntimeError, ValueError):  # Missing CUDA libraries show only on first use.
            whisper = WhisperModel(str(folder), "cuda")
            whisper.detect_language(silence(SAMPLE_RATE))
            return whisper
    return WhisperModel(
        str(folder), "cpu", compute_type="int8", cpu_threads=get_inference_thread_count()
    )
