"""A call's timing at a glance, whatever metrics it has."""

from statistics import median
from typing import Any

from voicelab_gui.analysis import timing
from voicelab_gui.analysis.replies import Reply, percentile, replies
from voicelab_gui.core.record import CallRecord


def timing_summary(record: CallRecord) -> dict[str, Any] | None:
    """None for a call with no sound. What did not happen is None too."""
    if record.opening.mode != "voice" or not record.opening.timed:
        return None
    answers, paced, first = replies(record), timing.pacing(record), timing.greeting(record)
    agent, caller = (timing.speaking_seconds(record, who) for who in ("agent", "caller"))
    return {
        "reply_ms": _spread([reply for reply in answers if not reply.used_tool]),
        "tool_reply_ms": _spread([reply for reply in answers if reply.used_tool]),
        "greeting_ms": first.ms if first else None,
        "dead_air_ms": max((each.ms for each in timing.dead_air(record)), default=None),
        "talk_overs": len(timing.talking_over(record)),
        "yield_ms": max((each.ms for each in timing.yields(record)), default=None),
        "talk_ratio": round(agent / (agent + caller), 3) if agent + caller else None,
        "tester_late_ms": paced.worst_ms if paced else None,
        "trusted": timing.why_untrusted(record) is None,
    }


def _spread(answers: list[Reply]) -> dict[str, float] | None:
    if not (ranked := sorted(answers, key=lambda reply: reply.latency_ms)):
        return None
    return {
        "median": median(reply.latency_ms for reply in ranked),
        "p95": percentile(ranked, 95).latency_ms,
        "worst": ranked[-1].latency_ms,
    }
