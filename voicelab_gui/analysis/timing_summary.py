"""A call's timing at a glance, whatever metrics it has."""

from statistics import median
from typing import Any

from voicelab_gui.analysis import timing
from voicelab_gui.analysis.latency import AgentReply, find_replies, reply_at_percentile
from voicelab_gui.core.record import CallRecord


def summarise_timing(record: CallRecord) -> dict[str, Any] | None:
    """None for a call with no sound. What did not happen is None too."""
    if record.start_event.mode != "voice" or not record.start_event.timed:
        return None
    answers, paced, first = (
        find_replies(record),
        timing.find_pacing_event(record),
        timing.measure_greeting_delay(record),
    )
    agent, caller = (timing.speaking_seconds(record, who) for who in ("agent", "caller"))
    return {
        "reply_ms": _spread([reply for reply in answers if not reply.used_tool]),
        "tool_reply_ms": _spread([reply for reply in answers if reply.used_tool]),
        "greeting_ms": first.duration_ms if first else None,
        "dead_air_ms": max(
            (each.duration_ms for each in timing.find_dead_air(record)), default=None
        ),
        "talk_overs": len(timing.find_talk_overs(record)),
        "yield_ms": max(
            (each.duration_ms for each in timing.measure_yield_times(record)), default=None
        ),
        "talk_ratio": round(agent / (agent + caller), 3) if agent + caller else None,
        "tester_late_ms": paced.worst_ms if paced else None,
        "trusted": timing.explain_unreliable_timing(record) is None,
    }


def _spread(answers: list[AgentReply]) -> dict[str, float] | None:
    if not (ranked := sorted(answers, key=lambda reply: reply.latency_ms)):
        return None
    return {
        "median": median(reply.latency_ms for reply in ranked),
        "p95": reply_at_percentile(ranked, 95).latency_ms,
        "worst": ranked[-1].latency_ms,
    }
