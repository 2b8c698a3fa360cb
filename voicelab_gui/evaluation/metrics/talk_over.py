"""Checks that the agent lets the caller finish."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.conversation import WAIT_LONGER_HINT, Conversation
from voicelab_gui.analysis.timing import find_spoken_spans
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import error_score, not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score
from voicelab_gui.util.text import format_count, format_duration


class TalkOver(TrackEvaluator, title="Lets the caller finish"):
    """Fails if the agent starts talking while the caller is speaking or has only paused briefly."""

    NEEDS_OWN_VOICE = True
    NEEDS_OVERLAPS = True

    type: Literal["talk_over"]
    max_times: int = Field(
        0,
        ge=0,
        title="Times allowed",
        description="How many times the agent may talk over the caller in one call.",
    )

    def measure(self, record: CallRecord) -> Score:
        if not find_spoken_spans(record, "caller") or not find_spoken_spans(record, "agent"):
            return not_applicable_score(
                "The caller or the agent never spoke, so neither could talk over the other."
            )
        conversation = Conversation(record)
        overlaps = conversation.find_talk_overs()
        doubtful = conversation.find_talk_overs(doubtful=True)
        if len(overlaps) <= self.max_times < len(overlaps) + len(doubtful):
            return error_score(
                f"It is unclear whether the agent talked over the caller in turn "
                f"{doubtful[0].turn.number}, or was continuing its previous reply. "
                f"{WAIT_LONGER_HINT}"
            )
        if not overlaps:
            return make_score(True, 0, "The agent never talked over the caller.")
        total = format_duration(sum(overlap.duration_ms for overlap in overlaps) / 1000)
        reason = (
            f"The agent talked over the caller {format_count(len(overlaps), 'time')}, for {total} "
            f"in total; the limit is {format_count(self.max_times, 'time')}."
        )
        turns = [overlap.turn.number for overlap in overlaps]
        return make_score(len(overlaps) <= self.max_times, len(overlaps), reason, *turns)
