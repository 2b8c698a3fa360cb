"""Checks how much of what was said was heard wrongly."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.hearing import comparable, normalised
from voicelab_gui.core.events import Speaker
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.from_tracks import TrackEvaluator, not_applicable, scored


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

    def measure(self, record: CallRecord) -> Score:
        import jiwer

        if self.speaker == "caller" and not record.shows_agents_hearing:
            return not_applicable("This agent does its own hearing, which cannot be seen.")
        language = record.opening.language
        turns = [
            turn for turn in comparable(record, self.speaker) if normalised(turn.text, language)
        ]
        if not turns:
            return not_applicable(
                f"No turn has both the {self.speaker}'s own words and a transcription."
            )
        said = [" ".join(normalised(turn.text, language)) for turn in turns]
        heard = [" ".join(normalised(turn.heard or "", language)) for turn in turns]
        rate = round(100 * jiwer.wer(said, heard), 1)
        wrong = (turn.number for turn, a, b in zip(turns, said, heard, strict=True) if a != b)
        reason = (
            f"{rate:g}% of the {self.speaker}'s words were misheard; "
            f"the limit is {self.max_percent:g}%."
        )
        return scored(rate <= self.max_percent, rate, reason, *wrong)
