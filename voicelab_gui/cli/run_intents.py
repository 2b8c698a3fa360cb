"""Runs an intent test set from the command line, and prints it."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from voicelab_gui.cli.printing.console import (
    new_table,
    print_json,
    print_problems,
    print_table,
    reserve_stdout,
    safe_text,
    stderr_console,
    stdout_console,
)
from voicelab_gui.cli.printing.intent_evidence import (
    find_log_entry,
    load_log_entries,
    print_utterance_table,
)
from voicelab_gui.cli.printing.progress import ProgressPrinter
from voicelab_gui.config.loading.loader import ConfigLoader, load_suite
from voicelab_gui.config.models.providers import Models
from voicelab_gui.core.errors import ExitStatus, FileError, InputError, WriteError
from voicelab_gui.intents import reports
from voicelab_gui.intents.classifiers.loading import choose_classifier
from voicelab_gui.intents.evidence_log import DEFAULT_LOG_PATH, EvidenceLog
from voicelab_gui.intents.results import count_outcomes
from voicelab_gui.intents.score import compute_robustness_score
from voicelab_gui.intents.set_files import load_set
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.providers.keys import find_env_folders, load_env_files
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.updates import ProgressUpdate
from voicelab_gui.util.files import write_atomically
from voicelab_gui.workflows.intents.audio_run import IntentAudioSettings
from voicelab_gui.workflows.intents.run import IntentRun, IntentRunRequest, run_intent_set
from voicelab_gui.workflows.output_files import check_outputs, find_referenced_files


@dataclass(frozen=True)
class IntentRunOptions:
    classifier: str | None
    model: str | None
    examples: Path | None
    log: Path | None
    note: str | None

    def run(
        self,
        path: Path,
        speech: IntentAudioSettings | None = None,
        suite_file: Path | None = None,
        loaded_set: IntentSet | None = None,
        reports: Iterable[Path | None] = (),
    ) -> IntentRun:
        """Run a set. Its speech models, keys and prompts are those of `suite_file`, if given."""
        suite = load_suite(suite_file)[0] if suite_file else None
        word = self.classifier or ("llm" if self.model else "local" if self.examples else "rule")
        classifier = choose_classifier(word, model=self.model, examples=self.examples)
        test_set, log = loaded_set or load_set(path), self.log or DEFAULT_LOG_PATH
        inputs = {path, Path(word), *find_referenced_files(suite_file)}
        inputs |= {value for _, value in classifier if isinstance(value, Path)}
        check_outputs([log], inputs, may_replace="an evidence log")
        self.check_report_paths(reports, inputs)
        request = IntentRunRequest(
            path, test_set, classifier, log, self.note, speech, suite.models if suite else Models()
        )
        of_suite = find_env_folders(suite_file, Path.cwd()) if suite_file else ()
        load_env_files([*of_suite, *find_env_folders(path, Path.cwd())])
        prompts = suite.prompts if suite else ConfigLoader().load_prompts(path.resolve().parent)
        reserve_stdout()
        progress = ProgressPrinter()

        def show(text: str, share: float | None) -> None:
            if word != "rule" or speech:  # Rules are done before a line could be read.
                progress(ProgressUpdate(text=text, fraction=share))

        with progress.bar:
            run = asyncio.run(
                run_intent_set(ModelPool(show, prompts, suite.limits if suite else ()), request)
            )
        for warning in run.warnings:
            stderr_console.print(safe_text(warning, "warning"))
        return run

    def check_report_paths(
        self, reports: Iterable[Path | None], inputs: Iterable[Path] = ()
    ) -> None:
        """Raise InputError if a report would replace an input or a log, even one yet to be made."""
        evidence, files = EvidenceLog(self.log or DEFAULT_LOG_PATH), list(filter(None, reports))
        logs = {evidence.path.resolve(), evidence.utterance_log_path.resolve()}
        if clash := next((path for path in files if path.resolve() in logs), None):
            raise InputError(f"{clash} is the evidence log. Name another file.")
        check_outputs(files, [*inputs, *logs])

    def load_logged_run(self, name: str | None) -> IntentRun:
        entries = load_log_entries(evidence := EvidenceLog(self.log or DEFAULT_LOG_PATH))
        found = evidence.read_results(
            entry := find_log_entry(entries, name) if name else entries[-1]
        )
        return IntentRun(entry, found, compute_robustness_score(found), [])


def apply_score_gate(run: IntentRun, least: float | None) -> ExitStatus:
    """A score of only some of the utterances cannot pass."""
    if least is not None and (value := run.score.value) is not None and value < least:
        stderr_console.print(safe_text(f"The score of {value:.1f} is under {least:g}.", "fail"))
        return ExitStatus.FAILED
    return (
        ExitStatus.NOT_JUDGED if run.entry.errors or run.score.value is None else ExitStatus.PASSED
    )


def print_score(
    run: IntentRun, least: float | None, markdown: Path | None, *, as_json: bool
) -> ExitStatus:
    if as_json:
        facts = run.entry.model_dump(include={"test_set_id", "classifier", "run_id"})
        print_json(facts | {"counts": count_outcomes(run.results)} | run.score.as_json())
    else:
        for header, rows in reports.build_score_tables(run.score).items():
            table = new_table(*header)
            for row in rows:
                table.add_row(*map(safe_text, row))
            print_table(table)
        stdout_console.print(
            safe_text(
                f"{run.entry.test_set_id}, by {run.entry.classifier_label}: {run.score}.", "bold"
            )
        )
        for each in run.score.advice():
            stdout_console.print(safe_text(f"  {each}"))
    return _with_reports(apply_score_gate(run, least), run, {"markdown": markdown})


def _with_reports(status: ExitStatus, run: IntentRun, files: dict[str, Path | None]) -> ExitStatus:
    """Write each report, even if another fails, and return the command's status."""
    for form, path in files.items():
        try:
            if path and form == "junit":
                write_atomically(path, reports.format_junit(run.entry, run.results))
            elif path:
                write_atomically(path, reports.format_score_markdown(run.entry, run.score))
        except WriteError as error:
            stderr_console.print(safe_text(error, "red"))
            status = ExitStatus.NOT_WRITTEN
    return status


