"""Checks how long the conversation was."""

from typing import Literal

from pydantic import Field

from voicelab_gui.core.evidence import EvidenceRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext, cut_short_score
from voicelab_gui.util.text import format_count


class TurnCount(Evaluator, title="Number of turns"):
    """Passes if the call takes no more turns than this, counting both sides."""

    type: Literal["turn_count"]
    max_turns: int = Field(ge=1, title="At most", description='"Mm-hm" is no turn.')
    min_turns: int = Field(0, ge=0, title="At least", description="0 for no such bound.")

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return []

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        count = sum(turn.manner != "backchannel" for turn in record.turns)
        if count <= self.max_turns and record.end_event and record.end_event.reason == "max_turns":
            return Score(status="error", reason="The scenario's own limit ended the call first.")
        if count <= self.max_turns and record.is_cut_short:
            return cut_short_score()
        fits = self.min_turns <= count <= self.max_turns
        reason = f"{format_count(count, 'turn')}; {self.min_turns} to {self.max_turns} are allowed."
        return Score(status="pass" if fits else "fail", value=count, reason=reason)
