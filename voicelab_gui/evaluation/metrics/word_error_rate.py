"""Checks how many of a speaker's words were transcribed wrongly."""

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
    """Passes if the share of a speaker's words that are transcribed wrongly is low enough."""

    IS_TIMING = False

    type: Literal["word_error_rate"]
    max_percent: float = Field(
        15,
        ge=0,
        title="Limit (%)",
        description=(
            "The highest percentage of words that may be wrong, missing or added in the transcript."
        ),
    )
    speaker: Speaker = Field(
        "caller",
        title="Speaker",
        description=(
            "The speaker whose intended words are compared with the transcript of the audio."
        ),
    )

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return [WordsRequirement(self.speaker, as_heard=self.speaker == "agent")]

    def measure(self, record: CallRecord) -> Score:
        import jiwer

        if not record.turns_by(self.speaker):
            return not_applicable_score(f"The {self.speaker} did not speak.")
        if self.speaker == "caller" and not record.has_agent_transcription:
            return error_score(
                "Misheard words cannot be counted, because the agent sent no transcript of the "
                f"caller. Set up the agent to send its transcripts. {MAKE_ADVISORY_HINT}"
            )
        pairs = {
            turn.number: align_words(turn.text, turn.heard or "", record.language)
            for turn in find_comparable_turns(record, self.speaker)
        }
        if not (pairs := {number: pair for number, pair in pairs.items() if pair[0]}):
            return error_score(
                "Misheard words cannot be counted, because no turn has both the "
                f"{self.speaker}'s original text and a transcript of its audio. "
                f'Set a speech-to-text model under "models.stt" in the suite. {MAKE_ADVISORY_HINT}'
            )
        references = [" ".join(said) for said, _ in pairs.values()]
        transcripts = [" ".join(heard) for _, heard in pairs.values()]
        rate = round(100 * jiwer.wer(references, transcripts), 1)
        wrong = (number for number, (said, heard) in pairs.items() if said != heard)
        reason = (
            f"{rate:g}% of the {self.speaker}'s words were misheard; "
            f"the limit is {self.max_percent:g}%."
        )
        return make_score(rate <= self.max_percent, rate, reason, *wrong)
