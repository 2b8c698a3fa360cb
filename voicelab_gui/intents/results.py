"""What became of each utterance."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from voicelab_gui.core.errors import CallFaultError, RunFaultError, unwrap_exception_group
from voicelab_gui.intents.classifiers.base import AMBIGUOUS, ClassifyFunction, Prediction
from voicelab_gui.intents.sets import IntentSet
from voicelab_gui.util.secrets import redact

IntentOutcome = Literal["pass", "fail", "ambiguous", "error"]
INTENT_OUTCOMES: tuple[IntentOutcome, ...] = ("pass", "fail", "ambiguous", "error")
MIN_CONFIDENCE = 0.5
_FAULTS_IN_A_ROW = 20


class UtteranceResult(NamedTuple):
    id: str
    text: str
    expected: str
    tags: tuple[str, ...] = ()
    source_id: str = ""
    predicted: str | None = None
    confidence: float | None = None
    outcome: IntentOutcome = "error"
    details: str = ""
    # The rest are for one that was spoken.
    heard: str | None = None
    line: str = ""
    snr_db: float | None = None
    voice: str = ""
    blame: str = ""
    """For a miss: "recogniser" or "classifier"."""
    audio: str = ""
    """Of a miss, relative to the log."""


def is_out_of_scope(label: str) -> bool:
    return label.casefold() in ("oos", "out_of_scope", "nlu_fallback")


def decide_outcome(expected: str, found: Prediction) -> IntentOutcome:
    label = found.label.casefold()
    if label == expected.casefold():
        return "pass"
    if label == AMBIGUOUS or (found.confidence is not None and found.confidence < MIN_CONFIDENCE):
        return "pass" if is_out_of_scope(expected) else "ambiguous"
    return "fail"


def create_pending_results(test_set: IntentSet) -> list[UtteranceResult]:
    return [
        UtteranceResult(
            name, each.text, test_set.get_label(each), tuple(each.all_tags), each.source_id
        )
        for name, each in zip(test_set.ids(), test_set.utterances, strict=True)
    ]


def count_outcomes(results: Iterable[UtteranceResult]) -> dict[IntentOutcome, int]:
    found = Counter(each.outcome for each in results)
    return {outcome: found[outcome] for outcome in INTENT_OUTCOMES}


class ClassifierRunner:
    """Once the classifier is plainly down, the rest are errors and it is left alone."""

    def __init__(self, classify: ClassifyFunction, at_once: int) -> None:
        self._classify, self._at_once = classify, at_once
        self._faults = 0
        self._given_up = ""

    async def classify_one(self, result: UtteranceResult) -> UtteranceResult:
        if self._given_up:
            return result._replace(details=f"Not asked. {self._given_up}")
        text = result.text if result.heard is None else result.heard
        try:
            found = (
                await self._classify(text) if text else Prediction(AMBIGUOUS, 0.0, "nothing heard")
            )
        except CallFaultError as error:
            self._faults += 1
            if isinstance(error, RunFaultError) or self._faults >= _FAULTS_IN_A_ROW:
                self._given_up = redact(str(error))
            return result._replace(details=redact(str(error)))
        self._faults = 0
        return result._replace(
            predicted=redact(found.label),
            confidence=found.confidence,
            outcome=decide_outcome(result.expected, found),
            details=found.details,
        )

    async def classify_all(
        self, asked: Sequence[UtteranceResult], on_progress: Callable[[float], None]
    ) -> list[UtteranceResult]:
        results, step = list(asked), len(asked) // 50 + 1

        async def work(queue: Iterator[int]) -> None:
            for number in queue:
                results[number] = await self.classify_one(results[number])
                if number % step == 0:
                    on_progress(number / len(results))
                    await asyncio.sleep(0)  # So that it can be cancelled.

        queue = iter(range(len(results)))
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(self._at_once):
                    group.create_task(work(queue))
        except ExceptionGroup as errors:
            raise unwrap_exception_group(errors) from None
        return results
