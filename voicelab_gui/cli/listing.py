"""`voicelab list`."""

from pathlib import Path

from voicelab_gui.cli.output import new_table, plain, print_json, print_table, results
from voicelab_gui.config.loading import Loader
from voicelab_gui.config.project import project_files
from voicelab_gui.config.suite import Suite
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import short_path
from voicelab_gui.intents.files import find_sets, load_set
from voicelab_gui.store.runs import find_runs


def print_listing(folder: Path, *, as_json: bool) -> None:
    loader = Loader()
    suites = []
    for file in project_files(folder):
        if file.kind == "suite":
            suite = loader.load(file.path)
            mode, calls = (
                (suite.mode, suite.call_count) if isinstance(suite, Suite) else (None, None)
            )
            suites.append(
                {
                    "name": file.name,
                    "exported": file.exported,
                    "file": short_path(file.path),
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
            table.add_row(*map(plain, cells))
        print_table(table)
    if sets:
        table = new_table("Intent test set", "Utterances", "File")
        for each in sets:
            count = "has errors" if each["utterances"] is None else each["utterances"]
            table.add_row(*map(plain, (each["name"], count, each["file"])))
        print_table(table)
    if runs:
        table = new_table("Run", "Started", "Result", "Folder")
        for run in runs:
            started = f"{run.info.started.astimezone():%Y-%m-%d %H:%M}"
            table.add_row(
                *map(plain, (run.info.name, started, run.info.result, short_path(run.path)))
            )
        print_table(table)
    if not (suites or sets or runs):
        results.print(
            plain(f"No suites or runs in {folder}. voicelab demo makes a sample project.")
        )


def _test_set(path: Path) -> dict[str, object]:
    try:
        found = load_set(path)
    except FileError:
        return {"name": path.stem, "utterances": None, "file": short_path(path)}
    return {"name": found.name, "utterances": len(found.utterances), "file": short_path(path)}
