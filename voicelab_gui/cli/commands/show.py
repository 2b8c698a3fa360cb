"""The `voicelab show` command, which prints a stored run."""

from typing import Annotated

from typer import Exit, Option

from voicelab_gui.cli.options import DatasetOption, JsonOption, RunArgument, StrictOption


def show(
    run: RunArgument,
    transcripts: Annotated[
        bool, Option("--transcripts", help="Also print each call's transcript and scores.")
    ] = False,
    dataset: DatasetOption = None,
    strict: StrictOption = False,
    as_json: JsonOption = False,
) -> None:
    """Print the results of a stored run, in the same form as `voicelab run`."""
    from voicelab_gui.cli.printing.run_results import print_run
    from voicelab_gui.workflows.results.loader import open_run

    folder = open_run(run, dataset)
    raise Exit(print_run(folder, as_json=as_json, show_transcripts=transcripts, strict=strict))
