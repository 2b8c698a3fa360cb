"""Keyword rules. The defaults give the same answers as the Memoriant tool's."""

import re
import unicodedata
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import HIDDEN, LONG_TEXT, Config, FieldProblem, NonBlankText
from voicelab_gui.intents.classifiers.base import (
    AMBIGUOUS,
    Classifier,
    ClassifyFunction,
    Prediction,
)
from voicelab_gui.providers.pool import ModelPool

DEFAULT_CUES = {
    "balance_inquiry": "balance; how much; account … left/have/money; money … have",
    "transfer_funds": "transfer; send … money; move … funds",
    "support_request": "help; support; problem; issue; speak … agent",
    "cancel_service": "cancel; terminate; end … service/subscription/plan",
    "greeting": "hello; hi; hey; good morning/afternoon/evening",
}
_Cue = list[re.Pattern[str]]


class Rule(Config):
    name: NonBlankText = Field(title="Intent", description="The label that it gives.")
    cues: NonBlankText = Field(
        title="Cues",
        description="Whole words, parted by ; or lines. a/b is either word, and ... is anything.",
        json_schema_extra=LONG_TEXT,
    )

    def patterns(self) -> list[_Cue]:
        cues = (re.split(r"…|\.\.\.", cue) for cue in re.split(r"[;\n]", _composed(self.cues)))
        return [own for cue in cues if (own := [_pattern(part) for part in cue if part.strip()])]

    def find_problems(self) -> Iterator[FieldProblem]:
        if not self.patterns():
            yield FieldProblem(("cues",), "There is no cue here.", "Write a word or a phrase.")


def _pattern(phrase: str) -> re.Pattern[str]:
    *leading, last = (
        "|".join(map(re.escape, filter(None, word.split("/")))) for word in phrase.split()
    )
    # Atomic groups: a word that has matched is not tried again, so no cue can run away.
    start = "".join(rf"(?>(?:{each})\s+)" for each in leading)
    return re.compile(rf"(?<!\w){start}(?:{last})(?!\w)", re.I)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _holds(text: str, cue: _Cue) -> bool:
    at = 0
    for part in cue:
        if not (found := part.search(text, at)):
            return False
        at = found.end()
    return True


class RuleClassifier(Classifier, title="Keyword rules"):
    """The intent with the most cues in the utterance wins. A tie is ambiguous."""

    type: Literal["rule"] = Field("rule", json_schema_extra=HIDDEN)
    rules: list[Rule] = Field(
        default_factory=lambda: [Rule(name=name, cues=cues) for name, cues in DEFAULT_CUES.items()],
        min_length=1,
        title="Rules",
    )

    @asynccontextmanager
    async def start(
        self, intents: Sequence[str], pool: ModelPool
    ) -> AsyncIterator[ClassifyFunction]:
        cues: dict[str, list[_Cue]] = {}
        for rule in self.rules:
            cues.setdefault(rule.name, []).extend(rule.patterns())

        async def classify(text: str) -> Prediction:
            text = _composed(text)
            hits = {name: sum(_holds(text, cue) for cue in own) for name, own in cues.items()}
            if not (most := max(hits.values())):
                return Prediction(AMBIGUOUS, 0.0, "no keyword matches")
            first, *tied = (name for name, count in hits.items() if count == most)
            if tied:
                return Prediction(AMBIGUOUS, 0.0, f"tie between {', '.join((first, *tied))}")
            return Prediction(
                first, round(most / len(cues[first]), 3), f"matched {most} keyword(s)"
            )

        yield classify
