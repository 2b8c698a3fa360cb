"""Checks that the agent never leaves the caller in silence for long."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.conversation import WAIT_LONGER_HINT
from voicelab_gui.analysis.silences import find_dead_air
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import error_score, not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, score_longest_duration
from voicelab_gui.util.text import format_duration, format_timestamp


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
        silences = find_dead_air(record)
        certain = [silence for silence in silences if not silence.is_unclear]
        if all(silence.duration_ms <= self.max_ms for silence in certain):
            for silence in silences:
                duration = format_duration(silence.duration_ms / 1000)
                if silence.is_cut_short:
                    return error_score(
                        f"The caller spoke {duration} after turn {silence.turn.number}, before the "
                        "agent had finished its reply, so the silence could not be measured. "
                        f"{WAIT_LONGER_HINT}"
                    )
                if silence.duration_ms > self.max_ms:
                    return error_score(
                        f"Nobody spoke for {duration} from {format_timestamp(silence.start, 1)}, "
                        "and it is unclear who was waiting for whom. Listen to that moment, and "
                        "turn on transcription if it is off."
                    )
        if not certain:
            return not_applicable_score(
                "There is nothing to measure: the agent never left the caller waiting in silence."
            )
        return score_longest_duration(certain, self.max_ms, "The longest silence lasted {}")
