"""Analyses one recording into a call's folder."""

import asyncio
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from voicelab_gui.audio.frames import SAMPLE_RATE
from voicelab_gui.audio.media_files import read_mix
from voicelab_gui.config.models.providers import Models
from voicelab_gui.core.errors import CallFaultError, InputError, RunFaultError
from voicelab_gui.core.events import ModelRole, Speaker, Usage
from voicelab_gui.core.outcomes import decide_verdict
from voicelab_gui.evaluation.evaluator import EvaluatorContext
from voicelab_gui.evaluation.metrics.tone import Tone
from voicelab_gui.evaluation.scoring import Scorecard
from voicelab_gui.providers.audio_judge import AudioJudge
from voicelab_gui.providers.base import OnProgress, UsageMeter
from voicelab_gui.providers.judge_reply import find_answer
from voicelab_gui.providers.pool import LOCAL_INSTALL_HINT, ModelPool, is_local_extra_installed
from voicelab_gui.recordings import call_storage, speakers
from voicelab_gui.recordings.analysis import (
    DiarizationMethod,
    Finding,
    RecordingAnalysis,
    SpeakerSegment,
    list_speakers,
    sort_segments,
)
from voicelab_gui.recordings.corrections import choose_agent
from voicelab_gui.recordings.options import AnalysisOptions
from voicelab_gui.recordings.segment_files import load_segments
from voicelab_gui.recordings.sources import Recording, download, get_file_name
from voicelab_gui.recordings.speech_detection import RecordingTrack
from voicelab_gui.recordings.transcription import transcribe_segments
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.util.files import translate_write_errors
from voicelab_gui.util.threads import cancel_and_wait, run_in_thread

SCRATCH_FOLDER = ".scratch"
_CLICK_S = 0.2
"""A shorter sound with no word in it is not speech, and must not begin a pause."""

_AT_ONCE = 4
_LONGEST_CLIP_S = 120
_VERDICTS = '"natural" if a good conversation could have it, or "unnatural" if it is a fault'
_WHAT = {
    "slow_response": "there is silence before the other speaker answers",
    "pause": "one speaker is silent, and then goes on",
    "overlap": "two people speak at once",
    "repetition": "a speaker repeats some words",
}


async def label_findings(
    analysis: RecordingAnalysis,
    tracks: Sequence[Path],
    listener: AudioJudge,
    model: str,
    on_progress: Callable[[float], None],
) -> list[Finding]:
    """One that it cannot be asked about has no label. Raises RunFaultError."""
    places = asyncio.Semaphore(_AT_ONCE)

    async def hear(finding: Finding) -> Finding:
        start, end = analysis.get_clip_window(finding)
        question = (
            f"From {finding.start - start:.1f} s to {finding.end - start:.1f} s of this clip, "
            f"{_WHAT[finding.kind]}. Is that natural?"
        )
        async with places:
            seconds = min(end - start, _LONGEST_CLIP_S)
            clip = read_mix(tracks, round(start * SAMPLE_RATE), round(seconds * SAMPLE_RATE))
            try:
                reply = await listener.judge(clip, question, _VERDICTS)
            except RunFaultError:
                raise
            except CallFaultError as error:
                reply, reason = "", str(error)
            else:
                reason = "The model's reply held no label."
        answer = find_answer(reply, "verdict") or {}
        label: str | None = str(answer.get("verdict")).strip().lower()
        if label in ("natural", "unnatural"):
            reason = str(answer.get("reason") or "The model gave no reason.")
        else:
            label = None
        changes = {"label": label, "reason": reason, "labelled_by": model, "reply": reply}
        return finding.model_copy(update=changes)

    tasks, found = [asyncio.ensure_future(hear(each)) for each in analysis.findings], []
    try:
        for task in tasks:
            found.append(await task)
            on_progress(len(found) / len(tasks))
    finally:
        await cancel_and_wait(*tasks)
    return found


