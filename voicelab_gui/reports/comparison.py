"""Is run B better or worse than run A?"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict
from statistics import median
from typing import Any

from voicelab_gui.analysis.replies import replies
from voicelab_gui.analysis.timing import why_untrusted
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.problems import counted, quoted, suggest
from voicelab_gui.core.record import total_cost
from voicelab_gui.evaluation.difference import mean_difference, rate_difference
from voicelab_gui.reports.statistics import by_agent, tallies
from voicelab_gui.store.runs import CallResult, RunFolder

USUAL_MARGIN = 0.1
_Sides = tuple[list[CallResult], list[CallResult]]


def compare_runs(
    a: RunFolder,
    b: RunFolder,
    margin: float = USUAL_MARGIN,
    agents: tuple[str | None, str | None] = (None, None),
) -> dict[str, Any]:
    """What --json prints. Raises InputError if the two have nothing to pair."""
    groups = [by_agent(run.results()) for run in (a, b)]
    names = _paired_agents(list(groups[0]), list(groups[1]), agents)
    sides = [(groups[0][first], groups[1][second]) for first, second in names]
    before, after = ([each for side in sides for each in side[which]] for which in (0, 1))
    _require_common({each.call.scenario for each in before}, {each.call.scenario for each in after})
    old, new = tallies(before), tallies(after)
    shared = [name for name in old if name in new]
    left_out = {each.call.scenario for each in (*before, *after)} - set(shared)
    unjudged = sum(each.verdict.outcome in ("invalid", "error") for each in (*before, *after))
    warnings = list(_unlike(a, b, [each for each in after if each.call.scenario in shared]))
    if left_out:
        warnings.append(f"Left out, for want of a verdict in both runs: {_some(sorted(left_out))}.")
    if unjudged:
        warnings.append(
            f"{counted(unjudged, 'call')} ended as error or invalid, and did not count."
        )
    overall = {"verdict": "inconclusive", "difference": 0.0, "interval": (-1.0, 1.0)}
    overall |= {"margin": margin, "more_calls_needed": unjudged, "needs_more_scenarios": False}
    if shared:
        overall = asdict(rate_difference([(old[name], new[name]) for name in shared], margin))
    return overall | {
        "scenarios": len(shared),
        "pass_rates": [
            sum(side[name].rate for name in shared) / len(shared) if shared else None
            for side in (old, new)
        ],
        "broke": list(_turned(sides, was=1)),
        "mended": list(_turned(sides, was=0)),
        "latency_ms": _figure((before, after), _latency, margin),
        "cost_usd": _figure((before, after), _cost, margin),
        "warnings": warnings,
    }


def _paired_agents(
    first: list[str], second: list[str], named: tuple[str | None, str | None] = (None, None)
) -> list[tuple[str, str]]:
    for name, known in zip(named, (first, second), strict=True):
        if name and name not in known:
            raise InputError(f'That run has no agent called "{name}". {suggest(name, known)}')
    first, second = [named[0]] if named[0] else first, [named[1]] if named[1] else second
    if len(first) == len(second) == 1:
        return [(first[0], second[0])]
    if common := [(name, name) for name in first if name in second]:
        return common
    raise InputError(
        f"One run has {quoted(first)} and the other {quoted(second)}. "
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


def _turned(sides: list[_Sides], was: int) -> Iterator[dict[str, Any]]:
    """The scenarios that went from always to never passing, or back."""
    for before, after in sides:
        old, new = tallies(before), tallies(after)
        for name in old:
            if name in new and (old[name].rate, new[name].rate) == (was, 1 - was):
                calls = old[name].calls, new[name].calls
                yield {"scenario": name, "agent": after[0].call.agent, "calls": calls}


def _latency(result: CallResult) -> float | None:
    waits = [reply.latency_ms for reply in replies(result.record)]
    return median(waits) if waits and not why_untrusted(result.record) else None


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
    difference = mean_difference([(old[name], new[name]) for name in old if name in new], margin)
    return asdict(difference) if difference else None


def _unlike(a: RunFolder, b: RunFolder, paired: list[CallResult]) -> Iterator[str]:
    if a.info.mode != b.info.mode:
        yield f"One run is {a.info.mode} and the other {b.info.mode}."
    names = dict.fromkeys(each.call.axes.get("scenario", each.call.scenario) for each in paired)
    tests = a.info.tests(), b.info.tests()
    if changed := [name for name in names if tests[0].get(name) != tests[1].get(name)]:
        yield f"The tests differ between the runs: {_some(changed)}."
    for role, word in (("judge", "judges"), ("caller", "models for the caller")):
        if a.info.model(role) != b.info.model(role):
            yield f"The runs used different {word}."


def _some(names: list[str]) -> str:
    return quoted(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
