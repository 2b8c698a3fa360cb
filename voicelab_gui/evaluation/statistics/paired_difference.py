"""Whether B differs from A, from their results on the same scenarios.

The interval covers two others. One is a paired t interval, in which a scenario counts once however
often it was repeated. The other allows for luck within scenarios, which that one misses where they
are few, or happen to agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from statistics import fmean, stdev, variance
from typing import Literal

from voicelab_gui.evaluation.statistics.pass_rates import CONFIDENCE, Z_SCORE, Tally

ComparisonVerdict = Literal["better", "worse", "same", "inconclusive"]
Interval = tuple[float, float]


@dataclass(frozen=True)
class PairedDifference:
    verdict: ComparisonVerdict
    difference: float
    interval: Interval
    margin: float
    more_calls_needed: int
    """In both runs together, if the difference stays as it is."""
    needs_more_scenarios: bool
    """Whether the doubt is in how scenarios disagree, which repeats do little for."""


def compute_rate_difference(
    pairs: Sequence[tuple[Tally, Tally]], margin: float
) -> PairedDifference:
    # Agresti and Caffo's added pass and failure, shared out among the scenarios.
    added, middle, spread = 1 / len(pairs), 0.0, 0.0
    for pair in pairs:
        for sign, (passes, calls) in zip((-1, 1), pair, strict=True):
            rate = (passes + added) / (calls + 2 * added)
            middle += sign * rate * added
            spread += rate * (1 - rate) / (calls + 2 * added) * added**2
    within = middle - Z_SCORE * sqrt(spread), middle + Z_SCORE * sqrt(spread)
    calls = sum(a.calls + b.calls for a, b in pairs)
    return _decided(
        [b.rate - a.rate for a, b in pairs], within, margin, calls, higher=True, limit=1
    )


def compute_mean_difference(
    pairs: Sequence[tuple[Sequence[float], Sequence[float]]], share: float
) -> PairedDifference | None:
    """For a figure that is better low. The margin is `share` of A's. None with too few to tell."""
    groups = [values for pair in pairs for values in pair]
    freedom = min((sum(len(pair[side]) - 1 for pair in pairs) for side in (0, 1)), default=0)
    if len(pairs) < 2 and not freedom:
        return None
    steps = [fmean(b) - fmean(a) for a, b in pairs]
    spread = sum(variance(values) / len(values) for values in groups if len(values) > 1)
    half = _t(freedom) * sqrt(spread) / len(pairs) if freedom else 0
    margin = share * fmean(fmean(a) for a, _ in pairs)
    within = fmean(steps) - half, fmean(steps) + half
    return _decided(steps, within, margin, sum(map(len, groups)), higher=False)


def _decided(
    steps: list[float],
    within: Interval,
    margin: float,
    calls: int,
    *,
    higher: bool,
    limit: float = float("inf"),
) -> PairedDifference:
    step, count = fmean(steps), len(steps)
    between = _t(count - 1) * stdev(steps) / sqrt(count) if count > 1 else 0
    low, high = min(step - between, within[0]), max(step + between, within[1])
    verdict: ComparisonVerdict = "inconclusive"
    if -margin <= low and high <= margin:
        verdict = "same"
    elif low > 0 or high < 0:
        verdict = "better" if (low > 0) == higher else "worse"
    # An interval narrows with the root of the number of calls, and t falls to Z as it does.
    half = max(
        between * Z_SCORE / _t(count - 1) if count > 1 else 0, step - within[0], within[1] - step
    )
    room = max(abs(step), margin - abs(step))
    more = max(2 * count, ceil(calls * ((half / room) ** 2 - 1))) if room else calls
    is_open = verdict == "inconclusive"
    interval = max(-limit, low), min(limit, high)
    lacks_scenarios = is_open and between > within[1] - within[0]
    return PairedDifference(verdict, step, interval, margin, more * is_open, lacks_scenarios)


def _t(freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2))
