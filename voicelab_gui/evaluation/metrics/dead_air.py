"""Checks that the agent never leaves the caller in silence for long."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.timing import find_dead_air
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, score_longest_duration


class DeadAir(TrackEvaluator, title="No dead air"):
    """Passes if the agent is never silent for longer than the limit, before or during a reply."""

    type: Literal["dead_air"]
    max_ms: float = Field(
        3000,
        gt=0,
        title="Limit (ms)",
        description="The longest silence allowed while the caller waits for the agent.",
    )

    def measure(self, record: CallRecord) -> Score:
        if not (silences := find_dead_air(record)):
            return not_applicable_score(
                "There is nothing to measure: the agent never left the caller waiting in silence."
            )
        return score_longest_duration(silences, self.max_ms, "The longest silence lasted {}")
