"""How well a judge agrees with somebody else's labels."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from voicelab_gui.evaluation.statistics.pass_rates import CONFIDENCE
from voicelab_gui.util.text import format_count

_DRAWS = 4000
# Spread over the table, so that ten agreeing labels do not pass for certainty.
_IMAGINED_LABELS = 2


@dataclass(frozen=True)
class Agreement:
    labels: int
    accuracy: float
    baseline: float
    """The accuracy of always guessing the commonest label."""
    kappa: float | None
    """Cohen's. None if all the labels are alike, since it then says nothing of the judge."""
    interval: tuple[float, float] | None

    @property
    def description(self) -> str:
        return (
            f"It agrees with {self.accuracy:.0%} of {format_count(self.labels, 'label')}; always "
            f"guessing your commoner one would get {self.baseline:.0%}. "
            f"Cohen's κ: {self.kappa_text}."
        )

    @property
    def kappa_text(self) -> str:
        if self.kappa is None or self.interval is None:
            return "unknown"
        return "{:.2f} ({:.2f} to {:.2f})".format(self.kappa, *self.interval)


def compute_agreement(pairs: Sequence[tuple[Hashable, Hashable]]) -> Agreement:
    """Of (label, the judge's answer). The interval is from the table's Dirichlet posterior."""
    kinds = sorted({each for pair in pairs for each in pair}, key=str)
    counts = Counter(pairs)
    table = np.array([[counts[label, answer] for answer in kinds] for label in kinds], float)
    shares = table / len(pairs)
    plain = len(pairs), round(float(shares.trace()), 4), round(float(shares.sum(1).max()), 4)
    if len({label for label, _ in pairs}) == 1:
        return Agreement(*plain, None, None)
    draws = np.random.default_rng(0).dirichlet(
        table.ravel() + _IMAGINED_LABELS / table.size, _DRAWS
    )
    kappa, tail = float(_kappa(shares)), (1 - CONFIDENCE) / 2
    low, high = map(float, np.quantile(_kappa(draws.reshape(-1, *table.shape)), [tail, 1 - tail]))
    return Agreement(
        *plain, round(kappa, 4), (round(min(low, kappa), 4), round(max(high, kappa), 4))
    )


def _kappa(shares: NDArray[np.float64]) -> NDArray[np.float64]:
    chance = (shares.sum(-1) * shares.sum(-2)).sum(-1)
    return np.asarray((shares.trace(axis1=-2, axis2=-1) - chance) / (1 - chance))
