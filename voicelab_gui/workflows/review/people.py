"""The pass rate when a person played the caller, beside that without one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from voicelab_gui.evaluation.rates import Tally, pass_rate
from voicelab_gui.store.runs import RunFolder


@dataclass(frozen=True)
class Rate:
    passes: int
    calls: int
    interval: tuple[float, float]

    def __str__(self) -> str:
        return "{} of {} ({:.0%} to {:.0%})".format(self.passes, self.calls, *self.interval)


@dataclass(frozen=True)
class Callers:
    scenario: str
    agent: str
    mode: str
    human: Rate
    simulated: Rate


def people_and_simulators(runs: Sequence[RunFolder]) -> list[Callers]:
    """For each scenario, agent and mode with both. One turn of a person's makes a call theirs."""
    found: dict[tuple[str, str, str], dict[bool, list[bool]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for run in runs:
        for call in run.info.calls:
            if (outcome := run.verdict(call.id).outcome) in ("pass", "fail"):
                by_human = run.call(call.id).had_a_person()
                found[call.scenario, call.agent, run.info.mode][by_human].append(outcome == "pass")
    return [
        Callers(*key, _rate(both[True]), _rate(both[False]))
        for key, both in found.items()
        if len(both) == 2
    ]


def _rate(passed: list[bool]) -> Rate:
    tally = Tally(sum(passed), len(passed))
    return Rate(*tally, pass_rate([tally])[1])
