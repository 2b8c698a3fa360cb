"""Checks who hung up."""

from typing import Literal

from pydantic import Field

from voicelab_gui.core.events import Speaker
from voicelab_gui.core.evidence import EvidenceRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext


class EndedBy(Evaluator, title="Who hangs up"):
    """Passes if this side ended the call."""

    type: Literal["ended_by"]
    speaker: Speaker = Field(title="Ended by", description="A call that reaches a limit fails.")

    def expects_hang_up(self) -> bool:
        return self.speaker == "agent"

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["whole_call", "hang_up"]

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        ending = record.end_event
        assert ending
        return Score(
            status="pass" if ending.by == self.speaker else "fail",
            value=ending.by,
            reason=ending.message,
            evidence=tuple(turn.number for turn in record.turns[-1:]),
        )
