"""Checks what was said against a pattern."""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import ADVANCED, FieldProblem, NonBlankText
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Speaker
from voicelab_gui.core.evidence import EvidenceRequirement, WordsRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import (
    Evaluator,
    EvaluatorContext,
    error_score,
    score_forbidden_absent,
    score_found,
    score_required_absent,
)
from voicelab_gui.evaluation.passages import format_turn_range, iter_passages
from voicelab_gui.util import values
from voicelab_gui.util.safe_regex import search_pattern
from voicelab_gui.util.secrets import REDACTED, redact, redact_and_truncate


class Matches(Evaluator, title="Says a pattern"):
    """Passes if a regular expression matches the words, as said or with values in digits."""

    NEEDS_WORDS = True

    type: Literal["matches"]
    pattern: NonBlankText = Field(
        title="Pattern", description=r"Such as \b\d{4}\b. Case is ignored."
    )
    never: bool = Field(False, title="Never", description="Turns it round: a match fails.")
    speaker: Speaker = Field(
        "agent", title="Said by", description="Whose turns to search.", json_schema_extra=ADVANCED
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if "\b" in self.pattern:
            message = "This holds a backspace, which is what \\b means in JSON."
            yield FieldProblem(("pattern",), message, "Write \\\\b for the edge of a word.")
        try:
            if search_pattern(self.pattern, "") is not None:
                yield FieldProblem(
                    ("pattern",), "This matches empty text.", "Require a word.", "warning"
                )
        except InputError as error:
            yield FieldProblem(("pattern",), str(error), "")

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["whole_call", WordsRequirement(self.speaker)]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        for text, turns in iter_passages(record, self.speaker):
            for spelling in values.list_spellings(text, record.language):
                if (found := search_pattern(self.pattern, spelling, ignore_case=True)) is not None:
                    reason = f'The {self.speaker} said "{_quoted(found, spelling)}" {format_turn_range(turns)}.'
                    return score_found(reason, turns, forbidden=self.never)
        return None

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        # A price that fills a variable, such as $12.50, is not a pattern that matches itself.
        for text, turns in iter_passages(record, self.speaker):
            if self.pattern.casefold() in text.casefold():
                return error_score(
                    f"The {self.speaker} said {self.pattern} {format_turn_range(turns)}, but as a pattern "
                    'it does not match. Put a backslash before each $, or use "contains".'
                )
        reason = f"Nothing that the {self.speaker} said matches {self.pattern}."
        return (
            score_forbidden_absent(self, record, reason)
            if self.never
            else score_required_absent(reason)
        )


def _quoted(found: str, text: str) -> str:
    """The match, unless it is a part of a key, which would not be recognised on its own."""
    return redact_and_truncate(found, 200) if found in redact(text) else REDACTED
