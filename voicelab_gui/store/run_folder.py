"""Reads and writes the folder of a run: its plan in run.json, and the result of each call."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from voicelab_gui.config.loading.project_scanner import walk_project
from voicelab_gui.config.models.kind_bases import find_metric_class
from voicelab_gui.config.models.state import read_state
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.outcomes import OUTCOMES, Outcome, Verdict
from voicelab_gui.core.record import CallRecord
from voicelab_gui.providers.keys import find_env_folders
from voicelab_gui.store.call_folder import CallFolder, DamagedVerdict
from voicelab_gui.store.run_info import (
    PlannedCall,
    Rescoring,
    RunInfo,
)
from voicelab_gui.store.run_settings import StoredSettings
from voicelab_gui.util.files import (
    find_unused_path,
    relative_path,
    slugify,
    translate_write_errors,
    write_atomically,
)
from voicelab_gui.util.secrets import redact_model

_RUN_ENTRY_NAMES = ("run.json", "batches.json", "calls", "interrupted", ".lock")
NO_PLAN_MESSAGE = (
    "Some calls may be missing, because the list of planned calls in run.json is lost."
)


@dataclass(frozen=True)
class CallResult:
    """One call of a run: its scenario and agent, the record of what happened, and its verdict."""

    call: PlannedCall
    record: CallRecord
    verdict: Verdict

    @property
    def is_damaged(self) -> bool:
        """Whether the call is an error because its event log or its scores cannot be read."""
        return isinstance(self.verdict, DamagedVerdict)


class RunFolder:
    """The folder of one run, which holds run.json and a subfolder for each call."""

    is_read_only = False
    has_plan = True
    """Whether the list of planned calls is known. A run without that list cannot pass."""

    def __init__(self, path: Path, info: RunInfo) -> None:
        self.path = path
        self.info = info

    @classmethod
    def create(cls, path: Path, info: RunInfo) -> "RunFolder":
        """Create the folder of a new run. Raises InputError if the path is used by another run."""
        if is_part_of_run(path):
            raise InputError(f"{path} is inside the data of another run. Choose another folder.")
        with translate_write_errors(path):
            path.mkdir(parents=True, exist_ok=True)
            if (path / "run.json").exists():
                raise make_run_exists_error(path)
            try:
                (path / "calls").mkdir()  # If two runs start at once, only one succeeds here.
            except FileExistsError:
                raise make_run_exists_error(path) from None
        run = cls(path.resolve(), info)
        run.save()
        return run

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        """Open a stored run, given its folder or its run.json. Raises InputError on failure."""
        path = path.parent if path.name == "run.json" else path
        try:
            return cls(
                path.resolve(), RunInfo.model_validate_json((path / "run.json").read_bytes())
            )
        except OSError:
            raise InputError(
                f"{path} is not a run: it has no run.json. "
                "Runs are stored in the project's runs folder."
            ) from None
        except ValidationError:
            raise InputError(
                f"{path / 'run.json'} is damaged, or was written by a newer Voice Lab."
            ) from None

    def call_folder(self, call_id: str) -> CallFolder:
        """Return the folder of a call's last attempt, which is the attempt that counts."""
        return self.attempts(call_id)[-1]

    def attempts(self, call_id: str) -> list[CallFolder]:
        return CallFolder(self.path / "calls" / call_id).attempts()

    def load_verdict(self, call_id: str) -> Verdict:
        """Return a call's verdict. A call that never ran or never finished has an error verdict."""
        return self.load_folder_verdict(self.call_folder(call_id))

    def load_folder_verdict(self, folder: CallFolder) -> Verdict:
        """Return the verdict of one attempt, or an error verdict if none is stored."""
        if verdict := folder.load_verdict():
            return verdict
        reason = "The call did not finish." if folder.path.exists() else "The call was not made."
        return Verdict(outcome="error", reason=f"{reason} {self.info.stopped or ''}".strip())

    def load_results(self) -> Iterator[CallResult]:
        return map(self.load_result, self.info.calls)

    def load_result(self, call: PlannedCall) -> CallResult:
        """Return a call's record and verdict. A call that cannot be read has an error verdict."""
        folder = self.call_folder(call.id)
        try:
            return CallResult(call, folder.load_record(), self.load_folder_verdict(folder))
        except InputError as error:
            verdict = DamagedVerdict(outcome="error", reason=str(error))
            return CallResult(call, CallRecord([]), verdict)

    def env_folders(self) -> tuple[Path, ...]:
        """Return the folders whose `.env` files the run was made with.

        If the run did not store them, they are inferred from the suite's location and from the
        project whose `runs` folder contains the run.
        """
        if self.info.env_folders:
            return tuple((self.path / folder).resolve() for folder in self.info.env_folders)
        projects = [folder.parent for folder in self.path.parents if folder.name == "runs"]
        suite = self.info.origin.request.get("suite") if self.info.origin else None
        suite_folders = find_env_folders(self.path / str(suite), self.path)[:-1] if suite else ()
        return (*suite_folders, *projects[:1])

    def count_unfinished(self) -> int:
        """Count the calls that have not been run or scored yet.

        The number is stored in run.json when a run ends. For a run that was killed or is still in
        progress, it is worked out by reading each call's verdict.
        """
        if self.info.counts is not None or self.is_read_only:
            return self.info.unfinished
        return sum(not self.load_final_verdict(call.id) for call in self.info.calls)

    def load_final_verdict(self, call_id: str) -> Verdict | None:
        """Return a call's verdict, or None if the call must still be run, scored or retried."""
        verdict = self.call_folder(call_id).load_final_verdict()
        return None if self.has_retry_left(call_id, verdict) else verdict

    def has_retry_left(self, call_id: str, verdict: Verdict | None) -> bool:
        """Return whether to retry a call in which the simulated caller ignored its instructions.

        The call's outcome must be "invalid", no person may have spoken as the caller, and the run's
        retry limit must not have been reached.
        """
        if not verdict or not self.call_folder(call_id).can_retry(verdict):
            return False
        default = Suite.model_fields["invalid_retries"].default
        return len(self.attempts(call_id)) <= int(self.info.suite.get("invalid_retries", default))

    def problems(self) -> list[str]:
        """Return messages about missing or damaged files that belong to the run as a whole."""
        return []

    @cached_property
    def settings(self) -> StoredSettings:
        return StoredSettings(self.info.suite, self.info.scoring_suite())

    def expected_state(self, call: PlannedCall) -> dict[str, Any] | None:
        """Return the data that the agent's back end should hold when the call ends.

        It comes from the call's first metric that checks this data, and is None if no metric does.

        Raises InputError if the file of the expected state cannot be read.
        """
        for metric in self.settings.metrics(call.axes.get("scenario", call.scenario)).values():
            if find_metric_class(metric).CHECKS_STATE:
                file = metric.get("expected_file")
                return read_state(metric.get("expected", {}), Path(file) if file else None)
        return None

    def set_aside_if_interrupted(self, call_id: str) -> None:
        """Move an interrupted attempt to `interrupted/`, so that the call can be run again."""
        attempt = self.call_folder(call_id)
        if attempt.path.exists() and not attempt.load_complete_record():
            destination = find_unused_path(self.path / "interrupted", call_id)
            with translate_write_errors(destination):
                destination.parent.mkdir(exist_ok=True)
                attempt.path.rename(destination)

    def finish(self, stopped: str | None, **changes: Any) -> None:
        """Mark the run as over by saving its outcome counts, and the reason if it stopped early."""
        counts = count_outcomes(self.load_verdict(call.id) for call in self.info.calls)
        self.save(counts=counts, stopped=stopped, **changes)

    def apply_rescoring(self, verdicts: dict[str, Verdict], rescoring: Rescoring) -> None:
        """Store new verdicts. Each call's old verdict is kept as scores.N.json, numbered from 1."""
        for call_id, verdict in verdicts.items():
            self.call_folder(call_id).replace_verdict(verdict)
        self.info = self.info.model_copy(update={"rescorings": [*self.info.rescorings, rescoring]})
        vars(self).pop("settings", None)  # This clears the cached property.
        self.finish(self.info.stopped)

    def save(self, **changes: Any) -> None:
        """Apply the changes to `info`, hide any secrets in it, and write run.json."""
        # Calls are redacted one at a time, because copying a large list would double memory use.
        calls = list(map(redact_model, self.info.calls))
        info = redact_model(self.info.model_copy(update=changes | {"calls": []}))
        self.info = info.model_copy(update={"calls": calls})
        write_atomically(self.path / "run.json", self.info.model_dump_json(indent=2) + "\n")


