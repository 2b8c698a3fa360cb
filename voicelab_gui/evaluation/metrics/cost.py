"""Checks how much the agent's language model cost during a call."""

from typing import Literal

from pydantic import Field

from voicelab_gui.core.cost import total_cost
from voicelab_gui.core.evidence import EvidenceRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext, cut_short_score


class Cost(Evaluator, title="Cost per call"):
    """Passes if the agent's model stays within the cost limit. Other models are not counted."""

    type: Literal["cost"]
    max_usd: float = Field(
        ge=0, title="Limit (US$)", description="The most that the agent may cost in one call."
    )

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["cost"]

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        cost = total_cost(used for used in record.usage if used.role == "agent") or 0.0
        if cost <= self.max_usd and record.is_cut_short:
            return cut_short_score()
        reason = f"The agent cost ${cost:.4f}; the limit is ${self.max_usd:g}."
        return Score(status="pass" if cost <= self.max_usd else "fail", value=cost, reason=reason)
