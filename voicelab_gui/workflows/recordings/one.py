"""Analyses one recording into a call's folder."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from voicelab_gui.audio.frames import SAMPLE_RATE
from voicelab_gui.config.models import Models
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Role, Speaker, Usage
from voicelab_gui.core.files import writing
from voicelab_gui.core.outcomes import decide
from voicelab_gui.core.threads import in_thread
from voicelab_gui.evaluation.evaluator import Bench
from voicelab_gui.evaluation.scoring import Scorecard
from voicelab_gui.evaluation.tone import Tone
from voicelab_gui.providers.base import Meter, OnProgress
from voicelab_gui.providers.listening import Listener
from voicelab_gui.providers.pool import INSTALL_LOCAL, ModelPool, local_extra_installed
from voicelab_gui.recordings import as_call, speakers
from voicelab_gui.recordings.analysis import Analysis, Method, Segment, in_order, speakers_of
from voicelab_gui.recordings.corrections import choose_agent
from voicelab_gui.recordings.options import Options
from voicelab_gui.recordings.segment_files import segments_for
from voicelab_gui.recordings.sources import Recording, download, file_name
from voicelab_gui.recordings.speech import Track
from voicelab_gui.recordings.transcribe import transcribed
from voicelab_gui.store.calls import CallFolder
from voicelab_gui.workflows.recordings.labelling import heard_findings

SCRATCH = ".scratch"
_CLICK_S = 0.2
"""A shorter sound with no word in it is not speech, and must not begin a pause."""


@dataclass(frozen=True)
class Analyser:
    options: Options
    models: Models
    pool: ModelPool
    rttm: Path | None = None
    is_only_one: bool = True

    async def analyse(
        self, recording: Recording, folder: CallFolder, progress: OnProgress
    ) -> Analysis:
        """Raises InputError for this recording, and RunFaultError for all."""
        with writing(scratch := folder.path / SCRATCH):
            scratch.mkdir(parents=True)
        try:
            analysis = await self._analysed(recording, folder, scratch, progress)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        as_call.store(analysis, folder)
        if self.options.criterion.strip():
            await self._judge_tone(folder)
        return analysis

    async def _analysed(
        self, recording: Recording, folder: CallFolder, scratch: Path, progress: OnProgress
    ) -> Analysis:
        name = file_name(recording.files[0]).stem
        doubts: list[str] = []
        given = (
            segments_for(name, self.rttm, doubts.append, is_only_one=self.is_only_one)
            if self.rttm
            else None
        )
        files = await _local_files(recording, scratch, progress)
        sound = await in_thread(partial(speakers.decode, files, scratch, progress))
        method, segments, tracks = await self._speakers(sound, given, scratch, progress)
        duration = round(sound.samples / SAMPLE_RATE, 3)
        if (
            last := max((each.end for each in segments), default=0)
        ) > duration + 1 and not sound.warnings:
            raise InputError(
                f"The segments run to {last:.1f} s, but the sound lasts {duration:.1f} s. "
                "Check that they are this recording's, and that field 5 is a duration."
            )
        sound.warnings += doubts
        segments = [
            each.model_copy(update={"end": min(each.end, duration)})
            for each in in_order(segments)
            if each.start < duration
        ]
        if not segments:
            raise InputError("No speech was found in it. Check that it is a recording of a call.")
        silent = [name for name in tracks if name not in speakers_of(segments)] * (
            method == "channels"
        )
        agent, is_guess = choose_agent(self.options.agent, [*speakers_of(segments), *silent])
        usage: list[Usage] = []
        language = "en"
        stt = self.models.stt if self.options.transcript else None
        if stt:
            meter, model = _meter("stt", usage, progress), self.pool.transcriber(stt)
            segments = await transcribed(
                segments, tracks, model, meter, partial(progress, "Transcribing")
            )
            language = model.language or language
            if method == "local" and {each.speaker for each in segments if each.words} >= {agent}:
                segments = [
                    each for each in segments if each.words or each.end - each.start > _CLICK_S
                ]
        if is_lone := (len(speakers_of(segments)) == 1 and method in ("local", "pyannote")):
            sound.warnings.append(
                "Only one voice was told apart. If there are more, say how many, or correct it."
            )
        owners = await in_thread(
            partial(_keep_sound, sound, tracks, agent, method, folder, scratch)
        )
        analysis = as_call.with_findings(
            Analysis(
                source=recording.origin,
                duration=duration,
                method=method,
                # A file of segments shows that its maker sees overlaps only by having one.
                sees_overlaps=method not in ("rttm", "one_speaker") and not is_lone,
                is_transcribed=bool(stt),
                language=language,
                agent=agent,
                agent_is_guess=is_guess,
                thresholds=self.options.thresholds(),
                segments=segments,
                silent=silent,
                tracks=owners,
                warnings=sound.warnings,
            )
        )
        findings = analysis.findings
        if judge := self.models.audio_judge:
            listener = Listener(judge, self.pool, _meter("judge", usage, progress))
            findings = await heard_findings(
                analysis, folder.playable(), listener, judge.model, partial(progress, "Listening")
            )
        return analysis.model_copy(update={"findings": findings, "usage": usage})

    async def _speakers(
        self,
        sound: speakers.Sound,
        given: list[Segment] | None,
        scratch: Path,
        progress: OnProgress,
    ) -> tuple[Method, list[Segment], dict[str, Track]]:
        """With the track in which each is best heard."""
        count = self.options.speakers
        if given is None and (count or 0) <= len(sound.channels) and count != 1:
            segments, tracks = await in_thread(
                partial(
                    speakers.by_channel,
                    sound,
                    progress,
                    has_sides=self.options.agent.casefold() in ("left", "right"),
                )
            )
            if segments:
                return "channels", segments, tracks
        mixed, method = await in_thread(partial(sound.mixed, scratch / "mixed.wav")), "rttm"
        advance = partial(progress, "Telling voices apart")
        if given is not None:
            segments = given
        elif count == 1:
            method = "one_speaker"
            segments = list(await in_thread(partial(speakers.as_one_speaker, mixed, advance)))
        elif self.options.diarizer == "pyannote":
            from voicelab_gui.recordings import pyannote_ai

            progress("Waiting for pyannote.ai", None)
            method, segments = "pyannote", await pyannote_ai.diarize(mixed.path, count)
        elif local_extra_installed():
            from voicelab_gui.providers.local.segmentation import Segmenter
            from voicelab_gui.recordings.diarize import diarize

            model = await in_thread(partial(Segmenter, self.pool.on_progress))
            method, segments = (
                "local",
                await in_thread(partial(diarize, mixed, model, count, advance)),
            )
        else:
            raise InputError(f"Mono needs the local models, or --rttm. {INSTALL_LOCAL}")
        return method, segments, dict.fromkeys(speakers_of(segments), mixed)  # type: ignore[return-value]

    async def _judge_tone(self, folder: CallFolder) -> None:
        record, own = folder.record(), folder.verdict()
        metric = Tone.model_validate(tone_metric(self.options))
        card = Scorecard(record, [metric], Bench(self.models, self.pool))
        try:
            await card.fill()
        finally:
            folder.save_verdict(decide(record, (own.scores if own else {}) | card.verdict().scores))


def tone_metric(options: Options) -> dict[str, str]:
    return {"name": "Tone", "type": "tone", "criterion": options.criterion}


async def _local_files(
    recording: Recording, scratch: Path, progress: OnProgress
) -> dict[str, Path]:
    """By the name that each would give its speaker."""
    stems, files = [file_name(file).stem for file in recording.files], {}
    for number, (stem, file) in enumerate(zip(stems, recording.files, strict=True), 1):
        path = file
        if isinstance(path, str):
            path = scratch / f"download-{number}{file_name(file).suffix[:8]}"
            await download(str(file), path, partial(progress, "Downloading"))
        files[stem if stems.count(stem) == 1 else f"{stem} {number}"] = path
    return files


def _keep_sound(
    sound: speakers.Sound,
    tracks: dict[str, Track],
    agent: str,
    method: Method,
    folder: CallFolder,
    scratch: Path,
) -> dict[Speaker, str]:
    """Whose each of the two tracks is, if there are two."""
    owners: dict[Speaker, str] = {"agent" if name == agent else "caller": name for name in tracks}
    with writing(folder.path):
        if method == "channels" and len(tracks) == 2:
            for side, name in owners.items():
                tracks[name].path.replace(folder.track(side))
            return owners
        mixed = sound.mixed(scratch / "mixed.wav") if method == "channels" else tracks[agent]
        mixed.path.replace(folder.path / "mixed.wav")
    return {}


def _meter(role: Role, usage: list[Usage], progress: OnProgress) -> Meter:
    return Meter(role, usage.append, lambda so_far, to_come, reason: progress(reason, None))
