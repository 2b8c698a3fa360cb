"""The agents that took one suite, in order, and whether the first is really ahead."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from voicelab_gui.evaluation.statistics.rate_comparison import RateComparison, compare_rates
from voicelab_gui.reports.comparison import DEFAULT_MARGIN
from voicelab_gui.reports.run_digest import AgentSummary
from voicelab_gui.util.text import format_count


@dataclass(frozen=True)
class RankedAgent:
    name: str
    entry: AgentSummary
    comparison_to_leader: RateComparison | None
    """From the first, on the scenarios that both were judged on. None for the first itself."""

    @property
    def is_worse_only_in_some_scenarios(self) -> bool:
        """Whether single scenarios show it to be worse, although its average does not."""
        return bool(
            self.comparison_to_leader
            and self.comparison_to_leader.regressed
            and self.comparison_to_leader.average_verdict != "worse"
        )

    @property
    def comparison_text(self) -> str:
        if not (gap := self.comparison_to_leader):
            return "No judged scenario in common" if self.entry.rate else "No call was judged"
        if self.is_worse_only_in_some_scenarios:
            return f"Worse in {format_count(len(gap.regressed), 'scenario')}"
        if gap.needs_judged_calls:
            return "Cannot tell: too many calls were not judged"
        if gap.verdict == "inconclusive":
            more = f"about {format_count(gap.more_calls_needed, 'more call')}"
            return f"Cannot tell: needs {'more scenarios' if gap.needs_more_scenarios else more}"
        if gap.verdict == "same":
            return f"As good, within {100 * gap.margin:g} points"
        return f"{gap.verdict.capitalize()}, by {abs(100 * gap.difference):.0f} points"


@dataclass(frozen=True)
class Ranking:
    suite: str
    agents: list[RankedAgent]

    @property
    def conclusion(self) -> str:
        first, *others = self.agents
        if not (rate := first.entry.rate):
            return "No call passed or failed, so there is nothing to rank."
        if not others:
            return f"{first.name} passes {rate} of its calls."
        rivals = [
            each
            for each in others
            if not each.comparison_to_leader or each.comparison_to_leader.verdict != "worse"
        ]
        if not rivals:
            return f"{first.name} passes most, and every other is measurably worse."
        is_tied = others[0].entry.rate and others[0].entry.rate.value == rate.value
        rival = rivals[0].name if len(rivals) == 1 else f"{len(rivals)} others"
        return (
            f"{first.name} {'shares the lead' if is_tied else 'passes most'}, "
            f"but these calls do not show that it is better than {rival}."
        )


def rank_agents(latest: Sequence[AgentSummary]) -> Iterator[Ranking]:
    """One for each suite, the one that ran last first."""
    suites: dict[str, list[AgentSummary]] = {}
    for entry in sorted(latest, key=lambda entry: entry.started, reverse=True):
        suites.setdefault(entry.suite, []).append(entry)
    for suite, entries in suites.items():
        entries.sort(key=lambda entry: entry.rate.value if entry.rate else -1, reverse=True)
        yield Ranking(suite, [_placing(entry, entries) for entry in entries])


def _placing(entry: AgentSummary, ranked: list[AgentSummary]) -> RankedAgent:
    first, system = ranked[0], entry.system
    has_namesake = sum(each.system.agent == system.agent for each in ranked) > 1
    return RankedAgent(
        f"{system.agent} · {system.pipeline}" if has_namesake else system.agent,
        entry,
        None if entry is first else compare_rates(entry.pair_scenarios(first), DEFAULT_MARGIN),
    )
