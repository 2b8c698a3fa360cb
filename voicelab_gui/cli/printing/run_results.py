"""A stored run, printed the same way by `run`, `demo` and `show`."""

import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from rich.console import Console
from rich.text import Text

from voicelab_gui.cli.printing.console import (
    STYLES,
    new_table,
    print_table,
    safe_text,
    stderr_console,
    stdout_console,
)
from voicelab_gui.cli.printing.transcript import format_heard_text, format_transcript_entry
from voicelab_gui.core.errors import ExitStatus
from voicelab_gui.core.events import Noted
from voicelab_gui.core.outcomes import Verdict
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.reports.comparison_text import format_comparison_lines
from voicelab_gui.reports.exit_status import FailOn, get_run_exit_status
from voicelab_gui.reports.json_summary import RunSummary, iter_call_summaries
from voicelab_gui.reports.metric_coverage import MetricCoverage
from voicelab_gui.store.locks import is_running
from voicelab_gui.store.run_folder import CallResult, RunFolder
from voicelab_gui.util.printable import format_printable_json
from voicelab_gui.util.text import format_count, quote_names, shorten_path

_MOST_ROWS = 40

_MAX_LISTED_CHECKS = 20


def print_pass_rates(summary: dict[str, Any]) -> None:
    for agent in (each for each in summary["statistics"] if each["judged"] > 1):
        (low, high), k = agent["interval"], len(agent["pass_at_k"])
        line = f"{agent['agent']}: {agent['pass_rate']:.0%} pass ({low:.0%} to {high:.0%})"
        if k > 1:
            line += (
                f"; pass@{k} {agent['pass_at_k'][-1]:.0%}, pass^{k} {agent['pass_power_k'][-1]:.0%}"
            )
        stdout_console.print(safe_text(line))
        if flaky := agent["flaky"]:
            more = f" and {len(flaky) - 5:,} more" if len(flaky) > 5 else ""
            stdout_console.print(safe_text(f"  Flaky: {quote_names(flaky[:5])}{more}", "warning"))
    if gate := summary["gate"]:
        who = quote_names(gate["below"]) if gate["below"] else "No agent"
        line = f"{who} fell below the gate of {100 * gate['min_pass_rate']:g}%."
        stdout_console.print(safe_text(line, "fail" if gate["below"] else "pass"))


def print_metric_summary(
    checks: MetricCoverage, *, strict: bool, console: Console = stdout_console
) -> None:
    """Print how many checks ran, and name those that applied in no call."""
    console.print(safe_text(checks))
    for check in checks.never_applied[:_MAX_LISTED_CHECKS]:
        console.print(safe_text(check.message(strict=strict), check.severity(strict=strict)))
    if (more := len(checks.never_applied) - _MAX_LISTED_CHECKS) > 0:
        console.print(f"{more:,} more applied in no call; --json lists them all.")


def print_comparison(comparison: dict[str, Any]) -> None:
    for line, tone in format_comparison_lines(comparison):
        stdout_console.print(safe_text(line, tone))


def print_run(
    run: RunFolder,
    *,
    as_json: bool,
    show_transcripts: bool = False,
    comparison: dict[str, Any] | None = None,
    fail_on: FailOn = "inconclusive",
    strict: bool = False,
) -> ExitStatus:
    overview = RunSummary(run)
    summary = overview.totals | ({"comparison": comparison} if comparison else {})
    if as_json:
        if overview.metric_coverage.never_applied:
            print_metric_summary(overview.metric_coverage, strict=strict, console=stderr_console)
        _print_json(summary, iter_call_summaries(run))
    else:
        _print_calls(run, overview.outcomes, details=show_transcripts)
        _print_totals(run, summary, overview, strict=strict)
    return get_run_exit_status(summary, fail_on, strict=strict)


def _print_json(summary: dict[str, Any], calls: Iterable[dict[str, Any]]) -> None:
    """One call at a time."""
    out, dump = stdout_console.file, format_printable_json
    out.write(dump(summary).removesuffix("\n}") + ',\n  "calls": [')
    for number, call in enumerate(calls):
        out.write(("," * bool(number) + "\n" + dump(call)).replace("\n", "\n    "))
    print("\n  ]\n}", file=out, flush=True)


