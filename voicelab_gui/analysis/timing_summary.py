"""Summarises the timing of a voice call, whether or not the call has timing metrics."""

from statistics import median
from typing import Any

from voicelab_gui.analysis import timing
from voicelab_gui.analysis.latency import AgentReply, find_replies, reply_at_percentile
from voicelab_gui.core.record import CallRecord


def summarise_timing(record: CallRecord) -> dict[str, Any] | None:
    """Return the main timing figures of a voice call, such as reply latency and dead air.

    Returns None for a text call, or for a call that was imported without timestamps. A single
    figure is None if there was nothing to measure, such as `yield_ms` with no interruption.
    """
    if record.start_event.mode != "voice" or not record.start_event.timed:
        return None
    replies = find_replies(record)
    pacing = timing.find_pacing_event(record)
    greeting = timing.measure_greeting_delay(record)
    agent_s = timing.speaking_seconds(record, "agent")
    total_s = agent_s + timing.speaking_seconds(record, "caller")
    return {
        "reply_ms": _summarise_latencies([reply for reply in replies if not reply.used_tool]),
        "tool_reply_ms": _summarise_latencies([reply for reply in replies if reply.used_tool]),
        "greeting_ms": greeting.duration_ms if greeting else None,
        "dead_air_ms": max(
            (span.duration_ms for span in timing.find_dead_air(record)), default=None
        ),
        "talk_overs": len(timing.find_talk_overs(record)),
        "yield_ms": max(
            (span.duration_ms for span in timing.measure_yield_times(record)), default=None
        ),
        "talk_ratio": round(agent_s / total_s, 3) if total_s else None,
        "tester_late_ms": pacing.worst_ms if pacing else None,
        "trusted": timing.explain_unreliable_timing(record) is None,
    }


def _summarise_latencies(replies: list[AgentReply]) -> dict[str, float] | None:
    if not (sorted_replies := sorted(replies, key=lambda reply: reply.latency_ms)):
        return None
    return {
        "median": median(reply.latency_ms for reply in sorted_replies),
        "p95": reply_at_percentile(sorted_replies, 95).latency_ms,
        "worst": sorted_replies[-1].latency_ms,
    }
