"""Checks that the caller's names, numbers and dates got through."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.hearing import comparable, holds, key_values
from voicelab_gui.config.base import WORDS
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.problems import quoted
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.from_tracks import TrackEvaluator, not_applicable, scored


class HeardRight(TrackEvaluator, title="Hears names and numbers"):
    """Fails if a name, number or date that the caller said did not reach the agent."""

    IS_TIMING = False

    type: Literal["heard_right"]
    values: list[str] = Field(
        [],
        title="Values",
        description="With commas between. Empty means every number and capitalised word.",
        json_schema_extra=WORDS,
    )

    def measure(self, record: CallRecord) -> Score:
        if not record.shows_agents_hearing:
            return self._from_its_answers(record)
        language = record.opening.language
        said = [
            (turn, value)
            for turn in comparable(record, "caller")
            for value in self._values_in(turn.text, language)
        ]
        if not said:
            return not_applicable("The caller's transcribed words had no such value.")
        missed = [
            (turn, value) for turn, value in said if not holds(turn.heard or "", value, language)
        ]
        share = round(1 - len(missed) / len(said), 3)
        if not missed:
            return scored(
                True, share, f"Heard right: {quoted(dict.fromkeys(value for _, value in said))}."
            )
        reason = " ".join(f'"{value}" was lost in "{turn.heard}".' for turn, value in missed[:3])
        return scored(False, share, reason, *dict.fromkeys(turn.number for turn, _ in missed))

    def _from_its_answers(self, record: CallRecord) -> Score:
        """An agent with its own ears shows what it heard only by repeating it or using it."""
        language = record.opening.language
        wanted = {
            value: None
            for turn in record.turns_by("caller")
            for value in self._values_in(turn.text, language)
        }
        shown = [turn.text for turn in record.turns_by("agent")]
        shown += [str(call.arguments) for call in record.tool_calls]
        if unseen := [
            value for value in wanted if not any(holds(text, value, language) for text in shown)
        ]:
            return not_applicable(
                f"The agent's hearing is hidden, and it never repeated {quoted(unseen)}."
            )
        if not wanted:
            return not_applicable("The caller said no such value.")
        return scored(True, 1, f"The agent repeated or used {quoted(wanted)}.")

    def _values_in(self, text: str, language: str) -> list[str]:
        if self.values:
            return [value for value in self.values if holds(text, value, language)]
        return key_values(text, language)
