"""Checks who hung up."""

from typing import Literal

from pydantic import Field

from voicelab_gui.core.events import Speaker
from voicelab_gui.core.evidence import EvidenceRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext


class EndedBy(Evaluator, title="Who hangs up"):
    """Passes if the chosen side, the agent or the caller, ends the call."""

    type: Literal["ended_by"]
    speaker: Speaker = Field(
        title="Must be ended by",
        description=(
            "The party that must hang up. The metric fails if a limit, such as the time limit, "
            "ends the call first."
        ),
    )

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
            reason=f"{ending.message} The {self.speaker} was expected to end the call.".strip(),
            evidence=tuple(turn.number for turn in record.turns[-1:]),
        )
