"""Tests an intent classifier on noisy speech instead of text.

Each test sentence is spoken, degraded (with noise, for example), transcribed and then classified.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from voicelab_gui.config.models.base import ADVANCED, WORD_LIST, Config
from voicelab_gui.config.models.line_condition import LineCondition
from voicelab_gui.config.models.providers import Models
from voicelab_gui.core.errors import CallFaultError, InputError, RunFaultError
from voicelab_gui.core.events import SPEAKERS
from voicelab_gui.intents.noise import SPEED_FACTORS
from voicelab_gui.intents.results import ClassifierRunner, UtteranceResult
from voicelab_gui.providers.base import UsageMeter
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.util.files import relative_path, write_atomically
from voicelab_gui.util.secrets import redact
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.words import split_words

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_PADDING_FRAMES = 10
# These tags are part of the file format of test sets and evidence logs.
_UNSPEAKABLE_TAG_PREFIXES = ("noise:", "accent:")
_TEXT_ONLY_TAGS = ("clean", "original")
_SPOKEN_TAG = "spoken"
_REAL_NOISE_TAG = "noise:real"


class IntentAudioSettings(Config):
    """How each utterance is spoken, and the noise that is added before it is transcribed."""

    limit: int | None = Field(
        None,
        ge=1,
        title="Utterances",
        description="The number of utterances to test, chosen at random. Leave empty to test all.",
    )
    noise: Literal["babble", "street", "white", "hum"] = Field(
        "babble",
        title="Noise",
        description="The kind of background noise that is added to the speech.",
    )
    snr_db: list[Annotated[float, Field(ge=-10, le=60)]] = Field(
        [20, 10, 5, 0],
        title="Signal to noise (dB)",
        description="How much louder the speech is than the noise, such as 20, 10, 0. "
        "Lower is noisier. Speech with no noise is always tested too.",
        json_schema_extra=WORD_LIST,
    )
    telephone: bool = Field(
        False,
        title="Telephone",
        description="Reduce the audio to telephone quality (8 kHz μ-law) at every noise level.",
    )
    voices: list[str] = Field(
        [],
        title="Voices",
        description="The voices to test. Leave empty to use the caller's and the agent's voices.",
        json_schema_extra=WORD_LIST,
    )
    speeds: list[Annotated[float, Field(ge=0.5, le=2)]] = Field(
        [0.9, 1.2],
        min_length=1,
        title="Speeds",
        description="The speaking speeds to test. 1 is the voice's normal speed.",
        json_schema_extra=WORD_LIST,
    )
    lines: list[LineCondition] = Field([], title="More line conditions", json_schema_extra=ADVANCED)
    seed: int = Field(0, ge=0, title="Seed", json_schema_extra=ADVANCED)

    def all_lines(self) -> list[LineCondition]:
        """Return the audio conditions to test: no noise, each noise level, and those in `lines`."""
        noisy = (
            LineCondition(
                name=f"{self.noise} at {db:g} dB",
                noise=self.noise,
                snr_db=db,
                telephone=self.telephone,
            )
            for db in self.snr_db
        )
        return [LineCondition(name="no noise", telephone=self.telephone), *noisy, *self.lines]


class IntentAudioRunner:
    """Speaks utterances, degrades and transcribes the audio, and classifies the transcripts.

    The audio of each misclassified utterance is saved in `audio_folder`.
    """

    def __init__(
        self, settings: IntentAudioSettings, models: Models, pool: ModelPool, audio_folder: Path
    ) -> None:
        self._settings, self._models, self._pool = settings, models, pool
        self._folder = audio_folder
        self._meter = UsageMeter(
            "stt",
            lambda usage: None,
            lambda waited_s, remaining_s, reason: pool.on_progress(reason, None),
        )

    async def speak_and_classify(
        self,
        text_results: Sequence[UtteranceResult],
        recordings: dict[str, Path],
        classifier_runner: ClassifierRunner,
        log: Path,
    ) -> list[UtteranceResult]:
        """Return a result for each utterance in every voice, speed and line condition.

        `text_results` are the results of classifying the same utterances as text. An utterance
        whose id is in `recordings` uses its recording instead of a synthetic voice. Raises
        InputError if speech-to-text is turned off.
        """
        from voicelab_gui.audio.frames import encode_wav

        models, pool = self._models, self._pool
        lines = self._settings.all_lines()
        if not models.stt:
            raise InputError(
                "Cannot test intents with noisy audio, because speech to text is turned off. "
                "Choose a speech-to-text model and try again."
            )
        await run_in_thread(partial(pool.check, [models.stt, models.tts]))
        transcriber = await run_in_thread(partial(pool.transcriber, models.stt))
        voices = await run_in_thread(self._choose_voices)
        takes = [
            (source, *delivery)
            for source in text_results
            for delivery in self._list_voices_and_speeds(source, voices, recordings)
        ]
        results: list[UtteranceResult] = []
        fatal_error = ""
        for source, voice, speed in takes:
            for line in lines:
                pool.on_progress(
                    "Speaking and transcribing", len(results) / (len(takes) * len(lines))
                )
                pending = _make_pending_spoken_result(
                    source, line, f"{voice} ×{speed:g}" if voice else "recorded"
                )
                if fatal_error:
                    results.append(pending._replace(details=f"Not spoken. {fatal_error}"))
                    continue
                try:
                    clean = await self._get_audio(
                        source.text, voice, speed, recordings.get(source.id)
                    )
                    audio = await run_in_thread(
                        partial(
                            _apply_line_condition, line, clean, self._settings.seed + len(results)
                        )
                    )
                    heard = await transcriber.transcribe(audio, self._meter)
                except CallFaultError as error:
                    reason = redact(str(error))
                    results.append(pending._replace(details=reason))
                    fatal_error = reason if isinstance(error, RunFaultError) else ""
                    continue
                result = await classifier_runner.classify_one(pending._replace(heard=heard))
                if result.outcome in ("fail", "ambiguous"):
                    path = self._folder / f"{len(results) + 1}.wav"
                    write_atomically(path, encode_wav(audio))
                    words_differ = split_words(heard) != split_words(source.text)
                    misheard = source.outcome == "pass" and words_differ
                    blame = "recogniser" if misheard else "classifier"
                    result = result._replace(blame=blame, audio=relative_path(path, log.parent))
                results.append(result)
        return results

    def _choose_voices(self) -> list[str]:
        settings = self._models.tts
        choose = self._pool.synthesiser(settings).choose_voice
        defaults = zip((settings.caller_voice, settings.agent_voice), SPEAKERS, strict=True)
        chosen = [choose(voice, "caller") for voice in self._settings.voices]
        return list(dict.fromkeys(chosen or (choose(*default) for default in defaults)))

    def _list_voices_and_speeds(
        self, source: UtteranceResult, voices: list[str], recordings: dict[str, Path]
    ) -> Iterator[tuple[str, float]]:
        """Yield each voice and speed in which to speak an utterance. A recording has no voice."""
        if source.id in recordings:
            yield "", 1
        # Variants with simulated noise or an accent cannot be spoken by a synthetic voice.
        elif not any(tag.startswith(_UNSPEAKABLE_TAG_PREFIXES) for tag in source.tags):
            tagged_speeds = [SPEED_FACTORS[tag] for tag in source.tags if tag in SPEED_FACTORS]
            yield from product(voices, tagged_speeds or self._settings.speeds)

    async def _get_audio(
        self, text: str, voice: str, speed: float, recording: Path | None
    ) -> "Samples":
        if not recording:
            return await self._pool.speech_cache(self._models.tts).speak(
                text, voice, self._meter, speed
            )
        import soundfile

        from voicelab_gui.audio.frames import decode_audio

        try:
            return decode_audio(recording)
        except soundfile.LibsndfileError:
            raise CallFaultError(f"{recording} is missing, or is not audio.") from None


def _make_pending_spoken_result(
    source: UtteranceResult, line: LineCondition, voice: str
) -> UtteranceResult:
    has_noise = line.noise != "none" or bool(line.noise_file)
    is_degraded = (
        has_noise or line.packet_loss or line.second_talker or line.talker_file or line.jitter_ms
    )
    tags = (*(tag for tag in source.tags if tag not in _TEXT_ONLY_TAGS), _SPOKEN_TAG)
    return UtteranceResult(
        source.id,
        source.text,
        source.expected,
        (*tags, _REAL_NOISE_TAG) if is_degraded else tags,
        source.source_id or source.id,
        heard="",
        line=line.name,
        snr_db=line.snr_db if has_noise else None,
        voice=voice,
    )


def _apply_line_condition(line: LineCondition, speech: "Samples", seed: int) -> "Samples":
    import numpy as np

    from voicelab_gui.audio.frames import FRAME_SAMPLES
    from voicelab_gui.runner.execution.voice_setup import build_impairment

    impair, pad = build_impairment(line, seed), _PADDING_FRAMES * FRAME_SAMPLES
    impair.update_speech_level(speech)
    frames = np.pad(speech, (pad, pad + -len(speech) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES)
    return np.concatenate([impair(frame) for frame in frames])
