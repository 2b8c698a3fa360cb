"""Prints the results of a stored run, for commands such as `run`, `demo` and `show`."""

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

_MAX_ROWS = 40
_MAX_LISTED_METRICS = 20
_MAX_LISTED_FLAKY = 5


def print_metric_summary(
    coverage: MetricCoverage, *, strict: bool, console: Console = stdout_console
) -> None:
    """Print how many metrics were scored, and name each metric that did not apply to any call."""
    console.print(safe_text(coverage))
    for metric in coverage.never_applied[:_MAX_LISTED_METRICS]:
        console.print(safe_text(metric.message(strict=strict), metric.severity(strict=strict)))
    if (unlisted := len(coverage.never_applied) - _MAX_LISTED_METRICS) > 0:
        console.print(
            f"{format_count(unlisted, 'more metric')} did not apply to any call. "
            "Add --json to list them all."
        )


def print_comparison(comparison: dict[str, Any]) -> None:
    """Print the comparison of two runs on standard output."""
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
    """Print a run's calls and totals, as text or JSON, and return the run's exit status."""
    overview = RunSummary(run)
    summary = overview.totals | ({"comparison": comparison} if comparison else {})
    if as_json:
        if overview.metric_coverage.never_applied:
            print_metric_summary(overview.metric_coverage, strict=strict, console=stderr_console)
        _print_json(summary, iter_call_summaries(run))
    else:
        _print_calls(run, overview.outcomes, show_transcripts=show_transcripts)
        _print_totals(run, summary, overview, strict=strict)
    return get_run_exit_status(summary, fail_on, strict=strict)


def _print_json(summary: dict[str, Any], calls: Iterable[dict[str, Any]]) -> None:
    """Print a run's JSON one call at a time, so that a large run is never all in memory."""
    out = stdout_console.file
    out.write(format_printable_json(summary).removesuffix("\n}") + ',\n  "calls": [')
    for number, call in enumerate(calls):
        separator = ",\n" if number else "\n"
        out.write((separator + format_printable_json(call)).replace("\n", "\n    "))
    print("\n  ]\n}", file=out, flush=True)


def _print_calls(run: RunFolder, calls: list[CallResult], *, show_transcripts: bool) -> None:
    """Print a table of the calls. For a large run, it lists only calls that did not pass."""
    if show_transcripts:
        for result in run.load_results():
            call = result.call
            title = f"\n{call.scenario} / {call.agent} #{call.repeat}"
            stdout_console.print(safe_text(title, "bold"))
            _print_transcript(result.record)
            _print_scores(result.verdict)
    shown = calls
    if len(calls) > _MAX_ROWS:
        shown = [result for result in calls if result.verdict.outcome != "pass"]
    table = new_table("Outcome", "Scenario", "Agent", "Repeat", "Reason")
    for result in shown[:_MAX_ROWS]:
        call, verdict = result.call, result.verdict
        cells = map(safe_text, (call.scenario, call.agent, call.repeat, verdict.reason))
        table.add_row(safe_text(verdict.outcome, verdict.outcome), *cells)
    if shown:
        print_table(table)
    if len(shown) > _MAX_ROWS:
        stdout_console.print(
            f"{format_count(len(shown) - _MAX_ROWS, 'more call')} did not pass. "
            "Add --json to list them all."
        )
    if len(calls) == 1 and not show_transcripts:
        _print_scores(run.load_result(calls[0].call).verdict)
        stdout_console.print()


def _print_totals(
    run: RunFolder, summary: dict[str, Any], overview: RunSummary, *, strict: bool
) -> None:
    cost_usd = overview.cost_usd
    counts = summary["counts"].items()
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
                f"Invalid calls were retried, which took {format_count(retried, 'more attempt')}. "
                "Every attempt is stored.",
                "invalid",
            )
        )
    _print_pass_rates(summary)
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


def _print_pass_rates(summary: dict[str, Any]) -> None:
    """Print each agent's pass rate, and whether it reached the suite's required minimum.

    Flaky scenarios, which passed in some repeats and failed in others, are also listed.
    """
    for agent in summary["statistics"]:
        if agent["judged"] <= 1:
            continue
        low, high = agent["interval"]
        line = (
            f"{agent['agent']}: pass rate {agent['pass_rate']:.0%} "
            f"(95% confidence interval {low:.0%} to {high:.0%})"
        )
        if (k := len(agent["pass_at_k"])) > 1:
            line += (
                f"; pass@{k} {agent['pass_at_k'][-1]:.0%}, pass^{k} {agent['pass_power_k'][-1]:.0%}"
            )
        stdout_console.print(safe_text(line))
        if flaky := agent["flaky"]:
            names = quote_names(flaky[:_MAX_LISTED_FLAKY])
            if (unlisted := len(flaky) - _MAX_LISTED_FLAKY) > 0:
                names += f" and {unlisted:,} more"
            stdout_console.print(safe_text(f"  Flaky scenarios: {names}", "warning"))
    if gate := summary["gate"]:
        agents = quote_names(gate["below"]) if gate["below"] else "No agent"
        line = f"{agents} fell below the minimum pass rate of {100 * gate['min_pass_rate']:g}%."
        stdout_console.print(safe_text(line, "fail" if gate["below"] else "pass"))


def describe_run_warnings(run: RunFolder) -> Iterator[str]:
    """Yield the warnings to print with a run's results.

    The warnings are, in order: notes stored during the run (for example, that a worker process was
    lost), the reason why the run stopped early, and the command that resumes the run.
    """
    info = run.info
    yield from info.notes
    if info.stopped:
        yield f"Stopped early: {info.stopped}"
    if info.can_be_resumed and not is_running(run.path):
        sentences = ["The run was interrupted."] if info.counts is None else []
        if count := run.count_unfinished():
            sentences.append(f"The run has {format_count(count, 'unfinished call')}.")
        command = f"voicelab run {shlex.quote(shorten_path(run.path))} --resume"
        yield " ".join([*sentences, f"To finish the run: {command}"])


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
