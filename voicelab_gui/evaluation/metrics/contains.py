"""Checks that a phrase was said, or that a forbidden phrase was not."""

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

_TURN_PADDING_S = 0.25


async def _retranscribe_for_phrase(
    phrase: str, record: CallRecord, speaker: Speaker, context: EvaluatorContext
) -> Score | None:
    """Double-check that `phrase` was not said, by running speech-to-text again with it as a hint.

    A small Whisper model often misspells names, drugs and booking codes in phone audio. With a hint
    it usually finds them, but it can also mistake a similar code for the hint. So if the phrase
    appears only in the second transcript, neither transcript can be trusted, and an error score is
    returned. Otherwise the result is None.
    """
    models = [used.model for used in record.usage if used.model in EMBEDDED_STT_MODELS]
    turns = [turn for turn in record.turns_by(speaker) if turn.heard and not turn.intended]
    if not (models and turns and (track := record.tracks.get(speaker) or record.mixed_track)):
        return None
    if not is_local_extra_installed():
        return error_score(
            "This metric needs the embedded speech-to-text model, which is not installed. "
            f"{LOCAL_INSTALL_HINT}."
        )
    from voicelab_gui.audio.frames import SAMPLE_RATE
    from voicelab_gui.audio.tracks import read_track
    from voicelab_gui.providers.local.speech_to_text import LocalTranscriber

    settings = SpeechToText(model=models[0], language=record.start_event.language)
    transcriber = await run_in_thread(partial(LocalTranscriber, settings, context.pool.on_progress))
    meter = make_null_meter("stt")
    for turn in turns:
        start = round(SAMPLE_RATE * max(0, turn.start - _TURN_PADDING_S))
        end = round(SAMPLE_RATE * (turn.end + _TURN_PADDING_S))
        audio = read_track(track, start, end - start)
        transcript = await transcriber.transcribe_with_hint(audio, meter, phrase)
        if values.find_phrase(transcript, phrase, record.language):
            reason = (
                f'The {speaker} may have said "{phrase}" in turn {turn.number}. The transcript '
                f'reads "{redact_and_truncate(turn.text, 200)}", but speech-to-text found the '
                "phrase when given it as a hint. Listen to the turn, or choose a more accurate "
                'model under "models.stt".'
            )
            return Score(status="error", reason=reason, evidence=(turn.number,))
    return None


class Contains(Evaluator, title="Says a phrase"):
    """Passes if the phrase is said. Numbers and dates match however they are written or spoken."""

    NEEDS_WORDS = True

    type: Literal["contains"]
    text: NonBlankText = Field(
        title="Phrase",
        description='The words to look for. "$12" matches "twelve dollars", but not "$12.50".',
    )
    never: bool = Field(
        False, title="Must not happen", description="The metric fails if the phrase is said."
    )
    speaker: Speaker = Field(
        "agent",
        title="Said by",
        description="The speaker whose turns are searched.",
        json_schema_extra=ADVANCED,
    )
    as_heard: bool = Field(
        False,
        title="Search the audio transcript",
        description="In voice calls, search the transcript of the audio instead of the text "
        "that the speaker meant to say.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if not split_words(self.text):
            yield FieldProblem(
                ("text",),
                "The phrase to look for has no words.",
                "Add a word to the phrase, because the search ignores punctuation.",
            )

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["whole_call", WordsRequirement(self.speaker, self.as_heard)]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        if not split_words(self.text):  # Filling in a variable can leave the phrase empty.
            return error_score(f'"{self.text}" has no words to look for.')
        for text, turns in iter_passages(record, self.speaker, as_heard=self.as_heard):
            if found := values.find_phrase(text, self.text, record.language):
                place = format_turn_range(turns)
                reason = f"The {self.speaker} said {self._describe_phrase()} {place}."
                if fold_case(found) != fold_case(self.text):
                    reason += f' The exact words were "{redact_and_truncate(found, 200)}".'
                return score_found(reason, turns, forbidden=self.never)
        return None

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        if not self.as_heard and (
            error := await _retranscribe_for_phrase(self.text, record, self.speaker, context)
        ):
            return error
        reason = f"The {self.speaker} never said {self._describe_phrase()}."
        if self.never:
            error = self._check_inside_longer_value(record)
            return error or score_forbidden_absent(self, record, reason)
        texts = {
            turn: get_turn_text(turn, as_heard=self.as_heard)
            for turn in record.turns_by(self.speaker)
        }
        if misaccented := self._find_turn_ignoring_accents(texts, record.language):
            reason += f" Turn {misaccented.number} has the same words with different accents."
        if closest := misaccented or self._find_closest_turn(texts, record.language):
            quotation = redact_and_truncate(texts[closest], 200)
            reason += f' The closest match is turn {closest.number}: "{quotation}"'
        return score_required_absent(reason, (closest.number,) if closest else ())

    def _describe_phrase(self) -> str:
        return f'the {"forbidden" if self.never else "expected"} phrase "{self.text}"'

    def _check_inside_longer_value(self, record: CallRecord) -> Score | None:
        """Return an error score if the forbidden phrase appears inside a value such as an address.

        For example, "smith" appears inside "smith@example.com". The score is an error because only
        the user can decide whether that counts as saying the phrase.
        """
        for text, turns in iter_passages(record, self.speaker, as_heard=self.as_heard):
            if whole := values.find_inside_value(text, self.text, record.language):
                reason = (
                    f'The forbidden phrase "{self.text}" appears only as part of '
                    f'"{redact_and_truncate(whole, 200)}" {format_turn_range(turns)}. To forbid it '
                    'there too, use a "matches" metric. To allow it there, add words to the '
                    "forbidden phrase so that it no longer matches."
                )
                return Score(status="error", reason=reason, evidence=turns)
        return None

    def _find_turn_ignoring_accents(self, texts: dict[Turn, str], language: str) -> Turn | None:
        """Return a turn that has the searched phrase with different accent marks, or None.

        Such a turn does not count as a match, because accents can change the meaning, as in
        Portuguese "avó" (grandmother) and "avô" (grandfather).
        """
        phrase = strip_accents(self.text)
        for turn, text in texts.items():
            if values.find_phrase(strip_accents(text), phrase, language):
                return turn
        return None

    def _find_closest_turn(self, texts: dict[Turn, str], language: str) -> Turn | None:
        expected = _extract_terms(self.text, language)
        shared = {
            turn: len(expected & _extract_terms(text, language)) for turn, text in texts.items()
        }
        return max(shared, key=shared.__getitem__) if any(shared.values()) else None


def _extract_terms(text: str, language: str) -> set[str]:
    """Return the words of `text`, for finding the turn most like a phrase that was not said.

    A value such as a price also adds a marker for its kind, so that "it costs $15" counts as
    similar to "it costs $12".
    """
    reading = values.parse_text(text, language)
    kinds = (kind for term in reading.values for kind in (f"any {term.kind}", "any value"))
    return {*(term.forms[0] for term in reading.main_terms), *kinds}
