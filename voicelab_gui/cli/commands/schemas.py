"""The `voicelab schemas` command, which copies the JSON Schemas into a project."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from voicelab_gui.cli.options import JsonOption, require_folder
from voicelab_gui.cli.printing.console import print_json, safe_text, stdout_console
from voicelab_gui.core.errors import InputError
from voicelab_gui.util.text import format_count


def schemas(
    folder: Annotated[Path, Argument(help="Write the schemas into this project folder.")] = Path(),
    as_json: JsonOption = False,
) -> None:
    """Write the JSON Schemas into a project, so that a code editor can offer completions."""
    from voicelab_gui.config.schemas.project_copies import SCHEMA_FOLDER, write_schemas

    require_folder(folder)
    if not (files := write_schemas(folder)):
        raise InputError(
            f"{folder / SCHEMA_FOLDER} is a link, so nothing was written. "
            "Remove the link and try again."
        )
    if as_json:
        print_json({"files": files})
    else:
        stdout_console.print(
            safe_text(f"Wrote {format_count(len(files), 'schema')} to {folder / SCHEMA_FOLDER}")
        )
        stdout_console.print(
            "To use a schema, name it at the top of a file. For a file in suites/, write "
            f'"$schema": "../{SCHEMA_FOLDER}/suite.schema.json"'
        )
