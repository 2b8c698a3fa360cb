"""Measures how often a comparison says `worse`, for equal agents and for broken scenarios.

    python benchmarks/comparing.py [TRIALS]

Each figure is a share of simulated pairs of runs, which are drawn with a fixed seed.
"""

import sys
from itertools import product

import numpy as np

from voicelab_gui.evaluation.statistics.rate_comparison import (
    CallCounts,
    ScenarioPair,
    compare_rates,
)

SCENARIOS = (1, 2, 3, 5, 12, 30, 100, 300)
REPEATS = (1, 2, 3, 5, 10, 30)
# Each function returns one kind of agent's probability of passing in each scenario.
AGENTS = {
    "90% everywhere": lambda random, count: np.full(count, 0.9),
    "50% everywhere": lambda random, count: np.full(count, 0.5),
    "uneven": lambda random, count: random.beta(1.5, 0.5, count),
    "a fifth flaky": lambda random, count: np.where(random.random(count) < 0.2, 0.5, 1),
}


def is_worse(random: np.random.Generator, before: np.ndarray, after: np.ndarray, n: int) -> bool:
    """Simulate two runs of `n` repeats, and return whether the second is judged worse.

    `before` and `after` hold the probability of a pass in each scenario.
    """
    passes = zip(
        *(random.binomial(n, chances).tolist() for chances in (before, after)), strict=True
    )
    pairs = [
        ScenarioPair(str(number), "agent", CallCounts(a, n - a), CallCounts(b, n - b))
        for number, (a, b) in enumerate(passes)
    ]
    return compare_rates(pairs, 0.1).verdict == "worse"


def main() -> None:
    """Print the rate of false alarms, and then how often two broken scenarios are caught."""
    trials = int(sys.argv[1]) if sys.argv[1:] else 4000
    random = np.random.default_rng(2026)
    print(f"Equal agents called worse: the highest of {len(AGENTS)} kinds, {trials:,} trials each")
    print("scenarios", *(f"{repeats:>4}×" for repeats in REPEATS))
    for count in SCENARIOS:
        highest = dict.fromkeys(REPEATS, 0.0)
        for repeats, agent in product(REPEATS, AGENTS.values()):
            chances = (agent(random, count) for _ in range(trials))
            share = sum(is_worse(random, each, each, repeats) for each in chances) / trials
            highest[repeats] = max(highest[repeats], share)
        print(f"{count:>9}", *(f"{share:>5.1%}" for share in highest.values()), flush=True)

    print("Two of twelve scenarios go from always passing to never, and the rest are uneven")
    for repeats in REPEATS:
        rests = (AGENTS["uneven"](random, 10) for _ in range(trials))
        caught = sum(
            is_worse(random, np.r_[1, 1, rest], np.r_[0, 0, rest], repeats) for rest in rests
        )
        print(f"{repeats:>4} repeats: caught in {caught / trials:.1%}")


if __name__ == "__main__":
    main()
