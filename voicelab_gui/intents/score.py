"""Scores from 0 to 100 how well an intent classifier copes with noisy and hesitant wording.

This robustness score is the weighted mean of five sub-scores, which are called parts. The module
also finds the classifier's weak points.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from voicelab_gui.intents.classifiers.base import AMBIGUOUS
from voicelab_gui.intents.noise import DELIVERY_TAGS
from voicelab_gui.intents.results import UtteranceResult

PART_WEIGHTS = {"clean": 20, "noise": 30, "disfluency": 25, "low_confidence": 15, "consistency": 10}
PART_TITLES = {
    "clean": "Clean",
    "noise": "Noise",
    "disfluency": "Disfluency",
    "low_confidence": "Not confidently wrong",
    "consistency": "Consistency",
}
_GRADES = ((90, "A"), (80, "B"), (70, "C"), (60, "D"), (0, "F"))
_CATEGORY_TAG_PATTERNS = {
    "noise": re.compile(r"(?<!\bno )\b(nois[ey]|background)(?!( noise)? (none|free))"),
    "disfluency": re.compile(r"(?<!\bno )\b(disfluen|filler|hesita)"),
    "phrasing": re.compile(r"phras(ing|ed?)\b|^(short|long|indirect)$"),
}
_ADVICE_THRESHOLD = 0.1
"""Advice is given when a pass rate falls short by more than this."""
_ADVICE_BY_PART = {
    "noise": "Train on utterances with lost or misheard words, and rely less on single keywords.",
    "disfluency": "Remove fillers and repeated words before classifying, or train on them.",
}


@dataclass(frozen=True)
class Proportion:
    """A number of successes (`hits`) out of a total (`count`)."""

    hits: int
    count: int

    @property
    def rate(self) -> float | None:
        return self.hits / self.count if self.count else None

    def __str__(self) -> str:
        return f"{self.rate:.0%} ({self.hits:,} of {self.count:,})" if self.count else "no data"


def compute_weighted_score(parts: Mapping[str, float | None]) -> float | None:
    """Combine sub-scores, such as accuracy on noisy text, into one weighted mean from 0 to 100.

    A part that is None is left out, and the other parts share its weight. The result is None if
    every part is None.
    """
    known = {name: min(100.0, max(0.0, part)) for name, part in parts.items() if part is not None}
    if not (total_weight := sum(PART_WEIGHTS[name] for name in known)):
        return None
    return round(sum(PART_WEIGHTS[name] * known[name] for name in known) / total_weight, 1)


def get_letter_grade(score: float) -> str:
    """Return the grade, from A to F, for a score between 0 and 100."""
    return next(letter for minimum, letter in _GRADES if score >= minimum)


@dataclass(frozen=True)
class RobustnessScore:
    """A classifier's score on one run of a test set, with the breakdowns that explain it."""

    parts: dict[str, Proportion]
    """The result of each weighted part, under the keys of `PART_WEIGHTS`."""
    intents: dict[str, Proportion]
    """The pass rate for each expected intent, lowest first."""
    tags: dict[str, Proportion]
    """The pass rate for each tag, lowest first."""
    line_conditions: dict[tuple[str, float | None], Proportion]
    """The pass rate of spoken utterances, by line condition name and signal-to-noise ratio."""
    misses_by_cause: Counter[str]
    """How many spoken utterances were missed because of the "recogniser" or the "classifier"."""
    confusion: Counter[tuple[str, str]]
    """The number of utterances for each pair of expected intent and predicted intent."""

    @property
    def value(self) -> float | None:
        """The overall score from 0 to 100, or None if no part has data."""
        percentages = {
            name: None if part.rate is None else 100 * part.rate
            for name, part in self.parts.items()
        }
        return compute_weighted_score(percentages)

    @property
    def missing_parts(self) -> list[str]:
        """The names of the sub-scores, such as "noise", that had no utterances to measure.

        These sub-scores are left out of the overall score.
        """
        return [name for name, part in self.parts.items() if not part.count]

    def __str__(self) -> str:
        """Return the score and grade, with no full stop at the end."""
        if (value := self.value) is None:
            return "No score, because no utterance could be scored"
        text = f"{value:.1f}, grade {get_letter_grade(value)}"
        if missing := ", ".join(PART_TITLES[name].lower() for name in self.missing_parts):
            text += f". These parts have no data and are not counted: {missing}"
        return text

    def advice(self) -> list[str]:
        """Return suggestions for improving the classifier or the test set."""
        advice = []
        clean_rate = self.parts["clean"].rate
        if {"noise", "disfluency"} & set(self.missing_parts):
            advice.append("Add noise to the set: most of the score is about that.")
        if clean_rate is not None and clean_rate < 1 - _ADVICE_THRESHOLD:
            weakest = list(self.intents.items())[:3]
            names = ", ".join(name for name, passes in weakest if passes.rate != 1)
            advice.append(f"Clean utterances are missed. Add examples or cues for {names}.")
        for (expected, predicted), count in self.confusion.most_common():
            if predicted not in (expected, AMBIGUOUS) and count > 1:
                advice.append(
                    f"{expected} was classified as {predicted} {count:,} times. "
                    "Make the two intents more distinct, or merge them."
                )
                break
        for name, fix in _ADVICE_BY_PART.items():
            rate = self.parts[name].rate
            if (
                clean_rate is not None
                and rate is not None
                and clean_rate - rate > _ADVICE_THRESHOLD
            ):
                points = 100 * (clean_rate - rate)
                advice.append(
                    f"{PART_TITLES[name]} lowers the pass rate by {points:.0f} points. {fix}"
                )
        not_wrong = self.parts["low_confidence"]
        unsure_count = sum(
            count for (_, predicted), count in self.confusion.items() if predicted == AMBIGUOUS
        )
        if not_wrong.count - not_wrong.hits > unsure_count:
            advice.append(
                "When the classifier misses, it usually gives a wrong intent instead of saying "
                "that it is unsure. Raise its confidence threshold, so that the agent asks the "
                "caller again instead of guessing."
            )
        if self.misses_by_cause["recogniser"] > self.misses_by_cause["classifier"]:
            advice.append(
                "Most misses on spoken utterances come from transcription errors. "
                "Try another speech-to-text model, or give the model your vocabulary."
            )
        return advice

    def as_json(self) -> dict[str, Any]:
        """Return the score and its breakdowns as they are printed with `--json`."""

        def to_json(proportion: Proportion) -> dict[str, Any]:
            return {"passes": proportion.hits, "count": proportion.count, "rate": proportion.rate}

        return {
            "score": self.value,
            "grade": None if self.value is None else get_letter_grade(self.value),
            "parts": {
                name: to_json(part) | {"weight": PART_WEIGHTS[name] / 100}
                for name, part in self.parts.items()
            },
            "left_out": self.missing_parts,
            "intents": {name: to_json(passes) for name, passes in self.intents.items()},
            "tags": {name: to_json(passes) for name, passes in self.tags.items()},
            "lines": [
                {"line": name, "snr_db": snr_db, **to_json(passes)}
                for (name, snr_db), passes in self.line_conditions.items()
            ],
            "blames": self.misses_by_cause,
            "confusion": [
                {"expected": expected, "predicted": predicted, "count": count}
                for (expected, predicted), count in self.confusion.most_common()
            ],
            "advice": self.advice(),
        }


