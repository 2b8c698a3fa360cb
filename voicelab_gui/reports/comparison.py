"""Is run B better or worse than run A?"""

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
_Sides = tuple[list[CallResult], list[CallResult]]


def compare_runs(
    a: RunFolder,
    b: RunFolder,
    margin: float = DEFAULT_MARGIN,
    agents: tuple[str | None, str | None] = (None, None),
) -> dict[str, Any]:
    """What --json prints. Raises InputError if the two have nothing to pair."""
    groups = [group_by_agent(run.load_results()) for run in (a, b)]
    names = _paired_agents(list(groups[0]), list(groups[1]), agents)
    sides = [(groups[0][first], groups[1][second]) for first, second in names]
    before, after = ([each for side in sides for each in side[which]] for which in (0, 1))
    _require_common({each.call.scenario for each in before}, {each.call.scenario for each in after})
    pairs = [pair for side in sides for pair in _scenario_pairs(*side)]
    pooled, shared = pool_tallies(pairs), {pair.scenario for pair in pairs if pair.is_judged}
    # Any unjudged call of B counts, as it does in `run`. One of A counts if B made its like.
    later = after if agents[1] else [each for group in groups[1].values() for each in group]
    unjudged = [
        sum(pair.before.unjudged for pair in pairs),
        sum(each.verdict.outcome in ("invalid", "error") for each in later),
    ]
    no_passes = _without_passes(pairs, later)
    warnings = list(_unlike(a, b, [each for each in after if each.call.scenario in shared]))
    if left_out := {each.call.scenario for each in (*before, *after)} - shared:
        warnings.append(f"Left out, for want of a verdict in both runs: {_some(sorted(left_out))}.")
    warnings += [
        f"{format_count(count, 'call')} of the {which} run ended as error or invalid, and did not count."
        for which, count in zip(("earlier", "later"), unjudged, strict=True)
        if count
    ]
    if no_passes:
        warnings.append(f"No call of {_some(no_passes)} passed in the later run.")
    paired = {(pair.scenario, pair.agent) for pair in pairs}
    new_failures = [
        each.call
        for each in later
        if each.verdict.outcome == "fail" and (each.call.scenario, each.call.agent) not in paired
    ]
    if new_failures:
        failing = sorted({f"{call.scenario} / {call.agent}" for call in new_failures})
        warnings.append(
            f"{format_count(len(new_failures), 'call')} failed with nothing in the earlier run to "
            f"compare with: {_some(failing)}. Fix them, or take a new baseline."
        )
    overall = _overall(pairs, margin, sum(unjudged))
    if lost := [run for run in (a, b) if not run.has_plan]:
        warnings += [f"{run.path.name}: {NO_PLAN_MESSAGE}" for run in lost]
        if overall["verdict"] != "worse":
            overall |= {"verdict": "inconclusive", "needs_judged_calls": True}
    return overall | {
        "scenarios": len(pooled),
        "pass_rates": [
            fmean(pair[which].rate for pair in pooled) if pooled else None for which in (0, 1)
        ],
        "unjudged": unjudged,
        "no_passes": no_passes,
        "unpaired_failures": len(new_failures),
        "broke": _turned(pairs, was=1),
        "mended": _turned(pairs, was=0),
        "latency_ms": _figure((before, after), _latency, margin),
        "cost_usd": _figure((before, after), _cost, margin),
        "warnings": warnings,
    }


def _scenario_pairs(before: list[CallResult], after: list[CallResult]) -> list[ScenarioPair]:
    """Pair the calls of one agent of each run, for the scenarios that both runs have."""
    old, new = (
        count_calls_by_scenario((each.call.scenario, each.verdict.outcome) for each in results)
        for results in (before, after)
    )
    agent = after[0].call.agent
    return [ScenarioPair(name, agent, old[name], new[name]) for name in old if name in new]


def _overall(pairs: list[ScenarioPair], margin: float, unjudged: int) -> dict[str, Any]:
    """Return the verdict, and the figures that it rests on."""
    if found := compare_rates(pairs, margin):
        regressed = [
            _change_in(pair) | {"p_value": p_value} for pair, p_value in found.regressed.items()
        ]
        return vars(found) | {"regressed": regressed}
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


