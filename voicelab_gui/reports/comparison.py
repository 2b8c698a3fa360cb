"""Compares two runs, to say whether the later one is better or worse than the earlier one."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict
from statistics import fmean, median
from typing import Any

from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.analysis.timing import explain_unreliable_timing
from voicelab_gui.core.cost import total_cost
from voicelab_gui.core.errors import InputError
from voicelab_gui.evaluation.statistics.paired_difference import compute_mean_difference
from voicelab_gui.evaluation.statistics.rate_comparison import (
    ScenarioPair,
    compare_rates,
    pool_tallies,
)
from voicelab_gui.reports.agent_statistics import count_calls_by_scenario, group_by_agent
from voicelab_gui.store.run_folder import NO_PLAN_MESSAGE, CallResult, RunFolder
from voicelab_gui.util.text import format_count, quote_names, suggest_closest

DEFAULT_MARGIN = 0.1
"""Two pass rates count as the same if they are shown to differ by no more than this."""
_MAX_QUOTED_NAMES = 5


def compare_runs(
    a: RunFolder,
    b: RunFolder,
    margin: float = DEFAULT_MARGIN,
    agents: tuple[str | None, str | None] = (None, None),
) -> dict[str, Any]:
    """Compare run `b` with the earlier run `a`, and return what `voicelab compare --json` prints.

    `agents` can name the agent to compare from each run. Raises InputError if the runs have no
    scenario in common, or if their agents cannot be paired.
    """
    groups_a, groups_b = group_by_agent(a.load_results()), group_by_agent(b.load_results())
    before: list[CallResult] = []
    after: list[CallResult] = []
    pairs: list[ScenarioPair] = []
    for agent_a, agent_b in _pair_agents(list(groups_a), list(groups_b), agents):
        before += groups_a[agent_a]
        after += groups_b[agent_b]
        pairs += _pair_scenarios(groups_a[agent_a], groups_b[agent_b])
    scenarios_a = {result.call.scenario for result in before}
    scenarios_b = {result.call.scenario for result in after}
    _require_common_scenario(scenarios_a, scenarios_b)
    pooled = pool_tallies(pairs)
    compared = {pair.scenario for pair in pairs if pair.is_judged}

    # Every unjudged call of the later run counts, as it does in `voicelab run`. An unjudged call of
    # the earlier run counts only if the later run has the same scenario and agent.
    later = after if agents[1] else [result for group in groups_b.values() for result in group]
    unjudged = [
        sum(pair.before.unjudged for pair in pairs),
        sum(result.verdict.outcome in ("invalid", "error") for result in later),
    ]
    no_passes = _find_agents_without_passes(pairs, later)
    paired = {(pair.scenario, pair.agent) for pair in pairs}
    unpaired_failures = [
        result.call
        for result in later
        if result.verdict.outcome == "fail"
        and (result.call.scenario, result.call.agent) not in paired
    ]

    compared_calls = [result for result in after if result.call.scenario in compared]
    warnings = list(_describe_setup_differences(a, b, compared_calls))
    if left_out := (scenarios_a | scenarios_b) - compared:
        warnings.append(
            "These scenarios were not compared, because at least one run has no passed or failed "
            f"call for them: {_quote_first_names(sorted(left_out))}."
        )
    warnings += [
        f"{format_count(count, 'call')} of the {which} run ended as error or invalid, "
        "and did not count."
        for which, count in zip(("earlier", "later"), unjudged, strict=True)
        if count
    ]
    if no_passes:
        warnings.append(f"No call to {_quote_first_names(no_passes)} passed in the later run.")
    if unpaired_failures:
        failing = sorted({f"{call.scenario} / {call.agent}" for call in unpaired_failures})
        warnings.append(
            f"{format_count(len(unpaired_failures), 'call')} failed with nothing in the earlier "
            f"run to compare with: {_quote_first_names(failing)}. Fix the failures, or make a new "
            "baseline."
        )
    overall = _decide_overall_verdict(pairs, margin, sum(unjudged))
    if incomplete := [run for run in (a, b) if not run.has_plan]:
        warnings += [f"{run.path.name}: {NO_PLAN_MESSAGE}" for run in incomplete]
        if overall["verdict"] != "worse":
            overall |= {"verdict": "inconclusive", "needs_judged_calls": True}
    return overall | {
        "scenarios": len(pooled),
        "pass_rates": [
            fmean(pair[side].rate for pair in pooled) if pooled else None for side in (0, 1)
        ],
        "unjudged": unjudged,
        "no_passes": no_passes,
        "unpaired_failures": len(unpaired_failures),
        "broke": _find_rate_changes(pairs, before=1, after=0),
        "mended": _find_rate_changes(pairs, before=0, after=1),
        "latency_ms": _compare_figure(before, after, _measure_median_latency, margin),
        "cost_usd": _compare_figure(before, after, _measure_agent_cost, margin),
        "warnings": warnings,
    }


def require_comparable(baseline: RunFolder, planned: list[tuple[str, str]]) -> None:
    """Raise InputError if a run that is about to start could not be compared with its baseline.

    `planned` holds the scenario and the agent of each call that the run will make.
    """
    calls = baseline.info.calls
    _pair_agents(sorted({call.agent for call in calls}), sorted({agent for _, agent in planned}))
    _require_common_scenario(
        {call.scenario for call in calls}, {scenario for scenario, _ in planned}
    )


def _require_common_scenario(first: set[str], second: set[str]) -> None:
    if first.isdisjoint(second):
        raise InputError("The two runs have no scenario in common, so there is nothing to compare.")


def _pair_agents(
    first: list[str], second: list[str], chosen: tuple[str | None, str | None] = (None, None)
) -> list[tuple[str, str]]:
    """Pair the agents of two runs by name. If each run has just one agent, pair those two."""
    for name, known in zip(chosen, (first, second), strict=True):
        if name and name not in known:
            raise InputError(
                f'That run has no agent called "{name}". {suggest_closest(name, known)}'
            )
    if chosen[0]:
        first = [chosen[0]]
    if chosen[1]:
        second = [chosen[1]]
    if len(first) == len(second) == 1:
        return [(first[0], second[0])]
    if common := [(name, name) for name in first if name in second]:
        return common
    raise InputError(
        f"The runs have no agent in common: one has {quote_names(first)} and the other has "
        f"{quote_names(second)}. Choose one agent from each run, using --agent-a and --agent-b "
        "with voicelab compare."
    )


def _pair_scenarios(before: list[CallResult], after: list[CallResult]) -> list[ScenarioPair]:
    """Pair the calls of one agent from each run, for the scenarios that both runs have."""
    old, new = count_calls_by_scenario(before), count_calls_by_scenario(after)
    agent = after[0].call.agent
    return [ScenarioPair(name, agent, old[name], new[name]) for name in old if name in new]


def _decide_overall_verdict(
    pairs: list[ScenarioPair], margin: float, unjudged: int
) -> dict[str, Any]:
    """Decide whether the later run's pass rate is better or worse than the earlier run's.

    Returns the verdict, which may be inconclusive, with figures such as the confidence interval.
    """
    if comparison := compare_rates(pairs, margin):
        regressed = [
            _serialise_pair(pair) | {"p_value": p_value}
            for pair, p_value in comparison.regressed.items()
        ]
        return vars(comparison) | {"regressed": regressed}
    return {
        "verdict": "inconclusive",
        "difference": 0.0,
        "interval": (-1.0, 1.0),
        "margin": margin,
        "more_calls_needed": unjudged,
        "needs_more_scenarios": False,
        "average_verdict": "inconclusive",
        "regressed": [],
        "needs_judged_calls": True,
    }


def _find_agents_without_passes(pairs: list[ScenarioPair], later: list[CallResult]) -> list[str]:
    """Return the names of the later run's agents that passed no call.

    An agent that passed no call in the earlier run either is left out, because it has not got
    worse. However, if no call at all passed in the later run, every agent is listed.
    """
    agents = {result.call.agent for result in later}
    passing = {result.call.agent for result in later if result.verdict.outcome == "pass"}
    passed_before = {pair.agent for pair in pairs if pair.before.passes}
    never_passed = {pair.agent for pair in pairs} - passed_before
    return sorted(agents - passing - never_passed if passing else agents)


def _find_rate_changes(pairs: list[ScenarioPair], before: int, after: int) -> list[dict[str, Any]]:
    """Return the scenarios whose pass rate went from `before` to `after`, such as from 1 to 0."""
    return [
        _serialise_pair(pair)
        for pair in pairs
        if pair.is_judged and (pair.before.judged.rate, pair.after.judged.rate) == (before, after)
    ]


def _serialise_pair(pair: ScenarioPair) -> dict[str, Any]:
    return {
        "scenario": pair.scenario,
        "agent": pair.agent,
        "calls": (pair.before.judged.calls, pair.after.judged.calls),
        "passes": (pair.before.passes, pair.after.passes),
    }


def _measure_median_latency(result: CallResult) -> float | None:
    latencies = [reply.latency_ms for reply in find_replies(result.record)]
    return median(latencies) if latencies and not explain_unreliable_timing(result.record) else None


def _measure_agent_cost(result: CallResult) -> float | None:
    usage = [request for request in result.record.usage if request.role == "agent"]
    return total_cost(usage) if usage else None


def _compare_figure(
    before: list[CallResult],
    after: list[CallResult],
    measure: Callable[[CallResult], float | None],
    margin: float,
) -> dict[str, Any] | None:
    """Compare two runs on a number, such as latency, that `measure` reads from each call.

    Only calls that passed or failed are used.
    """

    def group_by_scenario(results: list[CallResult]) -> dict[str, list[float]]:
        values = defaultdict(list)
        for result in results:
            is_judged = result.verdict.outcome in ("pass", "fail")
            if is_judged and (value := measure(result)) is not None:
                values[result.call.scenario].append(value)
        return values

    old, new = group_by_scenario(before), group_by_scenario(after)
    difference = compute_mean_difference(
        [(old[name], new[name]) for name in old if name in new], margin
    )
    return asdict(difference) if difference else None


def _describe_setup_differences(
    a: RunFolder, b: RunFolder, compared: list[CallResult]
) -> Iterator[str]:
    """Yield a warning for each difference, other than the agent, that could affect the result."""
    if a.info.mode != b.info.mode:
        yield f"The earlier run made {a.info.mode} calls, and the later run {b.info.mode} calls."
    names = dict.fromkeys(
        result.call.axes.get("scenario", result.call.scenario) for result in compared
    )
    old, new = a.info.scenario_definitions(), b.info.scenario_definitions()
    if changed := [name for name in names if old.get(name) != new.get(name)]:
        yield f"These scenarios differ between the runs: {_quote_first_names(changed)}."
    for role, models in (("judge", "judges"), ("caller", "models for the caller")):
        if a.info.model_and_prompt(role) != b.info.model_and_prompt(role):
            yield f"The runs used different {models}."


def _quote_first_names(names: list[str]) -> str:
    quoted = quote_names(names[:_MAX_QUOTED_NAMES])
    omitted = len(names) - _MAX_QUOTED_NAMES
    return f"{quoted} and {omitted:,} more" if omitted > 0 else quoted
