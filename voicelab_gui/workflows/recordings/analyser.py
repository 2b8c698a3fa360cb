"""Analyses one recording, and stores the result in a call's folder."""

import asyncio
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from voicelab_gui.analysis.spans import sort_spans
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
)
from voicelab_gui.recordings.corrections import choose_agent
from voicelab_gui.recordings.options import AnalysisOptions
from voicelab_gui.recordings.segment_files import load_segments
from voicelab_gui.recordings.sounds import (
    MAX_CLICK_S,
    drop_opening_blips,
    find_sounds,
    mark_sibilants,
    may_hide_speech,
)
from voicelab_gui.recordings.sources import Recording, download, get_file_name
from voicelab_gui.recordings.speech_detection import RecordingTrack
from voicelab_gui.recordings.transcription import transcribe_segments
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.util.files import translate_write_errors
from voicelab_gui.util.text import format_duration, format_timestamp
from voicelab_gui.util.threads import cancel_and_wait, run_in_thread

SCRATCH_FOLDER = ".scratch"
_MAX_CONCURRENT_REQUESTS = 4
_MAX_CLIP_S = 120
_VERDICT_CHOICES = '"natural" if a good conversation could have it, or "unnatural" if it is a fault'
_FINDING_DESCRIPTIONS = {
    "slow_response": "there is silence before the other speaker answers",
    "pause": "one speaker is silent, and then goes on",
    "overlap": "two people speak at once",
    "repetition": "a speaker repeats some words",
}


async def label_findings(
    analysis: RecordingAnalysis,
    tracks: Sequence[Path],
    audio_judge: AudioJudge,
    model: str,
    on_progress: Callable[[float], None],
) -> list[Finding]:
    """Have an audio model label each pause, overlap or other finding as natural or unnatural.

    A finding gets no label if its request fails. Raises RunFaultError if the judge cannot be used
    at all.
    """
    slots = asyncio.Semaphore(_MAX_CONCURRENT_REQUESTS)

    async def label_finding(finding: Finding) -> Finding:
        start, end = analysis.get_clip_window(finding)
        question = (
            f"From {finding.start - start:.1f} s to {finding.end - start:.1f} s of this clip, "
            f"{_FINDING_DESCRIPTIONS[finding.kind]}. Is that natural?"
        )
        async with slots:
            seconds = min(end - start, _MAX_CLIP_S)
            clip = read_mix(tracks, round(start * SAMPLE_RATE), round(seconds * SAMPLE_RATE))
            try:
                reply = await audio_judge.judge(clip, question, _VERDICT_CHOICES)
            except RunFaultError:
                raise
            except CallFaultError as error:
                reply, reason = "", str(error)
            else:
                reason = "The model's reply contained no label."
        answer = find_answer(reply, "verdict") or {}
        label: str | None = str(answer.get("verdict")).strip().lower()
        if label in ("natural", "unnatural"):
            reason = str(answer.get("reason") or "The model gave no reason.")
        else:
            label = None
        changes = {"label": label, "reason": reason, "labelled_by": model, "reply": reply}
        return finding.model_copy(update=changes)

    tasks = [asyncio.ensure_future(label_finding(finding)) for finding in analysis.findings]
    labelled = []
    try:
        for task in tasks:
            labelled.append(await task)
            on_progress(len(labelled) / len(tasks))
    finally:
        await cancel_and_wait(*tasks)
    return labelled


