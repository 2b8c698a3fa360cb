"""Checks that the agent's voice carried the names and numbers that it meant to say."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.hearing import comparable, key_values
from voicelab_gui.core.evidence import OR_MAKE_ADVISORY, Need, Words
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.problems import quoted
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import cannot_tell
from voicelab_gui.evaluation.from_tracks import TrackEvaluator, scored


class SpeechFidelity(TrackEvaluator, title="Speech fidelity"):
    """The share of the agent's turns whose names and numbers can all be heard in its sound."""

    IS_TIMING = False

    type: Literal["speech_fidelity"]
    threshold: float = Field(0.95, gt=0, le=1, title="Threshold", description="The least share.")

    def evidence_needed(self) -> list[Need]:
        return [Words("agent", as_heard=True)]

    def measure(self, record: CallRecord) -> Score:
        lost = {}
        for turn in comparable(record, "agent"):
            found = key_values(turn.text, [turn.heard or ""], record.language)
            lost[turn.number] = [value for value, is_heard in found.items() if not is_heard]
        if not lost:
            return cannot_tell(
                "The agent did not give its own words to compare with its sound. "
                f"Use a connector that gives them. {OR_MAKE_ADVISORY}"
            )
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
