"""Real noise: each utterance is spoken, put through a line, transcribed and then classified."""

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

_PAD_FRAMES = 10


class IntentAudioSettings(Config):
    limit: int | None = Field(
        None, ge=1, title="Utterances", description="At most this many, at random. Empty is all."
    )
    noise: Literal["babble", "street", "white", "hum"] = Field(
        "babble", title="Noise", description="Behind the voice."
    )
    snr_db: list[Annotated[float, Field(ge=-10, le=60)]] = Field(
        [20, 10, 5, 0],
        title="Signal to noise (dB)",
        description="A clean line is tried too.",
        json_schema_extra=WORD_LIST,
    )
    telephone: bool = Field(False, title="Telephone", description="8 kHz μ-law, on every line.")
    voices: list[str] = Field(
        [], title="Voices", description="Empty is the usual two.", json_schema_extra=WORD_LIST
    )
    speeds: list[Annotated[float, Field(ge=0.5, le=2)]] = Field(
        [0.9, 1.2],
        min_length=1,
        title="Speeds",
        description="1 is the voice's own.",
        json_schema_extra=WORD_LIST,
    )
    lines: list[LineCondition] = Field([], title="More lines", json_schema_extra=ADVANCED)
    seed: int = Field(0, ge=0, title="Seed", json_schema_extra=ADVANCED)

    def all_lines(self) -> list[LineCondition]:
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
    def __init__(
        self, speech: IntentAudioSettings, models: Models, pool: ModelPool, audio_folder: Path
    ) -> None:
        """The sound of each miss is kept in that folder."""
        self._speech, self._models, self._pool, self._folder = speech, models, pool, audio_folder
        self._meter = UsageMeter(
            "stt", lambda used: None, lambda *wait: pool.on_progress(wait[2], None)
        )

    async def speak_and_classify(
        self,
        written: Sequence[UtteranceResult],
        recordings: dict[str, Path],
        asker: ClassifierRunner,
        log: Path,
    ) -> list[UtteranceResult]:
        """`written` have been classified as text. Raises InputError."""
        from voicelab_gui.audio.frames import encode_wav

        models, pool, lines = self._models, self._pool, self._speech.all_lines()
        if not models.stt:
            raise InputError("Real noise needs speech to text, which is turned off.")
        await run_in_thread(partial(pool.check, [models.stt, models.tts]))
        ears, voices = (
            await run_in_thread(partial(pool.transcriber, models.stt)),
            await run_in_thread(self._voices),
        )
        takes = [(each, *way) for each in written for way in self._ways(each, voices, recordings)]
        results: list[UtteranceResult] = []
        given_up = ""
        for source, voice, speed in takes:
            for line in lines:
                pool.on_progress("Speaking and listening", len(results) / (len(takes) * len(lines)))
                asked = _as_spoken(source, line, f"{voice} ×{speed:g}" if voice else "recorded")
                if given_up:
                    results.append(asked._replace(details=f"Not spoken. {given_up}"))
                    continue
                try:
                    clean = await self._sound(source.text, voice, speed, recordings.get(source.id))
                    sound = await run_in_thread(
                        partial(_through, line, clean, self._speech.seed + len(results))
                    )
                    heard = await ears.transcribe(sound, self._meter)
                except CallFaultError as error:
                    results.append(asked._replace(details=(why := redact(str(error)))))
                    given_up = why if isinstance(error, RunFaultError) else ""
                    continue
                result = await asker.classify_one(asked._replace(heard=heard))
                if result.outcome in ("fail", "ambiguous"):
                    write_atomically(
                        path := self._folder / f"{len(results) + 1}.wav", encode_wav(sound)
                    )
                    misheard = source.outcome == "pass" and split_words(heard) != split_words(
                        source.text
                    )
                    blame = "recogniser" if misheard else "classifier"
                    result = result._replace(blame=blame, audio=relative_path(path, log.parent))
                results.append(result)
        return results

    def _voices(self) -> list[str]:
        settings = self._models.tts
        choose = self._pool.synthesiser(settings).choose_voice
        usual = zip((settings.caller_voice, settings.agent_voice), SPEAKERS, strict=True)
        chosen = [choose(each, "caller") for each in self._speech.voices]
        return list(dict.fromkeys(chosen or (choose(*each) for each in usual)))

    def _ways(
        self, source: UtteranceResult, voices: list[str], recordings: dict[str, Path]
    ) -> Iterator[tuple[str, float]]:
        if source.id in recordings:
            yield "", 1
        # A lost word cannot be spoken, and a voice cannot put on an accent.
        elif not any(tag.startswith(("noise:", "accent:")) for tag in source.tags):
            own = [SPEED_FACTORS[tag] for tag in source.tags if tag in SPEED_FACTORS]
            yield from product(voices, own or self._speech.speeds)

    async def _sound(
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


def _as_spoken(source: UtteranceResult, line: LineCondition, voice: str) -> UtteranceResult:
    has_noise = line.noise != "none" or bool(line.noise_file)
    is_bad = (
        has_noise or line.packet_loss or line.second_talker or line.talker_file or line.jitter_ms
    )
    tags = (*(tag for tag in source.tags if tag not in ("clean", "original")), "spoken")
    return UtteranceResult(
        source.id,
        source.text,
        source.expected,
        (*tags, "noise:real") if is_bad else tags,
        source.source_id or source.id,
        heard="",
        line=line.name,
        snr_db=line.snr_db if has_noise else None,
        voice=voice,
    )


def _through(line: LineCondition, speech: "Samples", seed: int) -> "Samples":
    import numpy as np

    from voicelab_gui.audio.frames import FRAME_SAMPLES
    from voicelab_gui.runner.execution.voice_setup import build_impairment

    impair, pad = build_impairment(line, seed), _PAD_FRAMES * FRAME_SAMPLES
    impair.update_speech_level(speech)
    frames = np.pad(speech, (pad, pad + -len(speech) % FRAME_SAMPLES)).reshape(-1, FRAME_SAMPLES)
    return np.concatenate([impair(frame) for frame in frames])
