"""Checks what was said against a regular expression."""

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


class Matches(Evaluator, title="Matches a pattern"):
    """Passes if what is said matches a regular expression. Spoken numbers also match as digits."""

    NEEDS_WORDS = True

    type: Literal["matches"]
    pattern: NonBlankText = Field(
        title="Pattern",
        description=r"A regular expression, such as \b\d{4}\b. Letter case is ignored.",
    )
    never: bool = Field(
        False, title="Must not happen", description="The metric fails if the pattern matches."
    )
    speaker: Speaker = Field(
        "agent",
        title="Said by",
        description="The speaker whose turns are searched.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if "\b" in self.pattern:
            message = "The pattern contains a backspace character, which is what \\b means in JSON."
            yield FieldProblem(
                ("pattern",), message, "To match a word boundary, double the backslash: \\\\b."
            )
        try:
            if search_pattern(self.pattern, "") is not None:
                yield FieldProblem(
                    ("pattern",),
                    "The regular expression matches empty text, so it may match any speech.",
                    "Make the pattern require a character, for example with + instead of *.",
                    "warning",
                )
        except InputError as error:
            yield FieldProblem(("pattern",), str(error), "")

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["whole_call", WordsRequirement(self.speaker)]

    def score_without_needs(self, record: CallRecord) -> Score | None:
        for text, turns in iter_passages(record, self.speaker):
            for spelling in values.list_spellings(text, record.language):
                if (found := search_pattern(self.pattern, spelling, ignore_case=True)) is not None:
                    reason = (
                        f'The {self.speaker} said "{_redact_match(found, spelling)}" '
                        f"{format_turn_range(turns)}, which matches {self._describe_pattern()}."
                    )
                    return score_found(reason, turns, forbidden=self.never)
        return None

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        # A variable may put a price such as $12.50 in the pattern, which cannot match itself.
        for text, turns in iter_passages(record, self.speaker):
            if self.pattern.casefold() in text.casefold():
                return error_score(
                    f'The {self.speaker} said "{self.pattern}" {format_turn_range(turns)}, but the '
                    "pattern did not match, because some of its characters have a special meaning "
                    "in a regular expression. Put a backslash before special characters such as $, "
                    'or use a "contains" metric.'
                )
        reason = f"Nothing that the {self.speaker} said matches {self._describe_pattern()}."
        if self.never:
            return score_forbidden_absent(self, record, reason)
        return score_required_absent(reason)

    def _describe_pattern(self) -> str:
        return f'the {"forbidden" if self.never else "expected"} pattern "{self.pattern}"'


def _redact_match(found: str, text: str) -> str:
    """Return the text that a regular expression matched, with any API key hidden.

    If the match is only part of a key, it must be hidden here, because later redaction recognises
    only whole keys.
    """
    return redact_and_truncate(found, 200) if found in redact(text) else REDACTED
