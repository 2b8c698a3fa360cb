"""`voicelab intents`. Each command imports what it needs."""

from datetime import datetime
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
    validate_options,
)
from voicelab_gui.core.errors import InputError

app = typer.Typer(help="Test how an intent classifier stands up to noise.", no_args_is_help=True)
INTENTS_HELP_PANEL = "Intent test sets"

TestSetArgument = Annotated[Path, Argument(metavar="SET", help="A test set: YAML, JSON or CSV.")]
ClassifierOption = Annotated[
    str | None,
    Option(
        "--classifier",
        metavar="WHICH",
        help="rule (the default), llm, local, rasa, a URL, FILE.py[:FUNCTION] or its own file.",
        rich_help_panel=INTENTS_HELP_PANEL,
    ),
]
ModelOption = Annotated[
    str | None, Option(metavar="NAME", help="For llm.", rich_help_panel=INTENTS_HELP_PANEL)
]
ExamplesOption = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="For local: a set to learn from.", rich_help_panel=INTENTS_HELP_PANEL
    ),
]
LogOption = Annotated[
    Path | None,
    Option(
        metavar="FILE", help="Else runs/evidence.log.jsonl.", rich_help_panel=INTENTS_HELP_PANEL
    ),
]
NoteOption = Annotated[
    str | None, Option(metavar="TEXT", help="For the log.", rich_help_panel=INTENTS_HELP_PANEL)
]
MinScoreOption = Annotated[
    float | None,
    Option(min=0, max=100, help="Fail only under this score.", rich_help_panel=INTENTS_HELP_PANEL),
]
SeedOption = Annotated[int, Option(min=0, help="The same seed does the same.")]


