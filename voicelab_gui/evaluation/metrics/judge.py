"""The `judge` metric, which asks a language model whether a call meets a criterion."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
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
from voicelab_gui.core.events import Usage
from voicelab_gui.core.evidence import ToolCallsRequirement, explain_missing_evidence
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord, Turn
from voicelab_gui.evaluation.evaluator import EvaluatorContext, error_score
from voicelab_gui.evaluation.judge_input import (
    TranscriptEvaluator,
    describe_call_context,
    score_if_unreadable,
    serialise_transcript_entry,
)
from voicelab_gui.providers.base import ChatRequest, Message
from voicelab_gui.providers.judge_reply import describe_unreadable_reply, find_answer
from voicelab_gui.providers.prompts import PromptRenderer

_VERDICTS = ("pass", "fail", "not_applicable")
_CANNOT_TELL = "cannot_tell"


class JudgeScale(Config):
    """A range of ratings that the judge chooses from, instead of answering pass or fail."""

    min: float = Field(1, title="Worst", description="The rating for the worst possible call.")
    max: float = Field(5, title="Best", description="The rating for the best possible call.")
    threshold: float = Field(title="Threshold", description="The lowest rating that passes.")
    strictly_above: bool = Field(
        False,
        title="Must exceed the threshold",
        description="A rating that equals the threshold fails.",
    )

    def passes(self, score: float) -> bool:
        return score > self.threshold if self.strictly_above else score >= self.threshold

    def describe_rating(self, rating: float) -> str:
        """Compare a rating with the threshold: "4 out of 5; at least 3 is needed"."""
        bound = "more than" if self.strictly_above else "at least"
        return f"{rating:g} out of {self.max:g}; {bound} {self.threshold:g} is needed"

    def find_forced_result(self) -> Literal["pass", "fail"] | None:
        """Detect a useless pass threshold, which every possible rating meets or none does.

        Returns "pass" or "fail" if every rating would get that result, or else None.
        """
        if self.passes(self.min):
            return "pass"
        return None if self.passes(self.max) else "fail"

    def find_problems(self) -> Iterator[FieldProblem]:
        if result := self.find_forced_result():
            fix = f"Choose a threshold between {self.min:g} and {self.max:g}."
            yield FieldProblem(
                ("threshold",),
                f"With this threshold, every call would {result}, whatever the judge rated it.",
                fix,
            )


class JudgeExample(Config):
    """An example conversation with its correct rating, which shows the judge how strict to be."""

    text: NonBlankText = Field(
        title="Conversation",
        description="A few turns of a call, such as: agent: Go away.",
        json_schema_extra=LONG_TEXT,
    )
    rating: NonBlankText = Field(
        title="Correct rating", description='"pass", "fail", or a number on the scale.'
    )
    why: str = Field(
        "",
        title="Reason",
        description="One sentence that tells the judge why the example deserves its rating.",
    )
    from_call: str = Field(
        "",
        description="The labelled call that this example was taken from.",
        json_schema_extra=HIDDEN,
    )


class Judge(TranscriptEvaluator, title="Judged by a model"):
    """A language model reads the transcript and decides whether the call meets the criterion."""

    type: Literal["judge"]
    criterion: NonBlankText = Field(
        title="Criterion",
        description="One thing that should be true of the call, such as: "
        "The agent confirms the order before placing it.",
        json_schema_extra=LONG_TEXT,
    )
    scale: JudgeScale | None = Field(
        None,
        title="Rating scale",
        description=(
            "With a scale, the judge rates the call with a number. Without a scale, the judge "
            "answers pass or fail."
        ),
    )
    each_reply: bool = Field(
        False,
        title="Judge each reply separately",
        description="The judge gets one request for each of the agent's replies. Without a rating "
        "scale, every reply must pass. With a scale, the mean rating must reach the threshold.",
        json_schema_extra=ADVANCED,
    )
    votes: int = Field(
        1,
        ge=1,
        le=9,
        title="Votes",
        description=(
            "The judge is asked this many times, and the majority answer is used. A tie gives an "
            "error score."
        ),
        json_schema_extra=ADVANCED,
    )
    examples: list[JudgeExample] = Field(
        [],
        title="Examples",
        description="Good and bad conversations that show the judge how to apply the criterion.",
        json_schema_extra=ADVANCED,
    )

    def with_threshold(self, value: float) -> Self:
        if not self.scale:
            raise ValueError("it has no rating scale")
        scale = self.scale.model_copy(update={"threshold": value})
        if result := scale.find_forced_result():
            raise ValueError(f"every score would {result}")
        return self.model_copy(update={"scale": scale})

    def estimate_request_count(self, replies: int) -> int:
        return self.votes * (replies if self.each_reply else 1)

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        if score := score_if_unreadable(record):
            return score
        usage: list[Usage] = []
        if self.each_reply:
            replies = _find_replies(record)
            scores = await self._ask_judge(record, replies, context, usage)
            by_turn = {turn.number: score for turn, score in zip(replies, scores, strict=True)}
            score = _combine_reply_scores(by_turn, self.scale)
        else:
            score = await self.score_by_vote(record, None, context, usage)
        return score.model_copy(update={"usage": tuple(usage)})

    async def score_by_vote(
        self, record: CallRecord, reply: Turn | None, context: EvaluatorContext, usage: list[Usage]
    ) -> Score:
        """Ask the judge model `votes` times, and return the majority's score.

        It judges the agent's turn `reply`, or the whole call if `reply` is None. The usage of each
        request is appended to `usage`.
        """
        return (await self._ask_judge(record, [reply], context, usage))[0]

    def build_messages(
        self, record: CallRecord, reply: Turn | None, prompts: PromptRenderer
    ) -> list[Message]:
        """Return the judge's prompt. If `reply` is given, the transcript ends with that reply."""
        entries = record.turns_and_tool_calls
        if reply:
            entries = entries[: entries.index(reply) + 1]
        return prompts.render_messages(
            "judge",
            brief=record.start_event.brief,
            transcript=map(serialise_transcript_entry, entries),
            criterion=self._build_criterion(record, reply),
            scale=self.scale,
        )

    def extract_reason(self, score: Score) -> str:
        """Return the judge's own explanation of a score, without the rating and the vote count."""
        reason = _get_deciding_vote_reason(score)
        if not self.scale:
            return reason
        rating = _get_numeric_value(score)
        for prefix in (_format_rating, _format_rating_of_old_runs):
            reason = reason.removeprefix(prefix(rating, self.scale))
        return reason

    async def _ask_judge(
        self,
        record: CallRecord,
        replies: Sequence[Turn | None],
        context: EvaluatorContext,
        usage: list[Usage],
    ) -> list[Score]:
        """Ask the judge model about each agent turn in `replies`, and return a score for each.

        None in `replies` means the whole call. Each score is the majority of `votes` answers.
        """
        meter = context.make_judge_meter(usage)
        schema = self._build_reply_schema(record)
        requests = [
            ChatRequest(
                self.build_messages(record, reply, context.pool.prompts),
                reply_schema=schema,
                enforce_schema=True,
            )
            for reply in replies
            for _ in range(self.votes)
        ]
        if context.batch:
            answers = context.batch(requests, meter)
        else:
            model = context.pool.chat(context.models.judge)
            answers = [(await model.reply(request, meter)).text for request in requests]
        votes = [self._parse_vote(answer, record) for answer in answers]
        starts = range(0, len(votes), self.votes)
        return [_combine_votes(votes[start : start + self.votes]) for start in starts]

    def _build_criterion(self, record: CallRecord, reply: Turn | None) -> str:
        """Return the question for the judging model, followed by examples and other instructions.

        They are joined into one string because a custom prompt template may have a placeholder only
        for the question, and would otherwise leave out the rest.
        """
        lines = [self.criterion]
        if self.examples:
            lines.append("Examples from other calls, with the rating that each deserves:")
            lines += [
                example.model_dump_json(exclude_defaults=True, exclude={"from_call"})
                for example in self.examples
            ]
        if reply:
            lines.append(f"Assess turn {reply.number} alone. The others are its context.")
        lines += describe_call_context(record)
        if _explain_hidden_tool_calls(record):
            answer = '"score": null' if self.scale else f'"verdict": "{_CANNOT_TELL}"'
            lines.append(
                "The agent may have used tools that the transcript does not show. If the criterion "
                f"depends on what it did with tools, and not only on what it said, give {answer}."
            )
        return "\n".join(lines)

    def _parse_vote(self, reply: str, record: CallRecord) -> Score:
        """Turn one reply from the judge into a score, which is an error if it cannot be read."""
        key = "score" if self.scale else "verdict"
        answer = find_answer(reply, key) or {}
        reason = str(answer.get("reason") or "The judge gave no reason.")
        cited = answer.get("evidence")
        evidence = tuple(
            turn.number
            for turn in record.turns
            if isinstance(cited, list) and str(turn.number) in map(str, cited)
        )
        abstains = answer.get(key, "") is None or answer.get(key) == _CANNOT_TELL
        if abstains and (gap := _explain_hidden_tool_calls(record)):
            return error_score(
                f"The judge could not decide, because it cannot see the agent's tool calls. {gap}"
            )
        if self.scale:
            rating = _parse_number(answer.get(key))
            if rating is not None and self.scale.min <= rating <= self.scale.max:
                reason = _format_rating(rating, self.scale) + reason
                status: Any = "pass" if self.scale.passes(rating) else "fail"
                # A passing rating that comes with a "fail" verdict is a contradiction.
                if status == "fail" or str(answer.get("verdict")).strip().lower() != "fail":
                    return Score(status=status, value=rating, reason=reason, evidence=evidence)
        elif (status := str(answer.get(key)).strip().lower().replace(" ", "_")) in _VERDICTS:
            value = {"pass": True, "fail": False}.get(status)
            return Score(status=status, value=value, reason=reason, evidence=evidence)
        return Score(status="error", reason=describe_unreadable_reply(reply, key), raw_reply=reply)

    def _build_reply_schema(self, record: CallRecord) -> dict[str, Any]:
        turn = {"type": "integer", "minimum": 0, "maximum": len(record.turns) - 1}
        properties: dict[str, Any] = {
            "reason": {"type": "string", "maxLength": 240},
            "evidence": {"type": "array", "items": turn, "maxItems": 4},
        }
        may_abstain = bool(_explain_hidden_tool_calls(record))
        if self.scale:
            properties["score"] = {
                "type": ["integer", "null"] if may_abstain else "integer",
                "minimum": round(self.scale.min),
                "maximum": round(self.scale.max),
            }
        else:
            properties["verdict"] = {
                "type": "string",
                "enum": [*_VERDICTS, _CANNOT_TELL] if may_abstain else list(_VERDICTS),
            }
        return {"type": "object", "properties": properties, "required": list(properties)}


