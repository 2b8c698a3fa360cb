"""Checks that the names and numbers in the agent's text can be heard in its audio."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.transcription import check_key_values_heard, find_comparable_turns
from voicelab_gui.core.evidence import MAKE_ADVISORY_HINT, EvidenceRequirement, WordsRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import error_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score
from voicelab_gui.util.text import format_count, quote_names


class SpeechFidelity(TrackEvaluator, title="Speech fidelity"):
    """Passes if the names and numbers that the agent means to say can be heard in its audio."""

    CHECKS_AGENT_VOICE = True
    VALUE_IS_SHARE = True
    IS_TIMING = False

    type: Literal["speech_fidelity"]
    threshold: float = Field(
        0.95,
        gt=0,
        le=1,
        title="Threshold",
        description="The share of the agent's turns, from 0 to 1, in which every name and number "
        "must be heard.",
    )

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return [WordsRequirement("agent", as_heard=True)]

    def measure(self, record: CallRecord) -> Score:
        missing = {}
        for turn in find_comparable_turns(record, "agent"):
            found = check_key_values_heard(turn.text, [turn.heard or ""], record.language)
            missing[turn.number] = [value for value, is_heard in found.items() if not is_heard]
        if not missing:
            return error_score(
                "The agent did not send the text of its replies, so there is nothing to compare "
                f"its audio with. Use a connector that provides the text. {MAKE_ADVISORY_HINT}"
            )
        failures = {
            turn: f"In turn {turn}, {quote_names(values)} could not be heard."
            for turn, values in missing.items()
            if values
        }
        share = round(1 - len(failures) / len(missing), 4)
        summary = (
            f"Every name and number could be heard in {len(missing) - len(failures)} of the "
            f"agent's {format_count(len(missing), 'turn')}; at least {100 * self.threshold:g}% of "
            "the turns must pass."
        )
        reason = " ".join([summary, *list(failures.values())[:2]])
        return make_score(share >= self.threshold, share, reason, *failures)
