"""All that happened in a call, as steps on a timeline."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from voicelab_gui.core import events as ev
from voicelab_gui.core.record import CallRecord

TraceStepKind = Literal["caller", "agent", "tool", "model", "log"]


@dataclass(frozen=True)
class TraceStep:
    start: float
    end: float
    kind: TraceStepKind
    title: str
    detail: str = ""


def build_trace(record: CallRecord) -> list[TraceStep]:
    turns = (
        TraceStep(
            turn.start,
            turn.end,
            turn.speaker,
            turn.text,
            turn.text + f"\n\nHeard as: {turn.heard}" * turn.is_misheard,
        )
        for turn in record.turns
    )
    return sorted([*turns, *_steps(record)], key=lambda step: step.start)


def _steps(record: CallRecord) -> Iterator[TraceStep]:
    returns = {each.number: each for each in record.events if isinstance(each, ev.ToolReturned)}
    # EVA logs its model's calls with their times, and their tokens without.
    has_own = any(isinstance(each, ev.Logged) and each.source == "model" for each in record.events)
    for event in record.events:
        at = event.at
        match event:
            case ev.ToolInvoked():
                back = returns.get(event.number)
                detail = f"With {_json(event.arguments)}\n\n" + (
                    f"Gave {_json(back.result)}" if back else "It gave no answer."
                )
                yield TraceStep(at, back.at if back else at, "tool", event.name, detail)
            case ev.ModelUsed(usage=used) if not has_own:
                yield TraceStep(
                    at,
                    at,
                    "model",
                    f"{used.model} answered, as {used.role}",
                    used.model_dump_json(indent=2),
                )
            case ev.Logged():
                yield TraceStep(at, at + event.seconds, event.source, event.text, event.text)
            case ev.Reasoned():
                yield TraceStep(at, at, "model", "Reasoning, which was not spoken", event.text)
            case ev.Waited():
                yield TraceStep(at, at + event.seconds, "log", event.reason, event.reason)
            case ev.Noted(text=text) | ev.CallEnded(message=text) | ev.Unobserved(reason=text):
                yield TraceStep(at, at, "log", text, text)
            case ev.StageReported() | ev.PassedOver() | ev.ControlChanged() | ev.StateReported():
                yield TraceStep(
                    at,
                    at,
                    "log",
                    event.kind.replace("_", " ").capitalize(),
                    event.model_dump_json(indent=2),
                )


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
