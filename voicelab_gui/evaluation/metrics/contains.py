"""Checks that something was said."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import ADVANCED, FieldProblem, NonBlankText
from voicelab_gui.config.models.providers import EMBEDDED_STT_MODELS, SpeechToText
from voicelab_gui.core.events import Speaker
from voicelab_gui.core.evidence import EvidenceRequirement, WordsRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.evaluation.evaluator import (
    Evaluator,
    EvaluatorContext,
    error_score,
    score_forbidden_absent,
    score_found,
    score_required_absent,
)
from voicelab_gui.evaluation.passages import format_turn_range, get_turn_text, iter_passages
from voicelab_gui.providers.base import make_null_meter
from voicelab_gui.providers.pool import LOCAL_INSTALL_HINT, is_local_extra_installed
from voicelab_gui.util import values
from voicelab_gui.util.secrets import redact_and_truncate
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.words import fold_case, split_words, strip_accents

_MARGIN_S = 0.25


async def retranscribe_for_phrase(
    phrase: str, record: CallRecord, speaker: Speaker, bench: EvaluatorContext
) -> Score | None:
    """The error to give if a phrase that is not in the transcript may have been said after all."""
    models = [used.model for used in record.usage if used.model in EMBEDDED_STT_MODELS]
    turns = [turn for turn in record.turns_by(speaker) if turn.heard and not turn.intended]
    if not (models and turns and (track := record.tracks.get(speaker) or record.mixed_track)):
        return None
    if not is_local_extra_installed():
        return error_score(f"This needs the embedded speech-to-text again. {LOCAL_INSTALL_HINT}.")
    from voicelab_gui.audio.frames import SAMPLE_RATE
    from voicelab_gui.audio.tracks import read_track
    from voicelab_gui.providers.local.speech_to_text import LocalTranscriber

    settings = SpeechToText(model=models[0], language=record.start_event.language)
    listener = await run_in_thread(partial(LocalTranscriber, settings, bench.pool.on_progress))
    meter = make_null_meter("stt")
    for turn in turns:
        start, end = (
            round(SAMPLE_RATE * at) for at in (max(0, turn.start - _MARGIN_S), turn.end + _MARGIN_S)
        )
        again = await listener.transcribe_with_hint(
            read_track(track, start, end - start), meter, phrase
        )
        if values.find_phrase(again, phrase, record.language):
            reason = (
                f'The {speaker} may have said "{phrase}" in turn {turn.number}. Speech-to-text '
                f'heard "{redact_and_truncate(turn.text, 200)}", but found it when told to listen for it. '
                'Listen to the turn, or name a stronger model under "models.stt".'
            )
            return Score(status="error", reason=reason, evidence=(turn.number,))
    return None


class Contains(Evaluator, title="Says"):
    """Passes if the words are said. A value matches as a whole, however it is written or spoken."""

    NEEDS_WORDS = True

    type: Literal["contains"]
    text: NonBlankText = Field(
        title="Words", description='$12 matches "twelve dollars", but not $12.50.'
    )
    never: bool = Field(False, title="Never", description="Turns it round: saying them fails.")
    speaker: Speaker = Field(
        "agent", title="Said by", description="Whose turns to search.", json_schema_extra=ADVANCED
    )
    as_heard: bool = Field(
        False,
        title="As heard",
        description="In spoken calls, check the transcript of the recording, "
        "not the speaker's own text.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if not split_words(self.text):
            yield FieldProblem(
                ("text",), "There are no words here.", "Punctuation is ignored; add a word."
            )

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["whole_call", WordsRequirement(self.speaker, self.as_heard)]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        if not split_words(self.text):  # A row of variables can leave it so.
            return error_score(f'"{self.text}" has no words to look for.')
        for text, turns in iter_passages(record, self.speaker, as_heard=self.as_heard):
            if found := values.find_phrase(text, self.text, record.language):
                how = (
                    ""
                    if fold_case(found) == fold_case(self.text)
                    else f', as "{redact_and_truncate(found, 200)}"'
                )
                reason = f'The {self.speaker} said "{self.text}" {format_turn_range(turns)}{how}.'
                return score_found(reason, turns, forbidden=self.never)
        return None

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        if not self.as_heard and (
            doubt := await retranscribe_for_phrase(self.text, record, self.speaker, context)
        ):
            return doubt
        reason = f'The {self.speaker} never said "{self.text}".'
        if self.never:
            return self._inside_a_value(record) or score_forbidden_absent(self, record, reason)
        said = {
            turn: get_turn_text(turn, as_heard=self.as_heard)
            for turn in record.turns_by(self.speaker)
        }
        if slip := self._but_for_accents(said, record.language):
            reason += f" Turn {slip.number} has those words with other accents."
        if near := slip or self._nearest(said, record.language):
            reason += (
                f' The nearest is turn {near.number}: "{redact_and_truncate(said[near], 200)}"'
            )
        return score_required_absent(reason, (near.number,) if near else ())

    def _inside_a_value(self, record: CallRecord) -> Score | None:
        """The error for forbidden text that stands as a written part of a longer value."""
        for text, turns in iter_passages(record, self.speaker, as_heard=self.as_heard):
            if whole := values.find_inside_value(text, self.text, record.language):
                reason = (
                    f'"{self.text}" is a part of "{redact_and_truncate(whole, 200)}" {format_turn_range(turns)}. '
                    'To forbid it there too, use "matches". To allow it, forbid a longer phrase.'
                )
                return Score(status="error", reason=reason, evidence=turns)
        return None

    def _but_for_accents(self, said: dict[Turn, str], language: str) -> Turn | None:
        """Find a turn that differs only in accents. They count, as they tell "avó" from "avô"."""
        wanted = strip_accents(self.text)
        return next(
            (t for t in said if values.find_phrase(strip_accents(said[t]), wanted, language)), None
        )

    def _nearest(self, said: dict[Turn, str], language: str) -> Turn | None:
        wanted = _likeness(self.text, language)
        shared = {turn: len(wanted & _likeness(text, language)) for turn, text in said.items()}
        return max(shared, key=shared.__getitem__) if any(shared.values()) else None


def _likeness(text: str, language: str) -> set[str]:
    """A text's words and the kinds of its values, so that a wrong price is near the right one."""
    reading = values.parse_text(text, language)
    kinds = (kind for term in reading.values for kind in (f"any {term.kind}", "any value"))
    return {*(term.forms[0] for term in reading.main_terms), *kinds}
