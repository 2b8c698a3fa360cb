"""Checks what the agent spent."""

from typing import Literal

from pydantic import Field

from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, total_cost
from voicelab_gui.evaluation.evaluator import Bench, Evaluator, cut_short


class Cost(Evaluator, title="Cost"):
    """Passes if the agent's own model cost no more than this. The caller and judge do not count."""

    type: Literal["cost"]
    max_usd: float = Field(ge=0, title="At most (US$)", description="For one call.")

    async def evaluate(self, record: CallRecord, bench: Bench) -> Score:
        usage = [used for used in record.usage if used.role == "agent"]
        if not usage or (cost := total_cost(usage)) is None:
            return Score(status="not_applicable", reason="The agent's cost is not known.")
        if cost <= self.max_usd and record.cut_short:
            return cut_short()
        reason = f"The agent cost ${cost:.4f}; the limit is ${self.max_usd:g}."
        return Score(status="pass" if cost <= self.max_usd else "fail", value=cost, reason=reason)
