"""Opens the results of EVA, a separate voice agent benchmark, as a read-only Voice Lab run."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from voicelab_gui.config.models.providers import Models
from voicelab_gui.core.events import Event, Speaker
from voicelab_gui.core.outcomes import Score, Verdict, decide_verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import EvaluatorContext
from voicelab_gui.evaluation.metrics.task_completion import TaskCompletion
from voicelab_gui.evaluation.metrics.turn_taking import TurnTaking
from voicelab_gui.importers.eva.dataset import read_expected_states
from voicelab_gui.importers.eva.recorded_call import RECORD_FILE_NAMES, EvaRecordedCall
from voicelab_gui.importers.eva.run_files import (
    EvaFolderReader,
    describe_tested_agent,
    get_nested_dict,
    redact_secrets,
)
from voicelab_gui.importers.eva.scores import read_eva_scores
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.run_info import PlannedCall, Rescoring, RunInfo
from voicelab_gui.util.files import slugify

_DISCARDED_RECORD = re.compile(r"_(attempt|extra|unvalidated)_\d+$")
_TRIAL = re.compile(r"(.+?)[/_]trial_(\d+)")


def find_eva_records(path: Path) -> dict[str, Path]:
    """Find the calls that EVA, a separate voice agent benchmark, stored at `path`.

    EVA keeps each call in a "record" folder, and `path` may be a whole run or one such folder. The
    folders are returned by their path under `records/`. Failed attempts and other records that EVA
    does not count are left out.
    """
    if (path / "records").is_dir():
        root = path / "records"
        folders = [*path.glob("records/*"), *path.glob("records/*/trial_*")]
    else:
        root = path.parent.parent if path.name.startswith("trial_") else path.parent
        folders = [path, *path.glob("trial_*")]
    record_folders = (
        folder
        for folder in folders
        if any((folder / file_name).exists() for file_name in RECORD_FILE_NAMES)
    )
    named = {folder.relative_to(root).as_posix(): folder for folder in sorted(record_folders)}
    return {
        name: folder
        for name, folder in named.items()
        if not any(map(_DISCARDED_RECORD.search, name.split("/")))
    }


@dataclass(frozen=True)
class _EvaCallFolder(CallFolder):
    """Reads one call stored by EVA, a separate voice agent benchmark, as a Voice Lab call."""

    run: "EvaRun" = field(compare=False)

    def track_path(self, speaker: Speaker) -> Path:
        return self.path / ("audio_user.wav" if speaker == "caller" else "audio_assistant.wav")

    def mixed_track(self) -> Path | None:
        return path if (path := self.path / "audio_mixed.wav").exists() else None

    def alternate_recording(self) -> tuple[str, Path] | None:
        path = self.path / "elevenlabs_audio_recording.mp3"
        return ("The simulator's recording", path) if path.exists() else None

    def read_events(self, offset: int = 0) -> tuple[list[Event], int]:
        return ([] if offset else self.run.load_record(self.path).events), 1

    def load_verdict(self) -> Verdict:
        return self.run.load_verdict_at(self.path)

    def describe_missing_files(self, record: CallRecord) -> list[str]:
        problems = list(self.run.load_record(self.path).files.problems)
        if not (record.tracks or self.mixed_track()):
            problems.append("The call has no audio.")
        return problems


class EvaRun(RunFolder):
    """A read-only view of a run made by EVA, a separate voice agent benchmark.

    Its calls normally keep the scores that EVA gave them. They are scored from their logs instead
    if EVA stored no scores, if `recompute_scores` is set, or if a dataset (EVA's file of expected
    results) is given.
    """

    is_read_only = True

    def __init__(
        self, path: Path, records: dict[str, Path], dataset: Path | None, *, recompute_scores: bool
    ) -> None:
        root = next(
            (folder for folder in (path, *path.parents[:3]) if (folder / "records").is_dir()), path
        )
        self._files = EvaFolderReader(root)
        config = redact_secrets(self._files.read_json("config.json", required=True))
        agent = describe_tested_agent(config)
        calls = []
        self._folders = {}
        for number, (name, folder) in enumerate(records.items(), 1):
            trial = _TRIAL.fullmatch(name)
            scenario, repeat = (trial[1], int(trial[2]) + 1) if trial else (name, 1)
            calls.append(
                PlannedCall(
                    id=f"{slugify(name, 32)}-{number}",
                    scenario=scenario,
                    agent=agent["name"],
                    repeat=repeat,
                )
            )
            self._folders[calls[-1].id] = folder
        domain = str(config.get("domain") or "airline")
        scenarios = [
            {"name": name, "tags": [domain]}
            for name in dict.fromkeys(call.scenario for call in calls)
        ]
        info = RunInfo(
            name=f"EVA {domain}",
            mode="voice",
            started=_find_start_time(root),
            seed=0,
            versions={"imported": "eva"},
            suite={"name": domain, "scenarios": scenarios, "agents": [agent]},
            calls=calls,
        )
        super().__init__(path, info)
        self._scenarios = {self._folders[call.id]: call.scenario for call in calls}
        self._expected_states = read_expected_states(dataset) if dataset else None
        self._uses_eva_scores = not recompute_scores and not dataset
        self._verdicts: dict[Path, Verdict] = {}
        self.load_record = lru_cache(4)(
            lambda folder: EvaRecordedCall(folder, use_metrics_turns=self._uses_eva_scores)
        )

    def attempts(self, call_id: str) -> list[CallFolder]:
        return [_EvaCallFolder(self._folders[call_id], self)]

    def problems(self) -> list[str]:
        problems = list(self._files.problems)
        planned = self._files.read_json("metrics_summary.json").get("total_records")
        found = len({call.scenario for call in self.info.calls})
        if (
            isinstance(planned, int)
            and found < planned != len(self.info.calls)
            and self.path == self._files.folder
        ):
            problems.append(
                f"EVA's summary counts {planned:,} records, "
                f"but the folder has {len(self.info.calls):,}."
            )
        return problems

    def load_verdict_at(self, folder: Path) -> Verdict:
        """Return the verdict of the call that is stored in `folder`, computing it on first use."""
        if folder not in self._verdicts:
            recorded = self.load_record(folder)
            record = CallRecord(recorded.events)
            scores = read_eva_scores(recorded) if self._uses_eva_scores else {}
            if not scores:
                # A thread is needed because an event loop may already be running in this one.
                with ThreadPoolExecutor(1) as thread:
                    scores = thread.submit(
                        asyncio.run, _compute_scores(record, self._find_expected_state(folder))
                    ).result()
            self._verdicts[folder] = decide_verdict(record, scores)
        return self._verdicts[folder]

    def apply_rescoring(self, verdicts: dict[str, Verdict], rescoring: Rescoring) -> None:
        self._verdicts |= {self._folders[call_id]: verdict for call_id, verdict in verdicts.items()}

    def expected_state(self, call: PlannedCall) -> dict[str, Any] | None:
        return self._find_expected_state(self._folders[call.id])

    def _find_expected_state(self, folder: Path) -> dict[str, Any] | None:
        """Return the data that the agent's database should hold after a call, or None if unknown.

        It comes from the dataset file if one was given, and otherwise from the call's stored
        metrics.
        """
        if self._expected_states is not None:
            return self._expected_states.get(self._scenarios[folder])
        return (
            get_nested_dict(self.load_record(folder).metrics, "context", "expected_scenario_db")
            or None
        )


async def _compute_scores(record: CallRecord, expected: dict[str, Any] | None) -> dict[str, Score]:
    """Score a call on task completion and turn-taking, two metrics that need no AI judge."""
    context = EvaluatorContext(Models(), ModelPool())
    task = Score(
        status="error",
        reason=(
            "The expected final state of the agent's database is not known. "
            "Give EVA's dataset file with --dataset."
        ),
    )
    if expected is not None:
        metric = TaskCompletion(name="task_completion", type="task_completion", expected=expected)
        task = await metric.evaluate(record, context)
    timing = await TurnTaking(name="turn_taking", type="turn_taking").evaluate(record, context)
    if not record.start_event.timed:  # Every EVA call is a voice call, so it must have times.
        timing = Score(
            status="error", reason="The call's events file is missing, empty or damaged."
        )
    return {"task_completion": task, "turn_taking": timing}


def _find_start_time(folder: Path) -> datetime:
    """Return the start time of a run made by EVA, a separate voice agent benchmark.

    EVA names a run's folder after the time in UTC. If the user named the run instead, the folder's
    modification time is used.
    """
    with suppress(ValueError):
        return datetime.strptime(f"{folder.name[:19]}Z", "%Y-%m-%d_%H-%M-%S%z")
    return datetime.fromtimestamp(folder.stat().st_mtime).astimezone()
