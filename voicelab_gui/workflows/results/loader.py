"""Opens a stored run, whether Voice Lab or EVA (a separate voice agent benchmark) made it."""

from pathlib import Path

from voicelab_gui.core.errors import InputError
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.salvage import salvage_run


def open_run(
    path: Path, dataset: Path | None = None, *, recompute_scores: bool = False
) -> RunFolder:
    """Open a Voice Lab run, or a run or single call stored by EVA, a voice agent benchmark.

    `dataset` and `recompute_scores` apply to EVA runs only. Raises InputError if the path is not a
    run.
    """
    if path.is_dir() and not (path / "run.json").exists():
        from voicelab_gui.workflows.results.eva_run import EvaRun, find_eva_records

        if records := find_eva_records(path.resolve()):
            return EvaRun(path.resolve(), records, dataset, recompute_scores=recompute_scores)
        if len(eva_runs := find_eva_runs(path)) == 1 and eva_runs != [path]:
            return open_run(eva_runs[0], dataset, recompute_scores=recompute_scores)
        if len(eva_runs) > 1:
            raise InputError(
                f"{path} holds {len(eva_runs):,} runs of EVA. Choose one, such as {eva_runs[-1]}."
            )
    if dataset:
        raise InputError(f"--dataset applies only to a run of EVA, and {path} is not one.")
    try:
        return RunFolder.open(path)
    except InputError:
        if run := salvage_run(path):
            return run
        raise


def find_eva_runs(folder: Path) -> list[Path]:
    """Return the runs in a folder that were made by EVA, a separate voice agent benchmark.

    `folder` may be a run, EVA's output folder, or a checkout of EVA's repository.
    """
    for pattern in ("records", "*/records", "output/*/records"):
        if found := sorted(records.parent for records in folder.glob(pattern) if records.is_dir()):
            return found
    return []
