"""Ranks the agents that ran a suite by pass rate, and says whether the leader is really ahead."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from voicelab_gui.evaluation.statistics.rate_comparison import RateComparison, compare_rates
from voicelab_gui.reports.comparison import DEFAULT_MARGIN
from voicelab_gui.reports.run_digest import AgentSummary
from voicelab_gui.util.text import format_count


@dataclass(frozen=True)
class RankedAgent:
    """One agent's row in a ranking."""

    name: str
    entry: AgentSummary
    comparison_to_leader: RateComparison | None
    """The comparison with the leader. It is None for the leader and with no shared scenarios."""

    @property
    def is_worse_only_in_some_scenarios(self) -> bool:
        """Whether the agent is worse than the leader in some scenarios, but not on average."""
        return bool(
            self.comparison_to_leader
            and self.comparison_to_leader.regressed
            and self.comparison_to_leader.average_verdict != "worse"
        )

    @property
    def comparison_text(self) -> str:
        """A few words for a table cell that say how the agent compares with the leader."""
        if not (gap := self.comparison_to_leader):
            return "No comparable scenarios" if self.entry.rate else "No call passed or failed"
        if self.is_worse_only_in_some_scenarios:
            return f"Worse in {format_count(len(gap.regressed), 'scenario')}"
        if gap.needs_judged_calls:
            return "Inconclusive: too many calls ended as error or invalid"
        if gap.verdict == "inconclusive":
            more = f"about {format_count(gap.more_calls_needed, 'more call')}"
            return f"Inconclusive: needs {'more scenarios' if gap.needs_more_scenarios else more}"
        if gap.verdict == "same":
            return f"As good, within {100 * gap.margin:g} points"
        return f"{gap.verdict.capitalize()} by {abs(100 * gap.difference):.0f} points"


@dataclass(frozen=True)
class Ranking:
    """The agents that ran one suite, from the highest pass rate to the lowest."""

    suite: str
    agents: list[RankedAgent]

    @property
    def conclusion(self) -> str:
        """A sentence that names the leader and says whether its lead could be due to chance."""
        leader, *others = self.agents
        if not (rate := leader.entry.rate):
            return "No call passed or failed, so there is nothing to rank."
        if not others:
            return f"{leader.name} has a pass rate of {rate}."
        rivals = [
            agent
            for agent in others
            if not agent.comparison_to_leader or agent.comparison_to_leader.verdict != "worse"
        ]
        if not rivals:
            return (
                f"{leader.name} has the highest pass rate, and every other agent is clearly worse."
            )
        is_tied = others[0].entry.rate and others[0].entry.rate.value == rate.value
        rival = rivals[0].name if len(rivals) == 1 else f"{len(rivals)} other agents"
        return (
            f"{leader.name} {'shares the lead' if is_tied else 'has the highest pass rate'}, "
            f"but these calls do not show that it is better than {rival}."
        )


def rank_agents(latest: Sequence[AgentSummary]) -> Iterator[Ranking]:
    """Yield a ranking for each suite, starting with the suite that ran most recently."""
    suites: dict[str, list[AgentSummary]] = {}
    for entry in sorted(latest, key=lambda entry: entry.started, reverse=True):
        suites.setdefault(entry.suite, []).append(entry)
    for suite, entries in suites.items():
        entries.sort(key=lambda entry: entry.rate.value if entry.rate else -1, reverse=True)
        yield Ranking(suite, [_build_ranked_agent(entry, entries) for entry in entries])


def _build_ranked_agent(entry: AgentSummary, ranked: list[AgentSummary]) -> RankedAgent:
    leader = ranked[0]
    system = entry.system
    is_name_shared = sum(other.system.agent == system.agent for other in ranked) > 1
    return RankedAgent(
        f"{system.agent} · {system.pipeline}" if is_name_shared else system.agent,
        entry,
        None if entry is leader else compare_rates(entry.pair_scenarios(leader), DEFAULT_MARGIN),
    )
