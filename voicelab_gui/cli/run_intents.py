"""Runs an intent test set from the command line, and prints its results."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from voicelab_gui.cli.model_setup import ModelSetup
from voicelab_gui.cli.printing.console import (
    new_table,
    print_error,
    print_json,
    print_table,
    safe_text,
    stderr_console,
    stdout_console,
)
from voicelab_gui.cli.printing.intent_evidence import (
    find_log_entry,
    load_log_entries,
    print_utterance_table,
)
from voicelab_gui.config.models.providers import Models
from voicelab_gui.core.errors import ExitStatus, FileError, InputError, WriteError
from voicelab_gui.intents import reports
from voicelab_gui.intents.classifiers.loading import choose_classifier
from voicelab_gui.intents.evidence_log import DEFAULT_LOG_PATH, EvidenceLog
from voicelab_gui.intents.results import count_outcomes
from voicelab_gui.intents.score import compute_robustness_score
from voicelab_gui.intents.set_files import load_set
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.util.files import write_atomically
from voicelab_gui.workflows.intents.audio_run import IntentAudioSettings
from voicelab_gui.workflows.intents.run import IntentRun, IntentRunRequest, run_intent_set
from voicelab_gui.workflows.output_files import check_outputs, find_referenced_files


@dataclass(frozen=True)
class IntentRunOptions:
    """The command-line options that choose an intent classifier and where its run is logged."""

    classifier: str | None
    model: str | None
    examples: Path | None
    log: Path | None
    note: str | None

    @property
    def log_path(self) -> Path:
        return self.log or DEFAULT_LOG_PATH

    def run(
        self,
        path: Path,
        audio_settings: IntentAudioSettings | None = None,
        suite_file: Path | None = None,
        loaded_set: IntentSet | None = None,
        report_paths: Iterable[Path | None] = (),
    ) -> IntentRun:
        """Run the intent test set in `path`, and append its results to the log of past runs.

        With `audio_settings`, the utterances are spoken and transcribed before they are classified.
        The speech models, API keys and prompts come from `suite_file`, if it is given.

        No report is written here. `report_paths` is passed so that a report that would overwrite an
        input file is refused before the run starts.
        """
        setup = ModelSetup(suite_file, path)
        choice = self.classifier or self._get_default_classifier()
        classifier = choose_classifier(choice, model=self.model, examples=self.examples)
        test_set = loaded_set or load_set(path)
        inputs = {path, Path(choice), *find_referenced_files(suite_file)}
        inputs |= {value for _, value in classifier if isinstance(value, Path)}
        check_outputs([self.log_path], inputs, may_replace="an evidence log")
        self.check_report_paths(report_paths, inputs)
        models = setup.suite.models if setup.suite else Models()
        request = IntentRunRequest(
            path, test_set, classifier, self.log_path, self.note, audio_settings, models
        )
        # On text, the rule classifier finishes before anyone could read a line of progress.
        is_slow = choice != "rule" or audio_settings is not None
        with setup.open_pool(show_progress=is_slow) as pool:
            run = asyncio.run(run_intent_set(pool, request))
        for warning in run.warnings:
            stderr_console.print(safe_text(warning, "warning"))
        return run

    def check_report_paths(
        self, report_paths: Iterable[Path | None], inputs: Iterable[Path] = ()
    ) -> None:
        """Raise InputError if a report would overwrite an input file or the log of past runs.

        The log's path is refused even if the log does not exist yet.
        """
        evidence = EvidenceLog(self.log_path)
        files = list(filter(None, report_paths))
        logs = {evidence.path.resolve(), evidence.utterance_log_path.resolve()}
        if clash := next((path for path in files if path.resolve() in logs), None):
            raise InputError(f"{clash} is the evidence log. Name another file.")
        check_outputs(files, [*inputs, *logs])

    def load_logged_run(self, number_or_id: str | None) -> IntentRun:
        """Load a past intent test run by its number or id. The default is the latest run."""
        evidence = EvidenceLog(self.log_path)
        entries = load_log_entries(evidence)
        entry = find_log_entry(entries, number_or_id) if number_or_id else entries[-1]
        results = evidence.read_results(entry)
        return IntentRun(entry, results, compute_robustness_score(results), [])

    def _get_default_classifier(self) -> str:
        if self.model:
            return "llm"
        return "local" if self.examples else "rule"


def report_score(
    run: IntentRun, min_score: float | None, *, markdown: Path | None = None, as_json: bool
) -> ExitStatus:
    """Print a run's score with its breakdown, write any report, and return the exit status."""
    if as_json:
        identity = run.entry.model_dump(include={"test_set_id", "classifier", "run_id"})
        print_json(identity | {"counts": count_outcomes(run.results)} | run.score.as_json())
    else:
        for header, rows in reports.build_score_tables(run.score).items():
            table = new_table(*header)
            for row in rows:
                table.add_row(*map(safe_text, row))
            print_table(table)
        title = f"Score of {run.entry.classifier_label} on {run.entry.test_set_id}"
        stdout_console.print(safe_text(f"{title}: {run.score}.", "bold"))
        for advice in run.score.advice():
            stdout_console.print(safe_text(f"  {advice}"))
    status = _apply_score_gate(run, min_score)
    return status if _write_reports(run, markdown=markdown) else ExitStatus.NOT_WRITTEN


