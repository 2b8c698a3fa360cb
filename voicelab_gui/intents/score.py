"""The robustness score: five weighted parts, and where the classifier is weakest."""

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
    "low_confidence": "Owns up to doubt",
    "consistency": "Consistency",
}
_GRADES = ((90, "A"), (80, "B"), (70, "C"), (60, "D"), (0, "F"))
_GROUPS = {
    "noise": re.compile(r"(?<!\bno )\b(nois[ey]|background)(?!( noise)? (none|free))"),
    "disfluency": re.compile(r"(?<!\bno )\b(disfluen|filler|hesita)"),
    "phrasing": re.compile(r"phras(ing|ed?)\b|^(short|long|indirect)$"),
}
_WORTH_A_WORD = 0.1


@dataclass(frozen=True)
class Proportion:
    hits: int
    count: int

    @property
    def rate(self) -> float | None:
        return self.hits / self.count if self.count else None

    def __str__(self) -> str:
        return f"{self.rate:.0%} ({self.hits:,} of {self.count:,})" if self.count else "no data"


def compute_weighted_score(parts: Mapping[str, float | None]) -> float | None:
    """From parts of 0 to 100. The weight of one with no data is shared among the rest."""
    known = {name: min(100.0, max(0.0, part)) for name, part in parts.items() if part is not None}
    total = sum(PART_WEIGHTS[name] for name in known)
    return (
        round(sum(PART_WEIGHTS[name] * known[name] for name in known) / total, 1) if total else None
    )


def get_letter_grade(score: float) -> str:
    return next(letter for least, letter in _GRADES if score >= least)


@cache
def _group(tags: tuple[str, ...]) -> str:
    spaced = [re.sub(r"[\W_]+", " ", tag.casefold()) for tag in tags]
    found = (name for name, pattern in _GROUPS.items() if any(map(pattern.search, spaced)))
    return next(found, "clean")


def _share(flags: Iterable[bool]) -> Proportion:
    found = Counter(flags)
    return Proportion(found[True], found.total())


def _by(
    results: Sequence[UtteranceResult], keys: Callable[[UtteranceResult], Iterable[Any]]
) -> dict[Any, Proportion]:
    """The weakest first."""
    found = defaultdict(list)
    for each in results:
        for key in keys(each):
            found[key].append(each.outcome == "pass")
    shares = ((key, _share(flags)) for key, flags in found.items())
    return dict(sorted(shares, key=lambda pair: (pair[1].rate, -pair[1].count)))


