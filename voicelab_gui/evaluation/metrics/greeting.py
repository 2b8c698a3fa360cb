"""Checks how soon the agent answers the phone."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.timing import measure_greeting_delay
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, score_longest_duration


class Greeting(TrackEvaluator, title="Greets in time"):
    """Passes if the agent starts speaking soon enough after the call connects."""

    type: Literal["greeting"]
    max_ms: float = Field(
        2000,
        gt=0,
        title="Limit (ms)",
        description="The longest time allowed between connecting and the start of the greeting.",
    )

    def measure(self, record: CallRecord) -> Score:
        if (delay := measure_greeting_delay(record)) is None:
            return not_applicable_score(
                "The agent did not speak first, so there is no greeting to time."
            )
        return score_longest_duration([delay], self.max_ms, "The greeting began after {}")
