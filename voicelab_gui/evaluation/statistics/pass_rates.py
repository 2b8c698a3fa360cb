"""Estimates pass rates, allowing for the fact that repeats of one scenario are not independent."""

from collections.abc import Iterable, Sequence
from math import comb, sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

CONFIDENCE = 0.95
Z_SCORE = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
_MAX_REPORTED_K = 10


class Tally(NamedTuple):
    """One scenario's pass count and call count, leaving out calls that were errors or invalid."""

    passes: int
    calls: int

    @property
    def rate(self) -> float:
        return self.passes / self.calls

    @property
    def is_flaky(self) -> bool:
        """Whether some of the calls passed and some failed."""
        return 0 < self.passes < self.calls


def estimate_pass_rate(tallies: Sequence[Tally]) -> tuple[float, tuple[float, float]]:
    """Return the pass rate over all scenarios, and its 95% Wilson interval.

    The interval uses the effective sample size, which is lower than the number of calls when the
    repeats of a scenario tend to have the same outcome.
    """
    calls = sum(tally.calls for tally in tallies)
    rate = sum(tally.passes for tally in tallies) / calls
    scenarios = len(tallies)
    size = float(calls)
    if scenarios > 1 and rate in (0, 1):
        size = scenarios  # No repeat differed from another, so each scenario counts only once.
    elif scenarios > 1:
        squares = sum((tally.passes - rate * tally.calls) ** 2 for tally in tallies)
        variance = squares * scenarios / (scenarios - 1) / calls**2
        size = max(scenarios, rate * (1 - rate) / max(variance, rate * (1 - rate) / calls))
    denominator = 1 + Z_SCORE**2 / size
    centre = (rate + Z_SCORE**2 / (2 * size)) / denominator
    half_width = Z_SCORE * sqrt(rate * (1 - rate) / size + Z_SCORE**2 / (4 * size**2)) / denominator
    return rate, (max(0.0, centre - half_width), min(1.0, centre + half_width))


def choose_max_k(tallies: Iterable[Tally]) -> int:
    """Return the largest k to report in pass@k (any of k calls passes) and pass^k (all k pass).

    This is the highest number of calls in any one scenario, capped at `_MAX_REPORTED_K`. It is 0 if
    there are no calls.
    """
    return min(_MAX_REPORTED_K, max((tally.calls for tally in tallies), default=0))


def estimate_pass_at_k(k: int, tallies: Sequence[Tally]) -> float:
    """Return pass@k: the chance that at least one of k calls of a scenario passes.

    Scenarios with fewer than k calls are left out.
    """
    return fmean(
        1 - comb(calls - passes, k) / comb(calls, k) for passes, calls in tallies if calls >= k
    )


def estimate_pass_power_k(k: int, tallies: Sequence[Tally]) -> float:
    """Return pass^k: the chance that all of k calls of a scenario pass.

    Scenarios with fewer than k calls are left out.
    """
    return fmean(comb(passes, k) / comb(calls, k) for passes, calls in tallies if calls >= k)
