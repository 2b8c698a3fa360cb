"""A stored run, printed the same way by `run`, `demo` and `show`."""

import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from rich.text import Text

from voicelab_gui.cli.output import STYLES, messages, new_table, plain, print_table, results
from voicelab_gui.cli.transcript import entry_line, heard_line
from voicelab_gui.cli.verdicts import print_checks, print_comparison, print_rates
from voicelab_gui.core.events import Noted
from voicelab_gui.core.outcomes import ExitStatus, Verdict
from voicelab_gui.core.printable import printable_json
from voicelab_gui.core.problems import counted, short_path
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.reports.status import FailOn, run_status
from voicelab_gui.reports.summary import Overview, call_summaries
from voicelab_gui.store.locks import is_running
from voicelab_gui.store.runs import CallResult, RunFolder

_MOST_ROWS = 40


def print_run(
    run: RunFolder,
    *,
    as_json: bool,
    details: bool = False,
    comparison: dict[str, Any] | None = None,
    fail_on: FailOn = "inconclusive",
    strict: bool = False,
) -> ExitStatus:
    overview = Overview(run)
    summary = overview.totals | ({"comparison": comparison} if comparison else {})
    if as_json:
        if overview.checks.never_applied:
            print_checks(overview.checks, strict=strict, console=messages)
        _print_json(summary, call_summaries(run))
    else:
        _print_calls(run, overview.outcomes, details=details)
        _print_totals(run, summary, overview, strict=strict)
    return run_status(summary, fail_on, strict=strict)


def _print_json(summary: dict[str, Any], calls: Iterable[dict[str, Any]]) -> None:
    """One call at a time."""
    out, dump = results.file, printable_json
    out.write(dump(summary).removesuffix("\n}") + ',\n  "calls": [')
    for number, call in enumerate(calls):
        out.write(("," * bool(number) + "\n" + dump(call)).replace("\n", "\n    "))
    print("\n  ]\n}", file=out, flush=True)


def _print_calls(run: RunFolder, calls: list[CallResult], *, details: bool) -> None:
    for result in run.results() if details else ():
        call = result.call
        results.print(plain(f"\n{call.scenario} / {call.agent} #{call.repeat}", "bold"))
        _print_transcript(result.record)
        _print_scores(result.verdict)
    shown = calls if len(calls) <= _MOST_ROWS else [c for c in calls if c.verdict.outcome != "pass"]
    table = new_table("Outcome", "Scenario", "Agent", "#", "Reason")
    for result in shown[:_MOST_ROWS]:
        call, verdict = result.call, result.verdict
        words = map(plain, (call.scenario, call.agent, call.repeat, verdict.reason))
        table.add_row(plain(verdict.outcome, verdict.outcome), *words)
    if shown:
        print_table(table)
    if len(shown) > _MOST_ROWS:
        results.print(f"{len(shown) - _MOST_ROWS:,} more did not pass; --json lists them all.")
    if len(calls) == 1 and not details:
        _print_scores(run.result(calls[0].call).verdict)
        results.print()


def _print_totals(
    run: RunFolder, summary: dict[str, Any], overview: Overview, *, strict: bool
) -> None:
    cost_usd, counts = overview.cost_usd, summary["counts"].items()
    tally = (plain(f"{count:,} {outcome}", outcome if count else "") for outcome, count in counts)
    results.print(Text.assemble(plain(summary["name"], "bold"), ": ", Text(", ").join(tally)))
    print_checks(overview.checks, strict=strict)
    if retried := summary["retried_attempts"]:
        results.print(
            plain(
                f"Invalid and tried again: {counted(retried, 'more attempt')}, all kept.", "invalid"
            )
        )
    print_rates(summary)
    if comparison := summary.get("comparison"):
        print_comparison(comparison)
    for warning in (*how_it_went(run), *summary["problems"]):
        results.print(plain(warning, "warning"))
    results.print("Model cost:", "unknown" if cost_usd is None else f"${cost_usd:.4f}")
    results.print(
        plain(f"{'Read from' if run.is_read_only else 'Stored in'}: {short_path(run.path)}")
    )
    if len(calls := run.info.calls) == 1:
        for speaker, track in run.result(calls[0]).record.tracks.items():
            results.print(plain(f"Recording of the {speaker}: {short_path(track)}"))


def how_it_went(run: RunFolder) -> Iterator[str]:
    info = run.info
    yield from info.notes
    if info.stopped:
        yield f"Stopped early: {info.stopped}"
    if info.can_be_resumed and not is_running(run.path):
        count = run.unfinished()
        left = f"{counted(count, 'call')} to go." if count else ""
        if info.counts is None:
            left = f"It was cut off. {left}".strip()
        command = f"voicelab run {shlex.quote(short_path(run.path))} --resume"
        yield f"{left} To finish the run: {command}" + " --budget MORE" * (
            "--budget" in (info.stopped or "")
        )


def _print_transcript(record: CallRecord) -> None:
    for entry in record.in_order:
        results.print(entry_line(entry, timed=record.opening.timed))
        if isinstance(entry, Turn) and entry.misheard:
            results.print(heard_line(entry))
    for note in (event for event in record.events if isinstance(event, Noted)):
        results.print(plain(f"  {note.text}", "dim"))
    if record.ending:
        results.print(plain(f"  {record.ending.message}", "dim"))


def _print_scores(verdict: Verdict) -> None:
    for name, score in verdict.scores.items():
        status = score.status + (" (advisory)" if score.advisory else "")
        label = plain(f"  {status}", "dim" if score.advisory else STYLES.get(score.status, ""))
        results.print(Text.assemble(label, plain(f"  {name}: {score.reason}")))
