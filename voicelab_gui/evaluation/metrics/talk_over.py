"""Checks that the agent lets the caller finish."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.timing import find_spoken_spans, find_talk_overs
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score
from voicelab_gui.util.text import format_count


class TalkOver(TrackEvaluator, title="Lets the caller finish"):
    """Fails if the agent begins while the caller is speaking, or has only paused."""

    NEEDS_OWN_VOICE = True
    NEEDS_OVERLAPS = True

    type: Literal["talk_over"]
    max_times: int = Field(0, ge=0, title="Times allowed", description="In one call.")

    def measure(self, record: CallRecord) -> Score:
        if not find_spoken_spans(record, "caller") or not find_spoken_spans(record, "agent"):
            return not_applicable_score("Only one side spoke.")
        if not (times := find_talk_overs(record)):
            return make_score(True, 0, "The agent never began over the caller.")
        reason = (
            f"The agent began over the caller {format_count(len(times), 'time')}, "
            f"for {sum(each.duration_ms for each in times):,} ms in all."
        )
        return make_score(
            len(times) <= self.max_times, len(times), reason, *(each.turn.number for each in times)
        )
