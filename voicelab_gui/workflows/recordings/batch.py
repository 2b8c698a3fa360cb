"""Analyses a set of recordings and transcripts into a run, and loads such a run again."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from voicelab_gui import __version__
from voicelab_gui.config.models.providers import Models
from voicelab_gui.core.errors import (
    FileError,
    InputError,
    RunFaultError,
    WriteError,
    describe_error,
)
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.importers.chat_transcripts import ChatImporter
from voicelab_gui.importers.common.base import ImportDraft, ImportedCall, ImportSource
from voicelab_gui.importers.common.imported_run import ImportedRun
from voicelab_gui.providers.audio_judge import AudioJudge
from voicelab_gui.providers.base import UsageMeter
from voicelab_gui.providers.keys import find_env_folders
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.recordings.analysis import RecordingAnalysis
from voicelab_gui.recordings.call_storage import SCORE_NAMES
from voicelab_gui.recordings.options import AnalysisOptions
from voicelab_gui.recordings.reports import measure_unnatural_findings
from voicelab_gui.recordings.sources import Recording, collect_recordings, get_file_name
from voicelab_gui.store.run_folder import RunFolder, new_run_path, relative_folders
from voicelab_gui.store.run_info import PlannedCall, RunInfo
from voicelab_gui.util.files import slugify
from voicelab_gui.util.secrets import redact
from voicelab_gui.util.text import format_count
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.workflows.recordings.analyser import (
    SCRATCH_FOLDER,
    RecordingAnalyser,
    build_tone_metric,
)
from voicelab_gui.workflows.results.rescore import rescore_run

_IMPORT_SOURCE = "recordings"
"""The value of `versions.imported` in the run.json of an analysis."""
CANCELLED_MESSAGE = "The analysis was cancelled."


@dataclass(frozen=True)
class AnalysisRequest:
    """The recordings to analyse, the options to use, and where to store the results."""

    inputs: Sequence[str]
    project: Path
    out: Path
    options: AnalysisOptions = field(default_factory=AnalysisOptions)
    models: Models = field(default_factory=Models)
    rttm: Path | None = None
    is_one_call: bool = False
    suite: Path | None = None
    """The suite file that the models come from. The `.env` files near it are read."""
    prompts: Mapping[str, str] | None = None
    """The suite's prompt templates. If this is None, the project's templates are used."""


@dataclass(frozen=True)
class AnalysisOutput:
    """The runs that an analysis created, and notes about inputs that it could not use."""

    recordings_run: Path | None
    transcripts_run: Path | None
    """The separate run that holds text transcripts, which have no audio."""
    notes: list[str]


@dataclass(frozen=True)
class AnalysedRecording:
    """One recording in an analysis run, with its analysis and verdict."""

    call: PlannedCall
    analysis: RecordingAnalysis | None
    verdict: Verdict
    """The recording's verdict. If there is no analysis, the verdict's reason says why."""


def make_run_title(named: Sequence[str]) -> str:
    """Return a run's title from the paths or URLs of its inputs: "a.wav and 2 more"."""
    is_url = "://" in named[0]
    first = get_file_name(named[0]).name if is_url else Path(named[0]).resolve().name
    return first if len(named) == 1 else f"{first} and {len(named) - 1:,} more"


def list_input_files(named: Sequence[str], rttm: Path | None) -> list[Path]:
    """Return the files that an analysis would read.

    JSON files in a folder are included only if they are chat transcripts.
    """
    recordings, texts = collect_recordings(named, is_one_call=False)
    audio_files = [
        file for recording in recordings for file in recording.files if isinstance(file, Path)
    ]
    chats = [path for path in texts if _import_transcripts([path], [])[0]]
    segments = [rttm, *rttm.glob("*.rttm")] if rttm else []
    return [*map(Path, named), *audio_files, *chats, *segments]


