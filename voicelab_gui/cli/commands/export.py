"""The `voicelab export` command, which writes a suite for use in CI or in another testing tool."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from voicelab_gui.cli.options import JsonOption
from voicelab_gui.cli.printing.console import (
    print_json,
    print_problems,
    problems_to_json,
    safe_text,
    stdout_console,
)
from voicelab_gui.core.errors import InputError
from voicelab_gui.util.text import shorten_path


def export(
    suite: Annotated[Path, Argument(help="Export the suite in this file.")],
    out: Annotated[Path, Option(metavar="FILE", help="Write the export to this file.")],
    ci: Annotated[
        Literal["github", "gitlab"] | None,
        Option(
            case_sensitive=False,
            help="Also write a CI configuration file that runs the exported suite on GitHub or "
            "GitLab.",
        ),
    ] = None,
    install_from: Annotated[
        str | None,
        Option(
            metavar="SPEC", help="Make the CI job install Voice Lab with pip from this URL or path."
        ),
    ] = None,
    form: Annotated[
        Literal["suite", "voice-lab"],
        Option(
            "--format",
            case_sensitive=False,
            help="Choose what to export. The default is one self-contained suite file. `--format "
            "voice-lab` writes the files of voice-lab, a separate open-source testing tool.",
        ),
    ] = "suite",
    replace: Annotated[
        bool,
        Option(
            "--replace",
            help="Overwrite existing files whose content differs from the export. This applies "
            "only to `--format voice-lab`.",
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Export a suite as one self-contained file for CI, or in another testing tool's format."""
    from voicelab_gui.workflows.export.suite import export_suite
    from voicelab_gui.workflows.export.voice_lab import export_voice_lab

    if form == "suite":
        exported = export_suite(suite, out, ci=ci, install_from=install_from)
        if exported.job:
            message = f"Wrote {out} and {shorten_path(exported.job)}."
        else:
            message = f"Wrote {out}. To run it in CI: voicelab run {out}"
    elif ci or install_from:
        raise InputError(
            "A CI job can only run a suite in Voice Lab's format. Leave out --format voice-lab."
        )
    else:
        exported = export_voice_lab(suite, out, replace=replace)
        message = f"Wrote {out}."
    if as_json:
        print_json({**asdict(exported), "warnings": problems_to_json(exported.warnings)})
    else:
        print_problems(exported.warnings)
        stdout_console.print(safe_text("\n".join([message, *exported.notes])))
