"""The `voicelab demo` command, which runs one call of the sample project."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from voicelab_gui.cli.options import JsonOption
from voicelab_gui.cli.printing.console import safe_text, stderr_console
from voicelab_gui.util.text import shorten_path


def demo(
    out: Annotated[
        Path, Option(metavar="DIR", help="Copy the sample project to this folder.")
    ] = Path("voicelab-demo"),
    no_window: Annotated[
        bool,
        Option(
            "--no-window",
            help="Run the demo call in the terminal, without opening the desktop app.",
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Copy the sample project, and run a voice call with models that run on this machine."""
    from voicelab_gui.workflows.demo import prepare_demo
    from voicelab_gui.workflows.doctor.display import find_display_error

    request = prepare_demo(out)
    stderr_console.print(safe_text(f"The sample project is in {shorten_path(request.project)}"))
    if not (no_window or as_json):
        if not (display_error := find_display_error()):
            from voicelab_gui.ui.shell.app import run_app

            run_app(request.project, request)
            return
        stderr_console.print(
            safe_text(f"{display_error} The call will run in the terminal instead.")
        )
    from voicelab_gui.cli.run_suite import run_in_terminal

    raise Exit(run_in_terminal(request, as_json=as_json))
