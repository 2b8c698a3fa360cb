"""Finds the run to resume, restores its request, and checks that its suite has not changed."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from voicelab_gui.config.models.serialization import to_inline_json
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.request import (
    Rerun,
    RunOptions,
    RunRequest,
    RunSource,
    ScenarioTrial,
    SuiteFile,
    UnfinishedRun,
)
from voicelab_gui.store.run_folder import RunFolder, find_runs
from voicelab_gui.store.run_info import RunOrigin, strip_directories
from voicelab_gui.util.files import relative_path
from voicelab_gui.util.secrets import redact
from voicelab_gui.util.text import quote_names, shorten_path
from voicelab_gui.util.user_code import find_script_files

# These are keys of `origin.request` in run.json. Renaming one would break stored runs.
_STORED_PATHS = ("suite", "trial", "again")
# A cluster's address is not stored, because no address in a stored run is ever contacted.
_STORED_OPTIONS = {
    *("scenarios", "agents", "tags", "first_call_only", "mode", "repeats", "seed"),
    *("embedded_model", "concurrency", "budget_usd", "batch_judging", "shard"),
}
# These settings affect no result, so they may differ when a run is resumed or shards are merged.
_SETTINGS_THAT_MAY_CHANGE = {"concurrency", "limits", "budget_usd", "batch_judging", "description"}


def build_origin(request: RunRequest, suite: Suite, run: Path) -> RunOrigin | None:
    """Return the paths, options and file hashes that a run must store in order to be resumed.

    The result is None if the run cannot be resumed, for example because a person is the caller.
    """
    if request.is_interactive or not (paths := _source_to_paths(request.source)):
        return None
    stored = {name: relative_path(path.resolve(), run.resolve()) for name, path in paths.items()}
    options = request.options
    stored |= options.model_dump(mode="json", include=_STORED_OPTIONS, exclude_defaults=True)
    return RunOrigin(request=stored, files=_hash_referenced_files(suite), shard=options.shard)


def _source_to_paths(source: RunSource) -> dict[str, Path]:
    match source:
        case SuiteFile(path):
            return {"suite": path}
        case ScenarioTrial(suite_or_agent, Path() as scenario):
            return {"suite": suite_or_agent, "trial": scenario}
        case Rerun(run, suite):
            return {"suite": suite or run, "again": run}
    return {}


def _paths_to_source(paths: dict[str, Path]) -> RunSource:
    suite = paths["suite"]
    if scenario := paths.get("trial"):
        return ScenarioTrial(suite, scenario)
    if run := paths.get("again"):
        return Rerun(run, None if suite == run else suite)
    return SuiteFile(suite)


def find_run_to_resume(request: RunRequest) -> RunFolder | None:
    """Return the unfinished run that `request` asks to resume.

    Returns None if there is no such run. That is not an error, so a CI job can pass --resume even
    on its first try.
    """
    source, options = request.source, request.options
    if isinstance(source, UnfinishedRun):
        return RunFolder.open(source.run)
    if not options.resume or not isinstance(source, SuiteFile):
        return None
    if options.out:
        if is_run(options.out):
            return RunFolder.open(options.out)
        with suppress(OSError):
            (options.out / "calls").rmdir()  # A run that was killed as it began leaves only this.
        return None
    return next(
        (
            run
            for run in find_runs(request.project / "runs")
            if run.info.can_be_resumed  # A finished run may have covered only a few scenarios.
            and (origin := run.info.origin)
            and origin_paths(origin, run) == {"suite": source.path.resolve()}
            and origin.shard == options.shard
        ),
        None,
    )


def is_run(path: Path) -> bool:
    """Whether the path is a run's folder or its run.json."""
    return (path / "run.json").is_file() or (path.name == "run.json" and path.is_file())


def restore_request(request: RunRequest, run: RunFolder) -> RunRequest:
    """Return the request that started `run`, for resuming it.

    Options that are set in the new `request` replace the stored ones.
    """
    if run.info.is_imported or run.info.rescorings:
        how = "imported" if run.info.is_imported else "scored again"
        raise InputError(f"{shorten_path(run.path)} was {how}, so it cannot be resumed.")
    origin = run.info.origin
    paths = (origin_paths(origin, run) if origin else {}) | _source_to_paths(request.source)
    if "suite" not in paths or not paths["suite"].exists():
        raise InputError(
            "The suite file of this run was not found. "
            f"Give its path: voicelab run SUITE --out {shorten_path(run.path)} --resume"
        )
    given = request.options.model_dump(exclude_defaults=True)
    for name, value in (("seed", run.info.seed), ("mode", run.info.mode)):
        if given.get(name) == value:  # Repeating the run's own value changes nothing.
            del given[name]
    stored = origin.request if origin else {}
    options = {name: stored[name] for name in stored.keys() & _STORED_OPTIONS} | given
    return RunRequest(
        _paths_to_source(paths),
        request.project,
        RunOptions.model_validate(options | {"out": run.path}),
    )


def require_unchanged(run: RunFolder, suite: Suite, call_ids: list[str]) -> None:
    """Raise InputError if the suite, its files or its calls changed since a run began.

    Resuming would otherwise count the results of two different tests as one run.
    """
    origin = run.info.origin
    digests = _hash_referenced_files(suite)
    changed = changed_settings(
        run.info.suite, redact(to_inline_json(suite, Path.as_posix)), digests
    )
    if origin and not changed:
        changed = [name for name, digest in origin.files if (name, digest) not in digests]
    if not changed and call_ids != [call.id for call in run.info.calls]:
        changed = ["the calls to make"]
    if changed:
        raise InputError(
            f"{shorten_path(run.path)} cannot be resumed, because the following changed "
            f"since it began: {quote_names(changed)}. "
            "Undo the change, or start a new run without --resume."
        )


def changed_settings(
    before: dict[str, Any], after: dict[str, Any], files: list[tuple[str, str]]
) -> list[str]:
    """Return the names of the settings that differ between two stored suites.

    Settings that cannot affect a result are ignored. Paths to `files` are compared by file name
    only, so moving a project is not a change.
    """
    names = {name for name, _ in files}
    return sorted(
        name
        for name in (before.keys() | after.keys()) - _SETTINGS_THAT_MAY_CHANGE
        if strip_directories(before.get(name), names) != strip_directories(after.get(name), names)
    )


def origin_paths(origin: RunOrigin, run: RunFolder) -> dict[str, Path]:
    """Return the absolute paths of the files that a run was started from, such as its suite."""
    stored = origin.request
    return {
        name: (run.path / str(stored[name])).resolve() for name in stored.keys() & _STORED_PATHS
    }


def _hash_referenced_files(suite: Suite) -> list[tuple[str, str]]:
    """Return the name and SHA-256 of each file that a suite refers to.

    For a Python file, the user's files that it imports are included too.
    """
    files: dict[Path, str] = {}

    def hash_file(path: Path) -> str:
        for file_path in [] if path in files else _find_file_and_imports(path):
            with suppress(OSError), file_path.open("rb") as file:
                files[file_path] = hashlib.file_digest(file, "sha256").hexdigest()
        return ""

    to_inline_json(suite, hash_file)
    return [(path.name, digest) for path, digest in files.items()]


def _find_file_and_imports(path: Path) -> list[Path]:
    with suppress(InputError, OSError):  # The call that uses the file reports the error.
        return find_script_files(path, "")
    return [path]
