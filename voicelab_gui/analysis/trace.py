"""Builds the trace of a call: a timeline of its turns, tool calls, model requests and notes."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, assert_never

from voicelab_gui.core import events as ev
from voicelab_gui.core.record import CallRecord, Turn

TraceStepKind = Literal["caller", "agent", "tool", "model", "log"]


@dataclass(frozen=True)
class TraceStep:
    """One entry on the timeline of a call, such as a turn or a tool call."""

    start: float
    end: float
    kind: TraceStepKind
    title: str
    detail: str = ""


def build_trace(record: CallRecord) -> list[TraceStep]:
    """Return everything that happened in a call as timeline steps, sorted by start time."""
    steps = [*map(_build_turn_step, record.turns), *_build_event_steps(record)]
    return sorted(steps, key=lambda step: step.start)


def _build_turn_step(turn: Turn) -> TraceStep:
    detail = f"{turn.text}\n\nTranscribed as: {turn.heard}" if turn.is_misheard else turn.text
    return TraceStep(turn.start, turn.end, turn.speaker, turn.text, detail)


def _build_event_steps(record: CallRecord) -> Iterator[TraceStep]:
    """Yield a timeline entry for each call event that is not already shown as part of a turn."""
    tool_results = {
        event.number: event for event in record.events if isinstance(event, ev.ToolReturned)
    }
    # EVA logs each model request with its time, and the token usage without one. The timed
    # entries are shown in preference.
    has_model_log = any(
        isinstance(event, ev.Logged) and event.source == "model" for event in record.events
    )
    for event in record.events:
        at = event.at
        match event:
            case ev.ToolInvoked():
                yield _build_tool_step(event, tool_results.get(event.number))
            case ev.ModelUsed(usage=usage):
                if not has_model_log:
                    title = f"Request to {usage.model} ({usage.role})"
                    yield TraceStep(at, at, "model", title, usage.model_dump_json(indent=2))
            case ev.Logged():
                yield TraceStep(at, at + event.seconds, event.source, event.text, event.text)
            case ev.Reasoned():
                yield TraceStep(at, at, "model", "Reasoning (not spoken)", event.text)
            case ev.Waited():
                yield TraceStep(at, at + event.seconds, "log", event.reason, event.reason)
            case ev.Noted(text=text) | ev.CallEnded(message=text) | ev.Unobserved(reason=text):
                yield TraceStep(at, at, "log", text, text)
            case ev.SoundHeard():
                text = f"The {event.speaker}'s track has a sound that is not speech."
                yield TraceStep(event.start, event.end, "log", "Sound, not speech", text)
            case ev.StageReported():
                yield _build_json_step("Stage reported", event)
            case ev.StateReported():
                yield _build_json_step("State reported", event)
            case ev.PassedOver():
                yield _build_json_step("Message ignored", event)
            case ev.ControlChanged():
                yield _build_json_step("Control changed", event)
            case (
                ev.TurnStarted()
                | ev.TextArrived()
                | ev.TurnEnded()
                | ev.TurnHeard()
                | ev.AgentHeard()
                | ev.ToolReturned()
            ):
                pass  # These events are shown in the step of their turn or tool call.
            case ev.CallStarted() | ev.Paced():
                pass  # These events describe the whole call, not a moment in it.
            case _:
                assert_never(event)


def _build_tool_step(invoked: ev.ToolInvoked, returned: ev.ToolReturned | None) -> TraceStep:
    result = f"Result: {_format_json(returned.result)}" if returned else "No result was returned."
    detail = f"Arguments: {_format_json(invoked.arguments)}\n\n{result}"
    end = returned.at if returned else invoked.at
    return TraceStep(invoked.at, end, "tool", invoked.name, detail)


def _build_json_step(title: str, event: ev.Event) -> TraceStep:
    """Return an entry for a call's timeline that shows the whole event as JSON."""
    return TraceStep(event.at, event.at, "log", title, event.model_dump_json(indent=2))


def _format_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
