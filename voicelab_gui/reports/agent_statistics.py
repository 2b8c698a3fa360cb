"""Computes each agent's pass rate in a run, and checks it against the suite's minimum."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from voicelab_gui.core.outcomes import Outcome
from voicelab_gui.evaluation.statistics.pass_rates import (
    choose_max_k,
    estimate_pass_at_k,
    estimate_pass_power_k,
    estimate_pass_rate,
)
from voicelab_gui.evaluation.statistics.rate_comparison import CallCounts
from voicelab_gui.store.run_folder import CallResult


def count_calls_by_scenario(results: Iterable[CallResult]) -> dict[str, CallCounts]:
    """Count each scenario's calls that passed, failed, or did neither (error or invalid)."""
    outcomes: dict[str, Counter[Outcome]] = defaultdict(Counter)
    for result in results:
        outcomes[result.call.scenario][result.verdict.outcome] += 1
    return {
        scenario: CallCounts(counts["pass"], counts["fail"], counts["invalid"] + counts["error"])
        for scenario, counts in outcomes.items()
    }


def group_by_agent(results: Iterable[CallResult]) -> dict[str, list[CallResult]]:
    """Group call results by the name of the agent that was called."""
    groups = defaultdict(list)
    for result in results:
        groups[result.call.agent].append(result)
    return groups


def compute_agent_statistics(results: Iterable[CallResult]) -> list[dict[str, Any]]:
    """Return the "statistics" list of a run's JSON summary, which has one entry per agent."""
    groups = group_by_agent(results)
    return [{"agent": agent, **_compute_pass_rates(calls)} for agent, calls in groups.items()]


def _compute_pass_rates(results: Sequence[CallResult]) -> dict[str, Any]:
    """Return one agent's pass-rate figures. Only calls that passed or failed are counted."""
    by_scenario = {
        scenario: counts.judged
        for scenario, counts in count_calls_by_scenario(results).items()
        if counts.judged.calls
    }
    tallies = list(by_scenario.values())
    rate, interval = estimate_pass_rate(tallies) if tallies else (None, None)
    k_values = range(1, choose_max_k(tallies) + 1)
    return {
        "judged": sum(tally.calls for tally in tallies),
        "pass_rate": rate,
        "interval": interval,
        "pass_at_k": [round(estimate_pass_at_k(k, tallies), 4) for k in k_values],
        "pass_power_k": [round(estimate_pass_power_k(k, tallies), 4) for k in k_values],
        "flaky": [scenario for scenario, tally in by_scenario.items() if tally.is_flaky],
    }


def apply_pass_rate_gate(
    statistics: list[dict[str, Any]], min_pass_rate: float | None
) -> dict[str, Any] | None:
    """Check each agent against `min_pass_rate`, and list the agents that fall below it.

    The result is the "gate" field of a run's JSON summary, or None if there is no minimum. An agent
    with no call that passed or failed is not listed.
    """
    if min_pass_rate is None:
        return None
    below = [
        figures["agent"]
        for figures in statistics
        if figures["judged"] and figures["pass_rate"] < min_pass_rate
    ]
    return {"min_pass_rate": min_pass_rate, "below": below}
