"""The `voicelab diagnose` command, which finds out why a voice call failed."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from voicelab_gui.cli.options import JsonOption
from voicelab_gui.cli.printing.console import (
    print_json,
    reserve_stdout,
    safe_text,
    stderr_console,
    stdout_console,
)
from voicelab_gui.core.errors import ExitStatus


def diagnose(
    run: Annotated[Path, Argument(help="Look for the failed call in this run folder.")],
    call: Annotated[
        str | None,
        Option(metavar="ID", help="Diagnose this call. The default is the first call that failed."),
    ] = None,
    repeats: Annotated[
        int,
        Option(
            min=1,
            max=100,
            help="Set how many times the failed call is repeated in each way: as text, with clean "
            "audio, and with its original noise or packet loss.",
        ),
    ] = 3,
    as_json: JsonOption = False,
) -> None:
    """Find out why a voice call failed.

    The call is run again as text, then as voice with clean audio, and then with its original line
    condition (noise, packet loss and the like).
    """
    import asyncio

    from voicelab_gui.store.run_folder import RunFolder
    from voicelab_gui.workflows.diagnosis import diagnose_call

    def on_step(text: str) -> None:
        stderr_console.print(safe_text(text, "dim"))

    folder = RunFolder.open(run)
    reserve_stdout()
    diagnosis = asyncio.run(diagnose_call(folder, call, Path.cwd(), repeats, on_step))
    if as_json:
        print_json(asdict(diagnosis))
    else:
        stdout_console.print(safe_text(diagnosis.full_text))
    raise Exit(ExitStatus.NOT_JUDGED if diagnosis.cause == "unknown" else ExitStatus.PASSED)
