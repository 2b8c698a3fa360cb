"""Runs an intent test set from the command line, and prints it."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from voicelab_gui.cli.intent_evidence import find_entry, logged, print_results
from voicelab_gui.cli.output import (
    messages,
    new_table,
    plain,
    print_json,
    print_problems,
    print_table,
    reserve_stdout,
    results,
)
from voicelab_gui.cli.progress import RunProgress
from voicelab_gui.config.loading import Loader, load_suite
from voicelab_gui.config.models import Models
from voicelab_gui.core.errors import FileError, InputError, WriteError
from voicelab_gui.core.files import write_atomically
from voicelab_gui.core.outcomes import ExitStatus
from voicelab_gui.intents import output
from voicelab_gui.intents.classifiers.choosing import choose_classifier
from voicelab_gui.intents.evidence import USUAL_LOG, Evidence
from voicelab_gui.intents.files import load_set
from voicelab_gui.intents.results import tally
from voicelab_gui.intents.score import score_of
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.providers.keys import env_folders, load_env_files
from voicelab_gui.providers.pool import ModelPool
from voicelab_gui.runner.updates import Working
from voicelab_gui.workflows.intents.running import IntentRequest, IntentRun, run_set
from voicelab_gui.workflows.intents.speech import Speech
from voicelab_gui.workflows.output_files import check_outputs, files_of


@dataclass(frozen=True)
class Chosen:
    classifier: str | None
    model: str | None
    examples: Path | None
    log: Path | None
    note: str | None

    def run(
        self,
        path: Path,
        speech: Speech | None = None,
        suite_file: Path | None = None,
        loaded: IntentSet | None = None,
        reports: Iterable[Path | None] = (),
    ) -> IntentRun:
        """Run a set. Its speech models, keys and prompts are those of `suite_file`, if given."""
        suite = load_suite(suite_file)[0] if suite_file else None
        word = self.classifier or ("llm" if self.model else "local" if self.examples else "rule")
        classifier = choose_classifier(word, model=self.model, examples=self.examples)
        test_set, log = loaded or load_set(path), self.log or USUAL_LOG
        inputs = {path, Path(word), *files_of(suite_file)}
        inputs |= {value for _, value in classifier if isinstance(value, Path)}
        check_outputs([log], inputs, may_replace="an evidence log")
        self.check_reports(reports, inputs)
        request = IntentRequest(
            path, test_set, classifier, log, self.note, speech, suite.models if suite else Models()
        )
        of_suite = env_folders(suite_file, Path.cwd()) if suite_file else ()
        load_env_files([*of_suite, *env_folders(path, Path.cwd())])
        prompts = suite.prompts if suite else Loader().prompts(path.resolve().parent)
        reserve_stdout()
        progress = RunProgress()

        def show(text: str, share: float | None) -> None:
            if word != "rule" or speech:  # Rules are done before a line could be read.
                progress(Working(text=text, fraction=share))

        with progress.bar:
            run = asyncio.run(
                run_set(ModelPool(show, prompts, suite.limits if suite else ()), request)
            )
        for warning in run.warnings:
            messages.print(plain(warning, "warning"))
        return run

    def check_reports(self, reports: Iterable[Path | None], inputs: Iterable[Path] = ()) -> None:
        """Raise InputError if a report would replace an input or a log, even one yet to be made."""
        evidence, files = Evidence(self.log or USUAL_LOG), list(filter(None, reports))
        logs = {evidence.log.resolve(), evidence.utterance_log.resolve()}
        if clash := next((path for path in files if path.resolve() in logs), None):
            raise InputError(f"{clash} is the evidence log. Name another file.")
        check_outputs(files, [*inputs, *logs])

    def logged(self, name: str | None) -> IntentRun:
        entries = logged(evidence := Evidence(self.log or USUAL_LOG))
        found = evidence.results(entry := find_entry(entries, name) if name else entries[-1])
        return IntentRun(entry, found, score_of(found), [])


def gated(run: IntentRun, least: float | None) -> ExitStatus:
    """A score of only some of the utterances cannot pass."""
    if least is not None and (value := run.score.value) is not None and value < least:
        messages.print(plain(f"The score of {value:.1f} is under {least:g}.", "fail"))
        return ExitStatus.FAILED
    return (
        ExitStatus.NOT_JUDGED if run.entry.errors or run.score.value is None else ExitStatus.PASSED
    )


def print_score(
    run: IntentRun, least: float | None, markdown: Path | None, *, as_json: bool
) -> ExitStatus:
    if as_json:
        facts = run.entry.model_dump(include={"test_set_id", "classifier", "run_id"})
        print_json(facts | {"counts": tally(run.results)} | run.score.as_json())
    else:
        for header, rows in output.score_tables(run.score).items():
            table = new_table(*header)
            for row in rows:
                table.add_row(*map(plain, row))
            print_table(table)
        results.print(plain(f"{run.entry.test_set_id}, by {run.entry.by}: {run.score}.", "bold"))
        for each in run.score.advice():
            results.print(plain(f"  {each}"))
    return _with_reports(gated(run, least), run, {"markdown": markdown})


def _with_reports(status: ExitStatus, run: IntentRun, files: dict[str, Path | None]) -> ExitStatus:
    """Write each report, even if another fails, and return the command's status."""
    for form, path in files.items():
        try:
            if path and form == "junit":
                write_atomically(path, output.as_junit(run.entry, run.results))
            elif path:
                write_atomically(path, output.score_markdown(run.entry, run.score))
        except WriteError as error:
            messages.print(plain(error, "red"))
            status = ExitStatus.NOT_WRITTEN
    return status


def run_file(
    path: Path, chosen: Chosen, least: float | None, files: dict[str, Path | None], *, as_json: bool
) -> ExitStatus:
    """`voicelab run FILE`. Without a gate, an ambiguous utterance fails it too."""
    run, log = chosen.run(path, reports=files.values()), chosen.log or USUAL_LOG
    counts = tally(run.results)
    if as_json:
        facts = {"test_set_id": run.entry.test_set_id, "run_id": run.entry.run_id, "log": str(log)}
        rows = [each._asdict() for each in run.results]
        print_json(facts | {"counts": counts, "score": run.score.value, "utterances": rows})
    else:
        print_results(sorted(run.results, key=lambda each: each.outcome == "pass"))
        totals = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())
        results.print(plain(f"{run.entry.test_set_id}: {totals}", "bold"))
        results.print(plain(f"Score: {run.score}.\nLogged in: {log}"))
    has_failed = least is None and counts["fail"] + counts["ambiguous"]
    return _with_reports(ExitStatus.FAILED if has_failed else gated(run, least), run, files)


def run_as_original(
    path: Path, chosen: Chosen, least: float | None, *, as_json: bool
) -> ExitStatus:
    """`--test-set`, with the Memoriant tool's report and statuses: 1 is a bad set."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path.")
    try:
        test_set = load_set(path)
    except FileError as error:
        print_problems(error.problems)
        return ExitStatus.FAILED
    run = chosen.run(path, loaded=test_set)
    if as_json:
        print_json(output.original_json(run.entry, run.results))
    else:
        print(plain(output.original_text(run.entry, run.results)), file=results.file, flush=True)
    return ExitStatus.PASSED if least is None else gated(run, least)
