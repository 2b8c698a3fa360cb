"""Checks that the agent stops when it is interrupted."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.timing import measure_yield_times
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, score_longest_duration


class Yields(TrackEvaluator, title="Stops when interrupted"):
    """Passes if the agent stops talking soon after the caller interrupts it."""

    NEEDS_OWN_VOICE = True
    NEEDS_OVERLAPS = True

    type: Literal["yields"]
    max_ms: float = Field(
        1000,
        gt=0,
        title="Limit (ms)",
        description="How long the agent may keep talking after the caller starts to interrupt.",
    )

    def measure(self, record: CallRecord) -> Score:
        if not (times := measure_yield_times(record)):
            return not_applicable_score("The caller never interrupted the agent.")
        return score_longest_duration(
            times, self.max_ms, "After an interruption, the agent kept talking for {}"
        )
