"""Prints past runs of intent test sets, for the `voicelab intents evidence` command."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from voicelab_gui.cli.printing.console import (
    new_table,
    print_json,
    print_table,
    safe_text,
    stderr_console,
    stdout_console,
)
from voicelab_gui.core.errors import ExitStatus, InputError
from voicelab_gui.intents import history
from voicelab_gui.intents.evidence_log import (
    EvidenceEntry,
    EvidenceLog,
    format_entries_csv,
    format_results_csv,
)
from voicelab_gui.intents.results import UtteranceResult
from voicelab_gui.util.files import write_atomically
from voicelab_gui.util.text import format_count

_MAX_ROWS = 40


def load_log_entries(evidence: EvidenceLog) -> list[EvidenceEntry]:
    """Return the past intent test runs from the evidence log, the file that keeps their results.

    Prints a warning if some lines of the file are damaged. Raises InputError if it has no runs.
    """
    if not (entries := evidence.read_entries()):
        raise InputError(
            f"There is no run in {evidence.path}. "
            "Run a test set first, or use --log to read past runs from another file."
        )
    if lines := evidence.damaged_lines:
        warning = (
            f"Skipped {format_count(len(lines), 'damaged line')} in {evidence.path}, "
            f"starting at line {lines[0]}."
        )
        stderr_console.print(safe_text(warning, "warning"))
    return entries


def find_log_entry(entries: list[EvidenceEntry], number_or_id: str) -> EvidenceEntry:
    """Return the past intent test run that the user chose by its id or its number in the list.

    Numbers start at 1. Raises InputError if there is no such run.
    """
    for number, entry in enumerate(entries, 1):
        if number_or_id in (str(number), entry.run_id):
            return entry
    raise InputError(
        f'There is no run "{number_or_id}" in the log of past runs. '
        "To list the runs, use voicelab intents evidence."
    )


def print_utterance_table(results: Sequence[UtteranceResult]) -> None:
    """Print a table of utterances with their expected and predicted intents, up to a row limit."""
    table = new_table("Outcome", "Utterance", "Expected intent", "Predicted intent", "Confidence")
    for result in results[:_MAX_ROWS]:
        utterance = result.text
        if result.heard is not None:
            utterance += f" → {result.heard} ({result.line})"
        confidence = "" if result.confidence is None else f"{result.confidence:.2f}"
        cells = (utterance, result.expected, result.predicted or result.details, confidence)
        table.add_row(safe_text(result.outcome, result.outcome), *map(safe_text, cells))
    if results:
        print_table(table)
    if len(results) > _MAX_ROWS:
        stdout_console.print(
            f"The table leaves out {format_count(len(results) - _MAX_ROWS, 'more utterance')}. "
            "Add --json to list them all."
        )


def print_logged_runs(
    evidence: EvidenceLog,
    test_set: str,
    classifier: str,
    since: datetime | None,
    export: Path | None,
    *,
    as_json: bool,
) -> None:
    """Print the past intent test runs that match the filters, and the trend of their pass rates.

    If `export` is given, the runs are also written to that CSV file.
    """
    entries = {
        number: entry
        for number, entry in enumerate(load_log_entries(evidence), 1)
        if test_set.casefold() in entry.test_set_id.casefold()
        and classifier.casefold() in entry.classifier_label.casefold()
        and (not since or entry.timestamp >= since.astimezone())
    }
    trends = {
        name: history.describe_trend(series)
        for name, series in history.group_into_series([*entries.values()]).items()
    }
    if export:
        write_atomically(export, format_entries_csv(entries.values()))
    if as_json:
        rows = [
            {"number": number, **entry.model_dump(mode="json"), "pass_rate": entry.pass_rate}
            for number, entry in entries.items()
        ]
        print_json({"runs": rows, "trends": trends, "damaged_lines": evidence.damaged_lines})
        return
    table = new_table(
        "Run",
        "Date",
        "Test set",
        "Classifier",
        "Pass",
        "Fail",
        "Ambiguous",
        "Error",
        "Pass rate",
        "Score",
        "Note",
    )
    for number, entry in list(entries.items())[-_MAX_ROWS:]:
        cells = (
            number,
            f"{entry.timestamp.astimezone():%Y-%m-%d %H:%M}",
            entry.test_set_id,
            entry.classifier_label,
            entry.passes,
            entry.fails,
            entry.ambiguous,
            entry.errors,
            "" if entry.pass_rate is None else f"{entry.pass_rate:.1%}",
            "" if entry.score is None else entry.score,
            entry.note or "",
        )
        table.add_row(*map(safe_text, cells))
    print_table(table)
    for name, trend in trends.items():
        stdout_console.print(safe_text(f"{name}: {trend}"))


def print_utterances(
    evidence: EvidenceLog, run: str, outcome: str | None, export: Path | None, *, as_json: bool
) -> None:
    """Print the utterances of one logged run, or only the utterances that had `outcome`.

    If `export` is given, the utterances are also written to that CSV file.
    """
    entry = find_log_entry(load_log_entries(evidence), run)
    results = [
        result for result in evidence.read_results(entry) if outcome in (None, result.outcome)
    ]
    if export:
        write_atomically(export, format_results_csv(results))
    if as_json:
        print_json({"utterances": [result._asdict() for result in results]})
    else:
        print_utterance_table(results)


def print_intent_comparison(
    evidence: EvidenceLog, run_a: str, run_b: str, *, as_json: bool
) -> ExitStatus:
    """Print how past intent test run `run_b` differs from `run_a`, and return the exit status."""
    entries = load_log_entries(evidence)
    comparison = history.compare_results(
        evidence.read_results(find_log_entry(entries, run_a)),
        evidence.read_results(find_log_entry(entries, run_b)),
    )
    newly_failing = [later for _, later in comparison.broke]
    newly_passing = [later for _, later in comparison.mended]
    if as_json:
        print_json(
            {
                "verdict": comparison.verdict,
                "shared": comparison.shared_count,
                "p": comparison.p_value,
                "errors": comparison.errors,
                "broke": [result._asdict() for result in newly_failing],
                "mended": [result._asdict() for result in newly_passing],
            }
        )
    else:
        print_utterance_table([*newly_failing, *newly_passing])
        stdout_console.print(safe_text(comparison, "bold"))
    statuses = {"worse": ExitStatus.FAILED, "inconclusive": ExitStatus.NOT_JUDGED}
    return statuses.get(comparison.verdict, ExitStatus.PASSED)
