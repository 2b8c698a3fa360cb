"""The `voicelab merge` command, which joins the parts of a run that was split with `--shard`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from voicelab_gui.cli.options import (
    AudioOption,
    BaselineOption,
    FailOnOption,
    HtmlOption,
    JsonOption,
    JunitOption,
    MarginOption,
    MarkdownOption,
    StrictOption,
    require_baseline,
)


def merge(
    runs: Annotated[
        list[Path],
        Argument(
            metavar="RUNS",
            help="Merge these run folders, which `voicelab run --shard` wrote. Name all of them, "
            "or one folder that contains them all.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="Store the merged run in this folder.")],
    junit: JunitOption = None,
    html: HtmlOption = None,
    markdown: MarkdownOption = None,
    audio: AudioOption = False,
    baseline: BaselineOption = None,
    margin: MarginOption = 0.1,
    fail_on: FailOnOption = None,
    strict: StrictOption = False,
    as_json: JsonOption = False,
) -> None:
    """Join the parts of a run that was split with --shard, and print the combined results."""
    from voicelab_gui.cli.run_suite import ReportingOptions, report_finished_run
    from voicelab_gui.workflows.output_files import check_outputs, find_run_source_files
    from voicelab_gui.workflows.results.loader import open_run
    from voicelab_gui.workflows.results.merge import find_shards, merge_shards
    from voicelab_gui.workflows.results.report_files import collect_report_paths

    require_baseline(fail_on, baseline)
    reporting = ReportingOptions(
        reports=collect_report_paths(html=html, junit=junit, markdown=markdown),
        audio=audio,
        baseline=open_run(baseline) if baseline else None,
        margin=margin,
        fail_on=fail_on or "inconclusive",
        strict=strict,
    )
    if reporting.reports:
        inputs = find_run_source_files(find_shards(runs)[0], reporting.baseline)
        check_outputs(reporting.reports.values(), inputs, new_run=out)
    raise Exit(report_finished_run(merge_shards(runs, out), reporting, as_json=as_json))