@dataclass(frozen=True)
class RecordingAnalyser:
    """Analyses call recordings to find who spoke, what was said, and any pauses or overlaps."""

    options: AnalysisOptions
    models: Models
    pool: ModelPool
    rttm: Path | None = None
    is_only_recording: bool = True

    async def analyse(
        self, recording: Recording, folder: CallFolder, progress: OnProgress
    ) -> RecordingAnalysis:
        """Analyse a recording, and store it as a call in `folder`.

        Raises InputError if this recording cannot be analysed, and RunFaultError if no recording
        can.
        """
        with translate_write_errors(scratch := folder.path / SCRATCH_FOLDER):
            scratch.mkdir(parents=True)
        try:
            analysis = await self._build_analysis(recording, folder, scratch, progress)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        call_storage.save_as_call(analysis, folder)
        if self.options.criterion.strip():
            await self._judge_tone(folder)
        return analysis

    async def _build_analysis(
        self, recording: Recording, folder: CallFolder, scratch: Path, progress: OnProgress
    ) -> RecordingAnalysis:
        name = get_file_name(recording.files[0]).stem
        segment_warnings: list[str] = []
        given_segments = (
            load_segments(
                name, self.rttm, segment_warnings.append, is_only_recording=self.is_only_recording
            )
            if self.rttm
            else None
        )
        files = await _fetch_files(recording, scratch, progress)
        audio = await run_in_thread(partial(speakers.decode_recording, files, scratch, progress))
        method, segments, tracks = await self._find_speakers(
            audio, given_segments, scratch, progress
        )
        duration = round(audio.sample_count / SAMPLE_RATE, 3)
        last_end = max((segment.end for segment in segments), default=0)
        if last_end > duration + 1 and not audio.warnings:
            raise InputError(
                "The list of who spoke when does not fit this recording. "
                f"The speaker segments run to {format_timestamp(last_end, 1)}, "
                "but the audio lasts only "
                f"{format_duration(duration)}. Check that the segments belong to this recording, "
                "and that field 5 of the RTTM file is a duration, not an end time."
            )
        audio.warnings += segment_warnings
        segments = [
            segment.model_copy(update={"end": min(segment.end, duration)})
            for segment in sort_spans(segments)
            if segment.start < duration
        ]
        if not segments:
            raise InputError(
                "No speech was found in this file. Check that it is a recording of a call."
            )
        if method != "rttm":
            segments = drop_opening_blips(segments)
        sounds = []
        if method == "channels":
            segments = await run_in_thread(partial(mark_sibilants, segments, tracks))
            sounds = await run_in_thread(partial(find_sounds, segments, tracks))
            if not (audio.doubt or is_local_extra_installed()) and may_hide_speech(
                sounds, segments
            ):
                audio.doubt = (
                    "A sound overlaps the other channel's speech, and without the embedded models "
                    f"it cannot be told from quiet speech. {LOCAL_INSTALL_HINT}"
                )
        silent = []
        if method == "channels":
            silent = [name for name in tracks if name not in list_speakers(segments)]
        agent, is_guess = choose_agent(self.options.agent, [*list_speakers(segments), *silent])
        usage: list[Usage] = []
        language = "en"
        stt = self.models.stt if self.options.transcript else None
        if stt:
            meter = _create_meter("stt", usage, progress)
            model = self.pool.transcriber(stt)
            segments = await transcribe_segments(
                segments, tracks, model, meter, partial(progress, "Transcribing")
            )
            language = model.language or language
            if method == "local" and any(
                segment.words for segment in segments if segment.speaker == agent
            ):
                segments = [
                    segment
                    for segment in segments
                    if segment.words or segment.end - segment.start > MAX_CLICK_S
                ]
        found_one_voice = len(list_speakers(segments)) == 1 and method in ("local", "pyannote")
        if found_one_voice:
            audio.warnings.append(
                "Only one voice was found. If the recording has more, set the number of speakers, "
                "or correct the speaker of each segment."
            )
        track_speakers = await run_in_thread(
            partial(_store_tracks, audio, tracks, agent, method, folder, scratch)
        )
        analysis = call_storage.recompute_findings(
            RecordingAnalysis(
                source=recording.origin,
                duration=duration,
                method=method,
                # An RTTM file is known to mark overlaps only if it contains an overlap.
                sees_overlaps=method not in ("rttm", "one_speaker") and not found_one_voice,
                is_transcribed=bool(stt),
                language=language,
                agent=agent,
                agent_is_guess=is_guess,
                thresholds=self.options.thresholds(),
                segments=segments,
                silent=silent,
                sounds=sounds,
                doubt=audio.doubt,
                tracks=track_speakers,
                warnings=audio.warnings,
            )
        )
        findings = analysis.findings
        if judge := self.models.audio_judge:
            audio_judge = AudioJudge(judge, self.pool, _create_meter("judge", usage, progress))
            findings = await label_findings(
                analysis,
                folder.playable_tracks(),
                audio_judge,
                judge.model,
                partial(progress, "Rating findings"),
            )
        return analysis.model_copy(update={"findings": findings, "usage": usage})

    async def _find_speakers(
        self,
        audio: speakers.DecodedRecording,
        given_segments: list[SpeakerSegment] | None,
        scratch: Path,
        progress: OnProgress,
    ) -> tuple[DiarizationMethod, list[SpeakerSegment], dict[str, RecordingTrack]]:
        """Work out who spoke when.

        Returns the method that was used, the segments, and the clearest track for each speaker.
        """
        count = self.options.speakers
        side = self.options.agent.strip().casefold()
        is_agent_a_channel = (
            side in ("left", "right")
            and len(audio.channels) > 1
            and side not in map(str.casefold, list_speakers(given_segments or []))
        )
        if is_agent_a_channel and given_segments is not None:
            audio.warnings.append(
                "The list of who spoke when was not used, because the agent was named by channel."
            )
        if is_agent_a_channel or (
            given_segments is None and (count or 0) <= len(audio.channels) and count != 1
        ):
            segments, tracks = await run_in_thread(
                partial(
                    speakers.segment_by_channel,
                    audio,
                    progress,
                    has_channel_per_speaker=is_agent_a_channel,
                )
            )
            if segments or is_agent_a_channel:
                return "channels", segments, tracks
        mixed = await run_in_thread(partial(audio.mix_down, scratch / "mixed.wav"))
        method: DiarizationMethod
        on_progress = partial(progress, "Identifying speakers")
        if given_segments is not None:
            method = "rttm"
            segments = given_segments
        elif count == 1:
            method = "one_speaker"
            segments = list(
                await run_in_thread(partial(speakers.segment_as_one_speaker, mixed, on_progress))
            )
        elif self.options.diarizer == "pyannote":
            from voicelab_gui.recordings import pyannote_ai

            progress("Waiting for pyannote.ai", None)
            method = "pyannote"
            segments = await pyannote_ai.diarize(mixed.path, count)
        elif is_local_extra_installed():
            from voicelab_gui.providers.local.segmentation import Segmenter
            from voicelab_gui.recordings.local_diarization import diarize

            model = await run_in_thread(partial(Segmenter, self.pool.on_progress))
            method = "local"
            diarization = await run_in_thread(partial(diarize, mixed, model, count, on_progress))
            segments = diarization.segments
            audio.doubt = diarization.unsure_reason or ""
        else:
            raise InputError(
                "Cannot tell the speakers apart in this mono recording, because the embedded "
                "(on-device) models are not installed. Install them, or use --rttm to give a file "
                f"that says who spoke when. {LOCAL_INSTALL_HINT}"
            )
        return method, segments, dict.fromkeys(list_speakers(segments), mixed)

    async def _judge_tone(self, folder: CallFolder) -> None:
        """Have an AI judge answer the user's question about tone of voice, and store the score."""
        record = folder.load_record()
        stored = folder.load_verdict()
        metric = Tone.model_validate(build_tone_metric(self.options))
        scorecard = Scorecard(record, [metric], EvaluatorContext(self.models, self.pool))
        try:
            await scorecard.run_metrics()
        finally:
            folder.save_verdict(
                decide_verdict(
                    record, (stored.scores if stored else {}) | scorecard.verdict().scores
                )
            )


