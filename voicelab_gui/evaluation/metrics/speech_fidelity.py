"""Checks that the agent's voice carried the names and numbers that it meant to say."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.transcription import check_key_values_heard, find_comparable_turns
from voicelab_gui.core.evidence import MAKE_ADVISORY_HINT, EvidenceRequirement, WordsRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import error_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score
from voicelab_gui.util.text import quote_names


class SpeechFidelity(TrackEvaluator, title="Speech fidelity"):
    """The share of the agent's turns whose names and numbers can all be heard in its sound."""

    CHECKS_AGENT_VOICE = True
    VALUE_IS_SHARE = True
    IS_TIMING = False

    type: Literal["speech_fidelity"]
    threshold: float = Field(0.95, gt=0, le=1, title="Threshold", description="The least share.")

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return [WordsRequirement("agent", as_heard=True)]

    def measure(self, record: CallRecord) -> Score:
        lost = {}
        for turn in find_comparable_turns(record, "agent"):
            found = check_key_values_heard(turn.text, [turn.heard or ""], record.language)
            lost[turn.number] = [value for value, is_heard in found.items() if not is_heard]
        if not lost:
            return error_score(
                "The agent did not give its own words to compare with its sound. "
                f"Use a connector that gives them. {MAKE_ADVISORY_HINT}"
            )
        faults = {
            turn: f"Turn {turn} lost {quote_names(values)}."
            for turn, values in lost.items()
            if values
        }
        share = round(1 - len(faults) / len(lost), 4)
        reason = " ".join(
            [
                f"{len(lost) - len(faults)} of {len(lost)} turns came through.",
                *list(faults.values())[:2],
            ]
        )
        return make_score(share >= self.threshold, share, reason, *faults)
