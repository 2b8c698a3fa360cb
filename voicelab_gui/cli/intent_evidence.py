"""What `voicelab intents evidence` prints."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from voicelab_gui.cli.output import messages, new_table, plain, print_json, print_table, results
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.files import write_atomically
from voicelab_gui.core.outcomes import ExitStatus
from voicelab_gui.intents import history
from voicelab_gui.intents.evidence import Entry, Evidence, entries_csv, results_csv
from voicelab_gui.intents.results import Result

_MOST_ROWS = 40


def logged(evidence: Evidence) -> list[Entry]:
    if not (entries := evidence.entries()):
        raise InputError(f"There is no run in {evidence.log}. Run a test set, or give --log.")
    if lines := evidence.damaged:
        text = f"{evidence.log}: passed over {len(lines):,} damaged, first at line {lines[0]}."
        messages.print(plain(text, "warning"))
    return entries


def find_entry(entries: list[Entry], name: str) -> Entry:
    for number, each in enumerate(entries, 1):
        if name in (str(number), each.run_id):
            return each
    raise InputError(f'There is no run "{name}". voicelab intents evidence lists them.')


def print_results(shown: Sequence[Result]) -> None:
    table = new_table("Outcome", "Said", "Expected", "Given", "Confidence")
    for each in shown[:_MOST_ROWS]:
        said = each.text + (f" → {each.heard} ({each.line})" if each.heard is not None else "")
        sure = "" if each.confidence is None else f"{each.confidence:.2f}"
        cells = map(plain, (said, each.expected, each.predicted or each.details, sure))
        table.add_row(plain(each.outcome, each.outcome), *cells)
    if shown:
        print_table(table)
    if len(shown) > _MOST_ROWS:
        results.print(f"{len(shown) - _MOST_ROWS:,} more; --json lists them all.")


def print_entries(
    evidence: Evidence,
    test_set: str,
    classifier: str,
    since: datetime | None,
    export: Path | None,
    *,
    as_json: bool,
) -> None:
    chosen = {
        number: each
        for number, each in enumerate(logged(evidence), 1)
        if test_set.casefold() in each.test_set_id.casefold()
        and classifier.casefold() in each.by.casefold()
        and (not since or each.timestamp >= since.astimezone())
    }
    trends = {name: history.trend(own) for name, own in history.series([*chosen.values()]).items()}
    if export:
        write_atomically(export, entries_csv(chosen.values()))
    if as_json:
        rows = [
            {"number": n, **e.model_dump(mode="json"), "pass_rate": e.pass_rate}
            for n, e in chosen.items()
        ]
        print_json({"runs": rows, "trends": trends, "damaged_lines": evidence.damaged})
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
        which = (number, f"{each.timestamp.astimezone():%Y-%m-%d %H:%M}", each.test_set_id, each.by)
        counts = (each.passes, each.fails, each.ambiguous, each.errors)
        table.add_row(
            *map(
                plain,
                (*which, *counts, rate, "" if each.score is None else each.score, each.note or ""),
            )
        )
    print_table(table)
    for name, trend in trends.items():
        results.print(plain(f"{name}: {trend}"))


def print_utterances(
    evidence: Evidence, run: str, outcome: str | None, export: Path | None, *, as_json: bool
) -> None:
    found = evidence.results(find_entry(logged(evidence), run))
    shown = [each for each in found if outcome in (None, each.outcome)]
    if export:
        write_atomically(export, results_csv(shown))
    if as_json:
        print_json({"utterances": [each._asdict() for each in shown]})
    else:
        print_results(shown)


def print_change(evidence: Evidence, a: str, b: str, *, as_json: bool) -> ExitStatus:
    entries = logged(evidence)
    change = history.compare(*(evidence.results(find_entry(entries, name)) for name in (a, b)))
    lists = {name: [later for _, later in getattr(change, name)] for name in ("broke", "mended")}
    if as_json:
        facts = {"verdict": change.verdict, "shared": change.shared, "p": change.chance}
        facts["errors"] = change.errors
        print_json(facts | {name: [each._asdict() for each in own] for name, own in lists.items()})
    else:
        print_results([*lists["broke"], *lists["mended"]])
        results.print(plain(change, "bold"))
    statuses = {"worse": ExitStatus.FAILED, "inconclusive": ExitStatus.NOT_JUDGED}
    return statuses.get(change.verdict, ExitStatus.PASSED)
