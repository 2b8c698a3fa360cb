"""Joins the shards of one run, which stay as they are."""

import shutil
from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path

from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.execution.batch_judging import merge_batch_ids
from voicelab_gui.runner.planning import resume
from voicelab_gui.store.locks import is_running
from voicelab_gui.store.run_folder import RunFolder, RunInfo, RunOrigin, find_runs, relative_folders
from voicelab_gui.util.files import relative_path, translate_write_errors
from voicelab_gui.util.text import quote_names, shorten_path


def find_shards(places: Sequence[Path]) -> list[RunFolder]:
    """Return the shards in order. Raises InputError unless they are all of one run's shards."""
    shards = _in_order([run for place in places for run in _shards_in(place)])
    for other in shards[1:]:
        _require_alike(shards[0], other)
    return shards


def merge_shards(places: Sequence[Path], out: Path) -> RunFolder:
    """Copy the shards into one run. Raises InputError and WriteError."""
    shards = find_shards(places)
    whole = RunFolder.create(out, _joined(shards, out))
    for shard in shards:
        for call in shard.info.calls:
            _copy(Path("calls", call.id), shard, whole)
        _copy(Path("interrupted"), shard, whole, is_shared=True)
    merge_batch_ids(shards, whole)
    unfinished = sum(not whole.load_final_verdict(call.id) for call in whole.info.calls)
    stopped = next(filter(None, (shard.info.stopped for shard in shards)), None)
    whole.finish(stopped, unfinished=unfinished)
    return whole


def _copy(folder: Path, shard: RunFolder, whole: RunFolder, *, is_shared: bool = False) -> None:
    if (source := shard.path / folder).is_dir():
        with translate_write_errors(target := whole.path / folder):
            shutil.copytree(source, target, symlinks=True, dirs_exist_ok=is_shared)


def _shards_in(place: Path) -> list[RunFolder]:
    is_one = resume.is_run(place)
    runs = [RunFolder.open(place)] if is_one else find_runs(place)
    if not (shards := [run for run in runs if run.info.origin and run.info.origin.shard]):
        raise InputError(f"{place} {'is' if is_one else 'holds'} no run made with --shard.")
    return shards


def _origin(run: RunFolder) -> RunOrigin:
    assert run.info.origin
    return run.info.origin


def _in_order(runs: list[RunFolder]) -> list[RunFolder]:
    shards: dict[tuple[int, int], RunFolder] = {}
    for run in runs:
        shard = _origin(run).shard
        assert shard
        if shards.setdefault(shard, run).path != run.path:
            raise InputError(
                f"{shorten_path(shards[shard].path)} and {shorten_path(run.path)} are both shard "
                f"{shard[0]}/{shard[1]}. Leave one out."
            )
        if is_running(run.path):
            raise InputError(
                f"{shorten_path(run.path)} is still going on. Merge it when it is over."
            )
    if len(counts := sorted({parts for _, parts in shards})) > 1:
        raise InputError(f"These are shards of {counts[0]} and of {counts[1]}, so not of one run.")
    [parts] = counts
    if len(shards) < parts:
        part = next(part for part in range(1, parts + 1) if (part, parts) not in shards)
        more = f" and {parts - len(shards) - 1:,} more are" if parts - len(shards) > 1 else " is"
        raise InputError(
            f"Shard {part}/{parts}{more} missing. A verdict on the rest could hide a failure."
        )
    return [shards[each] for each in sorted(shards)]


def _require_alike(first: RunFolder, other: RunFolder) -> None:
    changed = resume.changed_settings(first.info.suite, other.info.suite, _origin(first).files)
    changed += ["seed"] * (first.info.seed != other.info.seed and "seed" not in changed)
    changed += [name for name, _ in set(_origin(first).files) - set(_origin(other).files)]
    if first.info.rescorings or other.info.rescorings:
        raise InputError("A shard was scored again. Merge the shards as they were, then rescore.")
    if changed:
        raise InputError(
            f"{shorten_path(first.path)} and {shorten_path(other.path)} are not of one run. "
            f"They differ in: {quote_names(changed)}."
        )


def _joined(shards: list[RunFolder], out: Path) -> RunInfo:
    first, origin = shards[0], _origin(shards[0])
    request = {name: value for name, value in origin.request.items() if name != "shard"}
    for name, path in resume.origin_paths(origin, first).items():
        request[name] = relative_path(path, out.resolve())
    notes = [note for shard in shards for note in shard.info.notes]
    if len({shard.info.git_commit for shard in shards}) > 1:
        notes.append("Its shards were run on different commits.")
    dealt = chain.from_iterable(zip_longest(*(shard.info.calls for shard in shards)))
    changes = {
        "started": min(shard.info.started for shard in shards),
        "counts": None,
        "notes": list(dict.fromkeys(notes)),
        "origin": RunOrigin(request=request, files=origin.files),
        "env_folders": relative_folders(first.env_folders(), out),
        "calls": list(filter(None, dealt)),
    }
    return first.info.model_copy(update=changes)
