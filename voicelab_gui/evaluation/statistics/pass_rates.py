"""Pass rates, where the repeats of one scenario are not independent of each other."""

from collections.abc import Sequence
from math import comb, sqrt
from statistics import NormalDist, fmean
from typing import NamedTuple

CONFIDENCE = 0.95
Z_SCORE = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


class Tally(NamedTuple):
    """One scenario's calls that passed or failed."""

    passes: int
    calls: int

    @property
    def rate(self) -> float:
        return self.passes / self.calls


def estimate_pass_rate(tallies: Sequence[Tally]) -> tuple[float, tuple[float, float]]:
    """With Wilson's interval, on as many independent calls as these are worth."""
    calls, count = sum(each.calls for each in tallies), len(tallies)
    rate, worth = sum(each.passes for each in tallies) / calls, float(calls)
    if count > 1 and rate in (0, 1):
        worth = count  # Nothing shows that a repeat could have come out otherwise.
    elif count > 1:
        spread = sum((each.passes - rate * each.calls) ** 2 for each in tallies)
        variance = spread * count / (count - 1) / calls**2
        worth = max(count, rate * (1 - rate) / max(variance, rate * (1 - rate) / calls))
    middle = (rate + Z_SCORE**2 / (2 * worth)) / (1 + Z_SCORE**2 / worth)
    half = (
        Z_SCORE
        * sqrt(rate * (1 - rate) / worth + Z_SCORE**2 / (4 * worth**2))
        / (1 + Z_SCORE**2 / worth)
    )
    return rate, (max(0.0, middle - half), min(1.0, middle + half))


def estimate_pass_at_k(k: int, tallies: Sequence[Tally]) -> float:
    """The chance that any of k calls passes. Scenarios with fewer calls are left out."""
    return fmean(1 - comb(n - c, k) / comb(n, k) for c, n in tallies if n >= k)


def estimate_pass_power_k(k: int, tallies: Sequence[Tally]) -> float:
    """The chance that all of k calls pass."""
    return fmean(comb(c, k) / comb(n, k) for c, n in tallies if n >= k)
