"""The `voicelab compare` command, which compares two stored runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from voicelab_gui.cli.options import FailOnOption, JsonOption, MarginOption, StrictOption
from voicelab_gui.cli.printing.console import print_json, stdout_console
from voicelab_gui.core.errors import ExitStatus


def compare(
    run_a: Annotated[Path, Argument(help="Use the run in this folder as A, the baseline.")],
    run_b: Annotated[
        Path, Argument(help="Use the run in this folder as B, which is compared with A.")
    ],
    margin: MarginOption = 0.1,
    agent_a: Annotated[
        str | None, Option(metavar="NAME", help="From run A, use only the calls to this agent.")
    ] = None,
    agent_b: Annotated[
        str | None, Option(metavar="NAME", help="From run B, use only the calls to this agent.")
    ] = None,
    fail_on: FailOnOption = None,
    strict: StrictOption = False,
    as_json: JsonOption = False,
) -> None:
    """Compare two runs, and say whether the second is better, worse, the same or inconclusive."""
    from voicelab_gui.cli.printing.run_results import print_comparison, print_metric_summary
    from voicelab_gui.reports.comparison import compare_runs
    from voicelab_gui.reports.exit_status import get_comparison_exit_status
    from voicelab_gui.reports.metric_coverage import summarise_metric_coverage
    from voicelab_gui.workflows.results.loader import open_run

    earlier, later = open_run(run_a), open_run(run_b)
    comparison = compare_runs(earlier, later, margin, (agent_a, agent_b))
    coverage = summarise_metric_coverage(later, agent_b)
    if as_json:
        print_json(comparison | {"checks": coverage.model_dump()})
    else:
        print_comparison(comparison)
        stdout_console.print("In the later run: ", end="")
        print_metric_summary(coverage, strict=strict)
    status = get_comparison_exit_status(comparison, fail_on or "inconclusive")
    if status == ExitStatus.PASSED and strict and coverage.strict_errors:
        status = ExitStatus.NOT_JUDGED
    raise Exit(status)
