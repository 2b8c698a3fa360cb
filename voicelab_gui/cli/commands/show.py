"""The commands that work on stored runs. Each imports what it needs."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Exit, Option

from voicelab_gui.cli.printing.console import (
    JsonOption,
    print_json,
    safe_text,
    stderr_console,
    stdout_console,
)
from voicelab_gui.core.errors import ExitStatus

app = typer.Typer()

RunArgument = Annotated[Path, Argument(metavar="RUN", help="A run's folder, or one of EVA's.")]
DatasetOption = Annotated[
    Path | None, Option(metavar="FILE", help="For EVA's run: the dataset with its ground truth.")
]
HtmlOption = Annotated[
    Path | None, Option(metavar="FILE", help="Write one HTML file that works offline.")
]
JunitOption = Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")]
MarkdownOption = Annotated[
    Path | None, Option(metavar="FILE", help="Write a summary for a pull request.")
]
AudioOption = Annotated[bool, Option("--audio", help="Put the calls' sound in the HTML file.")]
MarginOption = Annotated[
    float, Option(min=0.001, max=1, help="A difference within this is the same. 0.1 is 10 points.")
]
FailOnOption = Annotated[
    Literal["worse", "inconclusive"] | None,
    Option(
        case_sensitive=False,
        help="With worse, an inconclusive comparison exits 0. Unjudged calls still exit 3.",
    ),
]
StrictOption = Annotated[
    bool, Option("--strict", help="Make a check that applied in no call an error.")
]


@app.command()
def show(
    run: RunArgument,
    transcripts: Annotated[
        bool, Option("--transcripts", help="Also print each call's turns and scores.")
    ] = False,
    dataset: DatasetOption = None,
    strict: StrictOption = False,
    as_json: JsonOption = False,
) -> None:
    """Print a stored run as `run` did."""
    from voicelab_gui.cli.printing.run_results import print_run
    from voicelab_gui.workflows.results.loader import open_run

    raise Exit(
        print_run(
            open_run(run, dataset), as_json=as_json, show_transcripts=transcripts, strict=strict
        )
    )


@app.command()
def rescore(
    run: RunArgument,
    suite: Annotated[
        Path | None, Option(metavar="FILE", help="Use this suite's metrics and judge.")
    ] = None,
    metric: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Add this metric. Can be repeated.")
    ] = None,
    dataset: DatasetOption = None,
    strict: StrictOption = False,
    as_json: JsonOption = False,
) -> None:
    """Score a stored run again, calling no agent. Its earlier scores are kept."""
    import asyncio

    from voicelab_gui.cli.printing.console import reserve_stdout
    from voicelab_gui.cli.printing.run_results import print_run
    from voicelab_gui.workflows.results.loader import open_run
    from voicelab_gui.workflows.results.rescore import rescore_run

    folder = open_run(run, dataset, recompute_scores=True)
    reserve_stdout()
    for note in asyncio.run(rescore_run(folder, suite, metric or [])):
        stderr_console.print(safe_text(note, "dim"))
    raise Exit(print_run(folder, as_json=as_json, strict=strict))


@app.command()
def compare(
    run_a: Annotated[Path, Argument(help="The earlier run.")],
    run_b: Annotated[Path, Argument(help="The one to judge.")],
    margin: MarginOption = 0.1,
    agent_a: Annotated[str | None, Option(metavar="NAME", help="Only this agent of A.")] = None,
    agent_b: Annotated[str | None, Option(metavar="NAME", help="Only this agent of B.")] = None,
    fail_on: FailOnOption = None,
    strict: StrictOption = False,
    as_json: JsonOption = False,
) -> None:
    """Say whether B is better or worse than A, or that the calls cannot tell."""
    from voicelab_gui.cli.printing.run_results import print_comparison, print_metric_summary
    from voicelab_gui.reports.comparison import compare_runs
    from voicelab_gui.reports.exit_status import get_comparison_exit_status
    from voicelab_gui.reports.metric_coverage import summarise_metric_coverage
    from voicelab_gui.workflows.results.loader import open_run

    earlier, later = open_run(run_a), open_run(run_b)
    comparison = compare_runs(earlier, later, margin, (agent_a, agent_b))
    checks = summarise_metric_coverage(later, agent_b)
    if as_json:
        print_json(comparison | {"checks": checks.model_dump()})
    else:
        print_comparison(comparison)
        stdout_console.print("In the later run: ", end="")
        print_metric_summary(checks, strict=strict)
    status = get_comparison_exit_status(comparison, fail_on or "inconclusive")
    raise Exit(status or (ExitStatus.NOT_JUDGED if strict and checks.strict_errors else status))


@app.command()
def report(
    runs: Annotated[
        list[Path],
        Argument(metavar="RUN...", help="Two are compared, the second against the first."),
    ],
    html: HtmlOption = None,
    junit: JunitOption = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write a row for each call.")] = None,
    markdown: MarkdownOption = None,
    audio: AudioOption = False,
    strict: StrictOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write reports of stored runs. With no file named, print the Markdown."""
    from voicelab_gui.reports.markdown import render_markdown
    from voicelab_gui.reports.report import Report
    from voicelab_gui.workflows.results.loader import open_run
    from voicelab_gui.workflows.results.report_files import collect_report_paths, write_reports

    files = collect_report_paths(html=html, junit=junit, csv=csv, markdown=markdown)
    made = Report([open_run(run) for run in runs], strict=strict)
    write_reports(made, files, audio=audio)
    if as_json:
        print_json(
            {"written": files} if files else {"written": {}, "markdown": render_markdown(made)}
        )
    else:
        stdout_console.print(
            safe_text(
                "\n".join(f"Wrote {path}" for path in files.values()) or render_markdown(made)
            )
        )


@app.command()
def diagnose(
    run: Annotated[Path, Argument(help="The run's folder.")],
    call: Annotated[
        str | None, Option(metavar="ID", help="This call; else the first that failed.")
    ] = None,
    repeats: Annotated[int, Option(min=1, max=100, help="Calls at each step.")] = 3,
    as_json: JsonOption = False,
) -> None:
    """Run a failed spoken call again as text, on a clean line and on its own, to see why."""
    import asyncio
    from dataclasses import asdict

    from voicelab_gui.cli.printing.console import reserve_stdout
    from voicelab_gui.store.run_folder import RunFolder
    from voicelab_gui.workflows.diagnosis import diagnose_call

    def on_step(text: str) -> None:
        stderr_console.print(safe_text(text, "dim"))

    folder = RunFolder.open(run)
    reserve_stdout()
    found = asyncio.run(diagnose_call(folder, call, Path.cwd(), repeats, on_step))
    if as_json:
        print_json(asdict(found))
    else:
        stdout_console.print(safe_text(found.full_text))
    raise Exit(ExitStatus.NOT_JUDGED if found.cause == "unknown" else ExitStatus.PASSED)
