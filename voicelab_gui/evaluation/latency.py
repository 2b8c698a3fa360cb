"""Checks how long the caller waits for replies."""

import math
from typing import Literal

from pydantic import Field

from voicelab_gui.analysis.replies import replies, thinking_ms, unanswered
from voicelab_gui.core.outcomes import Score
from voicelab_gui.core.record import CallRecord
from voicelab_gui.evaluation.evaluator import Bench, Evaluator


class Latency(Evaluator, title="Replies in time"):
    """Passes if replies begin soon enough. In spoken calls this is measured on the recording."""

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

    async def evaluate(self, record: CallRecord, bench: Bench) -> Score:
        if not record.opening.timed:
            return Score(status="not_applicable", reason="This call was not timed.")
        if ignored := unanswered(record):
            number = ignored[0].number
            return Score(status="fail", reason=f"Turn {number} got no reply.", evidence=(number,))
        ranked = sorted(replies(record), key=lambda reply: reply.latency_ms)
        if not ranked:
            return Score(status="not_applicable", reason="The agent made no reply to time.")
        # Nearest rank: the figure is always a wait that really happened.
        reply = ranked[math.ceil(self.percentile * len(ranked) / 100) - 1]
        within = reply.latency_ms <= self.max_ms
        side = "within" if within else "over"
        thinking = None if within else thinking_ms(record, reply)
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
