"""Checks what the agent spent."""

from typing import Literal

from pydantic import Field

from voicelab_gui.core.cost import total_cost
from voicelab_gui.core.evidence import EvidenceRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext, cut_short_score


class Cost(Evaluator, title="Cost"):
    """Passes if the agent's own model cost no more than this. The caller and judge do not count."""

    type: Literal["cost"]
    max_usd: float = Field(ge=0, title="At most (US$)", description="For one call.")

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["cost"]

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        cost = total_cost(used for used in record.usage if used.role == "agent") or 0.0
        if cost <= self.max_usd and record.is_cut_short:
            return cut_short_score()
        reason = f"The agent cost ${cost:.4f}; the limit is ${self.max_usd:g}."
        return Score(status="pass" if cost <= self.max_usd else "fail", value=cost, reason=reason)
