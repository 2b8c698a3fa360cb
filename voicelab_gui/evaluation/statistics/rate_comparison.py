"""Decides whether one set of calls is better or worse than another, from their pass rates.

Run comparisons, baselines and the ranking of agents all use this verdict.
"""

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
"""The false-alarm rate allowed for the tests of single scenarios.

The test of the average pass rate allows another 2.5%, and the total must stay within 5%.
"""

Key = TypeVar("Key")


def find_regressions(pairs: Mapping[Key, tuple[Tally, Tally]]) -> dict[Key, float]:
    """Return the scenarios whose pass rate fell significantly, each with its corrected p-value.

    Each scenario gets a one-sided Fisher's exact test. The Benjamini-Hochberg procedure then
    corrects for the number of scenarios tested. If the two agents are equally good, the chance that
    any scenario is returned is at most `SIGNIFICANCE`.

    The more scenarios are tested, the stricter the correction is. So a scenario is not tested if it
    could never show a significant drop, as when it always passes (Tarone's rule). Such scenarios
    would only make a real drop elsewhere harder to detect.
    """
    if all(after.rate >= before.rate for before, after in pairs.values()):
        return {}
    testable = {
        key: _compute_p_value(*pair)
        for key, pair in pairs.items()
        if _compute_p_value(*_find_worst_split(*pair)) <= SIGNIFICANCE
    }
    if min(testable.values(), default=1) > SIGNIFICANCE:
        return {}
    from scipy.stats import false_discovery_control

    corrected = zip(testable, false_discovery_control(list(testable.values())), strict=True)
    return {key: float(p_value) for key, p_value in corrected if p_value <= SIGNIFICANCE}


def _find_worst_split(before: Tally, after: Tally) -> tuple[Tally, Tally]:
    """Return the most extreme drop between two runs that has the same total number of passes.

    For example, passing 3 of 5 calls in each run becomes 5 of 5 and then 1 of 5. If even that drop
    is not statistically significant, the scenario need not be tested for a regression.
    """
    passes = before.passes + after.passes
    earlier = min(passes, before.calls)
    return Tally(earlier, before.calls), Tally(passes - earlier, after.calls)


@lru_cache(maxsize=10_000)
def _compute_p_value(before: Tally, after: Tally) -> float:
    """Return the one-sided p-value (Fisher's exact test) for a drop in passes between two runs."""
    from scipy.stats import hypergeom

    calls, passes = before.calls + after.calls, before.passes + after.passes
    return float(hypergeom.cdf(after.passes, calls, passes, after.calls))


class CallCounts(NamedTuple):
    """The outcome counts of one agent's calls in one scenario."""

    passes: int = 0
    fails: int = 0
    unjudged: int = 0
    """The number of calls that ended as `error` or `invalid`."""

    @property
    def judged(self) -> Tally:
        return Tally(self.passes, self.passes + self.fails)


class ScenarioPair(NamedTuple):
    """The outcome counts of one agent in one scenario, in both the earlier and the later run."""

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
    """The change in pass rate between two runs, and whether the later run is better or worse.

    A significant drop in a single scenario also makes the later run worse.
    """

    average_verdict: ComparisonVerdict
    """The verdict that the average pass rate alone would give."""
    regressed: dict[ScenarioPair, float]
    """The scenarios that got worse by more than chance explains, with their p-values."""
    needs_judged_calls: bool
    """Whether the verdict is inconclusive because the unjudged calls could change it."""


def compare_rates(pairs: Sequence[ScenarioPair], margin: float) -> RateComparison | None:
    """Say whether the later run's pass rate is better or worse than the earlier run's.

    The verdict is `worse` if the pass rate fell significantly, either on average or in any one
    scenario. A verdict of `same` or `better` becomes `inconclusive` if it could change once the
    error and invalid calls are counted as passes or fails. Returns None if no scenario can be
    compared.
    """
    if not (tallies := pool_tallies(pairs)):
        return None
    average = compute_rate_difference(tallies, margin)
    regressed = _find_regressed_pairs(pairs)
    comparison = RateComparison(
        **vars(average),
        average_verdict=average.verdict,
        regressed=regressed,
        needs_judged_calls=False,
    )
    if regressed:
        return replace(comparison, verdict="worse", more_calls_needed=0, needs_more_scenarios=False)
    unjudged = sum(pair.before.unjudged + pair.after.unjudged for pair in pairs)
    if unjudged and average.verdict in ("same", "better"):
        extremes = (_count_unjudged_calls(pairs, favour) for favour in ("before", "after"))
        if any(
            (extreme := compare_rates(recounted, margin)) and extreme.verdict != average.verdict
            for recounted in extremes
        ):
            return replace(
                comparison,
                verdict="inconclusive",
                more_calls_needed=unjudged,
                needs_judged_calls=True,
            )
    return comparison


def pool_tallies(pairs: Iterable[ScenarioPair]) -> list[tuple[Tally, Tally]]:
    """Return each scenario's pass and fail totals in the two runs, added up over its agents."""
    pooled: dict[str, tuple[Tally, Tally]] = {}
    for pair in pairs:
        if pair.is_judged:
            before, after = pooled.get(pair.scenario, (Tally(0, 0), Tally(0, 0)))
            pooled[pair.scenario] = (
                _add_tallies(before, pair.before.judged),
                _add_tallies(after, pair.after.judged),
            )
    return list(pooled.values())


def _add_tallies(first: Tally, second: Tally) -> Tally:
    return Tally(first.passes + second.passes, first.calls + second.calls)


def _find_regressed_pairs(pairs: Iterable[ScenarioPair]) -> dict[ScenarioPair, float]:
    return find_regressions(
        {pair: (pair.before.judged, pair.after.judged) for pair in pairs if pair.is_judged}
    )


def _count_unjudged_calls(
    pairs: Iterable[ScenarioPair], favour: Literal["before", "after"]
) -> list[ScenarioPair]:
    """Count error and invalid calls as passes in one run, and as fails in the other.

    `favour` names the run that gets the passes. Comparing the new counts shows whether those calls
    could have changed the comparison's verdict.
    """

    def recount(counts: CallCounts, *, as_passes: bool) -> CallCounts:
        if as_passes:
            return CallCounts(counts.passes + counts.unjudged, counts.fails)
        return CallCounts(counts.passes, counts.fails + counts.unjudged)

    return [
        pair._replace(
            before=recount(pair.before, as_passes=favour == "before"),
            after=recount(pair.after, as_passes=favour == "after"),
        )
        for pair in pairs
    ]
