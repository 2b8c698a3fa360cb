"""A run's folder: what was planned, and each call's result."""

import os
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from voicelab_gui.config.loading.project_scanner import walk_project
from voicelab_gui.config.models.kind_bases import find_metric_class
from voicelab_gui.config.models.state import read_state
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import CallMode
from voicelab_gui.core.outcomes import OUTCOMES, Outcome, Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.providers.keys import find_env_folders
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.store.run_settings import StoredSettings
from voicelab_gui.util.files import (
    find_unused_path,
    relative_path,
    slugify,
    translate_write_errors,
    write_atomically,
)
from voicelab_gui.util.secrets import redact_model

_NOT_THE_CALL = ("metrics", "thresholds", "tags", "description", "only_agents")
_RUN_PARTS = ("run.json", "batches.json", "calls", "interrupted", ".lock")
NO_PLAN_MESSAGE = "Calls may be missing, since only run.json says which were planned."


class PlannedCall(BaseModel, frozen=True, defer_build=True):
    id: str = Field(pattern=r"^[\w-]+$")
    scenario: str
    agent: str
    repeat: int
    axes: dict[str, str] = {}
    """The scenario, row, persona, agent, model and prompt that it was made from."""


class Rescoring(BaseModel, frozen=True, defer_build=True):
    at: datetime
    suite: dict[str, Any]
    """With the metrics and the judge that stand from then on."""


class RunOrigin(BaseModel, frozen=True, defer_build=True):
    """What resuming and merging need to know of how a run was asked for."""

    request: dict[str, Any]
    """Its paths are relative to the run's folder."""
    files: list[tuple[str, str]]
    """The name and SHA-256 of each recording, state and Python file that the suite names."""
    shard: tuple[int, int] | None = None


class RunInfo(BaseModel, frozen=True, defer_build=True):
    """The contents of `run.json`."""

    version: Literal[1] = 1
    kind: Literal["run"] = "run"
    name: str
    mode: CallMode
    started: datetime
    seed: int
    versions: dict[str, str]
    git_commit: str | None = None
    counts: dict[Outcome, int] | None = None
    """Set when the run is over."""
    stopped: str | None = None
    """Why it ended early, if it did."""
    unfinished: int = 0
    """How many calls were then still to be held or scored."""
    notes: list[str] = []
    """What a reader should know of how it was run."""
    origin: RunOrigin | None = None
    env_folders: list[str] = []
    """Where `.env` files were looked for, relative to the run's folder."""
    suite: dict[str, Any]
    calls: list[PlannedCall]
    rescorings: list[Rescoring] = []

    def scoring_suite(self) -> dict[str, Any]:
        return self.rescorings[-1].suite if self.rescorings else self.suite

    def scenario_definitions(self) -> dict[str, Any]:
        """What each scenario asked and checked, by its name, without the places of its files."""
        scoring = self.scoring_suite()
        checks = {each["name"]: each for each in scoring["scenarios"]}
        return {
            each["name"]: strip_directories(
                [
                    {key: value for key, value in each.items() if key not in _NOT_THE_CALL},
                    [*checks.get(each["name"], {}).get("metrics", []), *scoring.get("metrics", [])],
                    checks.get(each["name"], {}).get("thresholds"),
                ]
            )
            for each in self.suite["scenarios"]
        }

    def model_and_prompt(self, role: str) -> Any:
        suite = self.scoring_suite() if role == "judge" else self.suite
        name = (suite.get("models", {}).get(role) or {}).get("model")
        return name, suite.get("prompts", {}).get(role)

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
    def is_imported(self) -> bool:
        """Its calls were held elsewhere, so they cannot be made again."""
        return "imported" in self.versions

    @property
    def can_be_resumed(self) -> bool:
        is_open = self.counts is None or self.unfinished > 0
        return is_open and self.origin is not None and not self.rescorings

    @property
    def result_text(self) -> str:
        if self.counts is None:
            return "unfinished"
        return ", ".join(f"{count} {outcome}" for outcome, count in self.counts.items() if count)


@dataclass(frozen=True)
class CallResult:
    call: PlannedCall
    record: CallRecord
    verdict: Verdict


