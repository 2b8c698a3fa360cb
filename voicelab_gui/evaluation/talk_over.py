"""Checks that the agent lets the caller finish."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.timing import spoken, talking_over
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.problems import counted
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import not_applicable
from voicelab_gui.evaluation.from_tracks import TrackEvaluator, scored


class TalkOver(TrackEvaluator, title="Lets the caller finish"):
    """Fails if the agent begins while the caller is speaking, or has only paused."""

    NEEDS_OWN_VOICE = True
    NEEDS_OVERLAPS = True

    type: Literal["talk_over"]
    max_times: int = Field(0, ge=0, title="Times allowed", description="In one call.")

    def measure(self, record: CallRecord) -> Score:
        if not spoken(record, "caller") or not spoken(record, "agent"):
            return not_applicable("Only one side spoke.")
        if not (times := talking_over(record)):
            return scored(True, 0, "The agent never began over the caller.")
        reason = (
            f"The agent began over the caller {counted(len(times), 'time')}, "
            f"for {sum(each.ms for each in times):,} ms in all."
        )
        return scored(
            len(times) <= self.max_times, len(times), reason, *(each.turn.number for each in times)
        )
