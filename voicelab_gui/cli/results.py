"""A stored run, printed the same way by `run`, `demo` and `show`."""

from typing import Any

from rich.text import Text

from voicelab_gui.cli.output import STYLES, new_table, plain, print_json, print_table, results
from voicelab_gui.cli.transcript import entry_line, heard_line
from voicelab_gui.cli.verdicts import print_comparison, print_rates, run_status
from voicelab_gui.core.events import Noted
from voicelab_gui.core.outcomes import ExitStatus
from voicelab_gui.core.problems import counted, short_path
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.reports.summary import run_summary
from voicelab_gui.store.runs import RunFolder

_MOST_ROWS = 40


def print_run(
    run: RunFolder,
    *,
    as_json: bool,
    details: bool = False,
    comparison: dict[str, Any] | None = None,
) -> ExitStatus:
    summary = run_summary(run) | ({"comparison": comparison} if comparison else {})
    if as_json:
        print_json(summary)
    else:
        _print_summary(run, summary, details=details)
    return run_status(summary)


def _print_summary(run: RunFolder, summary: dict[str, Any], *, details: bool) -> None:
    calls = summary["calls"]
    if details:
        for call, result in zip(calls, run.results(), strict=True):
            title = f"\n{call['scenario']} / {call['agent']} #{call['repeat']}"
            results.print(plain(title, "bold"))
            _print_transcript(result.record)
            _print_scores(call)
    shown = calls if len(calls) <= _MOST_ROWS else [c for c in calls if c["outcome"] != "pass"]
    table = new_table("Outcome", "Scenario", "Agent", "#", "Reason")
    for call in shown[:_MOST_ROWS]:
        names = (plain(call[key]) for key in ("scenario", "agent", "repeat", "reason"))
        table.add_row(plain(call["outcome"], call["outcome"]), *names)
    if shown:
        print_table(table)
    if len(shown) > _MOST_ROWS:
        results.print(f"{len(shown) - _MOST_ROWS:,} more did not pass; --json lists them all.")
    if len(calls) == 1 and not details:
        _print_scores(calls[0])
        results.print()

    counts = summary["counts"].items()
    tally = (plain(f"{count:,} {outcome}", outcome if count else "") for outcome, count in counts)
    results.print(Text.assemble(plain(summary["name"], "bold"), ": ", Text(", ").join(tally)))
    if retried := summary["retried_attempts"]:
        results.print(
            plain(
                f"Invalid and tried again: {counted(retried, 'more attempt')}, all kept.", "invalid"
            )
        )
    print_rates(summary)
    if comparison := summary.get("comparison"):
        print_comparison(comparison)
    if summary["stopped"]:
        results.print(plain(f"Stopped early: {summary['stopped']}", "warning"))
    for problem in summary["problems"]:
        results.print(plain(problem, "warning"))
    costs = [each["cost_usd"] for call in calls for each in (call, *call["earlier_attempts"])]
    results.print("Model cost:", "unknown" if None in costs else f"${sum(costs):.4f}")
    results.print(
        plain(f"{'Read from' if run.is_read_only else 'Stored in'}: {short_path(run.path)}")
    )
    for speaker, track in calls[0]["tracks"].items() if len(calls) == 1 else ():
        results.print(plain(f"Recording of the {speaker}: {short_path(run.path / track)}"))


def _print_transcript(record: CallRecord) -> None:
    for entry in record.in_order:
        results.print(entry_line(entry, timed=record.opening.timed))
        if isinstance(entry, Turn) and entry.misheard:
            results.print(heard_line(entry))
    for note in (event for event in record.events if isinstance(event, Noted)):
        results.print(plain(f"  {note.text}", "dim"))
    if record.ending:
        results.print(plain(f"  {record.ending.message}", "dim"))


def _print_scores(call: dict[str, Any]) -> None:
    for name, score in call["metrics"].items():
        status = score["status"] + (" (advisory)" if score["advisory"] else "")
        label = plain(
            f"  {status}", "dim" if score["advisory"] else STYLES.get(score["status"], "")
        )
        results.print(Text.assemble(label, plain(f"  {name}: {score['reason']}")))
