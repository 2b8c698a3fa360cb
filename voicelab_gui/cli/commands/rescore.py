"""The `voicelab rescore` command, which scores a stored run again."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from voicelab_gui.cli.options import DatasetOption, JsonOption, RunArgument, StrictOption
from voicelab_gui.cli.printing.console import reserve_stdout, safe_text, stderr_console


def rescore(
    run: RunArgument,
    suite: Annotated[
        Path | None,
        Option(metavar="FILE", help="Score the calls with this suite's metrics and judge."),
    ] = None,
    metric: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Also score each call with the metric that this file defines. Repeat the option "
            "to add several metrics.",
        ),
    ] = None,
    dataset: DatasetOption = None,
    strict: StrictOption = False,
    as_json: JsonOption = False,
) -> None:
    """Score a stored run again without calling the agent. The earlier scores are kept."""
    import asyncio

    from voicelab_gui.cli.printing.run_results import print_run
    from voicelab_gui.workflows.results.loader import open_run
    from voicelab_gui.workflows.results.rescore import rescore_run

    folder = open_run(run, dataset, recompute_scores=True)
    reserve_stdout()
    for note in asyncio.run(rescore_run(folder, suite, metric or [])):
        stderr_console.print(safe_text(note, "dim"))
    raise Exit(print_run(folder, as_json=as_json, strict=strict))
