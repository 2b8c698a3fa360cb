"""Asks the judge to extract named values from a call, and compares them with the expected ones."""

from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import Config, NonBlankText
from voicelab_gui.core.events import Usage
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import EvaluatorContext
from voicelab_gui.evaluation.judge_input import (
    TranscriptEvaluator,
    describe_call_context,
    score_if_unreadable,
    serialise_transcript_entry,
)
from voicelab_gui.providers.base import ChatRequest
from voicelab_gui.providers.judge_reply import find_answer
from voicelab_gui.util.values import is_same_text
from voicelab_gui.util.words import split_words


class ExpectedValue(Config):
    """A value for the judge to extract from the call, and what it should be."""

    name: NonBlankText = Field(
        title="Name", description="A name for the value, such as pickup_day."
    )
    description: str = Field(
        "",
        title="Description",
        description="What the value is and its format, such as: The day of pickup, as a weekday.",
    )
    expected: NonBlankText = Field(
        title="Expected value",
        description="The value that the judge should find in the call. The judge is not shown it.",
    )


class Extract(TranscriptEvaluator, title="Values extracted by a model"):
    """The judge extracts each value from the transcript. Passes if all of them are as expected."""

    type: Literal["extract"]
    values: list[ExpectedValue] = Field(
        min_length=1,
        title="Values",
        description=(
            "The judge reads each of these values from the call, and the result is compared with "
            "the expected value."
        ),
    )

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        if score := score_if_unreadable(record):
            return score
        descriptions = {value.name: value.description for value in self.values}
        messages = context.pool.prompts.render_messages(
            "extract",
            transcript=map(serialise_transcript_entry, record.turns_and_tool_calls),
            wanted=descriptions,
            circumstances=describe_call_context(record),
        )
        fields = {name: {"type": ["string", "null"]} for name in descriptions}
        values = {"type": "object", "properties": fields, "required": list(fields)}
        properties = {
            "values": values,
            "evidence": {"type": "array", "items": {"type": "integer"}, "maxItems": 4},
        }
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        usage: list[Usage] = []
        meter = context.make_judge_meter(usage)
        reply = await context.pool.chat(context.models.judge).reply(
            ChatRequest(messages, reply_schema=schema, enforce_schema=True), meter
        )
        return self._score_reply(reply.text, record).model_copy(update={"usage": tuple(usage)})

    def _score_reply(self, reply: str, record: CallRecord) -> Score:
        answer = find_answer(reply, "values") or {}
        found, cited = answer.get("values"), answer.get("evidence")
        if not isinstance(found, dict) or any(value.name not in found for value in self.values):
            reason = "The judge's reply did not include every value that it was asked for."
            return Score(status="error", reason=reason, raw_reply=reply)

        mismatches = []
        for value in self.values:
            expectation = f'Expected {value.name} to be "{value.expected}"'
            if (actual := found[value.name]) is None:
                mismatches.append(f"{expectation}, but the call does not give it.")
            elif not _is_same_value(str(actual), value.expected, record.language):
                mismatches.append(f'{expectation}, but it is "{actual}".')
        return Score(
            status="fail" if mismatches else "pass",
            value={value.name: found[value.name] for value in self.values},
            reason=" ".join(mismatches) or "Every extracted value is as expected.",
            evidence=tuple(
                turn.number
                for turn in record.turns
                if isinstance(cited, list) and turn.number in cited
            ),
        )


def _is_same_value(found: str, expected: str, language: str) -> bool:
    """Return whether an extracted text matches the expected text, however each is written.

    For example, "$12" matches "twelve dollars", and "Mary Ann" matches "Maryann".
    """
    letters = ["".join(split_words(text)) for text in (found, expected)]
    return is_same_text(found, expected, language) or (
        letters[0] == letters[1] and letters[0].isalpha()
    )