async def analyse_recordings(pool: ModelPool, request: AnalysisRequest) -> AnalysisOutput:
    """Analyse recordings and import chat transcripts, and store them as runs.

    Raises InputError, before anything is stored, if the request cannot be carried out. An error in
    one recording is stored as that recording's verdict.
    """
    recordings, texts = collect_recordings(request.inputs, is_one_call=request.is_one_call)
    calls, notes = _import_transcripts(texts, list(map(Path, request.inputs)))
    if not (recordings or calls):
        raise InputError(
            " ".join(notes)
            or f"{make_run_title(request.inputs)} contains no recording or transcript."
        )
    if recordings:
        await _check_requirements(pool, request)
        await _analyse_all(_create_run(request, recordings), recordings, request, pool)
    transcripts_run = None
    if calls:
        transcripts_run = (
            new_run_path(request.project, "transcripts") if recordings else request.out
        )
        with ExitStack() as undo:
            ImportedRun(calls).store(transcripts_run, undo)
            undo.pop_all()
        _store_settings(RunFolder.open(transcripts_run), request)
    return AnalysisOutput(request.out if recordings else None, transcripts_run, notes)


async def apply_metrics(pool: ModelPool, path: Path, files: Sequence[Path]) -> list[str]:
    """Score an analysis run with the metrics in `files`, and return notes for the user."""
    pool.on_progress("Scoring", None)
    return await rescore_run(RunFolder.open(path), None, files)


def _import_transcripts(
    paths: list[Path], named: list[Path]
) -> tuple[list[ImportedCall], list[str]]:
    """Return the calls in the chat transcripts among `paths`, and notes about bad files.

    A file that is not a transcript gets a note only if the user named it, and not just its folder.
    """
    draft, importer, notes = ImportDraft(), ChatImporter(), []
    for path in paths:
        try:
            if importer.has_chats((file := draft.read(path)).data):
                importer.convert(ImportSource(file, draft))
            elif path in named:
                notes.append(f"{path} is neither audio nor a transcript of OpenAI chat messages.")
        except FileError as error:
            notes.append(str(error))
    return draft.calls, [*notes, *map(str, draft.problems)]


async def _check_requirements(pool: ModelPool, request: AnalysisRequest) -> None:
    """Raise an error if a file, key or model that the analysis needs cannot be used."""
    options, models = request.options, request.models
    if options.criterion.strip() and not models.audio_judge:
        raise InputError(
            "A criterion about tone needs an audio judge. "
            "Choose one with --audio-model, or in Settings."
        )
    if request.rttm and not request.rttm.exists():
        raise InputError(f"There is no file {request.rttm}. Check the path.")
    if options.diarizer == "pyannote" and not request.rttm:
        from voicelab_gui.recordings.pyannote_ai import require_api_key

        require_api_key()
    stt = models.stt if options.transcript else None
    await run_in_thread(
        partial(pool.check, [model for model in (stt, models.audio_judge) if model])
    )
    if models.audio_judge:
        pool.on_progress(f"Checking that {models.audio_judge.model} accepts audio", None)
        meter = UsageMeter(
            "judge",
            lambda usage: None,
            lambda waited_s, remaining_s, reason: pool.on_progress(reason, None),
        )
        await AudioJudge(models.audio_judge, pool, meter).verify_audio_input()


def _create_run(request: AnalysisRequest, recordings: list[Recording]) -> RunFolder:
    calls: list[PlannedCall] = []
    name_counts: dict[str, int] = {}
    for number, recording in enumerate(recordings, 1):
        name_counts[recording.name] = repeat = name_counts.get(recording.name, 0) + 1
        call_id = f"{slugify(recording.name, 32)}-{number}"
        calls.append(
            PlannedCall(id=call_id, scenario=recording.name, agent="recorded", repeat=repeat)
        )
    title = make_run_title(request.inputs)
    metrics = [{"name": name} for name in SCORE_NAMES.values()]
    if request.options.criterion.strip():
        metrics.append(build_tone_metric(request.options))
    suite = {
        "name": title,
        "scenarios": [{"name": name} for name in name_counts],
        "metrics": metrics,
    }
    info = RunInfo(
        name=title,
        mode="voice",
        started=datetime.now().astimezone(),
        seed=0,
        versions={"voicelab": __version__, "imported": _IMPORT_SOURCE},
        suite=suite,
        calls=calls,
    )
    run = RunFolder.create(request.out, info)
    _store_settings(run, request)
    return run


