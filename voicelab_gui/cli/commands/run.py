"""The `voicelab run` command, which runs a suite or an intent test set."""

import math
import re
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Exit, Option

from voicelab_gui.cli.options import (
    INTENTS_HELP_PANEL,
    AudioOption,
    BaselineOption,
    ClassifierOption,
    ExamplesOption,
    FailOnOption,
    HtmlOption,
    JsonOption,
    JunitOption,
    LogOption,
    MarginOption,
    MarkdownOption,
    MinScoreOption,
    ModelOption,
    NoteOption,
    RunFolderOption,
    StrictOption,
    require_baseline,
)
from voicelab_gui.core.errors import InputError

# These sets name parameters of `run`. Every other parameter applies only to suites.
_COMMON_PARAMETERS = {"file", "out", "junit", "markdown", "as_json", "form", "margin"}
_INTENT_PARAMETERS = {"test_set", "classifier", "model", "examples", "log", "note", "min_score"}

_LARGE_RUNS_PANEL = "Large runs"


def run(
    context: Context,
    file: Annotated[
        Path | None,
        Argument(help="Run this suite, intent test set, or test file from another tool."),
    ] = None,
    out: RunFolderOption = None,
    junit: JunitOption = None,
    html: HtmlOption = None,
    markdown: MarkdownOption = None,
    audio: AudioOption = False,
    baseline: BaselineOption = None,
    margin: MarginOption = 0.1,
    fail_on: FailOnOption = None,
    strict: StrictOption = False,
    as_json: JsonOption = False,
    scenario: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Run only this scenario. Repeat the option to name several."),
    ] = None,
    agent: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Call only this agent. Repeat the option to name several."),
    ] = None,
    tag: Annotated[
        list[str] | None,
        Option(
            metavar="TAG",
            help="Run only the scenarios with this tag. Repeat the option to name several tags.",
        ),
    ] = None,
    dry_run: Annotated[
        bool,
        Option("--dry-run", help="Count the calls and estimate their cost, without making them."),
    ] = False,
    mode: Annotated[
        Literal["text", "voice"] | None,
        Option(
            case_sensitive=False,
            help="Make text calls or voice calls, overriding the suite file's setting.",
        ),
    ] = None,
    repeats: Annotated[
        int | None,
        Option(min=1, help="Run each scenario this many times, overriding the suite's setting."),
    ] = None,
    concurrency: Annotated[
        int | None, Option(min=1, max=10_000, help="Run up to this many calls at the same time.")
    ] = None,
    seed: Annotated[
        int | None, Option(min=0, help="Use this random seed instead of the suite's seed.")
    ] = None,
    embedded: Annotated[
        bool,
        Option(
            "--embedded",
            help="Replace every model, including the agent's, with an embedded model "
            "that runs on this machine.",
        ),
    ] = False,
    embedded_model: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Do the same as --embedded, but choose which embedded language model is used, "
            "such as smollm2-360m.",
        ),
    ] = None,
    resume: Annotated[
        bool,
        Option(
            "--resume",
            help="Continue the suite's latest unfinished run. To continue a different run, use "
            "`voicelab run RUN_FOLDER --resume`, or give that run's folder with --out.",
            rich_help_panel=_LARGE_RUNS_PANEL,
        ),
    ] = False,
    workers: Annotated[
        int | None,
        Option(
            min=1,
            max=10_000,
            help="Run the calls in this many processes. The default is up to one per CPU core.",
            rich_help_panel=_LARGE_RUNS_PANEL,
        ),
    ] = None,
    cluster: Annotated[
        str | None,
        Option(
            metavar="ADDRESS",
            help="Run the calls on a Dask cluster, whose scheduler is at this address. Use "
            "`--cluster local` to start a cluster on this machine.",
            rich_help_panel=_LARGE_RUNS_PANEL,
        ),
    ] = None,
    shard: Annotated[
        str | None,
        Option(
            metavar="I/N",
            help="Split the calls into N parts and run only part I, such as 2/4. "
            "Join the parts afterwards with voicelab merge.",
            rich_help_panel=_LARGE_RUNS_PANEL,
        ),
    ] = None,
    budget: Annotated[
        float | None,
        Option(
            metavar="USD",
            help="Start no more calls once the run's model requests have cost this many US "
            "dollars.",
            rich_help_panel=_LARGE_RUNS_PANEL,
        ),
    ] = None,
    batch: Annotated[
        bool | None,
        Option(
            "--batch/--no-batch",
            help="Send the judge's requests through the provider's batch API, at half price. "
            "Collect the answers later with --resume.",
            rich_help_panel=_LARGE_RUNS_PANEL,
        ),
    ] = None,
    wait: Annotated[
        bool,
        Option(
            "--wait",
            help="With --batch, wait until the provider's batch API has returned the judge's "
            "answers, instead of collecting them later.",
            rich_help_panel=_LARGE_RUNS_PANEL,
        ),
    ] = False,
    test_set: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Run this intent test set, and imitate the output and exit statuses of "
            "Memoriant, another intent testing tool. Do not also give a file argument.",
            rich_help_panel=INTENTS_HELP_PANEL,
        ),
    ] = None,
    form: Annotated[
        Literal["text", "json"],
        Option(
            "--format",
            case_sensitive=False,
            help="Print the result as text or as JSON. --format json is the same as --json.",
            rich_help_panel=INTENTS_HELP_PANEL,
        ),
    ] = "text",
    classifier: ClassifierOption = None,
    model: ModelOption = None,
    examples: ExamplesOption = None,
    log: LogOption = None,
    note: NoteOption = None,
    min_score: MinScoreOption = None,
) -> None:
    """Run a suite or an intent test set."""
    from voicelab_gui.intents.file_detection import TABLE_SUFFIXES, looks_like_intent_set

    file = file or test_set
    if not file or (test_set and file != test_set):
        raise InputError("Name one file to run: a suite, or an intent test set.")
    as_json = as_json or form == "json"
    given = {name for name, value in context.params.items() if _is_given(value)}

    must_be_intent_set = bool(test_set or classifier) or file.suffix.lower() in TABLE_SUFFIXES
    if must_be_intent_set or (not (resume and file.is_dir()) and looks_like_intent_set(file)):
        from voicelab_gui.cli.run_intents import (
            IntentRunOptions,
            run_intent_file,
            run_memoriant_compatible,
        )

        _refuse_options(given - _COMMON_PARAMETERS - _INTENT_PARAMETERS, "applies only to suites")
        if out and not log:
            log = out / "evidence.log.jsonl"
        intent_options = IntentRunOptions(classifier, model, examples, log, note)
        if test_set:
            _refuse_options(given & {"junit", "markdown"}, "cannot be used with --test-set")
            raise Exit(
                run_memoriant_compatible(test_set, intent_options, min_score, as_json=as_json)
            )
        raise Exit(
            run_intent_file(
                file, intent_options, min_score, junit=junit, markdown=markdown, as_json=as_json
            )
        )

    _refuse_options(given & _INTENT_PARAMETERS, "applies only to intent test sets")
    from voicelab_gui.cli.run_suite import ReportingOptions, print_dry_run, run_in_terminal
    from voicelab_gui.config.models.providers import DEFAULT_LANGUAGE_MODEL
    from voicelab_gui.runner.planning.resume import is_run
    from voicelab_gui.runner.request import RunOptions, RunRequest, SuiteFile, UnfinishedRun
    from voicelab_gui.workflows.results.loader import open_run
    from voicelab_gui.workflows.results.report_files import collect_report_paths

    require_baseline(fail_on, baseline)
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
        shard=None if shard is None else _parse_shard(shard),
        budget_usd=budget,
        batch_judging=batch,
        wait=wait,
    )
    source = UnfinishedRun(file) if resume and is_run(file) else SuiteFile(file)
    request = RunRequest(source, Path.cwd(), options)
    if budget is not None and not 0 < budget < math.inf:
        raise InputError("--budget is in US dollars, and must be more than 0.")
    if dry_run and resume:
        raise InputError(
            "--dry-run estimates the cost of a whole run, so it cannot be used with --resume."
        )
    if dry_run:
        raise Exit(print_dry_run(request, as_json=as_json))
    reporting = ReportingOptions(
        reports=collect_report_paths(html=html, junit=junit, markdown=markdown),
        audio=audio,
        baseline=open_run(baseline) if baseline else None,
        margin=margin,
        fail_on=fail_on or "inconclusive",
        strict=strict,
    )
    raise Exit(run_in_terminal(request, reporting, as_json=as_json))


def _parse_shard(text: str) -> tuple[int, int]:
    """Return the part's number and the number of parts, from text such as "2/4"."""
    match = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise InputError(
            f'"{text}" is not a valid --shard. Write it like 2/4, which means part 2 of 4. '
            "Parts are counted from 1."
        )
    return int(match[1]), int(match[2])


def _is_given(value: object) -> bool:
    return value is not None and value is not False and value not in ((), [])


def _refuse_options(parameters: set[str], reason: str) -> None:
    """Reject command-line options that do not apply, by raising InputError if there are any.

    `parameters` holds the names of the options. The message names the first and gives `reason`,
    such as "applies only to suites".
    """
    if parameters:
        raise InputError(f"--{min(parameters).replace('_', '-')} {reason}. Leave it out.")