def _print_calls(run: RunFolder, calls: list[CallResult], *, details: bool) -> None:
    for result in run.load_results() if details else ():
        call = result.call
        stdout_console.print(safe_text(f"\n{call.scenario} / {call.agent} #{call.repeat}", "bold"))
        _print_transcript(result.record)
        _print_scores(result.verdict)
    shown = calls if len(calls) <= _MOST_ROWS else [c for c in calls if c.verdict.outcome != "pass"]
    table = new_table("Outcome", "Scenario", "Agent", "#", "Reason")
    for result in shown[:_MOST_ROWS]:
        call, verdict = result.call, result.verdict
        words = map(safe_text, (call.scenario, call.agent, call.repeat, verdict.reason))
        table.add_row(safe_text(verdict.outcome, verdict.outcome), *words)
    if shown:
        print_table(table)
    if len(shown) > _MOST_ROWS:
        stdout_console.print(
            f"{len(shown) - _MOST_ROWS:,} more did not pass; --json lists them all."
        )
    if len(calls) == 1 and not details:
        _print_scores(run.load_result(calls[0].call).verdict)
        stdout_console.print()


def _print_totals(
    run: RunFolder, summary: dict[str, Any], overview: RunSummary, *, strict: bool
) -> None:
    cost_usd, counts = overview.cost_usd, summary["counts"].items()
    tally = (
        safe_text(f"{count:,} {outcome}", outcome if count else "") for outcome, count in counts
    )
    stdout_console.print(
        Text.assemble(safe_text(summary["name"], "bold"), ": ", Text(", ").join(tally))
    )
    print_metric_summary(overview.metric_coverage, strict=strict)
    if retried := summary["retried_attempts"]:
        stdout_console.print(
            safe_text(
                f"Invalid and tried again: {format_count(retried, 'more attempt')}, all kept.",
                "invalid",
            )
        )
    print_pass_rates(summary)
    if comparison := summary.get("comparison"):
        print_comparison(comparison)
    for warning in (*describe_run_warnings(run), *summary["problems"]):
        stdout_console.print(safe_text(warning, "warning"))
    stdout_console.print("Model cost:", "unknown" if cost_usd is None else f"${cost_usd:.4f}")
    stdout_console.print(
        safe_text(f"{'Read from' if run.is_read_only else 'Stored in'}: {shorten_path(run.path)}")
    )
    if len(calls := run.info.calls) == 1:
        for speaker, track in run.load_result(calls[0]).record.tracks.items():
            stdout_console.print(safe_text(f"Recording of the {speaker}: {shorten_path(track)}"))


def describe_run_warnings(run: RunFolder) -> Iterator[str]:
    info = run.info
    yield from info.notes
    if info.stopped:
        yield f"Stopped early: {info.stopped}"
    if info.can_be_resumed and not is_running(run.path):
        count = run.count_unfinished()
        left = f"{format_count(count, 'call')} to go." if count else ""
        if info.counts is None:
            left = f"It was cut off. {left}".strip()
        command = f"voicelab run {shlex.quote(shorten_path(run.path))} --resume"
        yield f"{left} To finish the run: {command}" + " --budget MORE" * (
            "--budget" in (info.stopped or "")
        )


def _print_transcript(record: CallRecord) -> None:
    for entry in record.turns_and_tool_calls:
        stdout_console.print(format_transcript_entry(entry, timed=record.start_event.timed))
        if isinstance(entry, Turn) and entry.is_misheard:
            stdout_console.print(format_heard_text(entry))
    for note in (event for event in record.events if isinstance(event, Noted)):
        stdout_console.print(safe_text(f"  {note.text}", "dim"))
    if record.end_event:
        stdout_console.print(safe_text(f"  {record.end_event.message}", "dim"))


def _print_scores(verdict: Verdict) -> None:
    for name, score in verdict.scores.items():
        status = score.status + (" (advisory)" if score.advisory else "")
        label = safe_text(f"  {status}", "dim" if score.advisory else STYLES.get(score.status, ""))
        stdout_console.print(Text.assemble(label, safe_text(f"  {name}: {score.reason}")))