def relative_folders(folders: Iterable[Path], run: Path) -> list[str]:
    """Return `folders` as paths relative to the run's folder, without duplicates.

    run.json uses this form to store where the run's `.env` files are.
    """
    return list(dict.fromkeys(relative_path(folder.resolve(), run.resolve()) for folder in folders))


def summarise_run_problems(
    run: RunFolder, missing: list[tuple[PlannedCall, list[str]]]
) -> list[str]:
    """Return one message for each problem with a run's files, naming the affected calls."""
    calls_by_problem: dict[str, list[str]] = {}
    for call, problems in missing:
        for problem in problems:
            calls_by_problem.setdefault(problem, []).append(f"{call.scenario} #{call.repeat}")
    messages = list(run.problems())
    for problem, names in calls_by_problem.items():
        more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
        messages.append(f"{', '.join(names[:3])}{more}: {problem}")
    return messages


def count_outcomes(verdicts: Iterator[Verdict]) -> dict[Outcome, int]:
    """Return the number of verdicts with each of the four outcomes."""
    counts = dict.fromkeys(OUTCOMES, 0)
    for verdict in verdicts:
        counts[verdict.outcome] += 1
    return counts


def is_part_of_run(path: Path, new_run: Path | None = None) -> bool:
    """Return whether `path` is one of a run's own files or folders, such as run.json or calls/.

    `new_run` is the folder of a run that is about to be created, and is treated as a run too. Other
    files in a run's folder, such as reports, do not count.
    """
    resolved = Path(os.path.realpath(path))
    run_folders = (
        part.parent
        for part in (resolved, *resolved.parents)
        if part.name.lower() in _RUN_ENTRY_NAMES
    )
    return any(
        ((folder / "run.json").is_file() and (folder / "calls").is_dir())
        or (new_run is not None and folder == new_run.resolve())
        for folder in run_folders
    )


def make_run_exists_error(path: Path) -> InputError:
    """Return the error that refuses to overwrite the run in a folder."""
    return InputError(
        f"{path} already holds a run, and Voice Lab will not overwrite it. "
        "Choose another folder, or finish that run with voicelab run --resume."
    )


def new_run_path(project: Path, suite_name: str) -> Path:
    """Return an unused path for a new run, named after the current time and the suite."""
    return find_unused_path(
        project / "runs", f"{datetime.now():%Y%m%d-%H%M%S}-{slugify(suite_name, 32)}"
    )


def claim_run_path(project: Path, suite_name: str) -> Path:
    """Create an empty folder for a new run and return its path.

    The folder is created immediately, so two runs that start in the same second get different
    folders.
    """
    while True:
        with translate_write_errors(path := new_run_path(project, suite_name)):
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                path.mkdir()
                return path


def find_runs(folder: Path) -> list[RunFolder]:
    """Return the readable runs anywhere under `folder`, newest first."""
    runs = []
    for path, names in walk_project(folder):
        if "run.json" in names:
            with suppress(InputError):
                runs.append(RunFolder.open(path))
    return sorted(runs, key=lambda run: run.info.started, reverse=True)
