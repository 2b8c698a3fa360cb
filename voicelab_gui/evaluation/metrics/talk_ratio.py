"""Checks how much of the talking the agent does."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.timing import speaking_seconds
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score


class TalkRatio(TrackEvaluator, title="Share of the talking"):
    """Passes if the agent's share of all the time spent speaking is within bounds."""

    CHECKS_AGENT_VOICE = True
    IS_TIMING = False
    NEEDS_WHOLE_CALL = True

    type: Literal["talk_ratio"]
    max_percent: float = Field(
        75, ge=0, le=100, title="At most (%)", description="More is lecturing."
    )
    min_percent: float = Field(
        0, ge=0, le=100, title="At least (%)", description="0 for no such bound."
    )

    def measure(self, record: CallRecord) -> Score:
        agent, caller = speaking_seconds(record, "agent"), speaking_seconds(record, "caller")
        if not agent + caller:
            return not_applicable_score("Nobody spoke.")
        share = round(100 * agent / (agent + caller), 1)
        reason = (
            f"The agent did {share:g}% of the talking ({agent:.1f} s to {caller:.1f} s); "
            f"{self.min_percent:g} to {self.max_percent:g}% is allowed."
        )
        return make_score(self.min_percent <= share <= self.max_percent, share, reason)
