"""Classifies a test set's utterances, and decides the outcome of each utterance."""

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
_MAX_CONSECUTIVE_ERRORS = 20


class UtteranceResult(NamedTuple):
    """The result of classifying one utterance.

    The field names are used as keys in the log of intent runs, so renaming one breaks old logs.
    """

    id: str
    text: str
    expected: str
    tags: tuple[str, ...] = ()
    source_id: str = ""
    predicted: str | None = None
    confidence: float | None = None
    outcome: IntentOutcome = "error"
    details: str = ""
    # The remaining fields are set only if the utterance was spoken.
    heard: str | None = None
    """The transcript of the spoken utterance, which is the text that the classifier received."""
    line: str = ""
    """The name of the line condition that the utterance was spoken through."""
    snr_db: float | None = None
    voice: str = ""
    blame: str = ""
    """The cause of a miss: "recogniser" (speech-to-text) or "classifier"."""
    audio: str = ""
    """The path of the audio file for a miss, relative to the evidence log's folder."""


def is_out_of_scope(label: str) -> bool:
    """Return whether a label means that the utterance matches none of the intents."""
    return label.casefold() in ("oos", "out_of_scope", "nlu_fallback")


def decide_outcome(expected: str, prediction: Prediction) -> IntentOutcome:
    """Decide if a prediction is correct (pass), unsure (ambiguous) or confidently wrong (fail).

    If the utterance is out of scope, an unsure prediction also passes.
    """
    label = prediction.label.casefold()
    if label == expected.casefold():
        return "pass"
    has_low_confidence = (
        prediction.confidence is not None and prediction.confidence < MIN_CONFIDENCE
    )
    if label == AMBIGUOUS or has_low_confidence:
        return "pass" if is_out_of_scope(expected) else "ambiguous"
    return "fail"


def create_pending_results(test_set: IntentSet) -> list[UtteranceResult]:
    """Return a placeholder result for each utterance, to be filled in when it is classified.

    The outcome starts as "error", and stays so if the utterance is never classified.
    """
    return [
        UtteranceResult(
            utterance_id,
            utterance.text,
            test_set.get_label(utterance),
            tuple(utterance.all_tags),
            utterance.source_id,
        )
        for utterance_id, utterance in zip(test_set.ids(), test_set.utterances, strict=True)
    ]


def count_outcomes(results: Iterable[UtteranceResult]) -> dict[IntentOutcome, int]:
    """Return how many results have each outcome, including the outcomes with a count of zero."""
    counts = Counter(result.outcome for result in results)
    return {outcome: counts[outcome] for outcome in INTENT_OUTCOMES}


class ClassifierRunner:
    """Sends utterances to a classifier, and fills in their results.

    After a RunFaultError, or 20 errors in a row, the classifier is not called again and every
    remaining utterance is an error.
    """

    def __init__(self, classify: ClassifyFunction, concurrency: int) -> None:
        self._classify = classify
        self._concurrency = concurrency
        self._consecutive_errors = 0
        self._stop_reason = ""

    async def classify_one(self, result: UtteranceResult) -> UtteranceResult:
        """Classify one utterance, and return `result` with the prediction and outcome filled in.

        If the utterance was spoken, its transcript is classified instead of its original text.
        """
        if self._stop_reason:
            return result._replace(details=f"Skipped after an earlier error: {self._stop_reason}")
        text = result.text if result.heard is None else result.heard
        try:
            if text:
                prediction = await self._classify(text)
            else:
                prediction = Prediction(AMBIGUOUS, 0.0, "the transcript is empty")
        except CallFaultError as error:
            self._consecutive_errors += 1
            has_too_many_errors = self._consecutive_errors >= _MAX_CONSECUTIVE_ERRORS
            if isinstance(error, RunFaultError) or has_too_many_errors:
                self._stop_reason = redact(str(error))
            return result._replace(details=redact(str(error)))
        self._consecutive_errors = 0
        return result._replace(
            predicted=redact(prediction.label),
            confidence=prediction.confidence,
            outcome=decide_outcome(result.expected, prediction),
            details=prediction.details,
        )

    async def classify_all(
        self, pending: Sequence[UtteranceResult], on_progress: Callable[[float], None]
    ) -> list[UtteranceResult]:
        """Classify pending results concurrently, and return the full results in the same order."""
        results = list(pending)
        progress_interval = len(pending) // 50 + 1

        async def work(indexes: Iterator[int]) -> None:
            for index in indexes:
                results[index] = await self.classify_one(results[index])
                if index % progress_interval == 0:
                    on_progress(index / len(results))
                    # A classifier that never awaits could not be cancelled without this.
                    await asyncio.sleep(0)

        shared_indexes = iter(range(len(results)))
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(self._concurrency):
                    group.create_task(work(shared_indexes))
        except ExceptionGroup as errors:
            raise unwrap_exception_group(errors) from None
        return results