@app.command()
def noise(
    test_set: TestSetArgument,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Else fixtures/ID_augmented.yaml.")
    ] = None,
    background: Annotated[
        Literal["none", "low", "medium", "high"],
        Option(case_sensitive=False, help="How many words are lost or misheard."),
    ] = "medium",
    disfluency: Annotated[
        Literal["none", "light", "heavy"],
        Option(case_sensitive=False, help="Fillers, repeats and false starts."),
    ] = "light",
    phrasing_variants: Annotated[
        int, Option(min=0, max=7, help="Rewordings of each utterance.")
    ] = 2,
    delivery: Annotated[bool, Option("--delivery", help="Add speed and accent tags.")] = False,
    language: Annotated[
        Literal["en", "es", "pt"], Option(case_sensitive=False, help="Of the utterances.")
    ] = "en",
    seed: SeedOption = 0,
    preview: Annotated[bool, Option("--preview", help="Print the variants; save nothing.")] = False,
    replace: Annotated[bool, Option("--replace", help="Replace a file that differs.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Add noisy, hesitant and reworded variants to a test set."""
    from voicelab_gui.intents.noise import NoiseSettings, augment_set
    from voicelab_gui.intents.set_files import get_augmented_path, load_set, save_set
    from voicelab_gui.workflows.output_files import check_outputs

    source = load_set(test_set)
    made = augment_set(
        source,
        NoiseSettings(
            background=background,
            disfluency=disfluency,
            phrasing_variants=phrasing_variants,
            delivery=delivery,
            language=language,
            seed=seed,
        ),
    )
    path = out or get_augmented_path(Path(), made)
    if not preview:
        check_outputs([path], [test_set], may_replace="an intent test set")
        if path.exists() and not replace and load_set(path).model_dump() != made.model_dump():
            raise InputError(f"{path} holds something else. Give --replace, or another --out.")
        save_set(path, made, source_path=test_set)
    if as_json:
        print_json(
            {"file": None if preview else str(path)} | made.model_dump(exclude_defaults=True)
        )
    elif preview:
        for each in made.utterances:
            stdout_console.print(safe_text(f"{each.id}  {each.text}  [{', '.join(each.tags)}]"))
    else:
        stdout_console.print(safe_text(f"Wrote {len(made.utterances):,} utterances to {path}"))
        stderr_console.print(safe_text(f"  voicelab intents score {path}"))


@app.command()
def score(
    test_set: Annotated[
        Path | None, Argument(metavar="[SET]", help="A set to run; else the log's last run.")
    ] = None,
    run: Annotated[str | None, Option(metavar="N", help="A logged run's number or id.")] = None,
    markdown: Annotated[Path | None, Option(metavar="FILE", help="Write it there too.")] = None,
    classifier: ClassifierOption = None,
    model: ModelOption = None,
    examples: ExamplesOption = None,
    log: LogOption = None,
    note: NoteOption = None,
    min_score: MinScoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a classifier from 0 to 100, and say where it is weakest."""
    from voicelab_gui.cli import run_intents

    if test_set and run:
        raise InputError("Give a set to run, or --run for a logged one, but not both.")
    if not test_set and (classifier or model or examples or note):
        raise InputError("Name the set to run. Without one, a logged run is scored as it stands.")
    chosen = run_intents.IntentRunOptions(classifier, model, examples, log, note)
    chosen.check_report_paths([markdown])
    found = chosen.run(test_set, reports=[markdown]) if test_set else chosen.load_logged_run(run)
    raise Exit(run_intents.print_score(found, min_score, markdown, as_json=as_json))


@app.command()
def audio(
    test_set: TestSetArgument,
    snr: Annotated[
        list[float] | None, Option(metavar="DB", help="Can be repeated; else 20, 10, 5, 0.")
    ] = None,
    noise: Annotated[
        Literal["babble", "street", "white", "hum"],
        Option(case_sensitive=False, help="What is on the line."),
    ] = "babble",
    telephone: Annotated[bool, Option("--telephone", help="8 kHz μ-law on every line.")] = False,
    voice: Annotated[list[str] | None, Option(metavar="NAME", help="Can be repeated.")] = None,
    speed: Annotated[list[float] | None, Option(help="Can be repeated; else 0.9 and 1.2.")] = None,
    limit: Annotated[
        int | None, Option(min=1, help="Only this many utterances, at random.")
    ] = None,
    suite: Annotated[
        Path | None, Option(metavar="FILE", help="Use its speech models, and add its lines.")
    ] = None,
    seed: SeedOption = 0,
    classifier: ClassifierOption = None,
    model: ModelOption = None,
    examples: ExamplesOption = None,
    log: LogOption = None,
    note: NoteOption = None,
    min_score: MinScoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Speak each utterance over noisy lines, and classify what is heard."""
    from voicelab_gui.cli import run_intents
    from voicelab_gui.config.loading.loader import load_suite
    from voicelab_gui.workflows.intents.audio_run import IntentAudioSettings

    setting = load_suite(suite)[0] if suite else None
    lists = {
        "snr_db": snr,
        "voices": voice,
        "speeds": speed,
        "lines": setting and setting.matrix.lines,
    }
    given = {name: each for name, each in lists.items() if each}
    speech = validate_options(
        IntentAudioSettings, limit=limit, noise=noise, telephone=telephone, seed=seed, **given
    )
    chosen = run_intents.IntentRunOptions(classifier, model, examples, log, note)
    found = chosen.run(test_set, speech, suite)
    raise Exit(run_intents.print_score(found, min_score, None, as_json=as_json))


@app.command()
def evidence(
    log: LogOption = None,
    test_set: Annotated[str, Option(metavar="ID", help="Only runs of this set.")] = "",
    classifier: Annotated[str, Option(metavar="NAME", help="Only runs of this classifier.")] = "",
    since: Annotated[
        datetime | None, Option(formats=["%Y-%m-%d"], help="Only from this day.")
    ] = None,
    run: Annotated[str | None, Option(metavar="N", help="List this run's utterances.")] = None,
    outcome: Annotated[
        Literal["pass", "fail", "ambiguous", "error"] | None, Option(help="With --run: only these.")
    ] = None,
    compare: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="Is run B better than run A?")
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="FILE", help="Write what is listed as CSV.")
    ] = None,
    archive: Annotated[
        bool, Option("--archive", help="Move the log aside, and begin anew.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """List, compare, export or archive the logged runs."""
    from voicelab_gui.cli.printing import intent_evidence as shown
    from voicelab_gui.intents.evidence_log import DEFAULT_LOG_PATH, EvidenceLog
    from voicelab_gui.workflows.output_files import check_outputs

    jobs = {"--archive": archive, "--compare": compare, "--run": run}
    jobs["--test-set, --classifier or --since"] = test_set or classifier or bool(since)
    if len(asked := [name for name, given in jobs.items() if given]) > 1:
        raise InputError(f"{asked[0]} does not go with {asked[1]}. Give one of them.")
    if export and (archive or compare):
        raise InputError(f"--export does not go with {asked[0]}. Export first.")
    if outcome and not run:
        raise InputError("--outcome chooses among one run's utterances. Give --run too.")
    kept = EvidenceLog(log or DEFAULT_LOG_PATH)
    check_outputs([export], [kept.path, kept.utterance_log_path])
    if archive:
        moved = kept.archive()
        print_json({"archive": str(moved)}) if as_json else stdout_console.print(
            safe_text(f"Moved to {moved}")
        )
    elif compare:
        raise Exit(shown.print_intent_comparison(kept, *compare, as_json=as_json))
    elif run:
        shown.print_utterances(kept, run, outcome, export, as_json=as_json)
    else:
        shown.print_logged_runs(kept, test_set, classifier, since, export, as_json=as_json)
