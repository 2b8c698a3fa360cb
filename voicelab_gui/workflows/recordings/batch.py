"""Analyses what the user named into a run, and reads such a run back."""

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
from voicelab_gui.store.run_folder import (
    PlannedCall,
    RunFolder,
    RunInfo,
    new_run_path,
    relative_folders,
)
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

_MARK = "recordings"
CANCELLED_MESSAGE = "The analysis was cancelled."


@dataclass(frozen=True)
class AnalysisRequest:
    inputs: Sequence[str]
    project: Path
    out: Path
    options: AnalysisOptions = field(default_factory=AnalysisOptions)
    models: Models = field(default_factory=Models)
    rttm: Path | None = None
    is_one_call: bool = False
    suite: Path | None = None
    """The suite that the models are from. Its `.env` is read."""
    prompts: Mapping[str, str] | None = None
    """Those of that suite. Otherwise the project's are used."""


@dataclass(frozen=True)
class AnalysisOutput:
    recordings_run: Path | None
    transcripts_run: Path | None
    """Calls with no sound make a run of their own."""
    notes: list[str]


@dataclass(frozen=True)
class AnalysedRecording:
    call: PlannedCall
    analysis: RecordingAnalysis | None
    verdict: Verdict
    """With no analysis, its reason says why."""


def make_run_title(named: Sequence[str]) -> str:
    is_address = "://" in named[0]
    first = get_file_name(named[0]).name if is_address else Path(named[0]).resolve().name
    return first if len(named) == 1 else f"{first} and {len(named) - 1:,} more"


def list_input_files(named: Sequence[str], rttm: Path | None) -> list[Path]:
    """Return the files that an analysis would read. Other JSON in a folder is not among them."""
    recordings, texts = collect_recordings(named, is_one_call=False)
    sounds = [file for each in recordings for file in each.files if isinstance(file, Path)]
    chats = [path for path in texts if _transcripts([path], [])[0]]
    segments = [rttm, *rttm.glob("*.rttm")] if rttm else []
    return [*map(Path, named), *sounds, *chats, *segments]


async def analyse_recordings(pool: ModelPool, request: AnalysisRequest) -> AnalysisOutput:
    """Raises InputError before anything is stored. After that, a fault is one recording's."""
    recordings, texts = collect_recordings(request.inputs, is_one_call=request.is_one_call)
    calls, notes = _transcripts(texts, [Path(each) for each in request.inputs])
    if not (recordings or calls):
        raise InputError(
            " ".join(notes) or f"{make_run_title(request.inputs)} holds no recording or transcript."
        )
    if recordings:
        await _prepare(pool, request)
        await _fill(_new_run(request, recordings), recordings, request, pool)
    texts_run = None
    if calls:
        texts_run = new_run_path(request.project, "transcripts") if recordings else request.out
        with ExitStack() as undo:
            ImportedRun(calls).store(texts_run, undo)
            undo.pop_all()
        _store_settings(RunFolder.open(texts_run), request)
    return AnalysisOutput(request.out if recordings else None, texts_run, notes)


async def apply_metrics(pool: ModelPool, path: Path, files: Sequence[Path]) -> list[str]:
    pool.on_progress("Scoring", None)
    return await rescore_run(RunFolder.open(path), None, files)


def _transcripts(paths: list[Path], named: list[Path]) -> tuple[list[ImportedCall], list[str]]:
    """Other JSON in a folder of recordings is passed over in silence."""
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


async def _prepare(pool: ModelPool, request: AnalysisRequest) -> None:
    options, models = request.options, request.models
    if options.criterion.strip() and not models.audio_judge:
        raise InputError(
            "A criterion about tone needs an audio judge. Give --audio-model, or see Settings."
        )
    if request.rttm and not request.rttm.exists():
        raise InputError(f"There is no file {request.rttm}. Check the path.")
    if options.diarizer == "pyannote" and not request.rttm:
        from voicelab_gui.recordings.pyannote_ai import require_api_key

        require_api_key()
    wanted = [
        each for each in (models.stt if options.transcript else None, models.audio_judge) if each
    ]
    await run_in_thread(partial(pool.check, wanted))
    if models.audio_judge:
        pool.on_progress(f"Checking that {models.audio_judge.model} hears", None)
        meter = UsageMeter(
            "judge", lambda used: None, lambda *wait: pool.on_progress(wait[2], None)
        )
        await AudioJudge(models.audio_judge, pool, meter).verify_audio_input()