class RunFolder:
    is_read_only = False
    has_plan = True
    """Whether it is known which calls were to be made. A run without that cannot pass."""

    def __init__(self, path: Path, info: RunInfo) -> None:
        self.path = path
        self.info = info

    @classmethod
    def create(cls, path: Path, info: RunInfo) -> "RunFolder":
        if is_part_of_run(path):
            raise InputError(f"{path} is among the calls of another run. Choose another folder.")
        with translate_write_errors(path):
            path.mkdir(parents=True, exist_ok=True)
            if (path / "run.json").exists():
                raise make_run_exists_error(path)
            try:
                (path / "calls").mkdir()  # Only one of two racing runs can.
            except FileExistsError:
                raise make_run_exists_error(path) from None
        run = cls(path.resolve(), info)
        run.save()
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

    def call_folder(self, call_id: str) -> CallFolder:
        """Its last attempt, which is the one that stands."""
        return self.attempts(call_id)[-1]

    def attempts(self, call_id: str) -> list[CallFolder]:
        return CallFolder(self.path / "calls" / call_id).attempts()

    def load_verdict(self, call_id: str) -> Verdict:
        """A call that never ran, or never finished, is an error: it is never left out."""
        return self.load_folder_verdict(self.call_folder(call_id))

    def load_folder_verdict(self, folder: CallFolder) -> Verdict:
        if verdict := folder.load_verdict():
            return verdict
        fate = "The call did not finish." if folder.path.exists() else "The call was not made."
        return Verdict(outcome="error", reason=f"{fate} {self.info.stopped or ''}".strip())

    def load_results(self) -> Iterator[CallResult]:
        return map(self.load_result, self.info.calls)

    def load_result(self, call: PlannedCall) -> CallResult:
        folder = self.call_folder(call.id)
        try:
            return CallResult(call, folder.load_record(), self.load_folder_verdict(folder))
        except InputError as error:
            return CallResult(call, CallRecord([]), Verdict(outcome="error", reason=str(error)))

    def env_folders(self) -> tuple[Path, ...]:
        """Return the folders whose `.env` the run was made with.

        A run that has not stored them is taken to belong to the project whose `runs` holds it.
        """
        if self.info.env_folders:
            return tuple((self.path / folder).resolve() for folder in self.info.env_folders)
        projects = [folder.parent for folder in self.path.parents if folder.name == "runs"]
        suite = self.info.origin.request.get("suite") if self.info.origin else None
        beside = find_env_folders(self.path / str(suite), self.path)[:-1] if suite else ()
        return (*beside, *projects[:1])

    def count_unfinished(self) -> int:
        """Count the calls that have yet to be held or scored.

        A run that was killed, or is still going on, has not stored that number.
        """
        if self.info.counts is not None or self.is_read_only:
            return self.info.unfinished
        return sum(not self.load_final_verdict(call.id) for call in self.info.calls)

    def load_final_verdict(self, call_id: str) -> Verdict | None:
        """None while the call has yet to be held, scored or tried again."""
        verdict = self.call_folder(call_id).load_final_verdict()
        return None if self.has_retry_left(call_id, verdict) else verdict

    def has_retry_left(self, call_id: str, verdict: Verdict | None) -> bool:
        """Whether the call was invalid, had no person in it, and has a retry left."""
        if not verdict or not self.call_folder(call_id).can_retry(verdict):
            return False
        default = Suite.model_fields["invalid_retries"].default
        return len(self.attempts(call_id)) <= int(self.info.suite.get("invalid_retries", default))

    def problems(self) -> list[str]:
        """With the run's own files."""
        return []

    @cached_property
    def settings(self) -> StoredSettings:
        return StoredSettings(self.info.suite, self.info.scoring_suite())

    def expected_state(self, call: PlannedCall) -> dict[str, Any] | None:
        """As its first check of the state has it. Raises InputError."""
        for metric in self.settings.metrics(call.axes.get("scenario", call.scenario)).values():
            if find_metric_class(metric).CHECKS_STATE:
                file = metric.get("expected_file")
                return read_state(metric.get("expected", {}), Path(file) if file else None)
        return None

    def set_aside_if_interrupted(self, call_id: str) -> None:
        """So that the call can be made again. What there was of it is kept in `interrupted/`."""
        if (last := self.call_folder(call_id)).path.exists() and not last.load_complete_record():
            with translate_write_errors(
                place := find_unused_path(self.path / "interrupted", call_id)
            ):
                place.parent.mkdir(exist_ok=True)
                last.path.rename(place)

    def finish(self, stopped: str | None, **changes: Any) -> None:
        counts = count_outcomes(self.load_verdict(call.id) for call in self.info.calls)
        self.save(counts=counts, stopped=stopped, **changes)

    def apply_rescoring(self, verdicts: dict[str, Verdict], rescoring: Rescoring) -> None:
        """What each call had is kept as scores.N.json, numbered from 1."""
        for call_id, verdict in verdicts.items():
            self.call_folder(call_id).replace_verdict(verdict)
        self.info = self.info.model_copy(update={"rescorings": [*self.info.rescorings, rescoring]})
        vars(self).pop("settings", None)
        self.finish(self.info.stopped)

    def save(self, **changes: Any) -> None:
        # Call by call, since a second copy of a large run's list would double its memory.
        calls = list(map(redact_model, self.info.calls))
        rest = redact_model(self.info.model_copy(update=changes | {"calls": []}))
        self.info = rest.model_copy(update={"calls": calls})
        write_atomically(self.path / "run.json", self.info.model_dump_json(indent=2) + "\n")


