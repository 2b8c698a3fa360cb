"""Finds the single scenarios whose pass rate fell by more than chance explains.

Each scenario gets Fisher's exact test, one-sided. The Benjamini-Hochberg procedure then corrects
for the number of scenarios. If two agents are equal, the chance that any scenario is reported is at
most `SIGNIFICANCE`.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import TypeVar

from voicelab_gui.evaluation.rates import Tally

SIGNIFICANCE = 0.02
"""The test of the average takes up to 2.5%, and the two together must stay within 5%."""

Key = TypeVar("Key")


def regressions(pairs: Mapping[Key, tuple[Tally, Tally]]) -> dict[Key, float]:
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
