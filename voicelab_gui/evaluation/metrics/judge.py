"""Asks a language model whether the call met a criterion."""

import json
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, Literal, Self

from pydantic import Field

from voicelab_gui.config.models.base import (
    ADVANCED,
    HIDDEN,
    LONG_TEXT,
    Config,
    FieldProblem,
    NonBlankText,
)
from voicelab_gui.config.models.providers import LanguageModel, Models
from voicelab_gui.core.events import Usage
from voicelab_gui.core.evidence import (
    HIDDEN_TEXT_MESSAGE,
    EvidenceRequirement,
    ToolCallsRequirement,
    WordsRequirement,
    explain_missing_evidence,
    has_hidden_tool_text,
)
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, ToolCall, Turn
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext, error_score
from voicelab_gui.evaluation.judge_votes import combine_reply_scores, combine_votes
from voicelab_gui.providers.base import ChatRequest, Message, UsageMeter
from voicelab_gui.providers.judge_reply import describe_unreadable_reply, find_answer
from voicelab_gui.providers.prompts import PromptRenderer
from voicelab_gui.util.secrets import redact

_VERDICTS = ("pass", "fail", "not_applicable")
_CANNOT_TELL = "cannot_tell"
TRANSCRIPT_NEEDS: list[EvidenceRequirement] = [
    "whole_call",
    WordsRequirement("agent"),
    WordsRequirement("caller"),
]
"""What a model that reads the call needs."""


class JudgeScale(Config):
    """A score in place of a verdict."""

    min: float = Field(1, title="Worst", description="The score for the worst call.")
    max: float = Field(5, title="Best", description="The score for the best call.")
    threshold: float = Field(title="Threshold", description="The lowest score that passes.")
    strictly_above: bool = Field(
        False, title="Strictly above", description="A score equal to the threshold fails."
    )

    def passes(self, score: float) -> bool:
        return score > self.threshold if self.strictly_above else score >= self.threshold

    def find_problems(self) -> Iterator[FieldProblem]:
        if self.passes(self.min) or not self.passes(self.max):
            result = "pass" if self.passes(self.min) else "fail"
            fix = f"Choose a threshold between {self.min:g} and {self.max:g}."
            yield FieldProblem(("threshold",), f"Every score would {result}.", fix)


class JudgeExample(Config):
    """Shows the judge where the line is."""

    text: NonBlankText = Field(
        title="What was said", description="A few turns.", json_schema_extra=LONG_TEXT
    )
    rating: NonBlankText = Field(title="Deserves", description="pass, fail or a score.")
    why: str = Field("", title="Why", description="In a sentence.")
    from_call: str = Field(
        "", description="The labelled call that it was made from.", json_schema_extra=HIDDEN
    )