def build_tone_metric(options: AnalysisOptions) -> dict[str, str]:
    """Return the settings of a metric that asks the user's question about tone of voice."""
    return {"name": "Tone", "type": "tone", "criterion": options.criterion}


async def _fetch_files(
    recording: Recording, scratch: Path, progress: OnProgress
) -> dict[str, Path]:
    """Download any remote files of a recording, and return all its files by speaker name."""
    stems = [get_file_name(file).stem for file in recording.files]
    files = {}
    for number, (stem, file) in enumerate(zip(stems, recording.files, strict=True), 1):
        path = file
        if isinstance(path, str):
            path = scratch / f"download-{number}{get_file_name(file).suffix[:8]}"
            await download(str(file), path, partial(progress, "Downloading"))
        files[stem if stems.count(stem) == 1 else f"{stem} {number}"] = path
    return files


def _store_tracks(
    audio: speakers.DecodedRecording,
    tracks: dict[str, RecordingTrack],
    agent: str,
    method: DiarizationMethod,
    folder: CallFolder,
    scratch: Path,
) -> dict[Speaker, str]:
    """Move the audio into the call's folder, as two tracks if possible or else as one mix.

    Returns the speaker's name for each of the two tracks, or an empty dictionary for a mix.
    """
    track_speakers: dict[Speaker, str] = {
        "agent" if name == agent else "caller": name for name in tracks
    }
    with translate_write_errors(folder.path):
        if method == "channels" and len(tracks) == 2:
            for side, name in track_speakers.items():
                tracks[name].path.replace(folder.track_path(side))
            return track_speakers
        mixed = audio.mix_down(scratch / "mixed.wav") if method == "channels" else tracks[agent]
        mixed.path.replace(folder.path / "mixed.wav")
    return {}


def _create_meter(role: ModelRole, usage: list[Usage], progress: OnProgress) -> UsageMeter:
    return UsageMeter(
        role, usage.append, lambda waited_s, remaining_s, reason: progress(reason, None)
    )
