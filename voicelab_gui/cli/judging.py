"""The commands that work on stored runs. Each imports what it needs."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Exit, Option

from voicelab_gui.cli.output import Json, messages, plain, print_json, results
from voicelab_gui.core.outcomes import ExitStatus

app = typer.Typer()

AnyRun = Annotated[Path, Argument(metavar="RUN", help="A run's folder, or one of EVA's.")]
Dataset = Annotated[
    Path | None, Option(metavar="FILE", help="For EVA's run: the dataset with its ground truth.")
]
Html = Annotated[
    Path | None, Option(metavar="FILE", help="Write one HTML file that works offline.")
]
Junit = Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML.")]
Markdown = Annotated[
    Path | None, Option(metavar="FILE", help="Write a summary for a pull request.")
]
Audio = Annotated[bool, Option("--audio", help="Put the calls' sound in the HTML file.")]
Margin = Annotated[
    float, Option(min=0.001, max=1, help="A difference within this is the same. 0.1 is 10 points.")
]
FailOn = Annotated[
    Literal["worse", "inconclusive"] | None,
    Option(
        case_sensitive=False,
        help="With worse, an inconclusive comparison exits 0. Unjudged calls still exit 3.",
    ),
]
Strict = Annotated[bool, Option("--strict", help="Make a check that applied in no call an error.")]


@app.command()
def show(
    run: AnyRun,
    transcripts: Annotated[
        bool, Option("--transcripts", help="Also print each call's turns and scores.")
    ] = False,
    dataset: Dataset = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Print a stored run as `run` did."""
    from voicelab_gui.cli.results import print_run
    from voicelab_gui.workflows.results.opening import open_run

    raise Exit(
        print_run(open_run(run, dataset), as_json=as_json, details=transcripts, strict=strict)
    )


@app.command()
def rescore(
    run: AnyRun,
    suite: Annotated[
        Path | None, Option(metavar="FILE", help="Use this suite's metrics and judge.")
    ] = None,
    metric: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Add this metric. Can be repeated.")
    ] = None,
    dataset: Dataset = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Score a stored run again, calling no agent. Its earlier scores are kept."""
    import asyncio

    from voicelab_gui.cli.output import reserve_stdout
    from voicelab_gui.cli.results import print_run
    from voicelab_gui.workflows.rescoring import rescore_run
    from voicelab_gui.workflows.results.opening import open_run

    folder = open_run(run, dataset, afresh=True)
    reserve_stdout()
    for note in asyncio.run(rescore_run(folder, suite, metric or [])):
        messages.print(plain(note, "dim"))
    raise Exit(print_run(folder, as_json=as_json, strict=strict))


@app.command()
def compare(
    run_a: Annotated[Path, Argument(help="The earlier run.")],
    run_b: Annotated[Path, Argument(help="The one to judge.")],
    margin: Margin = 0.1,
    agent_a: Annotated[str | None, Option(metavar="NAME", help="Only this agent of A.")] = None,
    agent_b: Annotated[str | None, Option(metavar="NAME", help="Only this agent of B.")] = None,
    fail_on: FailOn = None,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Say whether B is better or worse than A, or that the calls cannot tell."""
    from voicelab_gui.cli.verdicts import print_checks, print_comparison
    from voicelab_gui.reports.checks import summarise_checks
    from voicelab_gui.reports.comparison import compare_runs
    from voicelab_gui.reports.status import comparison_status
    from voicelab_gui.workflows.results.opening import open_run

    earlier, later = open_run(run_a), open_run(run_b)
    comparison = compare_runs(earlier, later, margin, (agent_a, agent_b))
    checks = summarise_checks(later, agent_b)
    if as_json:
        print_json(comparison | {"checks": checks.model_dump()})
    else:
        print_comparison(comparison)
        results.print("In the later run: ", end="")
        print_checks(checks, strict=strict)
    status = comparison_status(comparison, fail_on or "inconclusive")
    raise Exit(status or (ExitStatus.NOT_JUDGED if strict and checks.strict_errors else status))


@app.command()
def report(
    runs: Annotated[
        list[Path],
        Argument(metavar="RUN...", help="Two are compared, the second against the first."),
    ],
    html: Html = None,
    junit: Junit = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Write a row for each call.")] = None,
    markdown: Markdown = None,
    audio: Audio = False,
    strict: Strict = False,
    as_json: Json = False,
) -> None:
    """Write reports of stored runs. With no file named, print the Markdown."""
    from voicelab_gui.reports.markdown import as_markdown
    from voicelab_gui.reports.report import Report
    from voicelab_gui.workflows.reporting import chosen_files, write_reports
    from voicelab_gui.workflows.results.opening import open_run

    files = chosen_files(html=html, junit=junit, csv=csv, markdown=markdown)
    made = Report([open_run(run) for run in runs], strict=strict)
    write_reports(made, files, audio=audio)
    if as_json:
        print_json({"written": files} if files else {"written": {}, "markdown": as_markdown(made)})
    else:
        results.print(
            plain("\n".join(f"Wrote {path}" for path in files.values()) or as_markdown(made))
        )


@app.command()
def diagnose(
    run: Annotated[Path, Argument(help="The run's folder.")],
    call: Annotated[
        str | None, Option(metavar="ID", help="This call; else the first that failed.")
    ] = None,
    repeats: Annotated[int, Option(min=1, max=100, help="Calls at each step.")] = 3,
    as_json: Json = False,
) -> None:
    """Run a failed spoken call again as text, on a clean line and on its own, to see why."""
    import asyncio
    from dataclasses import asdict

    from voicelab_gui.cli.output import reserve_stdout
    from voicelab_gui.store.runs import RunFolder
    from voicelab_gui.workflows.diagnosis import diagnose_call

    def on_step(text: str) -> None:
        messages.print(plain(text, "dim"))

    folder = RunFolder.open(run)
    reserve_stdout()
    found = asyncio.run(diagnose_call(folder, call, Path.cwd(), repeats, on_step))
    if as_json:
        print_json(asdict(found))
    else:
        results.print(plain(found.in_words))
    raise Exit(ExitStatus.NOT_JUDGED if found.cause == "unknown" else ExitStatus.PASSED)
