"""Compares the pass rate of calls that had a human caller with that of calls that had none."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from voicelab_gui.evaluation.statistics.pass_rates import Tally, estimate_pass_rate
from voicelab_gui.store.run_folder import RunFolder


@dataclass(frozen=True)
class CallerPassRate:
    """How many calls with one kind of caller passed, with a confidence interval."""

    passes: int
    calls: int
    interval: tuple[float, float]

    def __str__(self) -> str:
        return "{} of {} ({:.0%} to {:.0%})".format(self.passes, self.calls, *self.interval)


@dataclass(frozen=True)
class CallerComparison:
    """The pass rates with human and simulated callers for one scenario and agent.

    Text calls and voice calls are compared separately, and `mode` says which these are.
    """

    scenario: str
    agent: str
    mode: str
    human: CallerPassRate
    simulated: CallerPassRate


def compare_human_and_simulated_callers(runs: Sequence[RunFolder]) -> list[CallerComparison]:
    """Compare the pass rates of human and simulated callers on the same scenario and agent.

    Text calls and voice calls are compared separately. A call counts as a human's call if a person
    spoke at least one of the caller's turns.
    """
    passed: dict[tuple[str, str, str], dict[bool, list[bool]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for run in runs:
        for call in run.info.calls:
            if (outcome := run.load_verdict(call.id).outcome) in ("pass", "fail"):
                by_human = run.call_folder(call.id).has_human_turn()
                passed[call.scenario, call.agent, run.info.mode][by_human].append(outcome == "pass")
    return [
        CallerComparison(
            *key, _compute_pass_rate(by_caller[True]), _compute_pass_rate(by_caller[False])
        )
        for key, by_caller in passed.items()
        if len(by_caller) == 2
    ]


def _compute_pass_rate(passed: list[bool]) -> CallerPassRate:
    tally = Tally(sum(passed), len(passed))
    return CallerPassRate(*tally, estimate_pass_rate([tally])[1])
