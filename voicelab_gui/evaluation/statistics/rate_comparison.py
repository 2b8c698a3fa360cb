"""The verdict on two sets of calls. Comparisons, baselines and the ranking all use it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple, TypeVar

from voicelab_gui.evaluation.statistics.paired_difference import (
    ComparisonVerdict,
    PairedDifference,
    compute_rate_difference,
)
from voicelab_gui.evaluation.statistics.pass_rates import Tally

SIGNIFICANCE = 0.02
"""The test of the average takes up to 2.5%, and the two together must stay within 5%."""

Key = TypeVar("Key")


def find_regressions(pairs: Mapping[Key, tuple[Tally, Tally]]) -> dict[Key, float]:
    """Return the scenarios that got worse, each with its corrected p-value.

    A scenario is left out of the correction if no split of its passes between the two runs could be
    significant (Tarone's rule). Scenarios that always pass therefore do not hide one that broke.
    """
    if all(after.rate >= before.rate for before, after in pairs.values()):
        return {}
    testable = {
        key: _p_value(*pair)
        for key, pair in pairs.items()
        if _p_value(*_worst_split(*pair)) <= SIGNIFICANCE
    }
    if min(testable.values(), default=1) > SIGNIFICANCE:
        return {}
    from scipy.stats import false_discovery_control

    corrected = zip(testable, false_discovery_control(list(testable.values())), strict=True)
    return {key: float(p_value) for key, p_value in corrected if p_value <= SIGNIFICANCE}


def _worst_split(before: Tally, after: Tally) -> tuple[Tally, Tally]:
    """Move as many of the passes as possible into the earlier run."""
    passes = before.passes + after.passes
    earlier = min(passes, before.calls)
    return Tally(earlier, before.calls), Tally(passes - earlier, after.calls)


@lru_cache(maxsize=10_000)
def _p_value(before: Tally, after: Tally) -> float:
    """Return the chance that the later run has this few of the passes, if the agents are equal."""
    from scipy.stats import hypergeom

    calls, passes = before.calls + after.calls, before.passes + after.passes
    return float(hypergeom.cdf(after.passes, calls, passes, after.calls))


class CallCounts(NamedTuple):
    """How one agent's calls of one scenario ended."""

    passes: int = 0
    fails: int = 0
    unjudged: int = 0
    """The calls that ended as `error` or `invalid`."""

    @property
    def judged(self) -> Tally:
        return Tally(self.passes, self.passes + self.fails)


class ScenarioPair(NamedTuple):
    """One agent's calls of one scenario, in the earlier run and in the later."""

    scenario: str
    agent: str
    before: CallCounts
    after: CallCounts

    @property
    def is_judged(self) -> bool:
        """Whether both runs have a call that passed or failed."""
        return bool(self.before.judged.calls and self.after.judged.calls)


@dataclass(frozen=True)
class RateComparison(PairedDifference):
    """The difference in the average pass rate, with a verdict that looks beyond the average."""

    average_verdict: ComparisonVerdict
    """What the average alone would say."""
    regressed: dict[ScenarioPair, float]
    """The scenarios that got worse by more than chance explains, with their p-values."""
    needs_judged_calls: bool
    """Whether the verdict is inconclusive because the unjudged calls could change it."""


def compare_rates(pairs: Sequence[ScenarioPair], margin: float) -> RateComparison | None:
    """Say whether the later calls are better or worse. Returns None if no scenario can be paired.

    The verdict is `worse` if the average fell or if any scenario regressed. It is `same` or
    `better` only if it would stay so however the unjudged calls had ended.
    """
    if not (tallies := pool_tallies(pairs)):
        return None
    average, regressed = compute_rate_difference(tallies, margin), _regressed(pairs)
    found = RateComparison(
        **vars(average),
        average_verdict=average.verdict,
        regressed=regressed,
        needs_judged_calls=False,
    )
    if regressed:
        return replace(found, verdict="worse", more_calls_needed=0, needs_more_scenarios=False)
    unjudged = sum(pair.before.unjudged + pair.after.unjudged for pair in pairs)
    if unjudged and average.verdict in ("same", "better"):
        extremes = (_with_unjudged_counted(pairs, favour) for favour in ("before", "after"))
        if any(
            (extreme := compare_rates(each, margin)) and extreme.verdict != average.verdict
            for each in extremes
        ):
            return replace(
                found, verdict="inconclusive", more_calls_needed=unjudged, needs_judged_calls=True
            )
    return found


def pool_tallies(pairs: Iterable[ScenarioPair]) -> list[tuple[Tally, Tally]]:
    """Return each scenario's judged calls in the two runs, added up over its agents."""
    pooled: dict[str, tuple[Tally, Tally]] = {}
    for pair in pairs:
        if pair.is_judged:
            before, after = pooled.get(pair.scenario, (Tally(0, 0), Tally(0, 0)))
            pooled[pair.scenario] = _sum(before, pair.before.judged), _sum(after, pair.after.judged)
    return list(pooled.values())


def _sum(first: Tally, second: Tally) -> Tally:
    return Tally(first.passes + second.passes, first.calls + second.calls)


def _regressed(pairs: Iterable[ScenarioPair]) -> dict[ScenarioPair, float]:
    return find_regressions(
        {pair: (pair.before.judged, pair.after.judged) for pair in pairs if pair.is_judged}
    )


def _with_unjudged_counted(
    pairs: Iterable[ScenarioPair], favour: Literal["before", "after"]
) -> list[ScenarioPair]:
    """Count the unjudged calls as passes in the favoured run, and as fails in the other."""

    def counted(counts: CallCounts, *, as_passes: bool) -> CallCounts:
        if as_passes:
            return CallCounts(counts.passes + counts.unjudged, counts.fails)
        return CallCounts(counts.passes, counts.fails + counts.unjudged)

    return [
        pair._replace(
            before=counted(pair.before, as_passes=favour == "before"),
            after=counted(pair.after, as_passes=favour == "after"),
        )
        for pair in pairs
    ]