@dataclass(frozen=True)
class RecordingAnalyser:
    options: AnalysisOptions
    models: Models
    pool: ModelPool
    rttm: Path | None = None
    is_only_one: bool = True

    async def analyse(
        self, recording: Recording, folder: CallFolder, progress: OnProgress
    ) -> RecordingAnalysis:
        """Raises InputError for this recording, and RunFaultError for all."""
        with translate_write_errors(scratch := folder.path / SCRATCH_FOLDER):
            scratch.mkdir(parents=True)
        try:
            analysis = await self._analysed(recording, folder, scratch, progress)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        call_storage.save_as_call(analysis, folder)
        if self.options.criterion.strip():
            await self._judge_tone(folder)
        return analysis

    async def _analysed(
        self, recording: Recording, folder: CallFolder, scratch: Path, progress: OnProgress
    ) -> RecordingAnalysis:
        name = get_file_name(recording.files[0]).stem
        doubts: list[str] = []
        given = (
            load_segments(name, self.rttm, doubts.append, is_only_recording=self.is_only_one)
            if self.rttm
            else None
        )
        files = await _local_files(recording, scratch, progress)
        sound = await run_in_thread(partial(speakers.decode_recording, files, scratch, progress))
        method, segments, tracks = await self._speakers(sound, given, scratch, progress)
        duration = round(sound.sample_count / SAMPLE_RATE, 3)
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
            for each in sort_segments(segments)
            if each.start < duration
        ]
        if not segments:
            raise InputError("No speech was found in it. Check that it is a recording of a call.")
        silent = [name for name in tracks if name not in list_speakers(segments)] * (
            method == "channels"
        )
        agent, is_guess = choose_agent(self.options.agent, [*list_speakers(segments), *silent])
        usage: list[Usage] = []
        language = "en"
        stt = self.models.stt if self.options.transcript else None
        if stt:
            meter, model = _meter("stt", usage, progress), self.pool.transcriber(stt)
            segments = await transcribe_segments(
                segments, tracks, model, meter, partial(progress, "Transcribing")
            )
            language = model.language or language
            if method == "local" and {each.speaker for each in segments if each.words} >= {agent}:
                segments = [
                    each for each in segments if each.words or each.end - each.start > _CLICK_S
                ]
        if is_lone := (len(list_speakers(segments)) == 1 and method in ("local", "pyannote")):
            sound.warnings.append(
                "Only one voice was told apart. If there are more, say how many, or correct it."
            )
        owners = await run_in_thread(
            partial(_keep_sound, sound, tracks, agent, method, folder, scratch)
        )
        analysis = call_storage.recompute_findings(
            RecordingAnalysis(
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
            listener = AudioJudge(judge, self.pool, _meter("judge", usage, progress))
            findings = await label_findings(
                analysis,
                folder.playable_tracks(),
                listener,
                judge.model,
                partial(progress, "Listening"),
            )
        return analysis.model_copy(update={"findings": findings, "usage": usage})

    async def _speakers(
        self,
        sound: speakers.DecodedRecording,
        given: list[SpeakerSegment] | None,
        scratch: Path,
        progress: OnProgress,
    ) -> tuple[DiarizationMethod, list[SpeakerSegment], dict[str, RecordingTrack]]:
        """With the track in which each is best heard."""
        count = self.options.speakers
        if given is None and (count or 0) <= len(sound.channels) and count != 1:
            segments, tracks = await run_in_thread(
                partial(
                    speakers.segment_by_channel,
                    sound,
                    progress,
                    has_channel_per_speaker=self.options.agent.casefold() in ("left", "right"),
                )
            )
            if segments:
                return "channels", segments, tracks
        mixed, method = await run_in_thread(partial(sound.mix_down, scratch / "mixed.wav")), "rttm"
        advance = partial(progress, "Telling voices apart")
        if given is not None:
            segments = given
        elif count == 1:
            method = "one_speaker"
            segments = list(
                await run_in_thread(partial(speakers.segment_as_one_speaker, mixed, advance))
            )
        elif self.options.diarizer == "pyannote":
            from voicelab_gui.recordings import pyannote_ai

            progress("Waiting for pyannote.ai", None)
            method, segments = "pyannote", await pyannote_ai.diarize(mixed.path, count)
        elif is_local_extra_installed():
            from voicelab_gui.providers.local.segmentation import Segmenter
            from voicelab_gui.recordings.local_diarization import diarize

            model = await run_in_thread(partial(Segmenter, self.pool.on_progress))
            method, segments = (
                "local",
                await run_in_thread(partial(diarize, mixed, model, count, advance)),
            )
        else:
            raise InputError(f"Mono needs the local models, or --rttm. {LOCAL_INSTALL_HINT}")
        return method, segments, dict.fromkeys(list_speakers(segments), mixed)  # type: ignore[return-value]

    async def _judge_tone(self, folder: CallFolder) -> None:
        record, own = folder.load_record(), folder.load_verdict()
        metric = Tone.model_validate(build_tone_metric(self.options))
        card = Scorecard(record, [metric], EvaluatorContext(self.models, self.pool))
        try:
            await card.run_metrics()
        finally:
            folder.save_verdict(
                decide_verdict(record, (own.scores if own else {}) | card.verdict().scores)
            )


def build_tone_metric(options: AnalysisOptions) -> dict[str, str]:
    return {"name": "Tone", "type": "tone", "criterion": options.criterion}


async def _local_files(
    recording: Recording, scratch: Path, progress: OnProgress
) -> dict[str, Path]:
    """By the name that each would give its speaker."""
    stems, files = [get_file_name(file).stem for file in recording.files], {}
    for number, (stem, file) in enumerate(zip(stems, recording.files, strict=True), 1):
        path = file
        if isinstance(path, str):
            path = scratch / f"download-{number}{get_file_name(file).suffix[:8]}"
            await download(str(file), path, partial(progress, "Downloading"))
        files[stem if stems.count(stem) == 1 else f"{stem} {number}"] = path
    return files


def _keep_sound(
    sound: speakers.DecodedRecording,
    tracks: dict[str, RecordingTrack],
    agent: str,
    method: DiarizationMethod,
    folder: CallFolder,
    scratch: Path,
) -> dict[Speaker, str]:
    """Whose each of the two tracks is, if there are two."""
    owners: dict[Speaker, str] = {"agent" if name == agent else "caller": name for name in tracks}
    with translate_write_errors(folder.path):
        if method == "channels" and len(tracks) == 2:
            for side, name in owners.items():
                tracks[name].path.replace(folder.track_path(side))
            return owners
        mixed = sound.mix_down(scratch / "mixed.wav") if method == "channels" else tracks[agent]
        mixed.path.replace(folder.path / "mixed.wav")
    return {}


def _meter(role: ModelRole, usage: list[Usage], progress: OnProgress) -> UsageMeter:
    return UsageMeter(role, usage.append, lambda so_far, to_come, reason: progress(reason, None))
