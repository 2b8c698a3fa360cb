"""What `voicelab intents evidence` prints."""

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

_MOST_ROWS = 40


def load_log_entries(evidence: EvidenceLog) -> list[EvidenceEntry]:
    if not (entries := evidence.read_entries()):
        raise InputError(f"There is no run in {evidence.path}. Run a test set, or give --log.")
    if lines := evidence.damaged_lines:
        text = f"{evidence.path}: passed over {len(lines):,} damaged, first at line {lines[0]}."
        stderr_console.print(safe_text(text, "warning"))
    return entries


def find_log_entry(entries: list[EvidenceEntry], name: str) -> EvidenceEntry:
    for number, each in enumerate(entries, 1):
        if name in (str(number), each.run_id):
            return each
    raise InputError(f'There is no run "{name}". voicelab intents evidence lists them.')


def print_utterance_table(shown: Sequence[UtteranceResult]) -> None:
    table = new_table("Outcome", "Said", "Expected", "Given", "Confidence")
    for each in shown[:_MOST_ROWS]:
        said = each.text + (f" → {each.heard} ({each.line})" if each.heard is not None else "")
        sure = "" if each.confidence is None else f"{each.confidence:.2f}"
        cells = map(safe_text, (said, each.expected, each.predicted or each.details, sure))
        table.add_row(safe_text(each.outcome, each.outcome), *cells)
    if shown:
        print_table(table)
    if len(shown) > _MOST_ROWS:
        stdout_console.print(f"{len(shown) - _MOST_ROWS:,} more; --json lists them all.")


def print_logged_runs(
    evidence: EvidenceLog,
    test_set: str,
    classifier: str,
    since: datetime | None,
    export: Path | None,
    *,
    as_json: bool,
) -> None:
    chosen = {
        number: each
        for number, each in enumerate(load_log_entries(evidence), 1)
        if test_set.casefold() in each.test_set_id.casefold()
        and classifier.casefold() in each.classifier_label.casefold()
        and (not since or each.timestamp >= since.astimezone())
    }
    trends = {
        name: history.describe_trend(own)
        for name, own in history.group_into_series([*chosen.values()]).items()
    }
    if export:
        write_atomically(export, format_entries_csv(chosen.values()))
    if as_json:
        rows = [
            {"number": n, **e.model_dump(mode="json"), "pass_rate": e.pass_rate}
            for n, e in chosen.items()
        ]
        print_json({"runs": rows, "trends": trends, "damaged_lines": evidence.damaged_lines})
        return
    table = new_table(
        "#",
        "When",
        "Test set",
        "Classifier",
        "Pass",
        "Fail",
        "Ambiguous",
        "Error",
        "Rate",
        "Score",
        "Note",
    )
    for number, each in list(chosen.items())[-_MOST_ROWS:]:
        rate = "" if each.pass_rate is None else f"{each.pass_rate:.1%}"
        which = (
            number,
            f"{each.timestamp.astimezone():%Y-%m-%d %H:%M}",
            each.test_set_id,
            each.classifier_label,
        )
        counts = (each.passes, each.fails, each.ambiguous, each.errors)
        table.add_row(
            *map(
                safe_text,
                (*which, *counts, rate, "" if each.score is None else each.score, each.note or ""),
            )
        )
    print_table(table)
    for name, trend in trends.items():
        stdout_console.print(safe_text(f"{name}: {trend}"))


def print_utterances(
    evidence: EvidenceLog, run: str, outcome: str | None, export: Path | None, *, as_json: bool
) -> None:
    found = evidence.read_results(find_log_entry(load_log_entries(evidence), run))
    shown = [each for each in found if outcome in (None, each.outcome)]
    if export:
        write_atomically(export, format_results_csv(shown))
    if as_json:
        print_json({"utterances": [each._asdict() for each in shown]})
    else:
        print_utterance_table(shown)


def print_intent_comparison(evidence: EvidenceLog, a: str, b: str, *, as_json: bool) -> ExitStatus:
    entries = load_log_entries(evidence)
    change = history.compare_results(
        *(evidence.read_results(find_log_entry(entries, name)) for name in (a, b))
    )
    lists = {name: [later for _, later in getattr(change, name)] for name in ("broke", "mended")}
    if as_json:
        facts = {"verdict": change.verdict, "shared": change.shared_count, "p": change.p_value}
        facts["errors"] = change.errors
        print_json(facts | {name: [each._asdict() for each in own] for name, own in lists.items()})
    else:
        print_utterance_table([*lists["broke"], *lists["mended"]])
        stdout_console.print(safe_text(change, "bold"))
    statuses = {"worse": ExitStatus.FAILED, "inconclusive": ExitStatus.NOT_JUDGED}
    return statuses.get(change.verdict, ExitStatus.PASSED)