def run_intent_file(
    path: Path,
    options: IntentRunOptions,
    min_score: float | None,
    *,
    junit: Path | None,
    markdown: Path | None,
    as_json: bool,
) -> ExitStatus:
    """Run an intent test set for `voicelab run FILE`, print it, and return the exit status.

    Without `min_score`, a single failed or ambiguous utterance fails the run.
    """
    run = options.run(path, report_paths=[junit, markdown])
    counts = count_outcomes(run.results)
    if as_json:
        print_json(
            {
                "test_set_id": run.entry.test_set_id,
                "run_id": run.entry.run_id,
                "log": str(options.log_path),
                "counts": counts,
                "score": run.score.value,
                "utterances": [result._asdict() for result in run.results],
            }
        )
    else:
        print_utterance_table(sorted(run.results, key=lambda result: result.outcome == "pass"))
        totals = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())
        stdout_console.print(safe_text(f"{run.entry.test_set_id}: {totals}", "bold"))
        stdout_console.print(
            safe_text(f"Score: {run.score}.\nResults saved in: {options.log_path}")
        )
    if min_score is None and (counts["fail"] or counts["ambiguous"]):
        status = ExitStatus.FAILED
    else:
        status = _apply_score_gate(run, min_score)
    return status if _write_reports(run, junit=junit, markdown=markdown) else ExitStatus.NOT_WRITTEN


def run_memoriant_compatible(
    path: Path, options: IntentRunOptions, min_score: float | None, *, as_json: bool
) -> ExitStatus:
    """Run an intent test set, imitating the output of Memoriant, another intent testing tool.

    This implements `voicelab run --test-set`. As in Memoriant, the exit status is 1 if the test set
    is invalid, and 0 otherwise, even if utterances are misclassified. If `min_score` is given, a
    score below it also fails the command.
    """
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    try:
        test_set = load_set(path)
    except FileError as error:
        print_error(str(error), error.problems, as_json=as_json)
        return ExitStatus.FAILED
    run = options.run(path, loaded_set=test_set)
    if as_json:
        print_json(reports.build_memoriant_json(run.entry, run.results))
    else:
        print(
            safe_text(reports.format_memoriant_report(run.entry, run.results)),
            file=stdout_console.file,
            flush=True,
        )
    return ExitStatus.PASSED if min_score is None else _apply_score_gate(run, min_score)


def _apply_score_gate(run: IntentRun, min_score: float | None) -> ExitStatus:
    """Return an intent run's exit status, and print a message if it scored below `min_score`.

    A run with errors cannot pass, because its score covers only some of the utterances.
    """
    score = run.score.value
    if min_score is not None and score is not None and score < min_score:
        message = f"The score of {score:.1f} is under the minimum of {min_score:g}."
        stderr_console.print(safe_text(message, "fail"))
        return ExitStatus.FAILED
    return ExitStatus.NOT_JUDGED if run.entry.errors or score is None else ExitStatus.PASSED


def _write_reports(run: IntentRun, *, junit: Path | None = None, markdown: Path | None) -> bool:
    """Write each report, even if another fails, and return whether all of them were written."""
    contents: list[tuple[Path, str | bytes]] = []
    if junit:
        contents.append((junit, reports.format_junit(run.entry, run.results)))
    if markdown:
        contents.append((markdown, reports.format_score_markdown(run.entry, run.score)))
    all_written = True
    for path, content in contents:
        try:
            write_atomically(path, content)
        except WriteError as error:
            stderr_console.print(safe_text(error, "red"))
            all_written = False
    return all_written
