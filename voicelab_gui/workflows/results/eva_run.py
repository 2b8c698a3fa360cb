"""A run of EVA, opened in place and never written to."""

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
from voicelab_gui.store.run_folder import PlannedCall, Rescoring, RunFolder, RunInfo
from voicelab_gui.util.files import slugify

_DOES_NOT_COUNT = re.compile(r"_(attempt|extra|unvalidated)_\d+$")
_TRIAL = re.compile(r"(.+?)[/_]trial_(\d+)")


def find_eva_records(path: Path) -> dict[str, Path]:
    """By their names under records/."""
    if (path / "records").is_dir():
        home, folders = path / "records", [*path.glob("records/*"), *path.glob("records/*/trial_*")]
    else:
        home = path.parent.parent if path.name.startswith("trial_") else path.parent
        folders = [path, *path.glob("trial_*")]
    held = (each for each in folders if any((each / mark).exists() for mark in RECORD_FILE_NAMES))
    named = {each.relative_to(home).as_posix(): each for each in sorted(held)}
    return {
        name: each
        for name, each in named.items()
        if not any(map(_DOES_NOT_COUNT.search, name.split("/")))
    }


@dataclass(frozen=True)
class _Record(CallFolder):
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
        has_sound = record.tracks or self.mixed_track()
        return self.run.load_record(self.path).files.problems + ["It has no audio."] * (
            not has_sound
        )


class EvaRun(RunFolder):
    """With `afresh` or a dataset, its calls are scored from their logs, and not as EVA did."""

    is_read_only = True

    def __init__(
        self, path: Path, records: dict[str, Path], dataset: Path | None, *, recompute_scores: bool
    ) -> None:
        home = next(
            (each for each in (path, *path.parents[:3]) if (each / "records").is_dir()), path
        )
        self._files = EvaFolderReader(home)
        config = redact_secrets(self._files.read_json("config.json", required=True))
        agent, calls, self._folders = describe_tested_agent(config), [], {}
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
            started=_started(home),
            seed=0,
            versions={"imported": "eva"},
            suite={"name": domain, "scenarios": scenarios, "agents": [agent]},
            calls=calls,
        )
        super().__init__(path, info)
        self._scenarios = {self._folders[call.id]: call.scenario for call in calls}
        self._truths = read_expected_states(dataset) if dataset else None
        self._trusts = not recompute_scores and not dataset
        self._verdicts: dict[Path, Verdict] = {}
        self.load_record = lru_cache(4)(
            lambda folder: EvaRecordedCall(folder, use_metrics_turns=self._trusts)
        )

    def attempts(self, call_id: str) -> list[CallFolder]:
        return [_Record(self._folders[call_id], self)]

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
                f"Its summary counts {planned:,} records, and {len(self.info.calls):,} are here."
            )
        return problems

    def load_verdict_at(self, folder: Path) -> Verdict:
        if folder not in self._verdicts:
            read = self.load_record(folder)
            record, scores = CallRecord(read.events), read_eva_scores(read) if self._trusts else {}
            if not scores:
                with ThreadPoolExecutor(1) as thread:  # This may be asked from inside a loop.
                    scores = thread.submit(
                        asyncio.run, _score(record, self._expected(folder))
                    ).result()
            self._verdicts[folder] = decide_verdict(record, scores)
        return self._verdicts[folder]

    def apply_rescoring(self, verdicts: dict[str, Verdict], rescoring: Rescoring) -> None:
        self._verdicts |= {self._folders[call_id]: each for call_id, each in verdicts.items()}

    def expected_state(self, call: PlannedCall) -> dict[str, Any] | None:
        return self._expected(self._folders[call.id])

    def _expected(self, folder: Path) -> dict[str, Any] | None:
        """With no dataset, the copy of the ground truth that EVA keeps beside its own scores."""
        if self._truths is not None:
            return self._truths.get(self._scenarios[folder])
        return (
            get_nested_dict(self.load_record(folder).metrics, "context", "expected_scenario_db")
            or None
        )


async def _score(record: CallRecord, expected: dict[str, Any] | None) -> dict[str, Score]:
    bench = EvaluatorContext(Models(), ModelPool())
    task = Score(status="error", reason="Its expected state is not known. Name it with --dataset.")
    if expected is not None:
        check = TaskCompletion(name="task_completion", type="task_completion", expected=expected)
        task = await check.evaluate(record, bench)
    timing = await TurnTaking(name="turn_taking", type="turn_taking").evaluate(record, bench)
    if not record.start_event.timed:  # All of EVA's calls are spoken.
        timing = Score(status="error", reason="Its events file is missing, empty or damaged.")
    return {"task_completion": task, "turn_taking": timing}


def _started(folder: Path) -> datetime:
    """EVA names a run by the time in UTC, unless it is given a name."""
    with suppress(ValueError):
        return datetime.strptime(f"{folder.name[:19]}Z", "%Y-%m-%d_%H-%M-%S%z")
    return datetime.fromtimestamp(folder.stat().st_mtime).astimezone()
