"""Each agent's pass rate in a run, and the gate that a suite may put on it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from voicelab_gui.core.outcomes import Outcome
from voicelab_gui.evaluation.statistics.pass_rates import (
    Tally,
    estimate_pass_at_k,
    estimate_pass_power_k,
    estimate_pass_rate,
)
from voicelab_gui.evaluation.statistics.rate_comparison import CallCounts
from voicelab_gui.store.run_folder import CallResult

_HIGHEST_K = 10


def count_calls_by_scenario(calls: Iterable[tuple[str, Outcome]]) -> dict[str, CallCounts]:
    """Count the outcomes of each scenario, from each call's scenario and outcome."""
    found: dict[str, Counter[Outcome]] = defaultdict(Counter)
    for scenario, outcome in calls:
        found[scenario][outcome] += 1
    return {
        scenario: CallCounts(its["pass"], its["fail"], its["invalid"] + its["error"])
        for scenario, its in found.items()
    }


def tally_results(results: Iterable[CallResult]) -> dict[str, Tally]:
    """By scenario. Only calls that passed or failed enter a pass rate."""
    counts = count_calls_by_scenario((each.call.scenario, each.verdict.outcome) for each in results)
    return {scenario: its.judged for scenario, its in counts.items() if its.judged.calls}


def group_by_agent(results: Iterable[CallResult]) -> dict[str, list[CallResult]]:
    groups = defaultdict(list)
    for result in results:
        groups[result.call.agent].append(result)
    return groups


def compute_agent_statistics(results: Iterable[CallResult]) -> list[dict[str, Any]]:
    return [{"agent": name, **_figures(its)} for name, its in group_by_agent(results).items()]


def _figures(results: Sequence[CallResult]) -> dict[str, Any]:
    scenarios = tally_results(results)
    counted = list(scenarios.values())
    rate, interval = estimate_pass_rate(counted) if counted else (None, None)
    ks = range(1, min(_HIGHEST_K, max((each.calls for each in counted), default=0)) + 1)
    return {
        "judged": sum(each.calls for each in counted),
        "pass_rate": rate,
        "interval": interval,
        "pass_at_k": [round(estimate_pass_at_k(k, counted), 4) for k in ks],
        "pass_power_k": [round(estimate_pass_power_k(k, counted), 4) for k in ks],
        "flaky": [name for name, each in scenarios.items() if 0 < each.passes < each.calls],
    }


def apply_pass_rate_gate(
    figures: list[dict[str, Any]], least: float | None
) -> dict[str, Any] | None:
    """Every agent must reach it. One with no judged call neither does nor fails to."""
    if least is None:
        return None
    rates = {each["agent"]: each["pass_rate"] for each in figures if each["judged"]}
    return {"min_pass_rate": least, "below": [name for name in rates if rates[name] < least]}
