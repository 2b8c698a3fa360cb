"""Measures how often a language model that judges calls agrees with known correct answers."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voicelab_gui.evaluation.statistics.pass_rates import CONFIDENCE
from voicelab_gui.util.text import format_count

_POSTERIOR_DRAWS = 4000
# The prior adds this many labels, spread evenly over the confusion matrix. Without it, ten
# agreeing labels would give an interval of zero width.
_PRIOR_LABELS = 2


@dataclass(frozen=True)
class Agreement:
    """Statistics, such as Cohen's kappa, on how well a judge matches known correct answers."""

    labels: int
    """The number of labels that were compared."""
    accuracy: float
    """The share of labels that the judge agreed with."""
    baseline: float
    """The accuracy of always guessing the most common label."""
    kappa: float | None
    """Cohen's kappa, or None if all labels are the same, which makes kappa meaningless."""
    interval: tuple[float, float] | None
    """The 95% interval of `kappa`."""

    @property
    def description(self) -> str:
        return (
            f"The judge agrees with {self.accuracy:.0%} of {format_count(self.labels, 'label')}. "
            "A judge that always gave your most common label would agree with "
            f"{self.baseline:.0%}. "
            f"Cohen's κ: {self.kappa_text}."
        )

    @property
    def kappa_text(self) -> str:
        if self.kappa is None or self.interval is None:
            return "unknown"
        return "{:.2f} ({:.2f} to {:.2f})".format(self.kappa, *self.interval)


def compute_agreement(pairs: Sequence[tuple[Hashable, Hashable]]) -> Agreement:
    """Measure how well a judging model agrees with known correct answers.

    Each pair is (correct answer, the judge's answer). The uncertainty of Cohen's kappa is estimated
    by sampling the Dirichlet posterior of the confusion matrix.
    """
    kinds = sorted({value for pair in pairs for value in pair}, key=str)
    counts = Counter(pairs)
    table = np.array([[counts[label, answer] for answer in kinds] for label in kinds], float)
    shares = table / len(pairs)
    accuracy = round(float(shares.trace()), 4)
    baseline = round(float(shares.sum(1).max()), 4)
    if len({label for label, _ in pairs}) == 1:
        return Agreement(len(pairs), accuracy, baseline, None, None)
    draws = np.random.default_rng(0).dirichlet(
        table.ravel() + _PRIOR_LABELS / table.size, _POSTERIOR_DRAWS
    )
    kappa = float(_compute_kappa(shares))
    sampled_kappas = _compute_kappa(draws.reshape(-1, *table.shape))
    tail = (1 - CONFIDENCE) / 2
    low, high = map(float, np.quantile(sampled_kappas, [tail, 1 - tail]))
    interval = round(min(low, kappa), 4), round(max(high, kappa), 4)
    return Agreement(len(pairs), accuracy, baseline, round(kappa, 4), interval)


def _compute_kappa(shares: NDArray[np.float64]) -> NDArray[np.float64]:
    chance = (shares.sum(-1) * shares.sum(-2)).sum(-1)
    return np.asarray((shares.trace(axis1=-2, axis2=-1) - chance) / (1 - chance))
