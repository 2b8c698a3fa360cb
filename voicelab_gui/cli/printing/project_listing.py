"""Prints a project's suites, intent test sets and runs for `voicelab list`."""

from pathlib import Path

from voicelab_gui.cli.printing.console import (
    new_table,
    print_json,
    print_table,
    safe_text,
    stdout_console,
)
from voicelab_gui.config.loading.loader import ConfigLoader
from voicelab_gui.config.loading.project_scanner import find_project_files
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.core.errors import FileError
from voicelab_gui.intents.set_files import find_sets, load_set
from voicelab_gui.store.run_folder import find_runs
from voicelab_gui.util.text import shorten_path


def print_project_listing(folder: Path, *, as_json: bool) -> None:
    """Print tables of the suites, intent test sets and runs in a project folder."""
    loader = ConfigLoader()
    suites = []
    for file in find_project_files(folder):
        if file.kind == "suite":
            suite = loader.load(file.path)
            suites.append(
                {
                    "name": file.name,
                    "exported": file.is_exported,
                    "file": shorten_path(file.path),
                    "mode": suite.mode if isinstance(suite, Suite) else None,
                    "calls": suite.call_count if isinstance(suite, Suite) else None,
                }
            )
    runs = find_runs(folder)
    sets = [_describe_test_set(path) for path in find_sets(folder)]
    if as_json:
        run_rows = [
            {
                "run": str(run.path),
                **run.info.model_dump(mode="json", include={"name", "started", "counts"}),
            }
            for run in runs
        ]
        print_json({"suites": suites, "test_sets": sets, "runs": run_rows})
        return

    if suites:
        table = new_table("Suite", "Mode", "Calls", "File")
        for row in suites:
            name = f"{row['name']} (export)" if row["exported"] else row["name"]
            cells = (name, row["mode"] or "has errors", row["calls"] or "", row["file"])
            table.add_row(*map(safe_text, cells))
        print_table(table)
    if sets:
        table = new_table("Intent test set", "Utterances", "File")
        for row in sets:
            count = "has errors" if row["utterances"] is None else row["utterances"]
            table.add_row(*map(safe_text, (row["name"], count, row["file"])))
        print_table(table)
    if runs:
        table = new_table("Run", "Started", "Result", "Folder")
        for run in runs:
            started = f"{run.info.started.astimezone():%Y-%m-%d %H:%M}"
            cells = (run.info.name, started, run.info.result_text, shorten_path(run.path))
            table.add_row(*map(safe_text, cells))
        print_table(table)
    if not (suites or sets or runs):
        stdout_console.print(
            safe_text(
                f"There are no suites or runs in {folder}. "
                "To create a sample project, run voicelab demo."
            )
        )


def _describe_test_set(path: Path) -> dict[str, object]:
    try:
        test_set = load_set(path)
    except FileError:
        return {"name": path.stem, "utterances": None, "file": shorten_path(path)}
    return {
        "name": test_set.name,
        "utterances": len(test_set.utterances),
        "file": shorten_path(path),
    }
