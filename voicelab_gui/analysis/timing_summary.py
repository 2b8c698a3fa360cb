"""Summarises the timing of a voice call, whether or not the call has timing metrics."""

from collections.abc import Iterable
from statistics import median
from typing import Any

from voicelab_gui.analysis import timing
from voicelab_gui.analysis.conversation import Conversation
from voicelab_gui.analysis.latency import AgentReply, find_replies, value_at_percentile
from voicelab_gui.analysis.silences import find_dead_air
from voicelab_gui.analysis.timing import TimedSpan
from voicelab_gui.core.record import CallRecord


def find_worst_moments(record: CallRecord) -> dict[str, TimedSpan]:
    """Return the call's longest delay of each kind, with the delay's start time and turn.

    The keys are "latency", "answer" (the wait for the answer after any filler), "greeting",
    "dead_air" and "yield" (the time to stop when interrupted). A text call has only the first two.
    """
    replies = [reply for reply in find_replies(record) if reply.turn.is_finished]
    spans: dict[str, Iterable[TimedSpan | None]] = {
        "latency": [TimedSpan(reply.turn, reply.asked_at, reply.latency_ms) for reply in replies],
        "answer": [
            TimedSpan(reply.turn, reply.asked_at, reply.answer_ms)
            for reply in replies
            if reply.answer_ms is not None
        ],
    }
    if record.start_event.mode == "voice" and record.start_event.timed:
        spans |= {
            "greeting": [timing.measure_greeting_delay(record)],
            "dead_air": [silence for silence in find_dead_air(record) if not silence.is_unclear],
            "yield": [item.time_to_stop for item in Conversation(record).interruptions],
        }
    return {
        kind: worst
        for kind, found in spans.items()
        if (worst := max(filter(None, found), key=lambda span: span.duration_ms, default=None))
    }


def summarise_replies(record: CallRecord) -> list[dict[str, Any]]:
    """Return the turn number and latency figures of each agent reply, as `--json` prints them."""
    return [
        {
            "turn": reply.turn.number,
            "latency_ms": reply.latency_ms,
            "answer_ms": reply.answer_ms,
            "voice_lab_ms": reply.voice_lab_ms,
        }
        for reply in find_replies(record)
    ]


def summarise_timing(record: CallRecord) -> dict[str, Any] | None:
    """Return the main timing figures of a voice call, such as reply latency and dead air.

    Returns None for a text call, or for a call that was imported without timestamps. A single
    figure is None if there was nothing to measure, such as `yield_ms` with no interruption.
    """
    if record.start_event.mode != "voice" or not record.start_event.timed:
        return None
    conversation = Conversation(record)
    replies = find_replies(record)
    pacing = timing.find_pacing_event(record)
    worst_ms = {kind: span.duration_ms for kind, span in find_worst_moments(record).items()}
    agent_s = timing.speaking_seconds(record, "agent")
    total_s = agent_s + timing.speaking_seconds(record, "caller")
    return {
        "reply_ms": _summarise_latencies([reply for reply in replies if not reply.used_tool]),
        "tool_reply_ms": _summarise_latencies([reply for reply in replies if reply.used_tool]),
        "greeting_ms": worst_ms.get("greeting"),
        "dead_air_ms": worst_ms.get("dead_air"),
        "talk_overs": len(conversation.find_talk_overs()),
        "interruptions": len(conversation.interruptions),
        "backchannels": len(conversation.backchannels),
        "yield_ms": worst_ms.get("yield"),
        "talk_ratio": round(agent_s / total_s, 3) if total_s else None,
        "tester_late_ms": pacing.worst_ms if pacing else None,
        "trusted": timing.explain_unreliable_timing(record) is None,
    }


def _summarise_latencies(replies: list[AgentReply]) -> dict[str, float] | None:
    if not (latencies := sorted(reply.latency_ms for reply in replies)):
        return None
    return {
        "median": median(latencies),
        "p95": value_at_percentile(latencies, 95),
        "worst": latencies[-1],
    }
