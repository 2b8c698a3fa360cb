"""Checks how much of what was said was heard wrongly."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.transcription import find_comparable_turns
from voicelab_gui.core.events import Speaker
from voicelab_gui.core.evidence import MAKE_ADVISORY_HINT, EvidenceRequirement, WordsRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import error_score, not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score
from voicelab_gui.util.values import align_words


class WordErrorRate(TrackEvaluator, title="Word error rate"):
    """Compares a side's own words with what the other side's speech-to-text made of them."""

    IS_TIMING = False

    type: Literal["word_error_rate"]
    max_percent: float = Field(
        15, ge=0, title="At most (%)", description="Words wrong, lost or added."
    )
    speaker: Speaker = Field(
        "caller", title="In the words of", description="The side that was heard."
    )

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return [WordsRequirement(self.speaker, as_heard=self.speaker == "agent")]

    def measure(self, record: CallRecord) -> Score:
        import jiwer

        if not record.turns_by(self.speaker):
            return not_applicable_score(f"The {self.speaker} did not speak.")
        if self.speaker == "caller" and not record.has_agent_transcription:
            return error_score(
                "This agent does not say what it heard. "
                f"Turn on its transcription events. {MAKE_ADVISORY_HINT}"
            )
        pairs = {
            turn.number: align_words(turn.text, turn.heard or "", record.language)
            for turn in find_comparable_turns(record, self.speaker)
        }
        if not (pairs := {number: pair for number, pair in pairs.items() if pair[0]}):
            return error_score(
                f"No turn has both the {self.speaker}'s own words and a transcription. "
                f'Turn on "models.stt" in the suite. {MAKE_ADVISORY_HINT}'
            )
        said, heard = ([" ".join(pair[side]) for pair in pairs.values()] for side in (0, 1))
        rate = round(100 * jiwer.wer(said, heard), 1)
        wrong = (number for number, pair in pairs.items() if pair[0] != pair[1])
        reason = (
            f"{rate:g}% of the {self.speaker}'s words were misheard; "
            f"the limit is {self.max_percent:g}%."
        )
        return make_score(rate <= self.max_percent, rate, reason, *wrong)
