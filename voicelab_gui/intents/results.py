"""What became of each utterance."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from voicelab_gui.core.errors import CallFaultError, RunFaultError, first_cause
from voicelab_gui.core.secrets import scrub
from voicelab_gui.intents.classifiers.base import AMBIGUOUS, Classify, Prediction
from voicelab_gui.intents.sets import IntentSet

Outcome = Literal["pass", "fail", "ambiguous", "error"]
OUTCOMES: tuple[Outcome, ...] = ("pass", "fail", "ambiguous", "error")
LEAST_CONFIDENCE = 0.5
_FAULTS_IN_A_ROW = 20


class Result(NamedTuple):
    id: str
    text: str
    expected: str
    tags: tuple[str, ...] = ()
    source_id: str = ""
    predicted: str | None = None
    confidence: float | None = None
    outcome: Outcome = "error"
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


def outcome_of(expected: str, found: Prediction) -> Outcome:
    label = found.label.casefold()
    if label == expected.casefold():
        return "pass"
    if label == AMBIGUOUS or (found.confidence is not None and found.confidence < LEAST_CONFIDENCE):
        return "pass" if is_out_of_scope(expected) else "ambiguous"
    return "fail"


def unasked(test_set: IntentSet) -> list[Result]:
    return [
        Result(name, each.text, test_set.label_of(each), tuple(each.all_tags), each.source_id)
        for name, each in zip(test_set.ids(), test_set.utterances, strict=True)
    ]


def tally(results: Iterable[Result]) -> dict[Outcome, int]:
    found = Counter(each.outcome for each in results)
    return {outcome: found[outcome] for outcome in OUTCOMES}


class Asker:
    """Once the classifier is plainly down, the rest are errors and it is left alone."""

    def __init__(self, classify: Classify, at_once: int) -> None:
        self._classify, self._at_once = classify, at_once
        self._faults = 0
        self._given_up = ""

    async def one(self, result: Result) -> Result:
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
                self._given_up = scrub(str(error))
            return result._replace(details=scrub(str(error)))
        self._faults = 0
        return result._replace(
            predicted=scrub(found.label),
            confidence=found.confidence,
            outcome=outcome_of(result.expected, found),
            details=found.details,
        )

    async def all(
        self, asked: Sequence[Result], on_progress: Callable[[float], None]
    ) -> list[Result]:
        results, step = list(asked), len(asked) // 50 + 1

        async def work(queue: Iterator[int]) -> None:
            for number in queue:
                results[number] = await self.one(results[number])
                if number % step == 0:
                    on_progress(number / len(results))
                    await asyncio.sleep(0)  # So that it can be cancelled.

        queue = iter(range(len(results)))
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(self._at_once):
                    group.create_task(work(queue))
        except ExceptionGroup as errors:
            raise first_cause(errors) from None
        return results
