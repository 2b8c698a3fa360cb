"""The agents that took one suite, in order, and whether the first is really ahead."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from voicelab_gui.core.problems import counted
from voicelab_gui.evaluation.rate_comparison import RateComparison, compare_rates
from voicelab_gui.reports.comparison import USUAL_MARGIN
from voicelab_gui.reports.digest import Entry


@dataclass(frozen=True)
class Placing:
    name: str
    entry: Entry
    gap: RateComparison | None
    """From the first, on the scenarios that both were judged on. None for the first itself."""

    @property
    def is_worse_only_in_part(self) -> bool:
        """Whether single scenarios show it to be worse, although its average does not."""
        return bool(self.gap and self.gap.regressed and self.gap.average_verdict != "worse")

    @property
    def standing(self) -> str:
        if not (gap := self.gap):
            return "No judged scenario in common" if self.entry.rate else "No call was judged"
        if self.is_worse_only_in_part:
            return f"Worse in {counted(len(gap.regressed), 'scenario')}"
        if gap.needs_judged_calls:
            return "Cannot tell: too many calls were not judged"
        if gap.verdict == "inconclusive":
            more = f"about {counted(gap.more_calls_needed, 'more call')}"
            return f"Cannot tell: needs {'more scenarios' if gap.needs_more_scenarios else more}"
        if gap.verdict == "same":
            return f"As good, within {100 * gap.margin:g} points"
        return f"{gap.verdict.capitalize()}, by {abs(100 * gap.difference):.0f} points"


@dataclass(frozen=True)
class Ranking:
    suite: str
    placings: list[Placing]

    @property
    def conclusion(self) -> str:
        first, *others = self.placings
        if not (rate := first.entry.rate):
            return "No call passed or failed, so there is nothing to rank."
        if not others:
            return f"{first.name} passes {rate} of its calls."
        rivals = [each for each in others if not each.gap or each.gap.verdict != "worse"]
        if not rivals:
            return f"{first.name} passes most, and every other is measurably worse."
        is_tied = others[0].entry.rate and others[0].entry.rate.value == rate.value
        rival = rivals[0].name if len(rivals) == 1 else f"{len(rivals)} others"
        return (
            f"{first.name} {'shares the lead' if is_tied else 'passes most'}, "
            f"but these calls do not show that it is better than {rival}."
        )


def rankings(latest: Sequence[Entry]) -> Iterator[Ranking]:
    """One for each suite, the one that ran last first."""
    suites: dict[str, list[Entry]] = {}
    for entry in sorted(latest, key=lambda entry: entry.started, reverse=True):
        suites.setdefault(entry.suite, []).append(entry)
    for suite, entries in suites.items():
        entries.sort(key=lambda entry: entry.rate.value if entry.rate else -1, reverse=True)
        yield Ranking(suite, [_placing(entry, entries) for entry in entries])


def _placing(entry: Entry, ranked: list[Entry]) -> Placing:
    first, system = ranked[0], entry.system
    has_namesake = sum(each.system.agent == system.agent for each in ranked) > 1
    return Placing(
        f"{system.agent} · {system.pipeline}" if has_namesake else system.agent,
        entry,
        None if entry is first else compare_rates(entry.paired_with(first), USUAL_MARGIN),
    )
