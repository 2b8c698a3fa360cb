"""Checks how many turns the call took."""

from typing import Literal

from pydantic import Field

from voicelab_gui.core.evidence import EvidenceRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import (
    Evaluator,
    EvaluatorContext,
    cut_short_score,
    error_score,
)
from voicelab_gui.util.text import format_count


class TurnCount(Evaluator, title="Number of turns"):
    """Passes if the number of turns, counting both sides, is within the range."""

    type: Literal["turn_count"]
    max_turns: int = Field(
        ge=1,
        title="Maximum turns",
        description='The most turns allowed. A backchannel such as "mm-hm" does not count.',
    )
    min_turns: int = Field(
        0,
        ge=0,
        title="Minimum turns",
        description="The fewest turns allowed in a call. 0 means no minimum.",
    )

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return []

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        count = sum(turn.manner != "backchannel" for turn in record.turns)
        if count <= self.max_turns and record.end_event and record.end_event.reason == "max_turns":
            return error_score(
                "The scenario's turn limit ended the call before this metric's maximum could be "
                'exceeded. Raise the scenario\'s "max_turns".'
            )
        if count <= self.max_turns and record.is_cut_short:
            return cut_short_score()
        fits = self.min_turns <= count <= self.max_turns
        allowed = f"{self.min_turns} to {self.max_turns}"
        reason = f"The call took {format_count(count, 'turn')}; the allowed range is {allowed}."
        return Score(status="pass" if fits else "fail", value=count, reason=reason)