def run_intent_file(
    path: Path,
    chosen: IntentRunOptions,
    least: float | None,
    files: dict[str, Path | None],
    *,
    as_json: bool,
) -> ExitStatus:
    """`voicelab run FILE`. Without a gate, an ambiguous utterance fails it too."""
    run, log = chosen.run(path, reports=files.values()), chosen.log or DEFAULT_LOG_PATH
    counts = count_outcomes(run.results)
    if as_json:
        facts = {"test_set_id": run.entry.test_set_id, "run_id": run.entry.run_id, "log": str(log)}
        rows = [each._asdict() for each in run.results]
        print_json(facts | {"counts": counts, "score": run.score.value, "utterances": rows})
    else:
        print_utterance_table(sorted(run.results, key=lambda each: each.outcome == "pass"))
        totals = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())
        stdout_console.print(safe_text(f"{run.entry.test_set_id}: {totals}", "bold"))
        stdout_console.print(safe_text(f"Score: {run.score}.\nLogged in: {log}"))
    has_failed = least is None and counts["fail"] + counts["ambiguous"]
    return _with_reports(
        ExitStatus.FAILED if has_failed else apply_score_gate(run, least), run, files
    )


def run_memoriant_compatible(
    path: Path, chosen: IntentRunOptions, least: float | None, *, as_json: bool
) -> ExitStatus:
    """`--test-set`, with the Memoriant tool's report and statuses: 1 is a bad set."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    try:
        test_set = load_set(path)
    except FileError as error:
        print_problems(error.problems)
        return ExitStatus.FAILED
    run = chosen.run(path, loaded_set=test_set)
    if as_json:
        print_json(reports.build_memoriant_json(run.entry, run.results))
    else:
        print(
            safe_text(reports.format_memoriant_report(run.entry, run.results)),
            file=stdout_console.file,
            flush=True,
        )
    return ExitStatus.PASSED if least is None else apply_score_gate(run, least)
