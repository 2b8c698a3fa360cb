"""What the metrics that are measured on a call's tracks have in common."""

from abc import abstractmethod
from typing import ClassVar

from voicelab_gui.analysis.timing import Stretch, why_untrusted
from voicelab_gui.core.evidence import Need
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import (
    Bench,
    Evaluator,
    cannot_tell,
    cut_short,
    not_applicable,
)


class TrackEvaluator(Evaluator):
    """The base of the metrics that apply only to spoken calls."""

    IS_TIMING: ClassVar[bool] = True
    NEEDS_OWN_VOICE: ClassVar[bool] = False
    NEEDS_OVERLAPS: ClassVar[bool] = False
    NEEDS_WHOLE_CALL: ClassVar[bool] = False
    """Whether a broken line could make it fail."""

    def evidence_needed(self) -> list[Need]:
        return ["times", "overlaps"] if self.NEEDS_OVERLAPS else ["times"]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        if record.opening.mode != "voice":
            return not_applicable("This is measured on spoken calls.")
        if self.NEEDS_OWN_VOICE and record.opening.agent_is_spoken_for:
            return not_applicable(
                "Voice Lab speaks for this agent, so that would measure Voice Lab."
            )
        return None

    async def score_call(self, record: CallRecord, bench: Bench) -> Score:
        if self.IS_TIMING and (reason := why_untrusted(record)):
            return cannot_tell(reason)
        score = self.measure(record)
        is_unfair = self.NEEDS_WHOLE_CALL and record.cut_short and score.status == "fail"
        return cut_short() if is_unfair else score

    @abstractmethod
    def measure(self, record: CallRecord) -> Score: ...


def scored(passes: bool, value: float, reason: str, *turns: int) -> Score:
    return Score(status="pass" if passes else "fail", value=value, reason=reason, evidence=turns)


def worst_within(stretches: list[Stretch], max_ms: float, what: str) -> Score:
    """`what` has a place for the figure."""
    worst = max(stretches, key=lambda stretch: stretch.ms)
    side = "within" if worst.ms <= max_ms else "over"
    reason = f"{what.format(f'{worst.ms:,} ms')}: {side} the limit of {max_ms:,g} ms."
    return scored(worst.ms <= max_ms, worst.ms, reason, worst.turn.number)
