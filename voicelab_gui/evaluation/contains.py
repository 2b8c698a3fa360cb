"""Checks that something was said."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from voicelab_gui.config.base import ADVANCED, Finding, Text
from voicelab_gui.core import values
from voicelab_gui.core.events import Speaker
from voicelab_gui.core.evidence import Need, Words
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.core.secrets import shortened
from voicelab_gui.core.words import folded, unaccented, words
from voicelab_gui.evaluation.evaluator import (
    Bench,
    Evaluator,
    avoided,
    cannot_tell,
    happened,
    never_happened,
)
from voicelab_gui.evaluation.second_hearing import doubt_about
from voicelab_gui.evaluation.speech import in_turns, passages, words_of


class Contains(Evaluator, title="Says"):
    """Passes if the words are said. A value matches as a whole, however it is written or spoken."""

    NEEDS_WORDS = True

    type: Literal["contains"]
    text: Text = Field(title="Words", description='$12 matches "twelve dollars", but not $12.50.')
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

    def review(self) -> Iterator[Finding]:
        if not words(self.text):
            yield Finding(
                ("text",), "There are no words here.", "Punctuation is ignored; add a word."
            )

    def evidence_needed(self) -> list[Need]:
        return ["whole_call", Words(self.speaker, self.as_heard)]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        if not words(self.text):  # A row of variables can leave it so.
            return cannot_tell(f'"{self.text}" has no words to look for.')
        for text, turns in passages(record, self.speaker, as_heard=self.as_heard):
            if found := values.find(text, self.text, record.language):
                how = (
                    "" if folded(found) == folded(self.text) else f', as "{shortened(found, 200)}"'
                )
                reason = f'The {self.speaker} said "{self.text}" {in_turns(turns)}{how}.'
                return happened(reason, turns, forbidden=self.never)
        return None

    async def score_call(self, record: CallRecord, bench: Bench) -> Score:
        if not self.as_heard and (
            doubt := await doubt_about(self.text, record, self.speaker, bench)
        ):
            return doubt
        reason = f'The {self.speaker} never said "{self.text}".'
        if self.never:
            return self._inside_a_value(record) or avoided(self, record, reason)
        said = {
            turn: words_of(turn, as_heard=self.as_heard) for turn in record.turns_by(self.speaker)
        }
        if slip := self._but_for_accents(said, record.language):
            reason += f" Turn {slip.number} has those words with other accents."
        if near := slip or self._nearest(said, record.language):
            reason += f' The nearest is turn {near.number}: "{shortened(said[near], 200)}"'
        return never_happened(reason, (near.number,) if near else ())

    def _inside_a_value(self, record: CallRecord) -> Score | None:
        """The error for forbidden text that stands as a written part of a longer value."""
        for text, turns in passages(record, self.speaker, as_heard=self.as_heard):
            if whole := values.find_inside(text, self.text, record.language):
                reason = (
                    f'"{self.text}" is a part of "{shortened(whole, 200)}" {in_turns(turns)}. '
                    'To forbid it there too, use "matches". To allow it, forbid a longer phrase.'
                )
                return Score(status="error", reason=reason, evidence=turns)
        return None

    def _but_for_accents(self, said: dict[Turn, str], language: str) -> Turn | None:
        """Find a turn that differs only in accents. They count, as they tell "avó" from "avô"."""
        wanted = unaccented(self.text)
        return next((t for t in said if values.find(unaccented(said[t]), wanted, language)), None)

    def _nearest(self, said: dict[Turn, str], language: str) -> Turn | None:
        wanted = _likeness(self.text, language)
        shared = {turn: len(wanted & _likeness(text, language)) for turn, text in said.items()}
        return max(shared, key=shared.__getitem__) if any(shared.values()) else None


def _likeness(text: str, language: str) -> set[str]:
    """A text's words and the kinds of its values, so that a wrong price is near the right one."""
    reading = values.read(text, language)
    kinds = (kind for term in reading.values for kind in (f"any {term.kind}", "any value"))
    return {*(term.forms[0] for term in reading.main), *kinds}
