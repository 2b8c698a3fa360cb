"""Checks that the agent stops when it is interrupted."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.conversation import Conversation, Interjection, get_audible_text
from voicelab_gui.analysis.phrases import judge_completion
from voicelab_gui.analysis.speech_endings import was_broken_off
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import error_score, not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, score_longest_duration


class Yields(TrackEvaluator, title="Stops when interrupted"):
    """Passes if the agent stops talking soon after the caller interrupts it."""

    NEEDS_OWN_VOICE = True
    NEEDS_OVERLAPS = True

    type: Literal["yields"]
    max_ms: float = Field(
        1000,
        gt=0,
        title="Limit (ms)",
        description="How long the agent may keep talking after the caller starts to interrupt.",
    )

    def measure(self, record: CallRecord) -> Score:
        conversation = Conversation(record)
        if not (interruptions := conversation.interruptions):
            for turn in record.turns_by("caller"):
                if turn.manner == "interruption" and conversation.is_automated(turn):
                    return error_score(
                        f"The agent had already paused when the caller interrupted in turn "
                        f"{turn.number}. To interrupt while the agent is speaking, change "
                        '"after_s" on that line of the script.'
                    )
            return not_applicable_score("The caller never interrupted the agent.")
        times = [
            interruption.time_to_stop
            for interruption in interruptions
            if interruption.time_to_stop.duration_ms > self.max_ms
            or _chose_to_stop(record, interruption)
        ]
        if times:
            return score_longest_duration(
                times, self.max_ms, "After an interruption, the agent kept talking for {}"
            )
        turn = interruptions[0].utterance.turn
        reason = (
            f"The caller interrupted in turn {turn.number}, but the agent's reply or the call was "
            "about to end anyway, so this does not show whether the agent stops."
        )
        if conversation.is_scripted(turn) and turn.manner == "interruption":
            return error_score(f'{reason} To interrupt earlier, lower "after_s" on that line.')
        return not_applicable_score(reason)


def _chose_to_stop(record: CallRecord, interruption: Interjection) -> bool:
    """Return whether the agent seems to have stopped because it was interrupted.

    The result is False if the agent had finished its reply anyway, or if the call ended.
    """
    if interruption.is_cut_by_call_end:
        return False
    had_finished = judge_completion(get_audible_text(interruption.over)) == "finished"
    return not had_finished or was_broken_off(record, interruption.over)
