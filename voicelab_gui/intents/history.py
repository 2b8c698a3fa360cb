"""What the evidence says over time, and of two runs side by side."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import linear_regression

from voicelab_gui.core.errors import InputError
from voicelab_gui.intents.evidence_log import EvidenceEntry
from voicelab_gui.intents.results import UtteranceResult

_FEWEST_FOR_A_TREND, _MOST_FOR_A_TREND = 3, 10
_STEADY = 0.01


def group_into_series(entries: Sequence[EvidenceEntry]) -> dict[str, list[EvidenceEntry]]:
    """By test set and classifier, whatever its version. A run with errors is only part of one."""
    found = defaultdict(list)
    for each in (each for each in entries if each.total and not each.errors):
        name = each.classifier or each.classifier_label
        found[each.test_set_id + f" · {name}" * bool(name)].append(each)
    return found


def describe_trend(entries: Sequence[EvidenceEntry]) -> str:
    if (
        len(rates := [each.pass_rate or 0 for each in entries[-_MOST_FOR_A_TREND:]])
        < _FEWEST_FOR_A_TREND
    ):
        return "a trend needs three runs"
    slope = linear_regression(range(len(rates)), rates).slope
    way = "steady" if abs(slope) < _STEADY else "rising" if slope > 0 else "falling"
    return f"{way}, {100 * slope:+.1f} points a run over the last {len(rates)}"


@dataclass(frozen=True)
class IntentComparison:
    shared_count: int
    broke: list[tuple[UtteranceResult, UtteranceResult]]
    mended: list[tuple[UtteranceResult, UtteranceResult]]
    p_value: float
    """Of a split this uneven, if neither were better."""
    verdict: str
    errors: int
    """The utterances of both runs that could not be classified. They could hide a change."""

    def __str__(self) -> str:
        errors = f" {self.errors:,} could not be classified." if self.errors else ""
        return (
            f"{self.verdict.capitalize()}. Of {self.shared_count:,} utterances in both, "
            f"{len(self.mended):,} were mended and {len(self.broke):,} broke "
            f"(p = {self.p_value:.2g}).{errors}"
        )


def compare_results(
    before: Sequence[UtteranceResult], after: Sequence[UtteranceResult]
) -> IntentComparison:
    """A sign test in which an utterance and all its variants have one vote. Raises InputError."""
    from scipy.stats import binomtest

    earlier, later = (
        {(r.text, r.expected, r.line, r.voice): r for r in run if r.outcome != "error"}
        for run in (before, after)
    )
    if not (pairs := [(earlier[key], each) for key, each in later.items() if key in earlier]):
        raise InputError("These two runs have no utterance in common.")
    broke = [(a, b) for a, b in pairs if a.outcome == "pass" != b.outcome]
    mended = [(a, b) for a, b in pairs if b.outcome == "pass" != a.outcome]
    votes: dict[str, int] = defaultdict(int)
    for way, changed in ((1, mended), (-1, broke)):
        for _, each in changed:
            votes[each.source_id or each.id] += way
    up, down = (sum(vote * way > 0 for vote in votes.values()) for way in (1, -1))
    chance = float(binomtest(up, up + down).pvalue) if up + down else 1.0
    verdict = "inconclusive" if chance >= 0.05 else "better" if up > down else "worse"
    errors = sum(each.outcome == "error" for each in (*before, *after))
    if errors and verdict != "worse":
        verdict = "inconclusive"
    elif not votes:
        verdict = "same"
    return IntentComparison(len(pairs), broke, mended, chance, verdict, errors)
