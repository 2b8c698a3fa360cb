"""Checks that the caller's names, numbers and dates got through."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.transcription import check_key_values_heard, find_comparable_turns
from voicelab_gui.config.models.base import WORD_LIST
from voicelab_gui.core.evidence import MAKE_ADVISORY_HINT, EvidenceRequirement, WordsRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.evaluation.evaluator import error_score, not_applicable_score
from voicelab_gui.evaluation.track_evaluator import TrackEvaluator, make_score
from voicelab_gui.util.text import quote_names
from voicelab_gui.util.values import find_phrase


class HeardRight(TrackEvaluator, title="Hears names and numbers"):
    """Fails if a name, number or date that the caller said did not reach the agent."""

    IS_TIMING = False

    type: Literal["heard_right"]
    values: list[str] = Field(
        [],
        title="Values",
        description="With commas between. Empty means every value and capitalised word.",
        json_schema_extra=WORD_LIST,
    )

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return [WordsRequirement("caller")]

    def measure(self, record: CallRecord) -> Score:
        turns = [
            turn for turn in record.turns_by("caller") if turn.manner not in ("backchannel", "keys")
        ]
        compared = find_comparable_turns(record, "caller")
        answers = [turn.text for turn in record.turns_by("agent")]
        answers += [str(call.arguments) for call in record.tool_calls]
        heard: list[str] = []
        missed: list[tuple[Turn, str]] = []
        unknown: list[str] = []
        for turn in turns:
            # Where its hearing is hidden, the agent shows it only by repeating or using a value.
            texts = [turn.heard or ""] if turn in compared else answers
            if not turn.intended:
                return error_score(
                    f"The caller's own words in turn {turn.number} are not known. "
                    'Give that line a "text".'
                )
            for value, is_there in self._found(turn.text, texts, record.language).items():
                if is_there:
                    heard.append(value)
                elif turn in compared:
                    missed.append((turn, value))
                else:
                    unknown.append(value)
        share = round(len(heard) / (len(heard) + len(missed) or 1), 3)
        if missed:
            reason = " ".join(
                f'"{value}" was lost in "{turn.heard}".' for turn, value in missed[:3]
            )
            return make_score(
                False, share, reason, *dict.fromkeys(turn.number for turn, _ in missed)
            )
        if unknown:
            return error_score(
                f"What the agent heard cannot be seen, and it never repeated {quote_names(unknown)}. "
                f'List only "values" that it reads back. {MAKE_ADVISORY_HINT}'
            )
        if not heard:
            return not_applicable_score("The caller said no such value.")
        how = "Heard right:" if compared else "The agent repeated or used"
        return make_score(True, share, f"{how} {quote_names(dict.fromkeys(heard))}.")

    def _found(self, said: str, heard: list[str], language: str) -> dict[str, bool]:
        """Each value to check in what was said, and whether it is in what was heard."""
        if not self.values:
            return check_key_values_heard(said, heard, language)
        return {
            value: any(find_phrase(text, value, language) for text in heard)
            for value in self.values
            if find_phrase(said, value, language)
        }
