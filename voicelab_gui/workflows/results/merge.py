"""Merges the parts of a run that was split with `--shard` into a new run, without altering them."""

import shutil
from collections.abc import Sequence
from itertools import chain, zip_longest
from pathlib import Path

from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.execution.batch_judging import merge_batch_ids
from voicelab_gui.runner.planning import resume
from voicelab_gui.store.locks import is_running
from voicelab_gui.store.run_folder import RunFolder, find_runs, relative_folders
from voicelab_gui.store.run_info import RunInfo, RunOrigin
from voicelab_gui.util.files import relative_path, translate_write_errors
from voicelab_gui.util.text import quote_names, shorten_path


def find_shards(paths: Sequence[Path]) -> list[RunFolder]:
    """Return, in order, the shards under `paths`: the parts of a run split with `--shard`.

    Raises InputError unless they are the complete set of shards of one run.
    """
    shards = _sort_and_require_all([run for path in paths for run in _find_shards_in(path)])
    for other in shards[1:]:
        _require_same_run(shards[0], other)
    return shards


def merge_shards(paths: Sequence[Path], out: Path) -> RunFolder:
    """Copy the parts of a run that was split with `--shard` into one new run, and return it.

    The new run is written to `out`. Raises InputError unless `paths` hold all the parts of exactly
    one run, and WriteError if copying fails.
    """
    shards = find_shards(paths)
    merged = RunFolder.create(out, _merge_run_info(shards, out))
    for shard in shards:
        for call in shard.info.calls:
            _copy(Path("calls", call.id), shard, merged)
        _copy(Path("interrupted"), shard, merged, is_shared=True)
    merge_batch_ids(shards, merged)
    unfinished = sum(not merged.load_final_verdict(call.id) for call in merged.info.calls)
    stopped = next(filter(None, (shard.info.stopped for shard in shards)), None)
    merged.finish(stopped, unfinished=unfinished)
    return merged


def _copy(folder: Path, shard: RunFolder, merged: RunFolder, *, is_shared: bool = False) -> None:
    if (source := shard.path / folder).is_dir():
        with translate_write_errors(target := merged.path / folder):
            shutil.copytree(source, target, symlinks=True, dirs_exist_ok=is_shared)


def _find_shards_in(path: Path) -> list[RunFolder]:
    is_run = resume.is_run(path)
    runs = [RunFolder.open(path)] if is_run else find_runs(path)
    if not (shards := [run for run in runs if run.info.origin and run.info.origin.shard]):
        relation = "is not a" if is_run else "contains no"
        raise InputError(f"{path} {relation} run made with --shard.")
    return shards


def _get_origin(run: RunFolder) -> RunOrigin:
    assert run.info.origin
    return run.info.origin


def _sort_and_require_all(runs: list[RunFolder]) -> list[RunFolder]:
    shards: dict[tuple[int, int], RunFolder] = {}
    for run in runs:
        shard = _get_origin(run).shard
        assert shard
        if shards.setdefault(shard, run).path != run.path:
            raise InputError(
                f"{shorten_path(shards[shard].path)} and {shorten_path(run.path)} are both shard "
                f"{shard[0]}/{shard[1]}. Leave one out."
            )
        if is_running(run.path):
            raise InputError(
                f"{shorten_path(run.path)} is still in progress. Merge it when it has finished."
            )
    if len(counts := sorted({parts for _, parts in shards})) > 1:
        raise InputError(
            f"Cannot merge parts of different runs: --shard split one run into {counts[0]} parts "
            f"and another into {counts[1]}. Merge one run at a time."
        )
    [parts] = counts
    if len(shards) < parts:
        part = next(part for part in range(1, parts + 1) if (part, parts) not in shards)
        more = f" and {parts - len(shards) - 1:,} more are" if parts - len(shards) > 1 else " is"
        raise InputError(
            f"Shard {part}/{parts}{more} missing. "
            "Give every part of the run that was split with --shard, because merging only "
            "some parts could hide a failure."
        )
    return [shards[shard] for shard in sorted(shards)]


def _require_same_run(first: RunFolder, other: RunFolder) -> None:
    changed = resume.changed_settings(first.info.suite, other.info.suite, _get_origin(first).files)
    if first.info.seed != other.info.seed and "seed" not in changed:
        changed.append("seed")
    changed += [name for name, _ in set(_get_origin(first).files) - set(_get_origin(other).files)]
    if first.info.rescorings or other.info.rescorings:
        raise InputError(
            "A shard has been rescored, so it cannot be merged. "
            "Merge the original shards, and then rescore the merged run."
        )
    if changed:
        raise InputError(
            f"{shorten_path(first.path)} and {shorten_path(other.path)} are not shards of the same "
            f"run. They differ in: {quote_names(changed)}."
        )


def _merge_run_info(shards: list[RunFolder], out: Path) -> RunInfo:
    first = shards[0]
    origin = _get_origin(first)
    request = {name: value for name, value in origin.request.items() if name != "shard"}
    for name, path in resume.origin_paths(origin, first).items():
        request[name] = relative_path(path, out.resolve())
    notes = [note for shard in shards for note in shard.info.notes]
    if len({shard.info.git_commit for shard in shards}) > 1:
        notes.append("The shards of this run were run on different commits.")
    # Calls are dealt to the shards in turn, so interleaving restores their original order.
    interleaved = chain.from_iterable(zip_longest(*(shard.info.calls for shard in shards)))
    changes = {
        "started": min(shard.info.started for shard in shards),
        "counts": None,
        "notes": list(dict.fromkeys(notes)),
        "origin": RunOrigin(request=request, files=origin.files),
        "env_folders": relative_folders(first.env_folders(), out),
        "calls": list(filter(None, interleaved)),
    }
    return first.info.model_copy(update=changes)
