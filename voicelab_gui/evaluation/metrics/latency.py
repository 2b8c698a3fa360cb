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


class Latency(Evaluator, title="Replies in time"):
    """Passes if replies begin soon enough. In spoken calls this is measured on the recording."""

    IS_TIMING = True

    type: Literal["latency"]
    max_ms: float = Field(
        gt=0, title="Limit (ms)", description="From the caller's last sound to the agent's first."
    )
    percentile: float = Field(
        95,
        gt=0,
        le=100,
        title="Percentile",
        description="The share of replies that must be within the limit. 100 means all of them.",
    )
    turns: Literal["all", "plain", "tool"] = Field(
        "all", title="Replies", description="Those that use a tool can have a limit of their own."
    )

    def evidence_needed(self) -> list[EvidenceRequirement]:
        return ["times"] if self.turns == "all" else ["times", ToolCallsRequirement()]

    async def score_call(self, record: CallRecord, context: EvaluatorContext) -> Score:
        if untrusted := explain_unreliable_timing(record):
            return Score(status="error", reason=untrusted)
        if ignored := find_unanswered_turns(record):
            number = ignored[0].number
            return Score(status="fail", reason=f"Turn {number} got no reply.", evidence=(number,))
        wanted = {"all": (False, True), "plain": (False,), "tool": (True,)}[self.turns]
        ranked = sorted(
            (each for each in find_replies(record) if each.used_tool in wanted),
            key=lambda reply: reply.latency_ms,
        )
        last = max(record.turns, key=lambda turn: turn.start, default=None)
        hung_up = record.end_event and record.end_event.by == "agent"
        if last and last.speaker == "caller" and hung_up and len(record.turns_by("caller")) == 1:
            reason = "The agent hung up without ever replying."
            return Score(status="fail", reason=reason, evidence=(last.number,))
        if not ranked:
            return Score(status="not_applicable", reason="The agent made no such reply to time.")
        reply = reply_at_percentile(ranked, self.percentile)
        within = reply.latency_ms <= self.max_ms
        side = "within" if within else "over"
        thinking = None if within else measure_thinking_ms(record, reply)
        share = (
            ""
            if thinking is None
            else f" Thinking took {thinking:,} ms; the rest was hearing and speaking."
        )
        which = "slowest" if reply is ranked[-1] else f"percentile {self.percentile:g}"
        return Score(
            status="pass" if within else "fail",
            value=reply.latency_ms,
            reason=f"The {which} reply of {len(ranked)} took {reply.latency_ms:,} ms, in turn "
            f"{reply.turn.number}: {side} the limit of {self.max_ms:,g} ms.{share}",
            evidence=(reply.turn.number,),
        )
