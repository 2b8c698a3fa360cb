"""The `voicelab intents` group of commands, which test an intent classifier."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from voicelab_gui.cli.options import (
    ClassifierOption,
    ExamplesOption,
    JsonOption,
    LogOption,
    MinScoreOption,
    ModelOption,
    NoteOption,
    validate_options,
)
from voicelab_gui.cli.printing.console import print_json, safe_text, stderr_console, stdout_console
from voicelab_gui.core.errors import InputError

_TestSetArgument = Annotated[
    Path, Argument(metavar="SET", help="Read the test set from this YAML, JSON or CSV file.")
]
_SeedOption = Annotated[
    int, Option(min=0, help="Use this random seed. The same seed makes the same random choices.")
]


def noise(
    test_set: _TestSetArgument,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Write the new test set to this file. "
            "The default is fixtures/ID_augmented.yaml, where ID is the set's id.",
        ),
    ] = None,
    background: Annotated[
        Literal["none", "low", "medium", "high"],
        Option(
            case_sensitive=False,
            help="Choose how many words of each utterance are dropped or replaced, to imitate "
            "speech-to-text errors in background noise.",
        ),
    ] = "medium",
    disfluency: Annotated[
        Literal["none", "light", "heavy"],
        Option(
            case_sensitive=False,
            help="Choose how many filler words, repeated words and false starts are added.",
        ),
    ] = "light",
    phrasing_variants: Annotated[
        int, Option(min=0, max=7, help="Add this many rewordings of each utterance.")
    ] = 2,
    delivery: Annotated[
        bool,
        Option(
            "--delivery",
            help="Add copies of each utterance that have the same text, but are tagged with a "
            "speaking speed or an accent. These copies count in the score only when they are "
            "tested as audio.",
        ),
    ] = False,
    language: Annotated[
        Literal["en", "es", "pt"],
        Option(case_sensitive=False, help="Say which language the utterances are in."),
    ] = "en",
    seed: _SeedOption = 0,
    preview: Annotated[
        bool, Option("--preview", help="Print the generated utterances without saving them.")
    ] = False,
    replace: Annotated[
        bool,
        Option("--replace", help="Overwrite the output file if it holds a different test set."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a copy of a test set with noisy, hesitant and reworded variants added."""
    from voicelab_gui.intents.noise import NoiseSettings, augment_set
    from voicelab_gui.intents.set_files import get_augmented_path, load_set, save_set
    from voicelab_gui.workflows.output_files import check_outputs

    augmented = augment_set(
        load_set(test_set),
        NoiseSettings(
            background=background,
            disfluency=disfluency,
            phrasing_variants=phrasing_variants,
            delivery=delivery,
            language=language,
            seed=seed,
        ),
    )
    path = out or get_augmented_path(Path(), augmented)
    if not preview:
        check_outputs([path], [test_set], may_replace="an intent test set")
        if path.exists() and not replace and load_set(path).model_dump() != augmented.model_dump():
            raise InputError(
                f"{path} already holds a different test set. "
                "Add --replace to overwrite it, or name another file with --out."
            )
        save_set(path, augmented, source_path=test_set)
    if as_json:
        print_json(
            {"file": None if preview else str(path)} | augmented.model_dump(exclude_defaults=True)
        )
    elif preview:
        for utterance in augmented.utterances:
            tags = ", ".join(utterance.tags)
            stdout_console.print(safe_text(f"{utterance.id}  {utterance.text}  [{tags}]"))
    else:
        stdout_console.print(safe_text(f"Wrote {len(augmented.utterances):,} utterances to {path}"))
        stderr_console.print(safe_text(f"  voicelab intents score {path}"))


