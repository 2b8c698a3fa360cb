"""Any run, by its folder."""

from pathlib import Path

from voicelab_gui.core.errors import InputError
from voicelab_gui.store.run_folder import RunFolder
from voicelab_gui.store.salvage import salvage_run


def open_run(
    path: Path, dataset: Path | None = None, *, recompute_scores: bool = False
) -> RunFolder:
    """Voice Lab's own, or one of EVA's: its whole folder or one record's. Raises InputError."""
    if path.is_dir() and not (path / "run.json").exists():
        from voicelab_gui.workflows.results.eva_run import EvaRun, find_eva_records

        if records := find_eva_records(path.resolve()):
            return EvaRun(path.resolve(), records, dataset, recompute_scores=recompute_scores)
        if len(inside := find_eva_runs(path)) == 1 and inside != [path]:
            return open_run(inside[0], dataset, recompute_scores=recompute_scores)
        if len(inside) > 1:
            raise InputError(
                f"{path} holds {len(inside):,} runs of EVA. Name one, such as {inside[-1]}."
            )
    if dataset:
        raise InputError(f"--dataset is for a run of EVA, and {path} is not one.")
    try:
        return RunFolder.open(path)
    except InputError:
        if run := salvage_run(path):
            return run
        raise


def find_eva_runs(folder: Path) -> list[Path]:
    """The folder itself, the runs of an output folder, or those of a checkout."""
    for pattern in ("records", "*/records", "output/*/records"):
        if found := sorted(each.parent for each in folder.glob(pattern) if each.is_dir()):
            return found
    return []
