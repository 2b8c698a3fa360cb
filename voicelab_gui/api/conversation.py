"""What happened in a call, apart from the engine's own types so that those are free to change."""

import copy
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from voicelab_gui.analysis.latency import find_replies
from voicelab_gui.core.record import CallRecord
from voicelab_gui.core.record import Turn as RecordedTurn


@dataclass(frozen=True, kw_only=True)
class Turn:
    """One stretch of speech. Times are seconds into the call, and None in an imported chat."""

    number: int
    speaker: Literal["caller", "agent"]
    text: str
    """The speaker's own words as far as they went out; failing those, what was heard."""
    heard: str | None
    start: float | None
    end: float | None


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    """One of the agent's tool calls."""

    name: str
    arguments: Any
    result: Any


@dataclass(frozen=True)
class Score:
    """One metric's result on one call."""

    status: Literal["pass", "fail", "error", "not_applicable"]
    reason: str
    value: Any = None
    """Anything that JSON can hold."""
    evidence: tuple[int, ...] = ()
    """The numbers of the turns that earned it."""
    advisory: bool = False
    """Whether it decided nothing. The metric's settings say so, whatever `check` returns."""

    def __post_init__(self) -> None:
        """Raised here, the error names the line of the metric that made it."""
        if self.status not in ("pass", "fail", "error", "not_applicable"):
            raise ValueError(
                f"A status is pass, fail, error or not_applicable, not {self.status!r}"
            )
        if isinstance(self.evidence, int):
            raise TypeError(f"evidence is a tuple of turns' numbers: write ({self.evidence},)")


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """The record of one call."""

    turns: tuple[Turn, ...]
    tool_calls: tuple[ToolCall, ...]
    state: Any
    """Of the agent's back end when the call ended, if that is known."""
    ended_by: Literal["caller", "agent"] | None
    latencies_ms: tuple[float, ...]
    """One for each of the agent's replies."""
    tracks: Mapping[str, Path]
    """A spoken call's WAV files, under "caller" and "agent"."""
    transcript: str
    """Turns and tool calls in order, one to a line."""


def build_conversation(record: CallRecord) -> Conversation:
    timed = record.start_event.timed
    return Conversation(
        turns=tuple(
            Turn(
                number=turn.number,
                speaker=turn.speaker,
                text=turn.text,
                heard=turn.heard,
                start=turn.start if timed else None,
                end=turn.end if timed else None,
            )
            for turn in record.turns
        ),
        # Copies, since the metrics that follow read the same record.
        tool_calls=tuple(
            ToolCall(name=call.name, arguments=call.arguments, result=call.result)
            for call in copy.deepcopy(record.tool_calls)
        ),
        state=copy.deepcopy(record.reported_state),
        ended_by=record.end_event.by if record.end_event else None,
        latencies_ms=tuple(reply.latency_ms for reply in find_replies(record)),
        tracks={str(speaker): path for speaker, path in record.tracks.items()},
        transcript="\n".join(_lines(record)),
    )


def _lines(record: CallRecord) -> list[str]:
    lines = []
    for entry in record.turns_and_tool_calls:
        if isinstance(entry, RecordedTurn):
            lines.append(f"{entry.number:>3} {entry.speaker:>6}  {entry.text or '(no words)'}")
            if entry.is_misheard:
                lines.append(f"{'heard as':>10}  {entry.heard}")
        else:
            arguments, result = (
                json.dumps(part, ensure_ascii=False) for part in (entry.arguments, entry.result)
            )
            lines.append(f"{'tool':>10}  {entry.name} {arguments} -> {result}")
    return lines
