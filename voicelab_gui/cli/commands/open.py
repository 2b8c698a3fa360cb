"""The `voicelab open` command, which opens the window."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from voicelab_gui.cli.options import require_folder
from voicelab_gui.core.errors import InputError


def open_project(
    folder: Annotated[
        Path | None,
        Argument(
            help="Open the project in this folder. "
            "The default is the current folder, if it holds a project."
        ),
    ] = None,
) -> None:
    """Open a project in the window, or show the welcome page if there is no project."""
    from concurrent.futures import ThreadPoolExecutor

    from voicelab_gui.config.loading.project_scanner import looks_like_project
    from voicelab_gui.workflows.doctor.display import find_display_error

    if folder:
        require_folder(folder)
    elif looks_like_project(Path.cwd()):
        folder = Path()
    display_probe = ThreadPoolExecutor().submit(find_display_error)
    try:
        from voicelab_gui.ui.shell.app import run_app
    finally:  # If Qt cannot even be imported, the probe's message explains why.
        if display_error := display_probe.result():
            raise InputError(
                f"{display_error} The other commands work without a display; "
                "voicelab --help lists them."
            )

    run_app(folder and folder.resolve())
