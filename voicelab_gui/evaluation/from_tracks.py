"""What the metrics that are measured on a call's tracks have in common."""

from abc import abstractmethod
from typing import ClassVar

from voicelab_gui.analysis.timing import Stretch, why_untrusted
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Bench, Evaluator, cut_short


class TrackEvaluator(Evaluator):
    IS_TIMING: ClassVar[bool] = True
    NEEDS_OWN_VOICE: ClassVar[bool] = False
    NEEDS_OVERLAPS: ClassVar[bool] = False
    NEEDS_WHOLE_CALL: ClassVar[bool] = False
    """Whether a broken line could make it fail."""

    async def evaluate(self, record: CallRecord, bench: Bench) -> Score:
        if record.opening.mode != "voice" or not record.opening.timed:
            return not_applicable("This is measured on spoken calls.")
        if self.NEEDS_OWN_VOICE and record.opening.agent_is_spoken_for:
            return not_applicable(
                "Voice Lab speaks for this agent, so that would measure Voice Lab."
            )
        if self.NEEDS_OVERLAPS and not record.opening.overlaps_visible:
            return not_applicable("The way its speakers were found cannot see overlaps.")
        if self.IS_TIMING and (reason := why_untrusted(record)):
            return Score(status="error", reason=reason)
        score = self.measure(record)
        is_unfair = self.NEEDS_WHOLE_CALL and record.cut_short and score.status == "fail"
        return cut_short() if is_unfair else score

    @abstractmethod
    def measure(self, record: CallRecord) -> Score: ...


def not_applicable(reason: str) -> Score:
    return Score(status="not_applicable", reason=reason)


def scored(passes: bool, value: float, reason: str, *turns: int) -> Score:
    return Score(status="pass" if passes else "fail", value=value, reason=reason, evidence=turns)


def worst_within(stretches: list[Stretch], max_ms: float, what: str) -> Score:
    """`what` has a place for the figure."""
    worst = max(stretches, key=lambda stretch: stretch.ms)
    side = "within" if worst.ms <= max_ms else "over"
    reason = f"{what.format(f'{worst.ms:,} ms')}: {side} the limit of {max_ms:,g} ms."
    return scored(worst.ms <= max_ms, worst.ms, reason, worst.turn.number)
