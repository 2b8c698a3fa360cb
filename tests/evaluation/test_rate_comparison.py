"""Tests the verdict on two sets of calls. benchmarks/comparing.py covers many more suite sizes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicelab_gui.evaluation.statistics.rate_comparison import (
    CallCounts,
    ScenarioPair,
    compare_rates,
)

ALWAYS, NEVER = CallCounts(10, 0), CallCounts(0, 10)
TEN_CALLS = st.integers(0, 10).map(lambda passes: CallCounts(passes, 10 - passes))


def compared(counts):
    pairs = [ScenarioPair(str(n), "bot", *each) for n, each in enumerate(counts)]
    return compare_rates(pairs, 0.1)


@pytest.mark.parametrize(("scenarios", "repeats"), [(1, 30), (12, 10), (30, 5), (300, 1), (60, 30)])
def test_equal_flaky_agents_are_called_worse_at_most_one_time_in_twenty(scenarios, repeats):
    random, trials, worse = np.random.default_rng(2026), 400, 0
    for _ in range(trials):
        chances = random.beta(1.5, 0.5, scenarios)
        runs = (random.binomial(repeats, chances).tolist() for _ in range(2))
        counts = ([CallCounts(passes, repeats - passes) for passes in run] for run in runs)
        worse += compared(zip(*counts, strict=True)).verdict == "worse"
    assert worse / trials <= 0.05


@given(st.lists(st.tuples(TEN_CALLS, TEN_CALLS), min_size=10, max_size=10))
def test_two_broken_scenarios_of_twelve_are_caught_whatever_the_others_do(others):
    found = compared([(ALWAYS, NEVER), (ALWAYS, NEVER), *others])
    assert found.verdict == "worse"
    assert {"0", "1"} <= {pair.scenario for pair in found.regressed}


@pytest.mark.parametrize("others", [(ALWAYS, ALWAYS), (NEVER, ALWAYS)], ids=["same", "better"])
def test_one_broken_scenario_decides_whatever_the_average_says(others):
    assert compared([others] * 299).verdict != "worse"
    assert compared([(ALWAYS, NEVER), *[others] * 299]).verdict == "worse"


@pytest.mark.parametrize("broken", [1, 6, 20])
def test_five_repeats_show_breakage_among_scenarios_that_always_pass(broken):
    always, never = CallCounts(5, 0), CallCounts(0, 5)
    found = compared([(always, never)] * broken + [(always, always)] * 280)
    assert len(found.regressed) == broken


def test_a_drop_that_is_likely_among_many_flaky_scenarios_is_not_reported():
    drop, flaky = (ALWAYS, CallCounts(4, 6)), (CallCounts(5, 5), CallCounts(5, 5))
    assert compared([drop]).regressed
    assert not compared([drop, *[flaky] * 30]).regressed


def test_the_verdict_is_same_only_if_the_unjudged_calls_could_not_change_it():
    whole, remnant = CallCounts(30, 0), CallCounts(8, 0, unjudged=22)
    for pair in ((whole, remnant), (remnant, whole)):
        found = compared([pair] * 10)
        assert (found.verdict, found.needs_judged_calls) == ("inconclusive", True)
    assert compared([(whole, CallCounts(29, 0, 1)), *[(whole, whole)] * 9]).verdict == "same"
    assert compared([(whole, CallCounts(0, 0, 30)), *[(whole, whole)] * 99]).needs_judged_calls
