"""The `voicelab doctor` command, which checks that this machine is set up for Voice Lab."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from voicelab_gui.cli.options import JsonOption
from voicelab_gui.cli.printing.console import (
    new_table,
    print_json,
    print_table,
    safe_text,
    stderr_console,
)
from voicelab_gui.core.errors import ExitStatus


def doctor(
    timing: Annotated[
        bool,
        Option(
            "--timing",
            help="Also measure how accurately this machine times an agent's replies. "
            "This takes about 30 s.",
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Check this machine's libraries, audio devices, models and API keys."""
    from voicelab_gui.workflows.doctor.checks import check_environment, check_timing_accuracy

    checks = list(check_environment(Path.cwd()))
    if timing:
        stderr_console.print(
            "Measuring timing accuracy by calling a built-in agent whose reply delays are known…"
        )
        checks += check_timing_accuracy()
    if as_json:
        print_json({"checks": [asdict(check) for check in checks]})
    else:
        table = new_table("Status", "What was checked", "Details")
        for check in checks:
            style = "dim" if check.status == "note" else check.status
            table.add_row(
                safe_text(check.status, style), safe_text(check.name), safe_text(check.detail)
            )
        print_table(table)
    has_error = any(check.status == "error" for check in checks)
    raise Exit(ExitStatus.FAILED if has_error else ExitStatus.PASSED)
