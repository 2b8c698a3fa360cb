"""Checks how fast the agent speaks."""

from typing import Literal

from pydantic import Field

from voicelab_gui.core.evidence import EvidenceRequirement, WordsRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score
from voicelab_gui.util.words import split_words

_MIN_WORDS = 5


class SpeakingRate(TrackEvaluator, title="Speaking rate"):
    """Passes if the agent's average speaking rate, in words per minute, is within the range."""

    CHECKS_AGENT_VOICE = True
    NEEDS_OWN_VOICE = True
    NEEDS_WHOLE_CALL = True

    type: Literal["speaking_rate"]
    min_wpm: float = Field(
        110,
        ge=0,
        title="Minimum (words per minute)",
        description="The metric fails if the agent speaks more slowly than this.",
    )
    max_wpm: float = Field(
        210,
        gt=0,
        title="Maximum (words per minute)",
        description="The metric fails if the agent speaks faster than this.",
    )

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["times", WordsRequirement("agent")]

    def measure(self, record: CallRecord) -> Score:
        turns = [turn for turn in record.turns_by("agent") if turn.text and turn.end > turn.start]
        if (count := sum(len(split_words(turn.text)) for turn in turns)) < _MIN_WORDS:
            return not_applicable_score(
                "The agent said too few words to measure its speaking rate."
            )
        rate = round(60 * count / sum(turn.end - turn.start for turn in turns))
        allowed = f"{self.min_wpm:g} to {self.max_wpm:g}"
        reason = f"The agent spoke {rate} words per minute; the allowed range is {allowed}."
        return make_score(self.min_wpm <= rate <= self.max_wpm, rate, reason)
