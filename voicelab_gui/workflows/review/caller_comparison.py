"""The pass rate when a person played the caller, beside that without one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from voicelab_gui.evaluation.statistics.pass_rates import Tally, estimate_pass_rate
from voicelab_gui.store.run_folder import RunFolder


@dataclass(frozen=True)
class CallerPassRate:
    passes: int
    calls: int
    interval: tuple[float, float]

    def __str__(self) -> str:
        return "{} of {} ({:.0%} to {:.0%})".format(self.passes, self.calls, *self.interval)


@dataclass(frozen=True)
class CallerComparison:
    scenario: str
    agent: str
    mode: str
    human: CallerPassRate
    simulated: CallerPassRate


def compare_human_and_simulated_callers(runs: Sequence[RunFolder]) -> list[CallerComparison]:
    """For each scenario, agent and mode with both. One turn of a person's makes a call theirs."""
    found: dict[tuple[str, str, str], dict[bool, list[bool]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for run in runs:
        for call in run.info.calls:
            if (outcome := run.load_verdict(call.id).outcome) in ("pass", "fail"):
                by_human = run.call_folder(call.id).has_human_turn()
                found[call.scenario, call.agent, run.info.mode][by_human].append(outcome == "pass")
    return [
        CallerComparison(*key, _rate(both[True]), _rate(both[False]))
        for key, both in found.items()
        if len(both) == 2
    ]


def _rate(passed: list[bool]) -> CallerPassRate:
    tally = Tally(sum(passed), len(passed))
    return CallerPassRate(*tally, estimate_pass_rate([tally])[1])
