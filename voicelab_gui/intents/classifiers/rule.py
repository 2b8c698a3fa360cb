"""An intent classifier that matches keywords.

Its default rules give the same answers as Memoriant, another tool for testing intents.
"""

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
"""The phrases of one cue, which must all occur in an utterance in this order."""


# The name of this class and its fields are hashed into classifiers' stored fingerprints.
class Rule(Config, title="Keyword rule"):
    """An intent, and the keywords or phrases that indicate it."""

    name: NonBlankText = Field(
        title="Intent", description="The intent given to an utterance that matches this rule."
    )
    cues: NonBlankText = Field(
        title="Cues",
        description=(
            "Keywords or phrases, separated by semicolons or new lines. Use / between alternative "
            'words, and ... for any text. For example, "end ... plan/service" matches "end my '
            'plan" and "end the service". Only whole words match.'
        ),
        json_schema_extra=LONG_TEXT,
    )

    def patterns(self) -> list[_Cue]:
        """Return a list of regular expressions for each cue (keyword or phrase) of this rule.

        Cues are separated by semicolons or new lines. A cue such as "cancel ... order" has two
        parts, and so gives two expressions.
        """
        cues = []
        for cue in re.split(r"[;\n]", _normalise_unicode(self.cues)):
            if phrases := [phrase for phrase in re.split(r"…|\.\.\.", cue) if phrase.strip()]:
                cues.append([_compile_phrase(phrase) for phrase in phrases])
        return cues

    def find_problems(self) -> Iterator[FieldProblem]:
        if not self.patterns():
            yield FieldProblem(
                ("cues",),
                "This rule has no keywords, so it can never match an utterance.",
                "Add a word or phrase that a caller with this intent would say.",
            )


def _compile_phrase(phrase: str) -> re.Pattern[str]:
    *leading, last = (
        "|".join(map(re.escape, filter(None, word.split("/")))) for word in phrase.split()
    )
    # Atomic groups never retry a word that has matched, which prevents catastrophic backtracking.
    start = "".join(rf"(?>(?:{word})\s+)" for word in leading)
    return re.compile(rf"(?<!\w){start}(?:{last})(?!\w)", re.I)


def _normalise_unicode(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _matches_cue(text: str, cue: _Cue) -> bool:
    at = 0
    for part in cue:
        if not (match := part.search(text, at)):
            return False
        at = match.end()
    return True


class RuleClassifier(Classifier, title="Keyword rules"):
    """Picks the intent whose rule matches the most keywords. A tie counts as ambiguous."""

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
            text = _normalise_unicode(text)
            match_counts = {
                name: sum(_matches_cue(text, cue) for cue in intent_cues)
                for name, intent_cues in cues.items()
            }
            # The three detail texts below are the Memoriant tool's, and appear in its JSON report.
            if not (best_count := max(match_counts.values())):
                return Prediction(AMBIGUOUS, 0.0, "no keyword matches")
            first, *tied = (name for name, count in match_counts.items() if count == best_count)
            if tied:
                return Prediction(AMBIGUOUS, 0.0, f"tie between {', '.join((first, *tied))}")
            return Prediction(
                first, round(best_count / len(cues[first]), 3), f"matched {best_count} keyword(s)"
            )

        yield classify
