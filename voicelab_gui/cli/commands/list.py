"""The `voicelab list` command, which lists what a project contains."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from voicelab_gui.cli.options import JsonOption, require_folder


def list_project(
    folder: Annotated[Path, Argument(help="List the project in this folder.")] = Path(),
    as_json: JsonOption = False,
) -> None:
    """List a project's suites, intent test sets and runs."""
    from voicelab_gui.cli.printing.project_listing import print_project_listing

    require_folder(folder)
    print_project_listing(folder, as_json=as_json)
