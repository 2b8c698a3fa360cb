"""Has a model read named values out of the call, and compares them exactly."""

from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import Config, NonBlankText
from voicelab_gui.config.models.providers import LanguageModel, Models
from voicelab_gui.core.events import Usage
from voicelab_gui.core.evidence import EvidenceRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext
from voicelab_gui.evaluation.metrics.judge import (
    TRANSCRIPT_NEEDS,
    describe_call_context,
    score_if_unreadable,
    serialise_transcript_entry,
)
from voicelab_gui.providers.base import ChatRequest, UsageMeter
from voicelab_gui.providers.judge_reply import find_answer
from voicelab_gui.util.values import is_same_text
from voicelab_gui.util.words import split_words


class ExpectedValue(Config):
    """One value to find."""

    name: NonBlankText = Field(title="Name", description="Such as pickup_day.")
    description: str = Field("", title="What it is", description="Say what form it should take.")
    expected: NonBlankText = Field(title="Expected", description="The model is not shown this.")


class Extract(Evaluator, title="Values read by a model"):
    """A model finds each value in the call. Passes if all are as expected."""

    NEEDS_WORDS = True

    type: Literal["extract"]
    values: list[ExpectedValue] = Field(
        min_length=1, title="Values", description="What to look for."
    )

    def language_model(self, models: Models) -> LanguageModel:
        return models.judge

    def is_advisory(self, models: Models) -> bool:
        return self.advisory or models.judge.is_embedded

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return TRANSCRIPT_NEEDS

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        if score := score_if_unreadable(record):
            return score
        wanted = {each.name: each.description for each in self.values}
        messages = context.pool.prompts.render_messages(
            "extract",
            transcript=map(serialise_transcript_entry, record.turns_and_tool_calls),
            wanted=wanted,
            circumstances=describe_call_context(record),
        )
        each = {name: {"type": ["string", "null"]} for name in wanted}
        values = {"type": "object", "properties": each, "required": list(wanted)}
        properties = {
            "values": values,
            "evidence": {"type": "array", "items": {"type": "integer"}, "maxItems": 4},
        }
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        usage: list[Usage] = []
        meter = UsageMeter(
            "judge", usage.append, lambda so_far, to_come, reason: context.on_wait(reason)
        )
        reply = await context.pool.chat(context.models.judge).reply(
            ChatRequest(messages, reply_schema=schema, enforce_schema=True), meter
        )
        return self._read(reply.text, record).model_copy(update={"usage": tuple(usage)})

    def _read(self, reply: str, record: CallRecord) -> Score:
        answer = find_answer(reply, "values") or {}
        found, cited = answer.get("values"), answer.get("evidence")
        if not isinstance(found, dict) or any(each.name not in found for each in self.values):
            return Score(status="error", reason="The model's reply lacks a value.", raw_reply=reply)

        wrong = [
            f'{each.name} is "{value or "not given"}", not "{each.expected}".'
            for each in self.values
            if (value := found[each.name]) is None
            or not _agrees(str(value), each.expected, record.language)
        ]
        return Score(
            status="fail" if wrong else "pass",
            value={each.name: found[each.name] for each in self.values},
            reason=" ".join(wrong) or "Every value is as expected.",
            evidence=tuple(
                turn.number
                for turn in record.turns
                if isinstance(cited, list) and turn.number in cited
            ),
        )


def _agrees(found: str, expected: str, language: str) -> bool:
    """Whether two texts are the same value, or the same letters as "Mary Ann" and "Maryann" are."""
    letters = ["".join(split_words(text)) for text in (found, expected)]
    return is_same_text(found, expected, language) or (
        letters[0] == letters[1] and letters[0].isalpha()
    )
