"""A run's folder: what was planned, and each call's result."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from voicelab_gui.config.project import walk_project
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Mode
from voicelab_gui.core.files import slug, unused_path, write_atomically, writing
from voicelab_gui.core.outcomes import OUTCOMES, Outcome, Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.core.secrets import scrubbed
from voicelab_gui.store.calls import CallFolder


class PlannedCall(BaseModel, frozen=True, defer_build=True):
    id: str = Field(pattern=r"^[\w-]+$")
    scenario: str
    agent: str
    repeat: int
    axes: dict[str, str] = {}
    """The scenario, row, persona, agent, model and prompt that it was made from."""


class RunInfo(BaseModel, frozen=True, defer_build=True):
    """The contents of `run.json`."""

    version: Literal[1] = 1
    kind: Literal["run"] = "run"
    name: str
    mode: Mode
    started: datetime
    seed: int
    versions: dict[str, str]
    git_commit: str | None = None
    counts: dict[Outcome, int] | None = None
    """Set when the run is over."""
    stopped: str | None = None
    """Why it ended early, if it did."""
    suite: dict[str, Any]
    calls: list[PlannedCall]

    def metric_names(self, call: PlannedCall) -> list[str]:
        scenario = call.axes.get("scenario", call.scenario)
        owners = [each for each in self.suite["scenarios"] if each["name"] == scenario]
        return [
            metric["name"] for owner in (*owners, self.suite) for metric in owner.get("metrics", [])
        ]

    def caller_type(self, call: PlannedCall) -> str:
        name = call.axes.get("scenario", call.scenario)
        callers = (
            each.get("caller", {}) for each in self.suite["scenarios"] if each["name"] == name
        )
        return next((str(caller.get("type", "")) for caller in callers), "")

    @property
    def result(self) -> str:
        if self.counts is None:
            return "unfinished"
        return ", ".join(f"{count} {outcome}" for outcome, count in self.counts.items() if count)


@dataclass(frozen=True)
class CallResult:
    call: PlannedCall
    record: CallRecord
    verdict: Verdict


class RunFolder:
    def __init__(self, path: Path, info: RunInfo) -> None:
        self.path = path
        self.info = info

    @classmethod
    def create(cls, path: Path, info: RunInfo) -> "RunFolder":
        with writing(path):
            path.mkdir(parents=True, exist_ok=True)
            try:
                (path / "calls").mkdir()  # Only one of two racing runs can.
            except FileExistsError:
                raise already_a_run(path) from None
        run = cls(path.resolve(), info)
        run._save()
        return run

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        path = path.parent if path.name == "run.json" else path
        try:
            return cls(
                path.resolve(), RunInfo.model_validate_json((path / "run.json").read_bytes())
            )
        except OSError:
            raise InputError(
                f"{path} is not a run: it has no run.json. Runs are in the runs folder."
            ) from None
        except ValidationError:
            raise InputError(
                f"{path / 'run.json'} is damaged, or was written by a newer Voice Lab."
            ) from None

    def call(self, call_id: str) -> CallFolder:
        return CallFolder(self.path / "calls" / call_id)

    def verdict(self, call_id: str) -> Verdict:
        """A call that never ran, or never finished, is an error: it is never left out."""
        folder = self.call(call_id)
        if verdict := folder.verdict():
            return verdict
        fate = "The call did not finish." if folder.path.exists() else "The call was not made."
        return Verdict(outcome="error", reason=f"{fate} {self.info.stopped or ''}".strip())

    def results(self) -> Iterator[CallResult]:
        for call in self.info.calls:
            try:
                record, verdict = self.call(call.id).record(), self.verdict(call.id)
            except InputError as error:
                record, verdict = CallRecord([]), Verdict(outcome="error", reason=str(error))
            yield CallResult(call, record, verdict)

    def finish(self, stopped: str | None) -> None:
        counts = tally(self.verdict(call.id) for call in self.info.calls)
        self.info = self.info.model_copy(update={"counts": counts, "stopped": stopped})
        self._save()

    def _save(self) -> None:
        self.info = scrubbed(self.info)
        write_atomically(self.path / "run.json", self.info.model_dump_json(indent=2) + "\n")


def tally(verdicts: Iterator[Verdict]) -> dict[Outcome, int]:
    counts = dict.fromkeys(OUTCOMES, 0)
    for verdict in verdicts:
        counts[verdict.outcome] += 1
    return counts


def already_a_run(path: Path) -> InputError:
    return InputError(f"{path} already holds a run, which is kept. Choose another folder.")


def new_run_path(project: Path, suite_name: str) -> Path:
    return unused_path(project / "runs", f"{datetime.now():%Y%m%d-%H%M%S}-{slug(suite_name, 32)}")


def find_runs(folder: Path) -> list[RunFolder]:
    """The runs under `folder`, newest first."""
    runs = []
    for here, names in walk_project(folder):
        if "run.json" in names:
            with suppress(InputError):
                runs.append(RunFolder.open(here))
    return sorted(runs, key=lambda run: run.info.started, reverse=True)
