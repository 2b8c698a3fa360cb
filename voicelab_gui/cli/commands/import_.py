"""The `voicelab import` command, which converts another tool's files."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from voicelab_gui.cli.options import JsonOption
from voicelab_gui.cli.printing.console import (
    print_json,
    print_problems,
    problems_to_json,
    safe_text,
    stdout_console,
)
from voicelab_gui.core.errors import ExitStatus
from voicelab_gui.core.problems import has_errors
from voicelab_gui.util.text import format_count


def import_(
    path: Annotated[
        Path, Argument(help="Import this file or folder, which another testing tool wrote.")
    ],
    out: Annotated[
        Path, Option(metavar="DIR", help="Write the imported files into this project folder.")
    ],
    beside: Annotated[
        bool,
        Option(
            "--beside",
            help="If an imported file has the same name as a file in the project, keep both by "
            "renaming the imported file. Without this option, such a clash stops the import.",
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Convert another tool's test files into a project, or its results into a run."""
    from voicelab_gui.workflows.import_files import import_files

    imported = import_files(path, out, rename_on_conflict=beside)
    if as_json:
        print_json({**asdict(imported), "problems": problems_to_json(imported.problems)})
    else:
        print_problems(imported.problems)
        written = ((imported.files, "file"), (imported.runs, "run"))
        counts = " and ".join(format_count(len(paths), noun) for paths, noun in written if paths)
        stdout_console.print(safe_text(f"Wrote {counts} to {out}"))
        for run in imported.runs:
            stdout_console.print(safe_text(f"  voicelab show {run}"))
        for suite in imported.suites:
            stdout_console.print(safe_text(f"  voicelab run {suite}"))
    raise Exit(ExitStatus.BAD_INPUT if has_errors(imported.problems) else ExitStatus.PASSED)
