"""`run` and `merge`, and their options."""

import math
import re
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Exit, Option

from voicelab_gui.cli.commands import intents, show
from voicelab_gui.cli.printing.console import JsonOption
from voicelab_gui.core.errors import InputError

_FOR_BOTH = {"file", "out", "junit", "markdown", "as_json", "form", "margin"}
_FOR_INTENTS = {"test_set", "classifier", "model", "examples", "log", "note", "min_score"}

_LARGE = "Large runs"

app = typer.Typer()
BaselineOption = Annotated[
    Path | None, Option(metavar="RUN", help="Fail only if this run is worse than that one.")
]


@app.command()
def run(
    context: typer.Context,
    file: Annotated[
        Path | None, Argument(help="A suite, an intent test set, or another tool's test file.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run's own folder; else a new one in ./runs.")
    ] = None,
    junit: show.JunitOption = None,
    html: show.HtmlOption = None,
    markdown: show.MarkdownOption = None,
    audio: show.AudioOption = False,
    baseline: BaselineOption = None,
    margin: show.MarginOption = 0.1,
    fail_on: show.FailOnOption = None,
    strict: show.StrictOption = False,
    as_json: JsonOption = False,
    scenario: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this scenario. Can be repeated.")
    ] = None,
    agent: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this agent. Can be repeated.")
    ] = None,
    tag: Annotated[
        list[str] | None,
        Option(metavar="TAG", help="Only scenarios with this tag. Can be repeated."),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the calls and estimate their cost; make none.")
    ] = False,
    mode: Annotated[
        Literal["text", "voice"] | None,
        Option(case_sensitive=False, help="In place of the suite's."),
    ] = None,
    repeats: Annotated[int | None, Option(min=1, help="In place of the suite's.")] = None,
    concurrency: Annotated[int | None, Option(min=1, max=10_000, help="Calls at once.")] = None,
    seed: Annotated[int | None, Option(min=0, help="In place of the suite's.")] = None,
    embedded: Annotated[
        bool, Option("--embedded", help="Put the embedded models in every role, the agent's too.")
    ] = False,
    embedded_model: Annotated[
        str | None, Option(metavar="NAME", help="--embedded, on this one, such as smollm2-360m.")
    ] = None,
    resume: Annotated[
        bool,
        Option(
            "--resume",
            help="Finish the run in --out, or the suite's latest. FILE may be that run's folder.",
            rich_help_panel=_LARGE,
        ),
    ] = False,
    workers: Annotated[
        int | None,
        Option(
            min=1,
            max=10_000,
            help="Processes to hold calls in; else up to one a core.",
            rich_help_panel=_LARGE,
        ),
    ] = None,
    cluster: Annotated[
        str | None,
        Option(
            metavar="ADDRESS",
            help="Spread the calls over a Dask scheduler's workers, or say local.",
            rich_help_panel=_LARGE,
        ),
    ] = None,
    shard: Annotated[
        str | None,
        Option(
            metavar="I/N", help="Only part I of N; merge joins the parts.", rich_help_panel=_LARGE
        ),
    ] = None,
    budget: Annotated[
        float | None,
        Option(
            metavar="USD",
            help="Start no call once the models have cost this much.",
            rich_help_panel=_LARGE,
        ),
    ] = None,
    batch: Annotated[
        bool | None,
        Option(
            "--batch/--no-batch",
            help="Judge at half price, through the provider's batches. --resume collects them.",
            rich_help_panel=_LARGE,
        ),
    ] = None,
    wait: Annotated[
        bool, Option("--wait", help="Wait for the judge's batches.", rich_help_panel=_LARGE)
    ] = False,
    test_set: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="In place of FILE: give the Memoriant tool's report and exit statuses.",
            rich_help_panel=intents.INTENTS_HELP_PANEL,
        ),
    ] = None,
    form: Annotated[
        Literal["text", "json"],
        Option("--format", case_sensitive=False, rich_help_panel=intents.INTENTS_HELP_PANEL),
    ] = "text",
    classifier: intents.ClassifierOption = None,
    model: intents.ModelOption = None,
    examples: intents.ExamplesOption = None,
    log: intents.LogOption = None,
    note: intents.NoteOption = None,
    min_score: intents.MinScoreOption = None,
) -> None:
    """Run a suite or an intent test set."""
    from voicelab_gui.intents.file_detection import TABLE_SUFFIXES, looks_like_intent_set

    if not (file := file or test_set) or (test_set and file != test_set):
        raise InputError("Name one file to run: a suite, or an intent test set.")
    as_json = as_json or form == "json"
    given = {name for name, value in context.params.items() if _is_given(value)}
    is_set = bool(test_set or classifier) or file.suffix.lower() in TABLE_SUFFIXES
    if is_set or (not (resume and file.is_dir()) and looks_like_intent_set(file)):
        from voicelab_gui.cli.run_intents import (
            IntentRunOptions,
            run_intent_file,
            run_memoriant_compatible,
        )

        _refuse_any(given - _FOR_BOTH - _FOR_INTENTS, "suites")
        chosen = IntentRunOptions(
            classifier, model, examples, log or (out and out / "evidence.log.jsonl"), note
        )
        if test_set:
            _refuse_any(given & {"junit", "markdown"}, "voicelab run FILE")
            raise Exit(run_memoriant_compatible(test_set, chosen, min_score, as_json=as_json))
        wanted = {"junit": junit, "markdown": markdown}
        raise Exit(run_intent_file(file, chosen, min_score, wanted, as_json=as_json))
    _refuse_any(given & _FOR_INTENTS, "intent test sets")
    from voicelab_gui.cli.run_suite import ReportingOptions, print_dry_run, run_in_terminal
    from voicelab_gui.config.models.providers import DEFAULT_LANGUAGE_MODEL
    from voicelab_gui.runner.planning.resume import is_run
    from voicelab_gui.runner.request import RunOptions, RunRequest, SuiteFile, UnfinishedRun
    from voicelab_gui.workflows.results.loader import open_run
    from voicelab_gui.workflows.results.report_files import collect_report_paths

    _require_baseline(fail_on, baseline)
    options = RunOptions(
        out=out,
        scenarios=tuple(scenario or ()),
        agents=tuple(agent or ()),
        tags=tuple(tag or ()),
        mode=mode,
        repeats=repeats,
        concurrency=concurrency,
        seed=seed,
        embedded_model=embedded_model or (DEFAULT_LANGUAGE_MODEL if embedded else None),
        resume=resume,
        workers=workers,
        cluster=cluster and cluster.strip(),
        shard=None if shard is None else _shard(shard),
        budget_usd=budget,
        batch_judging=batch,
        wait=wait,
    )
    source = UnfinishedRun(file) if resume and is_run(file) else SuiteFile(file)
    request = RunRequest(source, Path.cwd(), options)
    if budget is not None and not 0 < budget < math.inf:
        raise InputError("--budget is in US dollars, and must be more than 0.")
    if dry_run and resume:
        raise InputError("--dry-run prices a whole run, so it does not go with --resume.")
    if dry_run:
        raise Exit(print_dry_run(request, as_json=as_json))
    files = collect_report_paths(html=html, junit=junit, markdown=markdown)
    earlier = open_run(baseline) if baseline else None
    conclusion = ReportingOptions(files, audio, earlier, margin, fail_on or "inconclusive", strict)
    raise Exit(run_in_terminal(request, conclusion, as_json=as_json))


