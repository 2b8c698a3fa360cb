"""Checks how much of the talking the agent does."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.timing import speaking_seconds
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score
from voicelab_gui.util.text import format_duration


class TalkRatio(TrackEvaluator, title="Agent's share of talk time"):
    """Passes if the agent's share of the total speaking time is within the range."""

    CHECKS_AGENT_VOICE = True
    IS_TIMING = False
    NEEDS_WHOLE_CALL = True

    type: Literal["talk_ratio"]
    max_percent: float = Field(
        75,
        ge=0,
        le=100,
        title="Maximum (%)",
        description="The largest share of the speaking time that the agent may take.",
    )
    min_percent: float = Field(
        0,
        ge=0,
        le=100,
        title="Minimum (%)",
        description=(
            "The smallest share of the speaking time that the agent must take. 0 means no minimum."
        ),
    )

    def measure(self, record: CallRecord) -> Score:
        agent_s = speaking_seconds(record, "agent")
        caller_s = speaking_seconds(record, "caller")
        if not agent_s + caller_s:
            return not_applicable_score("Nobody spoke, so there is no speaking time to compare.")
        share = round(100 * agent_s / (agent_s + caller_s), 1)
        reason = (
            f"The agent did {share:g}% of the talking (agent {format_duration(agent_s)}, caller "
            f"{format_duration(caller_s)}); the allowed range is {self.min_percent:g}% to "
            f"{self.max_percent:g}%."
        )
        return make_score(self.min_percent <= share <= self.max_percent, share, reason)
