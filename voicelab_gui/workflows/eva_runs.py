"""A run of EVA, opened in place and never written to, and scored from its records."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from voicelab_gui.config.models import Models
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Event, Speaker
from voicelab_gui.core.files import slug
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.importers.eva_record import MARKS, read_json, record_events
from voicelab_gui.store.calls import CallFolder
from voicelab_gui.store.runs import PlannedCall, Rescoring, RunFolder, RunInfo

_DOES_NOT_COUNT = re.compile(r"_(attempt|extra|unvalidated)_\d+$")
_TRIAL = re.compile(r"(.+?)[/_]trial_(\d+)")


def open_run(path: Path, dataset: Path | None = None) -> RunFolder:
    """Voice Lab's own, or one of EVA's: its whole folder or one record's. Raises InputError."""
    if path.is_dir() and not (path / "run.json").exists() and (records := _records(path.resolve())):
        return _EvaRun(path.resolve(), records, dataset)
    if dataset:
        raise InputError(f"--dataset is for a run of EVA, and {path} is not one.")
    return RunFolder.open(path)


def _records(path: Path) -> dict[str, Path]:
    """By their names under records/."""
    if (path / "records").is_dir():
        home, folders = path / "records", [*path.glob("records/*"), *path.glob("records/*/trial_*")]
    else:
        home = path.parent.parent if path.name.startswith("trial_") else path.parent
        folders = [path, *path.glob("trial_*")]
    held = (each for each in folders if any((each / mark).exists() for mark in MARKS))
    named = {each.relative_to(home).as_posix(): each for each in sorted(held)}
    return {
        name: each
        for name, each in named.items()
        if not any(map(_DOES_NOT_COUNT.search, name.split("/")))
    }


@dataclass(frozen=True)
class _Record(CallFolder):
    def track(self, speaker: Speaker) -> Path:
        return self.path / ("audio_user.wav" if speaker == "caller" else "audio_assistant.wav")

    def events(self, offset: int = 0) -> tuple[list[Event], int]:
        return ([] if offset else record_events(self.path)), 1


class _EvaRun(RunFolder):
    is_read_only = True

    def __init__(self, path: Path, records: dict[str, Path], dataset: Path | None) -> None:
        calls, self._folders = [], {}
        for number, (name, folder) in enumerate(records.items(), 1):
            trial = _TRIAL.fullmatch(name)
            scenario, repeat = (trial[1], int(trial[2]) + 1) if trial else (name, 1)
            calls.append(
                PlannedCall(
                    id=f"{slug(name, 32)}-{number}",
                    scenario=scenario,
                    agent="assistant",
                    repeat=repeat,
                )
            )
            self._folders[calls[-1].id] = folder
        scenarios = [{"name": name} for name in dict.fromkeys(call.scenario for call in calls)]
        info = RunInfo(
            name=f"EVA {path.name}",
            mode="voice",
            started=datetime.fromtimestamp(path.stat().st_mtime).astimezone(),
            seed=0,
            versions={"imported": "eva"},
            suite={"name": path.name, "scenarios": scenarios},
            calls=calls,
        )
        super().__init__(path, info)
        self._scenarios = {call.id: call.scenario for call in calls}
        self._truths = _ground_truths(dataset) if dataset else None
        self._verdicts: dict[str, Verdict] = {}

    def attempts(self, call_id: str) -> list[CallFolder]:
        return [_Record(self._folders[call_id])]

    def verdict(self, call_id: str) -> Verdict:
        if call_id not in self._verdicts:
            with ThreadPoolExecutor(1) as thread:  # This may be asked from inside a loop.
                self._verdicts[call_id] = thread.submit(asyncio.run, self._score(call_id)).result()
        return self._verdicts[call_id]

    def rescored(self, verdicts: dict[str, Verdict], how: Rescoring) -> None:
        self._verdicts |= verdicts

    async def _score(self, call_id: str) -> Verdict:
        from voicelab_gui.core.outcomes import Score, decide
        from voicelab_gui.evaluation.evaluator import Bench
        from voicelab_gui.evaluation.task_completion import TaskCompletion
        from voicelab_gui.evaluation.turn_taking import TurnTaking
        from voicelab_gui.providers.pool import ModelPool

        record, bench = self.call(call_id).record(), Bench(Models(), ModelPool())
        task = Score(
            status="error", reason="Its expected state is not known. Name it with --dataset."
        )
        if (expected := self._expected(call_id)) is not None:
            check = TaskCompletion(
                name="task_completion", type="task_completion", expected=expected
            )
            task = await check.evaluate(record, bench)
        timing = await TurnTaking(name="turn_taking", type="turn_taking").evaluate(record, bench)
        return decide(record, {"task_completion": task, "turn_taking": timing})

    def _expected(self, call_id: str) -> dict[str, Any] | None:
        """With no dataset, the copy of the ground truth that EVA keeps beside its own scores."""
        if self._truths is not None:
            return self._truths.get(self._scenarios[call_id])
        found = read_json(self._folders[call_id] / "metrics.json")
        for key in ("context", "expected_scenario_db"):
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else None


def _ground_truths(dataset: Path) -> dict[str, Any]:
    from voicelab_gui.importers.eva_placeholders import Placeholders
    from voicelab_gui.importers.eva_shapes import Record

    try:
        return {
            str(each["id"]): Placeholders(Record.model_validate(each)).fill(
                each["ground_truth"]["expected_scenario_db"]
            )
            for each in read_json(dataset)
        }
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{dataset} is not a dataset of EVA's, with a ground truth.") from None
