"""The `voicelab validate` command, which finds problems in project files."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from voicelab_gui.cli.options import JsonOption
from voicelab_gui.cli.printing.console import (
    print_json,
    print_problems,
    problems_to_json,
    reserve_stdout,
    stdout_console,
)
from voicelab_gui.core.errors import ExitStatus
from voicelab_gui.core.problems import has_errors
from voicelab_gui.util.text import format_count


def validate(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Check these files or project folders.")
    ],
    probe: Annotated[
        bool,
        Option(
            "--probe",
            help="Also find scenarios that are too easy to pass. Each scenario is run against an "
            "agent that does nothing, and gets a warning if it still passes.",
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check project files for problems. No call is made unless you add --probe."""
    from voicelab_gui.workflows.validation.files import validate_files

    file_count, problems = validate_files(paths)
    if probe and not has_errors(problems):
        import asyncio

        from voicelab_gui.workflows.validation import idle_agent_probe

        reserve_stdout()
        problems += asyncio.run(idle_agent_probe.probe_with_idle_agent(paths))
    if as_json:
        print_json({"files": file_count, "problems": problems_to_json(problems)})
    else:
        print_problems(problems, stdout_console)
        error_count = sum(problem.severity == "error" for problem in problems)
        errors = format_count(error_count, "error")
        warnings = format_count(len(problems) - error_count, "warning")
        stdout_console.print(f"Checked {format_count(file_count, 'file')}: {errors}, {warnings}.")
    raise Exit(ExitStatus.BAD_INPUT if has_errors(problems) else ExitStatus.PASSED)
