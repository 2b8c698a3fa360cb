"""Decides whether run B differs from run A, from their results on the same scenarios.

Two confidence intervals are computed, and the reported interval spans both. The first is a paired t
interval, in which each scenario counts once, however often it was repeated. The second measures the
random variation between repeats of a scenario. It is needed because the first is too narrow when
there are few scenarios, or when they all happen to change by the same amount.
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
    """The mean change from run A to run B over the same scenarios, with its 95% interval."""

    verdict: ComparisonVerdict
    difference: float
    interval: Interval
    margin: float
    """The verdict is "same" if the whole interval is within this distance of zero."""
    more_calls_needed: int
    """The estimated number of extra calls, over both runs, that would give a conclusive verdict."""
    needs_more_scenarios: bool
    """Whether the verdict is inconclusive because scenarios disagree, so repeats help little."""


def compute_rate_difference(
    pairs: Sequence[tuple[Tally, Tally]], margin: float
) -> PairedDifference:
    """Compare the pass rates of two runs, given each scenario's pass and call counts in each run.

    `margin` is the largest change in pass rate that still counts as no change.
    """
    # The Agresti-Caffo method adds one pass and one fail. Here the scenarios share them equally.
    weight = 1 / len(pairs)
    centre = total_variance = 0.0
    for pair in pairs:
        for sign, (passes, calls) in zip((-1, 1), pair, strict=True):
            rate = (passes + weight) / (calls + 2 * weight)
            centre += sign * rate * weight
            total_variance += rate * (1 - rate) / (calls + 2 * weight) * weight**2
    half_width = Z_SCORE * sqrt(total_variance)
    return _decide(
        [b.rate - a.rate for a, b in pairs],
        (centre - half_width, centre + half_width),
        margin,
        sum(a.calls + b.calls for a, b in pairs),
        higher_is_better=True,
        bound=1,
    )


def compute_mean_difference(
    pairs: Sequence[tuple[Sequence[float], Sequence[float]]], relative_margin: float
) -> PairedDifference | None:
    """Compare two runs on a figure for which lower is better, such as latency or cost.

    Each pair holds one scenario's values in run A and in run B. `relative_margin` is the largest
    change that still counts as no change, as a share of run A's mean. Returns None if there are too
    few values to compare.
    """
    groups = [values for pair in pairs for values in pair]
    degrees_of_freedom = min(sum(len(pair[side]) - 1 for pair in pairs) for side in (0, 1))
    if len(pairs) < 2 and not degrees_of_freedom:
        return None
    changes = [fmean(b) - fmean(a) for a, b in pairs]
    total_variance = sum(variance(values) / len(values) for values in groups if len(values) > 1)
    half_width = 0.0
    if degrees_of_freedom:
        half_width = _compute_t_score(degrees_of_freedom) * sqrt(total_variance) / len(pairs)
    return _decide(
        changes,
        (fmean(changes) - half_width, fmean(changes) + half_width),
        relative_margin * fmean(fmean(a) for a, _ in pairs),
        sum(map(len, groups)),
        higher_is_better=False,
    )


def _decide(
    changes: list[float],
    within: Interval,
    margin: float,
    calls: int,
    *,
    higher_is_better: bool,
    bound: float = float("inf"),
) -> PairedDifference:
    """Decide whether run B is better, worse or the same, from its change in each scenario.

    B is better or worse if the confidence interval of the mean change leaves out zero. It is the
    same if the interval lies within `margin` of zero.

    `within` is that interval if only the repeats of a scenario vary. It is widened here, because
    scenarios also differ from each other. No end of it can be further from zero than `bound`.
    """
    mean = fmean(changes)
    count = len(changes)
    # These are half-widths of the interval between scenarios. With more data, t approaches Z.
    between = between_at_z = 0.0
    if count > 1:
        t_score = _compute_t_score(count - 1)
        between = t_score * stdev(changes) / sqrt(count)
        between_at_z = between * Z_SCORE / t_score
    low, high = min(mean - between, within[0]), max(mean + between, within[1])
    interval = max(-bound, low), min(bound, high)

    verdict: ComparisonVerdict = "inconclusive"
    if -margin <= low and high <= margin:
        verdict = "same"
    elif low > 0 or high < 0:
        verdict = "better" if (low > 0) == higher_is_better else "worse"
    if verdict != "inconclusive":
        return PairedDifference(verdict, mean, interval, margin, 0, needs_more_scenarios=False)

    # An interval narrows with the square root of the number of calls.
    half_width = max(between_at_z, mean - within[0], within[1] - mean)
    target = max(abs(mean), margin - abs(mean))
    more_calls = max(2 * count, ceil(calls * ((half_width / target) ** 2 - 1))) if target else calls
    needs_more_scenarios = between > within[1] - within[0]
    return PairedDifference(verdict, mean, interval, margin, more_calls, needs_more_scenarios)


def _compute_t_score(degrees_of_freedom: int) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, (1 + CONFIDENCE) / 2))