@app.command()
def merge(
    runs: Annotated[
        list[Path], Argument(metavar="RUNS", help="Every shard's run, or a folder of them.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The whole run's own folder.")],
    junit: show.JunitOption = None,
    html: show.HtmlOption = None,
    markdown: show.MarkdownOption = None,
    audio: show.AudioOption = False,
    baseline: BaselineOption = None,
    margin: show.MarginOption = 0.1,
    fail_on: show.FailOnOption = None,
    strict: show.StrictOption = False,
    as_json: JsonOption = False,
) -> None:
    """Join the shards of a run, and give the verdict on the whole."""
    from voicelab_gui.cli.run_suite import ReportingOptions, report_finished_run
    from voicelab_gui.workflows.output_files import check_outputs, find_run_source_files
    from voicelab_gui.workflows.results.loader import open_run
    from voicelab_gui.workflows.results.merge import find_shards, merge_shards
    from voicelab_gui.workflows.results.report_files import collect_report_paths

    _require_baseline(fail_on, baseline)
    files = collect_report_paths(html=html, junit=junit, markdown=markdown)
    earlier = open_run(baseline) if baseline else None
    conclusion = ReportingOptions(files, audio, earlier, margin, fail_on or "inconclusive", strict)
    if files:
        check_outputs(
            files.values(), find_run_source_files(find_shards(runs)[0], earlier), new_run=out
        )
    raise Exit(report_finished_run(merge_shards(runs, out), conclusion, as_json=as_json))


def _require_baseline(fail_on: str | None, baseline: Path | None) -> None:
    if fail_on and not baseline:
        raise InputError("--fail-on is for a comparison. Add --baseline RUN, or leave it out.")


def _shard(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f'--shard is "{text}". Write it as 2/4: part 2 of 4, counted from 1.')
    return int(found[1]), int(found[2])


def _is_given(value: object) -> bool:
    return value is not None and value is not False and value not in ((), [])


def _refuse_any(options: set[str], what: str) -> None:
    if options:
        raise InputError(f"--{min(options).replace('_', '-')} is for {what}. Leave it out.")