@dataclass(frozen=True)
class RobustnessScore:
    parts: dict[str, Proportion]
    intents: dict[str, Proportion]
    tags: dict[str, Proportion]
    line_conditions: dict[tuple[str, float | None], Proportion]
    """Of those that were spoken, by the line's name and its signal-to-noise ratio."""
    misses_by_cause: Counter[str]
    confusion: Counter[tuple[str, str]]
    """By what was expected and what was given."""

    @property
    def value(self) -> float | None:
        rates = {name: part.rate for name, part in self.parts.items()}
        return compute_weighted_score({name: rate and 100 * rate for name, rate in rates.items()})

    @property
    def missing_parts(self) -> list[str]:
        return [name for name, part in self.parts.items() if not part.count]

    def __str__(self) -> str:
        if (value := self.value) is None:
            return "No score: nothing was classified."
        absent = ", ".join(PART_TITLES[name].lower() for name in self.missing_parts)
        return (
            f"{value:.1f}, grade {get_letter_grade(value)}"
            + f". Left out, with no data: {absent}" * bool(absent)
        )

    def advice(self) -> list[str]:
        said, clean = [], self.parts["clean"].rate
        if {"noise", "disfluency"} & set(self.missing_parts):
            said.append("Add noise to the set: most of the score is about that.")
        if clean is not None and clean < 1 - _WORTH_A_WORD:
            names = ", ".join(name for name, own in list(self.intents.items())[:3] if own.rate != 1)
            said.append(f"Clean utterances are missed. Add examples or cues for {names}.")
        swaps = (
            pair
            for pair in self.confusion.most_common()
            if pair[0][1] not in (pair[0][0], AMBIGUOUS)
        )
        if (worst := next(swaps, None)) and worst[1] > 1:
            (expected, given), times = worst
            said.append(f"{expected} is taken for {given} {times:,} times. Sharpen or merge them.")
        for name, fix in (
            ("noise", "Train on noisy variants, and lean less on single words."),
            ("disfluency", "Strip fillers and repeats first, or train on them."),
        ):
            if (
                clean is not None
                and (rate := self.parts[name].rate) is not None
                and clean - rate > _WORTH_A_WORD
            ):
                said.append(f"{PART_TITLES[name]} costs {100 * (clean - rate):.0f} points. {fix}")
        doubt = self.parts["low_confidence"]
        unsure = sum(count for (_, given), count in self.confusion.items() if given == AMBIGUOUS)
        if doubt.count - doubt.hits > unsure:
            said.append(
                "Most mistakes are confident. Raise its threshold, so that it asks instead."
            )
        if self.misses_by_cause["recogniser"] > self.misses_by_cause["classifier"]:
            said.append(
                "Most spoken misses are the recogniser's. Try another, or give it your terms."
            )
        return said

    def as_json(self) -> dict[str, Any]:
        def counts(share: Proportion) -> dict[str, Any]:
            return {"passes": share.hits, "count": share.count, "rate": share.rate}

        return {
            "score": self.value,
            "grade": None if self.value is None else get_letter_grade(self.value),
            "parts": {
                name: counts(each) | {"weight": PART_WEIGHTS[name] / 100}
                for name, each in self.parts.items()
            },
            "left_out": self.missing_parts,
            "intents": {name: counts(each) for name, each in self.intents.items()},
            "tags": {name: counts(each) for name, each in self.tags.items()},
            "lines": [
                {"line": name, "snr_db": snr, **counts(each)}
                for (name, snr), each in self.line_conditions.items()
            ],
            "blames": self.misses_by_cause,
            "confusion": [
                {"expected": expected, "predicted": given, "count": count}
                for (expected, given), count in self.confusion.most_common()
            ],
            "advice": self.advice(),
        }


def compute_robustness_score(results: Sequence[UtteranceResult]) -> RobustnessScore:
    """An error says nothing of the classifier, and a copy that is only tagged says nothing new."""
    texts = {each.id: each.text for each in results}

    def is_copy(each: UtteranceResult) -> bool:
        is_same = each.source_id != each.id and texts.get(each.source_id) == each.text
        return is_same and each.heard is None and not set(each.tags).isdisjoint(DELIVERY_TAGS)

    judged = [each for each in results if each.outcome != "error" and not is_copy(each)]
    groups = _by(judged, lambda each: [_group(each.tags)])
    originals = [
        each
        for each in judged
        if not each.source_id or each.source_id == each.id or "original" in each.tags
    ]
    sources = {each.source_id or each.id: each for each in originals if each.heard is None}
    alike = (
        each.predicted == source.predicted
        for each in judged
        if (source := sources.get(each.source_id))
        and source is not each
        and source.predicted != AMBIGUOUS
    )
    parts = {name: groups.get(name, Proportion(0, 0)) for name in ("clean", "noise", "disfluency")}
    # Over the misses alone, one mistake in a thousand would cost the whole part.
    had_a_miss = any(each.outcome != "pass" for each in judged)
    parts["low_confidence"] = _share(each.outcome != "fail" for each in judged if had_a_miss)
    parts["consistency"] = _share(alike)
    lines = _by(judged, lambda each: [(each.line, each.snr_db)] if each.line else [])
    return RobustnessScore(
        parts,
        _by(judged, lambda each: [each.expected]),
        _by(judged, lambda each: (tag for tag in each.tags if tag != "original")),
        dict(sorted(lines.items(), key=lambda pair: (pair[0][1] is not None, -(pair[0][1] or 0)))),
        Counter(each.blame for each in judged if each.blame),
        Counter((each.expected, _given(each)) for each in judged),
    )


def _given(result: UtteranceResult) -> str:
    return {"pass": result.expected, "ambiguous": AMBIGUOUS}.get(result.outcome) or str(
        result.predicted
    )