def _new_run(request: AnalysisRequest, recordings: list[Recording]) -> RunFolder:
    calls: list[PlannedCall] = []
    names: dict[str, int] = {}
    for number, each in enumerate(recordings, 1):
        names[each.name] = repeat = names.get(each.name, 0) + 1
        identity = f"{slugify(each.name, 32)}-{number}"
        calls.append(PlannedCall(id=identity, scenario=each.name, agent="recorded", repeat=repeat))
    title = make_run_title(request.inputs)
    suite = {
        "name": title,
        "scenarios": [{"name": name} for name in names],
        "metrics": [{"name": name} for name in SCORE_NAMES.values()]
        + [build_tone_metric(request.options)] * bool(request.options.criterion.strip()),
    }
    info = RunInfo(
        name=title,
        mode="voice",
        started=datetime.now().astimezone(),
        seed=0,
        versions={"voicelab": __version__, "imported": _MARK},
        suite=suite,
        calls=calls,
    )
    run = RunFolder.create(request.out, info)
    _store_settings(run, request)
    return run


def _store_settings(run: RunFolder, request: AnalysisRequest) -> None:
    """Keep the models, prompts and `.env` folders, which scoring the run will need."""
    settings: dict[str, Any] = {"models": request.models.model_dump(exclude_unset=True)}
    if request.prompts is not None:
        settings["prompts"] = dict(request.prompts)
    folders = relative_folders(find_env_folders(request.suite, request.project), run.path)
    run.save(suite=run.info.suite | settings, env_folders=folders)


async def _fill(
    run: RunFolder, recordings: list[Recording], request: AnalysisRequest, pool: ModelPool
) -> None:
    total, stopped = len(recordings), None
    analyser = RecordingAnalyser(request.options, request.models, pool, request.rttm, total == 1)
    try:
        for number, (call, recording) in enumerate(zip(run.info.calls, recordings, strict=True), 1):
            which = recording.name + f" ({number:,} of {format_count(total, 'recording')})" * (
                total > 1
            )
            folder = run.call_folder(call.id)
            try:
                await analyser.analyse(recording, folder, _Progress(pool, which))
            except RunFaultError as error:
                stopped = redact(str(error))
                break
            except WriteError:
                raise
            except Exception as error:
                folder.save_verdict(Verdict(outcome="error", reason=redact(describe_error(error))))
    except BaseException:
        close_cancelled_run(run.path)
        raise
    run.finish(stopped)


class _Progress:
    """Passes on each whole percent, and no more."""

    def __init__(self, pool: ModelPool, which: str) -> None:
        self._pool, self._which, self._last = pool, which, ("", 0)

    def __call__(self, step: str, share: float | None) -> None:
        if (now := (step, int(100 * (share or 0)))) != self._last:
            self._last = now
            self._pool.on_progress(f"{step}: {self._which}", share)


def close_cancelled_run(path: Path) -> None:
    """After a cancel. The recordings that were done are kept."""
    with suppress(InputError):
        if (run := RunFolder.open(path)).info.counts is None:
            for scratch in path.glob(f"calls/*/{SCRATCH_FOLDER}"):
                shutil.rmtree(scratch.parent, ignore_errors=True)
            run.finish(CANCELLED_MESSAGE)


def discard_run(run: RunFolder) -> None:
    """One in which nothing could be analysed. What else its folder held stays."""
    shutil.rmtree(run.path / "calls", ignore_errors=True)
    with suppress(OSError):
        (run.path / "run.json").unlink()
        run.path.rmdir()


def is_analysis_run(run: RunFolder) -> bool:
    return run.info.versions.get("imported") == _MARK


def load_recordings_worst_first(run: RunFolder) -> list[AnalysedRecording]:
    """Those that could not be analysed come last."""
    entries = []
    for call in run.info.calls:
        try:
            entries.append(
                AnalysedRecording(
                    call,
                    RecordingAnalysis.load(run.call_folder(call.id).path),
                    run.load_verdict(call.id),
                )
            )
        except InputError as error:
            entries.append(
                AnalysedRecording(call, None, Verdict(outcome="error", reason=str(error)))
            )
    return sorted(
        entries,
        key=lambda each: measure_unnatural_findings(each.analysis) if each.analysis else (-1, 0),
        reverse=True,
    )