def strip_directories(value: Any, files: Container[str] | None = None) -> Any:
    """Two checkouts hold the same files in different folders.

    `files` names them, where other text that begins with a slash must be kept whole.
    """
    if isinstance(value, dict):
        return {key: strip_directories(item, files) for key, item in value.items()}
    if isinstance(value, list):
        return [strip_directories(item, files) for item in value]
    if not isinstance(value, str) or not (path := Path(value)).is_absolute():
        return value
    return path.name if files is None or path.name in files else value


def relative_folders(folders: Iterable[Path], run: Path) -> list[str]:
    """Return the folders as `RunInfo.env_folders` holds them."""
    return list(dict.fromkeys(relative_path(each.resolve(), run.resolve()) for each in folders))


def summarise_run_problems(
    run: RunFolder, missing: list[tuple[PlannedCall, list[str]]]
) -> list[str]:
    """Each once, with the calls that have it."""
    calls: dict[str, list[str]] = {}
    for call, problems in missing:
        for problem in problems:
            calls.setdefault(problem, []).append(f"{call.scenario} #{call.repeat}")
    return run.problems() + [
        ", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3) + f": {problem}"
        for problem, names in calls.items()
    ]


def count_outcomes(verdicts: Iterator[Verdict]) -> dict[Outcome, int]:
    counts = dict.fromkeys(OUTCOMES, 0)
    for verdict in verdicts:
        counts[verdict.outcome] += 1
    return counts


def is_part_of_run(path: Path, new_run: Path | None = None) -> bool:
    """Whether a path is among the files of a stored run, or of the one to be made in `new_run`.

    Other files, such as reports, may lie beside them in the run's folder.
    """
    place = Path(os.path.realpath(path))
    homes = (part.parent for part in (place, *place.parents) if part.name.lower() in _RUN_PARTS)
    return any(
        ((home / "run.json").is_file() and (home / "calls").is_dir())
        or (new_run is not None and home == new_run.resolve())
        for home in homes
    )


def make_run_exists_error(path: Path) -> InputError:
    return InputError(
        f"{path} already holds a run, which is kept. "
        "Choose another folder, or finish that run with voicelab run --resume."
    )


def new_run_path(project: Path, suite_name: str) -> Path:
    return find_unused_path(
        project / "runs", f"{datetime.now():%Y%m%d-%H%M%S}-{slugify(suite_name, 32)}"
    )


def claim_run_path(project: Path, suite_name: str) -> Path:
    """Made at once, so that two runs which begin in the same second get a folder each."""
    while True:
        with translate_write_errors(path := new_run_path(project, suite_name)):
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                path.mkdir()
                return path


def find_runs(folder: Path) -> list[RunFolder]:
    """The runs under `folder`, newest first."""
    runs = []
    for here, names in walk_project(folder):
        if "run.json" in names:
            with suppress(InputError):
                runs.append(RunFolder.open(here))
    return sorted(runs, key=lambda run: run.info.started, reverse=True)
