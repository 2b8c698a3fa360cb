"""Finding the run to resume, making sure that its suite is the same, and what is left of it."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from voicelab_gui.config.dumping import inline_json
from voicelab_gui.config.suite import Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.files import relative_path
from voicelab_gui.core.neighbours import with_its_imports
from voicelab_gui.core.problems import quoted, short_path
from voicelab_gui.core.secrets import scrub
from voicelab_gui.runner.request import RunRequest
from voicelab_gui.store.runs import Origin, RunFolder, find_runs, placeless

_PATHS = ("suite", "trial", "again")
# A cluster's address is not among these: no address in a stored run is contacted.
_REMEMBERED = {
    *_PATHS,
    *("scenarios", "agents", "tags", "first_call_only", "mode", "repeats", "seed"),
    *("embedded_model", "concurrency", "budget_usd", "batch_judging", "shard"),
}
_CHANGES_NO_RESULT = {"concurrency", "limits", "budget_usd", "batch_judging", "description"}


def origin_of(request: RunRequest, suite: Suite, run: Path) -> Origin | None:
    """None for a call that a person or an earlier call leads, which is not made again."""
    if request.fork or request.by_hand:
        return None
    asked = request.model_dump(mode="json", include=_REMEMBERED, exclude_defaults=True)
    for name in asked.keys() & _PATHS:
        asked[name] = relative_path(Path(asked[name]).resolve(), run.resolve())
    return Origin(request=asked, files=_digests(suite), shard=request.shard)


def run_to_resume(request: RunRequest) -> RunFolder | None:
    """None if there is none yet, so that a job which is tried again can always say --resume."""
    if is_run(request.suite) and not request.again:
        return RunFolder.open(request.suite)
    if request.out:
        if is_run(request.out):
            return RunFolder.open(request.out)
        with suppress(OSError):
            (request.out / "calls").rmdir()  # It was killed as it began.
        return None
    suite = request.suite.resolve()
    return next(
        (
            run
            for run in find_runs(request.project / "runs")
            if run.info.can_be_resumed  # A finished one may be of a few scenarios only.
            and (origin := run.info.origin)
            and paths_of(origin, run) == {"suite": suite}
            and origin.shard == request.shard
        ),
        None,
    )


def is_run(path: Path) -> bool:
    return (path / "run.json").is_file() or (path.name == "run.json" and path.is_file())


def as_before(request: RunRequest, run: RunFolder) -> RunRequest:
    """With the options that the run was begun with, where no others are given."""
    if run.info.is_imported or run.info.rescorings:
        how = "imported" if run.info.is_imported else "scored again"
        raise InputError(f"{short_path(run.path)} was {how}, so it cannot be resumed.")
    origin, given = run.info.origin, request.model_dump(exclude_defaults=True)
    if is_run(request.suite):
        del given["suite"]
    for name in ("seed", "mode"):
        if given.get(name) == getattr(run.info, name):  # To say what it was is no change.
            given.pop(name, None)
    asked = {**origin.request, **paths_of(origin, run)} if origin else {}
    asked = {name: asked[name] for name in asked.keys() & _REMEMBERED} | given
    if "suite" not in asked or not asked["suite"].exists():
        raise InputError(
            "The suite of this run is not where it was. "
            f"Name it: voicelab run SUITE --out {short_path(run.path)} --resume"
        )
    return RunRequest.model_validate(asked | {"out": run.path})


def require_same(run: RunFolder, suite: Suite, call_ids: list[str]) -> None:
    """Raises InputError. Results of two different tests must not be counted as one."""
    origin, now = run.info.origin, _digests(suite)
    changed = differences(run.info.suite, scrub(inline_json(suite, Path.as_posix)), now)
    if origin and not changed:
        changed = [name for name, digest in origin.files if (name, digest) not in now]
    if not changed and call_ids != [call.id for call in run.info.calls]:
        changed = ["the calls to make"]
    if changed:
        raise InputError(
            f"{short_path(run.path)} cannot be resumed, because this has changed since it began: "
            f"{quoted(changed)}. Put that back, or begin a new run without --resume."
        )


def differences(
    before: dict[str, Any], after: dict[str, Any], files: list[tuple[str, str]]
) -> list[str]:
    """The settings in which two stored suites differ, of those that bear on a result."""
    names = {name for name, _ in files}
    return sorted(
        name
        for name in (before.keys() | after.keys()) - _CHANGES_NO_RESULT
        if placeless(before.get(name), names) != placeless(after.get(name), names)
    )


def paths_of(origin: Origin, run: RunFolder) -> dict[str, Path]:
    asked = origin.request
    return {name: (run.path / str(asked[name])).resolve() for name in asked.keys() & _PATHS}


def _digests(suite: Suite) -> list[tuple[str, str]]:
    files: dict[Path, str] = {}

    def note(path: Path) -> str:
        for each in [] if path in files else _with_neighbours(path):
            with suppress(OSError), each.open("rb") as file:
                files[each] = hashlib.file_digest(file, "sha256").hexdigest()
        return ""

    inline_json(suite, note)
    return [(path.name, digest) for path, digest in files.items()]


def _with_neighbours(path: Path) -> list[Path]:
    with suppress(InputError, OSError):  # The call will say what is wrong with such a file.
        return with_its_imports(path, "")
    return [path]
