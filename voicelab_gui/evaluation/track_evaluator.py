"""What the metrics that are measured on a call's tracks have in common."""

from abc import abstractmethod
from typing import ClassVar

from voicelab_gui.analysis.timing import TimedSpan, explain_unreliable_timing
from voicelab_gui.core.evidence import EvidenceRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import (
    Evaluator,
    EvaluatorContext,
    cut_short_score,
    error_score,
    not_applicable_score,
)


class TrackEvaluator(Evaluator):
    """The base of the metrics that apply only to spoken calls."""

    IS_TIMING: ClassVar[bool] = True
    NEEDS_OWN_VOICE: ClassVar[bool] = False
    NEEDS_OVERLAPS: ClassVar[bool] = False
    NEEDS_WHOLE_CALL: ClassVar[bool] = False
    """Whether a broken line could make it fail."""

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["times", "overlaps"] if self.NEEDS_OVERLAPS else ["times"]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        if record.start_event.mode != "voice":
            return not_applicable_score("This is measured on spoken calls.")
        if self.NEEDS_OWN_VOICE and record.start_event.agent_is_spoken_for:
            return not_applicable_score(
                "Voice Lab speaks for this agent, so that would measure Voice Lab."
            )
        return None

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        if self.IS_TIMING and (reason := explain_unreliable_timing(record)):
            return error_score(reason)
        score = self.measure(record)
        is_unfair = self.NEEDS_WHOLE_CALL and record.is_cut_short and score.status == "fail"
        return cut_short_score() if is_unfair else score

    @abstractmethod
    def measure(self, record: CallRecord) -> Score: ...


def make_score(passes: bool, value: float, reason: str, *turns: int) -> Score:
    return Score(status="pass" if passes else "fail", value=value, reason=reason, evidence=turns)


def score_longest_duration(stretches: list[TimedSpan], max_ms: float, what: str) -> Score:
    """`what` has a place for the figure."""
    worst = max(stretches, key=lambda stretch: stretch.duration_ms)
    side = "within" if worst.duration_ms <= max_ms else "over"
    reason = f"{what.format(f'{worst.duration_ms:,} ms')}: {side} the limit of {max_ms:,g} ms."
    return make_score(worst.duration_ms <= max_ms, worst.duration_ms, reason, worst.turn.number)