def _without_passes(pairs: list[ScenarioPair], later: list[CallResult]) -> list[str]:
    """Name the later run's agents that passed no call.

    An agent that passed none in the earlier run either is left out, if another agent did pass.
    """
    agents = {each.call.agent for each in later}
    passing = {each.call.agent for each in later if each.verdict.outcome == "pass"}
    never_did = {pair.agent for pair in pairs} - {
        pair.agent for pair in pairs if pair.before.passes
    }
    return sorted(agents - passing - never_did if passing else agents)


def _paired_agents(
    first: list[str], second: list[str], named: tuple[str | None, str | None] = (None, None)
) -> list[tuple[str, str]]:
    for name, known in zip(named, (first, second), strict=True):
        if name and name not in known:
            raise InputError(
                f'That run has no agent called "{name}". {suggest_closest(name, known)}'
            )
    first, second = [named[0]] if named[0] else first, [named[1]] if named[1] else second
    if len(first) == len(second) == 1:
        return [(first[0], second[0])]
    if common := [(name, name) for name in first if name in second]:
        return common
    raise InputError(
        f"One run has {quote_names(first)} and the other {quote_names(second)}. "
        "Choose one of each: voicelab compare takes --agent-a and --agent-b."
    )


def require_comparable(baseline: RunFolder, planned: list[tuple[str, str]]) -> None:
    """Of each call's scenario and agent, before any is made. Raises InputError."""
    calls = baseline.info.calls
    _paired_agents(sorted({call.agent for call in calls}), sorted({agent for _, agent in planned}))
    _require_common({call.scenario for call in calls}, {scenario for scenario, _ in planned})


def _require_common(first: set[str], second: set[str]) -> None:
    if first.isdisjoint(second):
        raise InputError("The two have no scenario in common, so there is nothing to compare.")


def _turned(pairs: list[ScenarioPair], was: int) -> list[dict[str, Any]]:
    """The scenarios that went from always to never passing, or back."""
    return [
        _change_in(pair)
        for pair in pairs
        if pair.is_judged and (pair.before.judged.rate, pair.after.judged.rate) == (was, 1 - was)
    ]


def _change_in(pair: ScenarioPair) -> dict[str, Any]:
    return {
        "scenario": pair.scenario,
        "agent": pair.agent,
        "calls": (pair.before.judged.calls, pair.after.judged.calls),
        "passes": (pair.before.passes, pair.after.passes),
    }


def _latency(result: CallResult) -> float | None:
    waits = [reply.latency_ms for reply in find_replies(result.record)]
    return median(waits) if waits and not explain_unreliable_timing(result.record) else None


def _cost(result: CallResult) -> float | None:
    """The agent's own."""
    usage = [used for used in result.record.usage if used.role == "agent"]
    return total_cost(usage) if usage else None


def _figure(
    sides: _Sides, of: Callable[[CallResult], float | None], margin: float
) -> dict[str, Any] | None:
    values: list[dict[str, list[float]]] = [defaultdict(list), defaultdict(list)]
    for found, results in zip(values, sides, strict=True):
        for result in results:
            if result.verdict.outcome in ("pass", "fail") and (value := of(result)) is not None:
                found[result.call.scenario].append(value)
    old, new = values
    difference = compute_mean_difference(
        [(old[name], new[name]) for name in old if name in new], margin
    )
    return asdict(difference) if difference else None


def _unlike(a: RunFolder, b: RunFolder, paired: list[CallResult]) -> Iterator[str]:
    if a.info.mode != b.info.mode:
        yield f"One run is {a.info.mode} and the other {b.info.mode}."
    names = dict.fromkeys(each.call.axes.get("scenario", each.call.scenario) for each in paired)
    tests = a.info.scenario_definitions(), b.info.scenario_definitions()
    if changed := [name for name in names if tests[0].get(name) != tests[1].get(name)]:
        yield f"The tests differ between the runs: {_some(changed)}."
    for role, word in (("judge", "judges"), ("caller", "models for the caller")):
        if a.info.model_and_prompt(role) != b.info.model_and_prompt(role):
            yield f"The runs used different {word}."


def _some(names: list[str]) -> str:
    return quote_names(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