class Judge(Evaluator, title="Judged by a model"):
    """A language model reads the call and decides whether it meets the criterion."""

    NEEDS_WORDS = True

    type: Literal["judge"]
    criterion: NonBlankText = Field(
        title="Criterion",
        description="One thing that should be true of the call.",
        json_schema_extra=LONG_TEXT,
    )
    scale: JudgeScale | None = Field(
        None, title="Scale", description="With none, the judge answers pass or fail."
    )

    each_reply: bool = Field(
        False,
        title="For each reply",
        description="Every reply must pass, or their mean score must. One request each.",
        json_schema_extra=ADVANCED,
    )
    votes: int = Field(
        1,
        ge=1,
        le=9,
        title="Votes",
        description="Ask this many times, and go by the majority. A tie is an error.",
        json_schema_extra=ADVANCED,
    )
    examples: list[JudgeExample] = Field(
        [], title="Examples", description="Good and bad ones.", json_schema_extra=ADVANCED
    )

    def with_threshold(self, value: float) -> Self:
        if not self.scale:
            raise ValueError("it has no scale")
        scale = self.scale.model_copy(update={"threshold": value})
        for finding in scale.find_problems():
            raise ValueError(finding.message.lower().rstrip("."))
        return self.model_copy(update={"scale": scale})

    def estimate_request_count(self, replies: int) -> int:
        return self.votes * (replies if self.each_reply else 1)

    def language_model(self, models: Models) -> LanguageModel:
        return models.judge

    def is_advisory(self, models: Models) -> bool:
        return self.advisory or models.judge.is_embedded

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return TRANSCRIPT_NEEDS

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        if score := score_if_unreadable(record):
            return score
        usage: list[Usage] = []
        if self.each_reply:
            replies = _replies(record)
            votes = await self._votes(record, replies, context, usage)
            scores = {turn.number: vote for turn, vote in zip(replies, votes, strict=True)}
            score = combine_reply_scores(scores, self.scale.passes if self.scale else None)
        else:
            score = await self.score_by_vote(record, None, context, usage)
        return score.model_copy(update={"usage": tuple(usage)})

    async def score_by_vote(
        self, record: CallRecord, reply: Turn | None, context: EvaluatorContext, usage: list[Usage]
    ) -> Score:
        """On the call, or on one reply with only what came before it."""
        return (await self._votes(record, [reply], context, usage))[0]

    async def _votes(
        self,
        record: CallRecord,
        replies: Sequence[Turn | None],
        bench: EvaluatorContext,
        usage: list[Usage],
    ) -> list[Score]:
        meter = UsageMeter(
            "judge", usage.append, lambda so_far, to_come, reason: bench.on_wait(reason)
        )
        schema, prompts = self._reply_schema(record), bench.pool.prompts
        requests = [
            ChatRequest(
                self.build_messages(record, reply, prompts),
                reply_schema=schema,
                enforce_schema=True,
            )
            for reply in replies
            for _ in range(self.votes)
        ]
        if bench.batch:
            answers = bench.batch(requests, meter)
        else:
            model = bench.pool.chat(bench.models.judge)
            answers = [(await model.reply(request, meter)).text for request in requests]
        read = [self._read(answer, record) for answer in answers]
        return [combine_votes(read[at : at + self.votes]) for at in range(0, len(read), self.votes)]

    def build_messages(
        self, record: CallRecord, reply: Turn | None, prompts: PromptRenderer
    ) -> list[Message]:
        entries = record.turns_and_tool_calls
        return prompts.render_messages(
            "judge",
            brief=record.start_event.brief,
            transcript=map(
                serialise_transcript_entry,
                entries[: entries.index(reply) + 1] if reply else entries,
            ),
            criterion=self._rubric(record, reply),
            scale=self.scale,
        )

    def extract_reason(self, score: Score) -> str:
        """The judge's words, without the score and the votes that are put round them."""
        reason = score.reason.partition(". ")[2] if self.scale else score.reason
        return reason.rsplit(" All " if " votes agree." in reason else " The votes split", 1)[0]

    def _rubric(self, record: CallRecord, reply: Turn | None) -> str:
        """All within the criterion, so that a project's own prompt has it too."""
        lines = [self.criterion]
        if self.examples:
            lines.append("Examples from other calls, with the rating that each deserves:")
            lines += [
                each.model_dump_json(exclude_defaults=True, exclude={"from_call"})
                for each in self.examples
            ]
        if reply:
            lines.append(f"Assess turn {reply.number} alone. The others are its context.")
        lines += describe_call_context(record)
        if _why_tools_unseen(record):
            answer = '"score": null' if self.scale else f'"verdict": "{_CANNOT_TELL}"'
            lines.append(
                "The agent may have used tools that the transcript does not show. If the criterion "
                f"depends on what it did with tools, and not only on what it said, give {answer}."
            )
        return "\n".join(lines)

    def _read(self, reply: str, record: CallRecord) -> Score:
        key = "score" if self.scale else "verdict"
        answer = find_answer(reply, key) or {}
        cited = answer.get("evidence")
        grounds: dict[str, Any] = {
            "reason": str(answer.get("reason") or "The judge gave no reason."),
            "evidence": tuple(
                turn.number
                for turn in record.turns
                if isinstance(cited, list) and str(turn.number) in map(str, cited)
            ),
        }
        abstains = answer.get(key, "") is None or answer.get(key) == _CANNOT_TELL
        if abstains and (gap := _why_tools_unseen(record)):
            return error_score(f"The judge needs to see the tool calls. {gap}")
        if self.scale:
            score = _number(answer.get(key))
            if score is not None and self.scale.min <= score <= self.scale.max:
                grounds["reason"] = f"{score:g} of {self.scale.max:g}. {grounds['reason']}"
                status: Any = "pass" if self.scale.passes(score) else "fail"
                if status == "fail" or str(answer.get("verdict")).strip().lower() != "fail":
                    return Score(status=status, value=score, **grounds)
        elif (status := str(answer.get(key)).strip().lower().replace(" ", "_")) in _VERDICTS:
            return Score(status=status, value={"pass": True, "fail": False}.get(status), **grounds)
        return Score(status="error", reason=describe_unreadable_reply(reply, key), raw_reply=reply)

    def _reply_schema(self, record: CallRecord) -> dict[str, Any]:
        turn = {"type": "integer", "minimum": 0, "maximum": len(record.turns) - 1}
        properties: dict[str, Any] = {
            "reason": {"type": "string", "maxLength": 240},
            "evidence": {"type": "array", "items": turn, "maxItems": 4},
        }
        may_abstain = bool(_why_tools_unseen(record))
        if self.scale:
            bounds = {"minimum": round(self.scale.min), "maximum": round(self.scale.max)}
            properties["score"] = {
                "type": ["integer", "null"] if may_abstain else "integer",
                **bounds,
            }
        else:
            properties["verdict"] = {
                "type": "string",
                "enum": [*_VERDICTS, _CANNOT_TELL] if may_abstain else list(_VERDICTS),
            }
        return {"type": "object", "properties": properties, "required": list(properties)}


def score_if_unreadable(record: CallRecord) -> Score | None:
    """The score for a call that a model should not be asked about, if this is one."""
    if not any(turn.text for turn in record.turns_by("agent")):
        return error_score("The agent said no words for a model to read.")
    if has_hidden_tool_text(record):
        return error_score(HIDDEN_TEXT_MESSAGE)
    return None


def describe_call_context(record: CallRecord) -> list[str]:
    """What a model must know to understand words such as "tomorrow", a sentence for each fact."""
    opening, lines = record.start_event, []
    if opening.date:
        lines.append(f"The call was made on {date.fromisoformat(opening.date):%A} {opening.date}.")
    if context := opening.brief.agent_context:
        facts = json.dumps(redact(context), ensure_ascii=False)
        lines.append(
            f"The agent was given these facts. Any current date among them stands: {facts}"
        )
    return lines


def _why_tools_unseen(record: CallRecord) -> str | None:
    return explain_missing_evidence(record, [ToolCallsRequirement(with_arguments=True)])


def _replies(record: CallRecord) -> list[Turn]:
    """A greeting is none."""
    asked = min((turn.number for turn in record.turns_by("caller")), default=len(record.turns))
    return [turn for turn in record.turns_by("agent") if turn.number > asked and turn.text]


def _number(value: Any) -> float | None:
    try:
        return float(str(value))
    except ValueError:
        return None


def serialise_transcript_entry(entry: Turn | ToolCall) -> dict[str, Any]:
    if isinstance(entry, Turn):
        return {"turn": entry.number, "speaker": entry.speaker, "text": entry.text}
    return {"agent_used_tool": entry.name, "arguments": entry.arguments, "result": entry.result}
