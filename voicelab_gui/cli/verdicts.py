"""Pass rates, checks, gates and comparisons in words."""

from typing import Any

from rich.console import Console

from voicelab_gui.cli.output import plain, results
from voicelab_gui.core.problems import quoted
from voicelab_gui.reports.checks import CheckSummary
from voicelab_gui.reports.words import comparison_lines

_MAX_LISTED_CHECKS = 20


def print_rates(summary: dict[str, Any]) -> None:
    for agent in (each for each in summary["statistics"] if each["judged"] > 1):
        (low, high), k = agent["interval"], len(agent["pass_at_k"])
        line = f"{agent['agent']}: {agent['pass_rate']:.0%} pass ({low:.0%} to {high:.0%})"
        if k > 1:
            line += (
                f"; pass@{k} {agent['pass_at_k'][-1]:.0%}, pass^{k} {agent['pass_power_k'][-1]:.0%}"
            )
        results.print(plain(line))
        if flaky := agent["flaky"]:
            more = f" and {len(flaky) - 5:,} more" if len(flaky) > 5 else ""
            results.print(plain(f"  Flaky: {quoted(flaky[:5])}{more}", "warning"))
    if gate := summary["gate"]:
        who = quoted(gate["below"]) if gate["below"] else "No agent"
        line = f"{who} fell below the gate of {100 * gate['min_pass_rate']:g}%."
        results.print(plain(line, "fail" if gate["below"] else "pass"))


def print_checks(checks: CheckSummary, *, strict: bool, console: Console = results) -> None:
    """Print how many checks ran, and name those that applied in no call."""
    console.print(plain(checks))
    for check in checks.never_applied[:_MAX_LISTED_CHECKS]:
        console.print(plain(check.message(strict=strict), check.severity(strict=strict)))
    if (more := len(checks.never_applied) - _MAX_LISTED_CHECKS) > 0:
        console.print(f"{more:,} more applied in no call; --json lists them all.")


def print_comparison(comparison: dict[str, Any]) -> None:
    for line, tone in comparison_lines(comparison):
        results.print(plain(line, tone))