def compute_robustness_score(results: Sequence[UtteranceResult]) -> RobustnessScore:
    """Score from 0 to 100 how well a classifier coped with clean, noisy and hesitant utterances.

    Errors are left out, because they say nothing about the classifier's accuracy. A copy of an
    utterance that differs only by a speed or accent tag counts only if it was tested as audio. As
    text, it would merely repeat the original.
    """
    texts = {result.id: result.text for result in results}

    def is_unspoken_copy(result: UtteranceResult) -> bool:
        is_copy = result.source_id != result.id and texts.get(result.source_id) == result.text
        return is_copy and result.heard is None and not set(result.tags).isdisjoint(DELIVERY_TAGS)

    scored = [
        result for result in results if result.outcome != "error" and not is_unspoken_copy(result)
    ]
    by_category = _compute_pass_rates(scored, lambda result: [_categorise(result.tags)])
    parts = {
        name: by_category.get(name, Proportion(0, 0)) for name in ("clean", "noise", "disfluency")
    }
    # This part counts every utterance. If it counted only the misses, a single confident mistake
    # in a thousand utterances would cost the whole part.
    has_miss = any(result.outcome != "pass" for result in scored)
    parts["low_confidence"] = _count_true(result.outcome != "fail" for result in scored if has_miss)
    parts["consistency"] = _measure_consistency(scored)
    by_line = _compute_pass_rates(
        scored, lambda result: [(result.line, result.snr_db)] if result.line else []
    )
    # Line conditions without added noise come first, and then the noise gets louder.
    line_order = sorted(by_line, key=lambda line: (line[1] is not None, -(line[1] or 0)))
    return RobustnessScore(
        parts=parts,
        intents=_compute_pass_rates(scored, lambda result: [result.expected]),
        tags=_compute_pass_rates(
            scored, lambda result: (tag for tag in result.tags if tag != "original")
        ),
        line_conditions={line: by_line[line] for line in line_order},
        misses_by_cause=Counter(result.blame for result in scored if result.blame),
        confusion=Counter((result.expected, _get_confusion_label(result)) for result in scored),
    )


def _measure_consistency(results: Sequence[UtteranceResult]) -> Proportion:
    """Return how often a noisy or reworded utterance got the same intent as its original.

    Variants are not counted if the classifier found the original ambiguous.
    """
    sources = {
        result.source_id or result.id: result
        for result in results
        if (result.source_id in ("", result.id) or "original" in result.tags)
        and result.heard is None
    }
    return _count_true(
        result.predicted == source.predicted
        for result in results
        if (source := sources.get(result.source_id))
        and source is not result
        and source.predicted != AMBIGUOUS
    )


@cache
def _categorise(tags: tuple[str, ...]) -> str:
    """Return "noise", "disfluency", "phrasing" or "clean" for an utterance with these tags."""
    spaced_tags = [re.sub(r"[\W_]+", " ", tag.casefold()) for tag in tags]
    for category, pattern in _CATEGORY_TAG_PATTERNS.items():
        if any(map(pattern.search, spaced_tags)):
            return category
    return "clean"


def _count_true(flags: Iterable[bool]) -> Proportion:
    counts = Counter(flags)
    return Proportion(counts[True], counts.total())


def _compute_pass_rates(
    results: Sequence[UtteranceResult], get_groups: Callable[[UtteranceResult], Iterable[Any]]
) -> dict[Any, Proportion]:
    """Return the pass rate of each group, lowest first. A result can be in several groups."""
    passes_by_group = defaultdict(list)
    for result in results:
        for group in get_groups(result):
            passes_by_group[group].append(result.outcome == "pass")
    rates = ((group, _count_true(passes)) for group, passes in passes_by_group.items())
    return dict(sorted(rates, key=lambda pair: (pair[1].rate, -pair[1].count)))


def _get_confusion_label(result: UtteranceResult) -> str:
    """Return the intent to list as predicted in the table of expected and predicted intents.

    This is the expected intent if the utterance passed, and "ambiguous" if the classifier was
    unsure.
    """
    if result.outcome == "pass":
        return result.expected
    return AMBIGUOUS if result.outcome == "ambiguous" else str(result.predicted)
