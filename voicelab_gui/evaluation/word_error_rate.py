"""Checks how much of what was said was heard wrongly."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.hearing import comparable
from voicelab_gui.core.events import Speaker
from voicelab_gui.core.evidence import OR_MAKE_ADVISORY, Need, Words
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.core.values import aligned_words
from voicelab_gui.evaluation.evaluator import cannot_tell, not_applicable
from voicelab_gui.evaluation.from_tracks import TrackEvaluator, scored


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

    def evidence_needed(self) -> list[Need]:
        return [Words(self.speaker, as_heard=self.speaker == "agent")]

    def measure(self, record: CallRecord) -> Score:
        import jiwer

        if not record.turns_by(self.speaker):
            return not_applicable(f"The {self.speaker} did not speak.")
        if self.speaker == "caller" and not record.shows_agents_hearing:
            return cannot_tell(
                "This agent does not say what it heard. "
                f"Turn on its transcription events. {OR_MAKE_ADVISORY}"
            )
        pairs = {
            turn.number: aligned_words(turn.text, turn.heard or "", record.language)
            for turn in comparable(record, self.speaker)
        }
        if not (pairs := {number: pair for number, pair in pairs.items() if pair[0]}):
            return cannot_tell(
                f"No turn has both the {self.speaker}'s own words and a transcription. "
                f'Turn on "models.stt" in the suite. {OR_MAKE_ADVISORY}'
            )
        said, heard = ([" ".join(pair[side]) for pair in pairs.values()] for side in (0, 1))
        rate = round(100 * jiwer.wer(said, heard), 1)
        wrong = (number for number, pair in pairs.items() if pair[0] != pair[1])
        reason = (
            f"{rate:g}% of the {self.speaker}'s words were misheard; "
            f"the limit is {self.max_percent:g}%."
        )
        return scored(rate <= self.max_percent, rate, reason, *wrong)
