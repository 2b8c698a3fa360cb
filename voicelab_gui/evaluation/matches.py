"""Checks what was said against a pattern."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from voicelab_gui.config.base import ADVANCED, Finding, Text
from voicelab_gui.config.patterns import search
from voicelab_gui.core import values
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Speaker
from voicelab_gui.core.evidence import Need, Words
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.core.secrets import HIDDEN, scrub, shortened
from voicelab_gui.evaluation.evaluator import (
    Bench,
    Evaluator,
    avoided,
    cannot_tell,
    happened,
    never_happened,
)
from voicelab_gui.evaluation.speech import in_turns, passages


class Matches(Evaluator, title="Says a pattern"):
    """Passes if a regular expression matches the words, as said or with values in digits."""

    NEEDS_WORDS = True

    type: Literal["matches"]
    pattern: Text = Field(title="Pattern", description=r"Such as \b\d{4}\b. Case is ignored.")
    never: bool = Field(False, title="Never", description="Turns it round: a match fails.")
    speaker: Speaker = Field(
        "agent", title="Said by", description="Whose turns to search.", json_schema_extra=ADVANCED
    )

    def review(self) -> Iterator[Finding]:
        if "\b" in self.pattern:
            message = "This holds a backspace, which is what \\b means in JSON."
            yield Finding(("pattern",), message, "Write \\\\b for the edge of a word.")
        try:
            if search(self.pattern, "") is not None:
                yield Finding(
                    ("pattern",), "This matches empty text.", "Require a word.", "warning"
                )
        except InputError as error:
            yield Finding(("pattern",), str(error), "")

    def evidence_needed(self) -> list[Need]:
        return ["whole_call", Words(self.speaker)]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        for text, turns in passages(record, self.speaker):
            for spelling in values.spellings(text, record.language):
                if (found := search(self.pattern, spelling, any_case=True)) is not None:
                    reason = (
                        f'The {self.speaker} said "{_quoted(found, spelling)}" {in_turns(turns)}.'
                    )
                    return happened(reason, turns, forbidden=self.never)
        return None

    async def score_call(self, record: CallRecord, bench: Bench) -> Score:
        # A price that fills a variable, such as $12.50, is not a pattern that matches itself.
        for text, turns in passages(record, self.speaker):
            if self.pattern.casefold() in text.casefold():
                return cannot_tell(
                    f"The {self.speaker} said {self.pattern} {in_turns(turns)}, but as a pattern "
                    'it does not match. Put a backslash before each $, or use "contains".'
                )
        reason = f"Nothing that the {self.speaker} said matches {self.pattern}."
        return avoided(self, record, reason) if self.never else never_happened(reason)


def _quoted(found: str, text: str) -> str:
    """The match, unless it is a part of a key, which would not be recognised on its own."""
    return shortened(found, 200) if found in scrub(text) else HIDDEN
