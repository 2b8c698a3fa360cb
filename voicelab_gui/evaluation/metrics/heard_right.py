"""Checks that the agent correctly heard the names, numbers and dates that the caller said."""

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


class HeardRight(TrackEvaluator, title="Hears names and numbers correctly"):
    """Fails if the agent mishears a name, number or date that the caller said."""

    IS_TIMING = False

    type: Literal["heard_right"]
    values: list[str] = Field(
        [],
        title="Values",
        description="The values to check, separated by commas. Leave this empty to check every "
        "number, date and capitalised name.",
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
            # Without the agent's transcript, a value counts as heard if the agent says or uses it.
            texts = [turn.heard or ""] if turn in compared else answers
            if not turn.intended:
                return error_score(
                    f"The text of the caller's turn {turn.number} is not known. "
                    'In the caller\'s script, add a "text" field with the words of that turn.'
                )
            for value, was_heard in self._check_values(turn.text, texts, record.language).items():
                if was_heard:
                    heard.append(value)
                elif turn in compared:
                    missed.append((turn, value))
                else:
                    unknown.append(value)
        share = round(len(heard) / (len(heard) + len(missed) or 1), 3)
        if missed:
            reason = " ".join(
                f'The caller said "{value}", but the agent heard "{turn.heard}".'
                for turn, value in missed[:3]
            )
            return make_score(
                False, share, reason, *dict.fromkeys(turn.number for turn, _ in missed)
            )
        if unknown:
            return error_score(
                f"It is unknown whether the agent heard {quote_names(unknown)} correctly: it sends "
                "no transcript of the caller, and never repeated those words. In this metric's "
                '"values", list only what the agent repeats to the caller. '
                f"{MAKE_ADVISORY_HINT}"
            )
        if not heard:
            return not_applicable_score(
                "The caller said none of the names, numbers or dates that this metric checks."
            )
        verb = "correctly heard" if compared else "repeated or used"
        return make_score(True, share, f"The agent {verb} {quote_names(dict.fromkeys(heard))}.")

    def _check_values(self, said: str, heard: list[str], language: str) -> dict[str, bool]:
        """Map each name, number or date that the caller said to whether the agent got it right.

        A value in `said` counts as heard correctly if any of the `heard` texts contains it. If the
        metric's `values` setting is not empty, only the values that it lists are checked.
        """
        if not self.values:
            return check_key_values_heard(said, heard, language)
        return {
            value: any(find_phrase(text, value, language) for text in heard)
            for value in self.values
            if find_phrase(said, value, language)
        }
