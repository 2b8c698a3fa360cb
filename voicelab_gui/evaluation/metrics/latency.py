"""Checks how long the caller waits for replies."""

import math
from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.conversation import describe_early_starts
from voicelab_gui.analysis.latency import (
    AgentReply,
    find_replies,
    find_unanswered_turns,
    value_at_percentile,
)
from voicelab_gui.analysis.timing import explain_unreliable_timing
from voicelab_gui.core.evidence import EvidenceRequirement, ToolCallsRequirement, WordsRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import (
    Evaluator,
    EvaluatorContext,
    error_score,
)
from voicelab_gui.evaluation.track_evaluator import describe_duration_limit
from voicelab_gui.util.text import format_duration


class Latency(Evaluator, title="Replies in time"):
    """Passes if the agent starts to reply soon enough. Voice calls are timed from the recording."""

    IS_TIMING = True

    type: Literal["latency"]
    max_ms: float = Field(
        gt=0,
        title="Limit (ms)",
        description="The longest wait allowed between the end of the caller's turn and the reply.",
    )
    until: Literal["first_word", "answer"] = Field(
        "first_word",
        title="Time until",
        description='"first_word" times the wait until the agent says anything. "answer" times the '
        'wait until its answer, after any filler such as "One moment".',
    )
    percentile: float = Field(
        95,
        gt=0,
        le=100,
        title="Percentile",
        description=(
            "The percentage of the agent's replies that must start within the time limit. 100 "
            "means every reply."
        ),
    )
    turns: Literal["all", "plain", "tool"] = Field(
        "all",
        title="Replies to time",
        description='"all" times every reply, "plain" only replies without a tool call, and "tool" '
        "only replies with one.",
    )

    def evidence_needed(self) -> list[EvidenceRequirement]:
        needed: list[EvidenceRequirement] = ["times"]
        if self.turns != "all":
            needed.append(ToolCallsRequirement())
        if self.until == "answer":
            needed.append(WordsRequirement("agent"))
        return needed

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        if reason := explain_unreliable_timing(record):
            return Score(status="error", reason=reason)
        if unanswered := find_unanswered_turns(record):
            number = unanswered[0].number
            reason = f"The agent never replied to turn {number}."
            return Score(status="fail", reason=reason, evidence=(number,))
        tool_uses = {"all": (False, True), "plain": (False,), "tool": (True,)}[self.turns]
        ranked = sorted(
            (reply for reply in find_replies(record) if reply.used_tool in tool_uses),
            key=self._get_wait_ms,
        )
        last = max(record.turns, key=lambda turn: turn.start, default=None)
        hung_up = record.end_event and record.end_event.by == "agent"
        if last and last.speaker == "caller" and hung_up and len(record.turns_by("caller")) == 1:
            reason = "The agent hung up without ever replying."
            return Score(status="fail", reason=reason, evidence=(last.number,))
        score = self._score_replies(record, ranked)
        if score.status != "fail" and (notes := describe_early_starts(record)):
            return error_score(notes[0])
        return score

    def _get_wait_ms(self, reply: AgentReply) -> float:
        """Return the delay to compare with the limit. It is infinite if no answer came."""
        if self.until == "first_word":
            return reply.latency_ms
        return math.inf if reply.answer_ms is None else reply.answer_ms

    def _score_replies(self, record: CallRecord, ranked: list[AgentReply]) -> Score:
        """Score replies that are sorted from the shortest wait to the longest."""
        if not ranked:
            kind = {"all": "", "plain": " without a tool call", "tool": " with a tool call"}
            reason = f"The agent made no reply{kind[self.turns]}, so there is nothing to time."
            return Score(status="not_applicable", reason=reason)
        reply = value_at_percentile(ranked, self.percentile)
        if (wait_ms := self._get_wait_ms(reply)) == math.inf:
            return self._score_missing_answer(reply)
        if len(ranked) == 1:
            subject = "The only reply"
        elif reply is ranked[-1]:
            subject = f"The slowest of {len(ranked)} replies"
        else:
            subject = f"Of {len(ranked)} replies, the one at percentile {self.percentile:g}"
        wait = format_duration(wait_ms / 1000, exact=True)
        limit = describe_duration_limit(wait_ms, self.max_ms)
        verb = "began" if self.until == "first_word" else "reached its answer"
        reason = f"{subject} (turn {reply.turn.number}) {verb} after {wait}, {limit}."
        if reply.voice_lab_ms is not None:
            reason += (
                f" Of the latency, {format_duration(reply.voice_lab_ms / 1000)} was Voice Lab's "
                "own speech-to-text and text-to-speech."
            )
        return Score(
            status="pass" if wait_ms <= self.max_ms else "fail",
            value=wait_ms,
            reason=reason,
            evidence=(reply.turn.number,),
        )

    def _score_missing_answer(self, reply: AgentReply) -> Score:
        """Score a reply that was only a filler. It fails if the caller waited past the limit."""
        conversation = reply.conversation
        number = reply.turn.number
        later = [item for item in conversation.exchanges if item.start > reply.asked_at]
        ending = conversation.record.end_event
        waited_until = later[0].start if later else ending.at if ending else 0
        is_whole = conversation.record.start_event.agent_is_spoken_for
        if is_whole or conversation.agent_ms_between(reply.asked_at, waited_until) > self.max_ms:
            reason = f"The agent asked the caller to wait in turn {number}, and gave no answer."
            return Score(status="fail", reason=reason, evidence=(number,))
        return error_score(
            f"The agent asked the caller to wait in turn {number}, but the caller spoke again or "
            "the call ended before the answer could be timed."
        )
