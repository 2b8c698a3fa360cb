"""Checks that the agent's voice carried the names and numbers that it meant to say."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.hearing import comparable, holds, key_values
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.problems import quoted
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.from_tracks import TrackEvaluator, not_applicable, scored


class SpeechFidelity(TrackEvaluator, title="Speech fidelity"):
    """The share of the agent's turns whose names and numbers can all be heard in its sound."""

    IS_TIMING = False

    type: Literal["speech_fidelity"]
    threshold: float = Field(0.95, gt=0, le=1, title="Threshold", description="The least share.")

    def measure(self, record: CallRecord) -> Score:
        language = record.opening.language
        lost = {
            turn.number: [
                value
                for value in key_values(turn.text, language)
                if not holds(turn.heard or "", value, language)
            ]
            for turn in comparable(record, "agent")
        }
        if not lost:
            return not_applicable("No turn has both the agent's own words and a transcription.")
        faults = {
            turn: f"Turn {turn} lost {quoted(values)}." for turn, values in lost.items() if values
        }
        share = round(1 - len(faults) / len(lost), 4)
        reason = " ".join(
            [
                f"{len(lost) - len(faults)} of {len(lost)} turns came through.",
                *list(faults.values())[:2],
            ]
        )
        return scored(share >= self.threshold, share, reason, *faults)