def _store_settings(run: RunFolder, request: AnalysisRequest) -> None:
    """Store the models, prompts and `.env` folders that scoring the run will need."""
    settings: dict[str, Any] = {"models": request.models.model_dump(exclude_unset=True)}
    if request.prompts is not None:
        settings["prompts"] = dict(request.prompts)
    folders = relative_folders(find_env_folders(request.suite, request.project), run.path)
    run.save(suite=run.info.suite | settings, env_folders=folders)


async def _analyse_all(
    run: RunFolder, recordings: list[Recording], request: AnalysisRequest, pool: ModelPool
) -> None:
    """Analyse each recording in turn, and finish the run even if it is cancelled."""
    total = len(recordings)
    stop_reason = None
    analyser = RecordingAnalyser(request.options, request.models, pool, request.rttm, total == 1)
    try:
        for number, (call, recording) in enumerate(zip(run.info.calls, recordings, strict=True), 1):
            label = recording.name
            if total > 1:
                label += f" ({number:,} of {format_count(total, 'recording')})"
            folder = run.call_folder(call.id)
            try:
                await analyser.analyse(recording, folder, _ProgressReporter(pool, label))
            except RunFaultError as error:
                stop_reason = redact(str(error))
                break
            except WriteError:
                raise
            except Exception as error:
                folder.save_verdict(Verdict(outcome="error", reason=redact(describe_error(error))))
    except BaseException:
        close_cancelled_run(run.path)
        raise
    run.finish(stop_reason)


class _ProgressReporter:
    """Reports the progress of one recording, at most once for each step and whole percent."""

    def __init__(self, pool: ModelPool, label: str) -> None:
        self._pool, self._label = pool, label
        self._last = ("", 0)

    def __call__(self, step: str, share: float | None) -> None:
        if (now := (step, int(100 * (share or 0)))) != self._last:
            self._last = now
            self._pool.on_progress(f"{step}: {self._label}", share)


def close_cancelled_run(path: Path) -> None:
    """Mark an unfinished analysis run as cancelled.

    Recordings that were fully analysed are kept, and partly analysed recordings are removed.
    """
    with suppress(InputError):
        if (run := RunFolder.open(path)).info.counts is None:
            for scratch in path.glob(f"calls/*/{SCRATCH_FOLDER}"):
                shutil.rmtree(scratch.parent, ignore_errors=True)
            run.finish(CANCELLED_MESSAGE)


def discard_run(run: RunFolder) -> None:
    """Delete a run in which nothing could be analysed. Other files in its folder are kept."""
    shutil.rmtree(run.path / "calls", ignore_errors=True)
    with suppress(OSError):
        (run.path / "run.json").unlink()
        run.path.rmdir()


def is_analysis_run(run: RunFolder) -> bool:
    """Whether a run was created by analysing recordings."""
    return run.info.versions.get("imported") == _IMPORT_SOURCE


def load_recordings_worst_first(run: RunFolder) -> list[AnalysedRecording]:
    """Return a run's recordings, worst first by their unnatural pauses, overlaps and the like.

    Recordings that could not be analysed come last.
    """
    entries = []
    for call in run.info.calls:
        analysis: RecordingAnalysis | None
        try:
            analysis = RecordingAnalysis.load(run.call_folder(call.id).path)
            verdict = run.load_verdict(call.id)
        except InputError as error:
            analysis = None
            verdict = Verdict(outcome="error", reason=str(error))
        entries.append(AnalysedRecording(call, analysis, verdict))
    return sorted(
        entries,
        key=lambda entry: measure_unnatural_findings(entry.analysis) if entry.analysis else (-1, 0),
        reverse=True,
    )
