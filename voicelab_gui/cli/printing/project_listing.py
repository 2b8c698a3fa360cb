"""`voicelab list`."""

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
    loader = ConfigLoader()
    suites = []
    for file in find_project_files(folder):
        if file.kind == "suite":
            suite = loader.load(file.path)
            mode, calls = (
                (suite.mode, suite.call_count) if isinstance(suite, Suite) else (None, None)
            )
            suites.append(
                {
                    "name": file.name,
                    "exported": file.is_exported,
                    "file": shorten_path(file.path),
                    "mode": mode,
                    "calls": calls,
                }
            )
    runs, sets = find_runs(folder), [_test_set(path) for path in find_sets(folder)]
    if as_json:
        stored = [
            {
                "run": str(run.path),
                **run.info.model_dump(mode="json", include={"name", "started", "counts"}),
            }
            for run in runs
        ]
        print_json({"suites": suites, "test_sets": sets, "runs": stored})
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
        for each in sets:
            count = "has errors" if each["utterances"] is None else each["utterances"]
            table.add_row(*map(safe_text, (each["name"], count, each["file"])))
        print_table(table)
    if runs:
        table = new_table("Run", "Started", "Result", "Folder")
        for run in runs:
            started = f"{run.info.started.astimezone():%Y-%m-%d %H:%M}"
            table.add_row(
                *map(
                    safe_text,
                    (run.info.name, started, run.info.result_text, shorten_path(run.path)),
                )
            )
        print_table(table)
    if not (suites or sets or runs):
        stdout_console.print(
            safe_text(f"No suites or runs in {folder}. voicelab demo makes a sample project.")
        )


def _test_set(path: Path) -> dict[str, object]:
    try:
        found = load_set(path)
    except FileError:
        return {"name": path.stem, "utterances": None, "file": shorten_path(path)}
    return {"name": found.name, "utterances": len(found.utterances), "file": shorten_path(path)}
