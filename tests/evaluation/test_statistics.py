import json
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicelab_gui.evaluation.statistics.paired_difference import (
    compute_mean_difference,
    compute_rate_difference,
)
from voicelab_gui.evaluation.statistics.pass_rates import (
    Tally,
    estimate_pass_at_k,
    estimate_pass_power_k,
    estimate_pass_rate,
)

TALLY = st.integers(1, 20).flatmap(lambda n: st.builds(Tally, st.integers(0, n), st.just(n)))


def verdicts(chances, repeats):
    """Return the share of each verdict in 1,000 pairs of runs, given each run's pass chances."""
    random, found = np.random.default_rng(2026), Counter()
    for _ in range(1000):
        a, b = (
            [Tally(int(n), repeats) for n in random.binomial(repeats, each)]
            for each in chances(random)
        )
        found[compute_rate_difference(list(zip(a, b, strict=True)), 0.1).verdict] += 0.001
    return found


@pytest.mark.parametrize("repeats", [1, 5, 20])
@pytest.mark.parametrize("scenarios", [1, 5, 30])
def test_equal_agents_are_called_worse_at_most_one_time_in_twenty(scenarios, repeats):
    agents = {
        "even": lambda random: [np.full(scenarios, 0.9)] * 2,
        "a coin": lambda random: [np.full(scenarios, 0.5)] * 2,
        "uneven": lambda random: [random.beta(1.5, 0.5, scenarios)] * 2,
    }
    if scenarios > 5:  # Each run has its own good and bad scenarios, so repeats go together.
        agents["clustered"] = lambda random: random.beta(1.5, 0.5, (2, scenarios))
    shares = {name: verdicts(chances, repeats)["worse"] for name, chances in agents.items()}
    assert max(shares.values()) <= 0.05


def test_a_drop_from_90_to_70_is_caught_with_30_scenarios_of_5():
    caught = verdicts(lambda random: [np.full(30, 0.9), np.full(30, 0.7)], 5)["worse"]
    assert caught >= 0.95


@given(st.lists(st.tuples(TALLY, TALLY), min_size=1, max_size=12))
def test_swapping_the_runs_mirrors_the_answer(pairs):
    one, other = (
        compute_rate_difference(pairs, 0.1),
        compute_rate_difference([each[::-1] for each in pairs], 0.1),
    )
    assert one.interval[0] <= one.difference <= one.interval[1]
    assert one.interval == pytest.approx((-other.interval[1], -other.interval[0]))
    assert (one.verdict == "worse") == (other.verdict == "better")
    assert (one.more_calls_needed > 0) == (one.verdict == "inconclusive")


def test_the_estimated_number_of_extra_calls_gives_a_conclusive_verdict():
    few = compute_rate_difference([(Tally(9, 10), Tally(7, 10))], 0.1)
    times = 1 + few.more_calls_needed // 20 + 1
    assert (
        compute_rate_difference(
            [(Tally(9 * times, 10 * times), Tally(7 * times, 10 * times))], 0.1
        ).verdict
        == "worse"
    )


def test_repeats_that_go_together_count_for_less():
    mixed, apart = [Tally(5, 10)] * 10, [Tally(10, 10), Tally(0, 10)] * 5
    assert estimate_pass_rate(mixed)[1] == pytest.approx((0.404, 0.596), abs=0.001)
    assert estimate_pass_rate(apart)[1] == pytest.approx((0.237, 0.763), abs=0.001)


def test_a_rise_in_latency_or_cost_is_worse():
    before = [1000, 1010, 990, 1005]
    for shift, verdict in ((500, "worse"), (-500, "better"), (20, "same")):
        assert (
            compute_mean_difference([(before, [each + shift for each in before])], 0.1).verdict
            == verdict
        )
    assert compute_mean_difference([([1], [9])], 0.1) is None


def test_tau_bench_rewards_give_its_published_pass_k_figures(shared):
    rewards = defaultdict(list)
    for file in (shared / "data/tau-bench").glob("*.json"):
        for trial in json.loads(file.read_bytes()):
            rewards[trial["task_id"]].append(trial["reward"] == 1)
    tallies = [Tally(sum(each), len(each)) for each in rewards.values()]
    assert [round(estimate_pass_power_k(k, tallies), 4) for k in range(1, 5)] == [
        0.5,
        0.4359,
        0.4038,
        0.3846,
    ]
    assert [round(estimate_pass_at_k(k, tallies), 4) for k in range(1, 5)] == [
        0.5,
        0.5641,
        0.5962,
        0.6154,
    ]
