"""Pass rates, gates and comparisons in words, and the exit statuses that follow from them."""

from typing import Any

from voicelab_gui.cli.output import plain, results
from voicelab_gui.core.outcomes import ExitStatus, exit_status
from voicelab_gui.core.problems import quoted
from voicelab_gui.reports.words import comparison_lines

_STATUSES = {"worse": ExitStatus.FAILED, "inconclusive": ExitStatus.NOT_JUDGED}


def comparison_status(comparison: dict[str, Any]) -> ExitStatus:
    return _STATUSES.get(comparison["verdict"], ExitStatus.PASSED)


def run_status(summary: dict[str, Any]) -> ExitStatus:
    """A gate decides in place of single failed calls. What was not judged still shows."""
    gate, comparison, counts = summary["gate"], summary.get("comparison"), summary["counts"]
    if not gate and not comparison:
        return exit_status(counts)
    against_baseline = comparison_status(comparison) if comparison else ExitStatus.PASSED
    if (gate and gate["below"]) or against_baseline == ExitStatus.FAILED:
        return ExitStatus.FAILED
    return ExitStatus.NOT_JUDGED if counts["invalid"] or counts["error"] else against_baseline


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


def print_comparison(comparison: dict[str, Any]) -> None:
    for line, tone in comparison_lines(comparison):
        results.print(plain(line, tone))