def score(
    test_set: Annotated[
        Path | None,
        Argument(
            metavar="[SET]",
            help="Run this intent test set and score the classifier. If you give no test set, the "
            "results of the latest run are scored.",
        ),
    ] = None,
    run: Annotated[
        str | None,
        Option(
            metavar="N",
            help="Score the past run with this number or id. `voicelab intents evidence` lists "
            "the past runs.",
        ),
    ] = None,
    markdown: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the score to this Markdown file.")
    ] = None,
    classifier: ClassifierOption = None,
    model: ModelOption = None,
    examples: ExamplesOption = None,
    log: LogOption = None,
    note: NoteOption = None,
    min_score: MinScoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score a classifier from 0 to 100, and say where it is weakest."""
    from voicelab_gui.cli.run_intents import IntentRunOptions, report_score

    if test_set and run:
        raise InputError(
            "A test set and --run were both given. Name a test set to start a new run, or "
            "use --run to score a past run, but do not give both."
        )
    if not test_set and (classifier or model or examples or note):
        raise InputError(
            "--classifier, --model, --examples and --note apply only to a new run. "
            "Name the test set to run, or leave them out to score a logged run."
        )
    options = IntentRunOptions(classifier, model, examples, log, note)
    options.check_report_paths([markdown])
    if test_set:
        intent_run = options.run(test_set, report_paths=[markdown])
    else:
        intent_run = options.load_logged_run(run)
    raise Exit(report_score(intent_run, min_score, markdown=markdown, as_json=as_json))


def audio(
    test_set: _TestSetArgument,
    snr: Annotated[
        list[float] | None,
        Option(
            metavar="DB",
            help="Test at this signal-to-noise ratio, in decibels. Repeat the option to test "
            "several. The default is 20, 10, 5 and 0.",
        ),
    ] = None,
    noise: Annotated[
        Literal["babble", "street", "white", "hum"],
        Option(case_sensitive=False, help="Choose the kind of background noise."),
    ] = "babble",
    telephone: Annotated[
        bool,
        Option("--telephone", help="Reduce all the audio to telephone quality (8 kHz μ-law)."),
    ] = False,
    voice: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="Speak the utterances in this text-to-speech voice. Repeat the option to test "
            "several voices.",
        ),
    ] = None,
    speed: Annotated[
        list[float] | None,
        Option(
            help="Speak at this speed, where 1 is normal. Repeat the option to test several. "
            "The default is 0.9 and 1.2."
        ),
    ] = None,
    limit: Annotated[
        int | None, Option(min=1, help="Use a random sample of this many utterances.")
    ] = None,
    suite: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Use this suite's text-to-speech and speech-to-text models. Any line conditions "
            "in the suite, such as noise or packet loss, are also tested.",
        ),
    ] = None,
    seed: _SeedOption = 0,
    classifier: ClassifierOption = None,
    model: ModelOption = None,
    examples: ExamplesOption = None,
    log: LogOption = None,
    note: NoteOption = None,
    min_score: MinScoreOption = None,
    as_json: JsonOption = False,
) -> None:
    """Test an intent classifier on speech with background noise.

    Each utterance is turned into speech, mixed with noise and transcribed. The classifier is then
    given the transcript.
    """
    from voicelab_gui.cli.run_intents import IntentRunOptions, report_score
    from voicelab_gui.config.loading.loader import load_suite
    from voicelab_gui.workflows.intents.audio_run import IntentAudioSettings

    loaded_suite = load_suite(suite)[0] if suite else None
    lists = {
        "snr_db": snr,
        "voices": voice,
        "speeds": speed,
        "lines": loaded_suite.matrix.lines if loaded_suite else None,
    }
    given = {name: values for name, values in lists.items() if values}
    audio_settings = validate_options(
        IntentAudioSettings, limit=limit, noise=noise, telephone=telephone, seed=seed, **given
    )
    options = IntentRunOptions(classifier, model, examples, log, note)
    intent_run = options.run(test_set, audio_settings, suite)
    raise Exit(report_score(intent_run, min_score, as_json=as_json))


def evidence(
    log: LogOption = None,
    test_set: Annotated[
        str, Option(metavar="ID", help="List only the runs whose test set's id contains this text.")
    ] = "",
    classifier: Annotated[
        str,
        Option(
            metavar="NAME", help="List only the runs whose classifier's name contains this text."
        ),
    ] = "",
    since: Annotated[
        datetime | None,
        Option(formats=["%Y-%m-%d"], help="List only the runs made on or after this date."),
    ] = None,
    run: Annotated[
        str | None,
        Option(metavar="N", help="List the utterances of the run with this number or id."),
    ] = None,
    outcome: Annotated[
        Literal["pass", "fail", "ambiguous", "error"] | None,
        Option(help="With --run, list only the utterances that had this outcome."),
    ] = None,
    compare: Annotated[
        tuple[str, str] | None,
        Option(
            metavar="A B",
            help="Say whether run B is better or worse than run A. Give each run's number or id.",
        ),
    ] = None,
    export: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write the listed runs or utterances to this CSV file."),
    ] = None,
    archive: Annotated[
        bool,
        Option(
            "--archive",
            help="Move the log of past intent test runs to an archive file, so that the next run "
            "starts a new log.",
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """List, compare, export or archive past runs of intent test sets.

    The runs are read from the evidence log, the file that records each run.
    """
    from voicelab_gui.cli.printing.intent_evidence import (
        print_intent_comparison,
        print_logged_runs,
        print_utterances,
    )
    from voicelab_gui.intents.evidence_log import DEFAULT_LOG_PATH, EvidenceLog
    from voicelab_gui.workflows.output_files import check_outputs

    exclusive_options = {
        "--archive": archive,
        "--compare": compare,
        "--run": run,
        "--test-set, --classifier or --since": test_set or classifier or bool(since),
    }
    given = [name for name, value in exclusive_options.items() if value]
    if len(given) > 1:
        raise InputError(f"{given[0]} cannot be used with {given[1]}. Give only one of them.")
    if export and (archive or compare):
        raise InputError(
            f"--export cannot be used with {given[0]}. Export first, in a separate command."
        )
    if outcome and not run:
        raise InputError(
            "--outcome filters the utterances of one run. Add --run to choose the run."
        )
    evidence_log = EvidenceLog(log or DEFAULT_LOG_PATH)
    check_outputs([export], [evidence_log.path, evidence_log.utterance_log_path])
    if archive:
        archive_path = evidence_log.archive()
        if as_json:
            print_json({"archive": str(archive_path)})
        else:
            stdout_console.print(safe_text(f"Moved the log of past runs to {archive_path}"))
    elif compare:
        raise Exit(print_intent_comparison(evidence_log, *compare, as_json=as_json))
    elif run:
        print_utterances(evidence_log, run, outcome, export, as_json=as_json)
    else:
        print_logged_runs(evidence_log, test_set, classifier, since, export, as_json=as_json)