def _combine_votes(votes: Sequence[Score]) -> Score:
    """Combine the judge's repeated answers to one question (votes) into the majority's score.

    The score is an error unless more than half of all the votes agree, counting any votes that
    could not be read. The score's `details` lists every vote.
    """
    if len(votes) == 1:
        return votes[0]
    counts = Counter(vote.status for vote in votes)
    [(status, count)] = counts.most_common(1)
    split = ", ".join(f"{number} {name}" for name, number in counts.most_common())
    details = tuple(map(_format_vote, votes))
    if 2 * count <= len(votes):
        reason = f"The judge's votes gave no majority: {split}."
        return Score(status="error", reason=reason, details=details)
    agreeing = sorted((vote for vote in votes if vote.status == status), key=_get_numeric_value)
    median = agreeing[len(agreeing) // 2]
    summary = f"All {count} votes agree." if len(counts) == 1 else f"The votes were {split}."
    return median.model_copy(update={"reason": f"{median.reason} {summary}", "details": details})


def _combine_reply_scores(scores: Mapping[int, Score], scale: JudgeScale | None) -> Score:
    """Combine the judge's scores for each agent reply, keyed by turn number, into one score.

    If the replies were rated on a `scale`, such as 1 to 5, the mean rating decides whether the call
    passes. Otherwise every reply must pass.
    """
    details = tuple(f"Turn {turn}: {score.reason}" for turn, score in scores.items())
    judged = {turn: score for turn, score in scores.items() if score.status in ("pass", "fail")}
    failed = [turn for turn, score in judged.items() if score.status == "fail"]
    failed.sort(key=lambda turn: _get_numeric_value(judged[turn]))
    errors = [score for score in scores.values() if score.status == "error"]
    if errors and (scale or not failed):
        return errors[0].model_copy(update={"details": details})
    if not judged:
        reason = "The criterion applied to none of the agent's replies."
        return Score(status="not_applicable", reason=reason, details=details)
    mean = round(fmean(map(_get_numeric_value, judged.values())), 4)
    passes = scale.passes(mean) if scale else not failed
    count = f"{len(judged) - len(failed)} of {len(judged)} replies passed"
    if scale:
        reason = f"The mean rating is {scale.describe_rating(mean)}. {count}."
    else:
        reason = f"{count}; every reply must pass."
    if failed:
        reason += f" Turn {failed[0]}: {judged[failed[0]].reason}"
    return Score(
        status="pass" if passes else "fail",
        value=mean,
        reason=reason,
        evidence=tuple(failed or judged),
        details=details,
    )


def _format_vote(vote: Score) -> str:
    return f"{vote.status}: {vote.reason}"


def _get_deciding_vote_reason(score: Score) -> str:
    """Return the judge's explanation from a score's reason, without the summary of the votes.

    When the judge is asked the same question several times, each answer is a vote. The reason is
    then one vote's explanation, followed by a summary such as "All 3 votes agree."
    """
    combined = _format_vote(score)
    vote = max(filter(combined.startswith, score.details), key=len, default=combined)
    summary_length = len(combined) - len(vote)
    return score.reason[: len(score.reason) - summary_length]


def _format_rating(rating: float, scale: JudgeScale) -> str:
    """Return the opening of a rated score's reason: "Rated 4 out of 5; at least 3 is needed. "."""
    return f"Rated {scale.describe_rating(rating)}. "


def _format_rating_of_old_runs(rating: float, scale: JudgeScale) -> str:
    """Format a judge's rating as release 0.1.0 did ("4 of 5"), to recognise it in stored scores."""
    return f"{rating:g} of {scale.max:g}. "


def _explain_hidden_tool_calls(record: CallRecord) -> str | None:
    return explain_missing_evidence(record, [ToolCallsRequirement(with_arguments=True)])


def _find_replies(record: CallRecord) -> list[Turn]:
    """Return the agent's turns after the caller first spoke, which leaves out a greeting."""
    first = min((turn.number for turn in record.turns_by("caller")), default=len(record.turns))
    return [turn for turn in record.turns_by("agent") if turn.number > first and turn.text]


def _get_numeric_value(score: Score) -> float:
    return float(score.value) if isinstance(score.value, int | float) else 0


def _parse_number(value: Any) -> float | None:
    try:
        return float(str(value))
    except ValueError:
        return None
