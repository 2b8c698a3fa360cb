"""Describes trends across logged intent runs, and compares two runs."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import linear_regression
from typing import Literal

from voicelab_gui.core.errors import InputError
from voicelab_gui.intents.evidence_log import EvidenceEntry
from voicelab_gui.intents.results import UtteranceResult
from voicelab_gui.util.text import format_count

IntentVerdict = Literal["better", "worse", "same", "inconclusive"]

_MIN_TREND_RUNS = 3
_MAX_TREND_RUNS = 10
_MAX_STEADY_SLOPE = 0.01
_SIGNIFICANCE_LEVEL = 0.05


def group_into_series(entries: Sequence[EvidenceEntry]) -> dict[str, list[EvidenceEntry]]:
    """Group runs by test set and classifier name, ignoring the classifier's version.

    Runs with errors are left out, because they cover only part of their test set.
    """
    series = defaultdict(list)
    for entry in entries:
        if entry.total and not entry.errors:
            classifier = entry.classifier or entry.classifier_label
            name = f"{entry.test_set_id} · {classifier}" if classifier else entry.test_set_id
            series[name].append(entry)
    return series


def describe_trend(entries: Sequence[EvidenceEntry]) -> str:
    """Describe how the pass rate changed over a classifier's last ten runs on one test set."""
    rates = [entry.pass_rate or 0 for entry in entries[-_MAX_TREND_RUNS:]]
    if len(rates) < _MIN_TREND_RUNS:
        return "a trend needs three runs"
    slope = linear_regression(range(len(rates)), rates).slope
    direction = "steady" if abs(slope) < _MAX_STEADY_SLOPE else "rising" if slope > 0 else "falling"
    return f"{direction}, {100 * slope:+.1f} points per run over the last {len(rates)} runs"


@dataclass(frozen=True)
class IntentComparison:
    """The differences between two intent runs, on the utterances that both runs classified."""

    shared_count: int
    broke: list[tuple[UtteranceResult, UtteranceResult]]
    """The earlier and later results of each utterance that passed only in the earlier run."""
    mended: list[tuple[UtteranceResult, UtteranceResult]]
    """The earlier and later results of each utterance that passed only in the later run."""
    p_value: float
    """The probability of a difference at least this large if neither run were better."""
    verdict: IntentVerdict
    errors: int
    """How many utterances in the two runs could not be classified. They could hide a change."""

    def __str__(self) -> str:
        text = (
            f"{self.verdict.capitalize()}. Of {format_count(self.shared_count, 'utterance')} in "
            f"both runs, {len(self.mended):,} improved and {len(self.broke):,} regressed "
            f"(p = {self.p_value:.2g})."
        )
        if self.errors:
            text += f" {format_count(self.errors, 'utterance')} could not be classified."
        return text


def compare_results(
    before: Sequence[UtteranceResult], after: Sequence[UtteranceResult]
) -> IntentComparison:
    """Compare two runs of an intent test set, and say whether the later run is better or worse.

    A sign test compares the number of utterances that improved with the number that got worse. An
    utterance and its generated variants count only once, because their results are not independent.
    Raises InputError if the runs have no utterance in common.
    """
    from scipy.stats import binomtest

    earlier = _index_classified(before)
    later = _index_classified(after)
    pairs = [(earlier[key], result) for key, result in later.items() if key in earlier]
    if not pairs:
        raise InputError(
            "These two runs cannot be compared, because no utterance was classified in both."
        )
    regressed = [(old, new) for old, new in pairs if old.outcome == "pass" != new.outcome]
    improved = [(old, new) for old, new in pairs if new.outcome == "pass" != old.outcome]
    votes = Counter(new.source_id or new.id for _, new in improved)
    votes.subtract(new.source_id or new.id for _, new in regressed)
    wins = sum(vote > 0 for vote in votes.values())
    losses = sum(vote < 0 for vote in votes.values())
    p_value = float(binomtest(wins, wins + losses).pvalue) if wins + losses else 1.0
    errors = sum(result.outcome == "error" for result in (*before, *after))
    is_significant = p_value < _SIGNIFICANCE_LEVEL
    verdict: IntentVerdict
    if is_significant and losses > wins:
        verdict = "worse"
    elif errors:
        verdict = "inconclusive"
    elif is_significant:
        verdict = "better"
    else:
        verdict = "inconclusive" if votes else "same"
    return IntentComparison(len(pairs), regressed, improved, p_value, verdict, errors)


def _index_classified(
    results: Sequence[UtteranceResult],
) -> dict[tuple[str, ...], UtteranceResult]:
    """Index results by text, expected intent, line condition and voice, leaving out errors.

    Together, these four values identify the same utterance in another run.
    """
    return {
        (result.text, result.expected, result.line, result.voice): result
        for result in results
        if result.outcome != "error"
    }
