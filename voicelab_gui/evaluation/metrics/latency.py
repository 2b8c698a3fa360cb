"""Checks how long the caller waits for replies."""

from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.latency import (
    find_replies,
    find_unanswered_turns,
    measure_thinking_ms,
    reply_at_percentile,
)
from voicelab_gui.analysis.timing import explain_unreliable_timing
from voicelab_gui.core.evidence import EvidenceRequirement, ToolCallsRequirement
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Evaluator, EvaluatorContext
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
        return ["times"] if self.turns == "all" else ["times", ToolCallsRequirement()]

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
            key=lambda reply: reply.latency_ms,
        )
        last = max(record.turns, key=lambda turn: turn.start, default=None)
        hung_up = record.end_event and record.end_event.by == "agent"
        if last and last.speaker == "caller" and hung_up and len(record.turns_by("caller")) == 1:
            reason = "The agent hung up without ever replying."
            return Score(status="fail", reason=reason, evidence=(last.number,))
        if not ranked:
            kind = {"all": "", "plain": " without a tool call", "tool": " with a tool call"}
            reason = f"The agent made no reply{kind[self.turns]}, so there is nothing to time."
            return Score(status="not_applicable", reason=reason)
        reply = reply_at_percentile(ranked, self.percentile)
        within = reply.latency_ms <= self.max_ms
        if len(ranked) == 1:
            subject = "The only reply"
        elif reply is ranked[-1]:
            subject = f"The slowest of {len(ranked)} replies"
        else:
            subject = f"Of {len(ranked)} replies, the one at percentile {self.percentile:g}"
        latency = format_duration(reply.latency_ms / 1000, exact=True)
        limit = describe_duration_limit(reply.latency_ms, self.max_ms)
        reason = f"{subject} (turn {reply.turn.number}) began after {latency}, {limit}."
        if not within and (thinking_ms := measure_thinking_ms(record, reply)) is not None:
            reason += (
                f" The agent itself took {format_duration(thinking_ms / 1000)}; the rest was "
                "speech-to-text and text-to-speech."
            )
        return Score(
            status="pass" if within else "fail",
            value=reply.latency_ms,
            reason=reason,
            evidence=(reply.turn.number,),
        )
