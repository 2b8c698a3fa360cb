"""Checks who hung up."""

from typing import Literal

from pydantic import Field

from voicelab_gui.core.events import Speaker
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Bench, Evaluator, cut_short


class EndedBy(Evaluator, title="Who hangs up"):
    """Passes if this side ended the call."""

    type: Literal["ended_by"]
    speaker: Speaker = Field(title="Ended by", description="A call that reaches a limit fails.")

    async def evaluate(self, record: CallRecord, bench: Bench) -> Score:
        if record.cut_short or not (ending := record.ending):
            return cut_short()
        return Score(
            status="pass" if ending.by == self.speaker else "fail",
            value=ending.by,
            reason=ending.message,
            evidence=tuple(turn.number for turn in record.turns[-1:]),
        )
