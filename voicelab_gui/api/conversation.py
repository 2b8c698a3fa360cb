"""The public types that describe what happened in a call.

They are separate from the engine's types, so that the engine can change without breaking the API.
"""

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
    """One party's turn in a call.

    Attributes:
        number: The turn's number, which `Score.evidence` refers to.
        speaker: The party that spoke.
        text: The speaker's own words, up to the point where any interruption cut them off. If the
            speaker's own words are not known, this is the transcript.
        heard: The speech-to-text transcript of the turn, or None if there is no transcript.
        start: When the turn began, in seconds into the call. It is None in an imported chat.
        end: When the turn ended, in seconds into the call. It is None in an imported chat.

    Example:
        replies = [turn.text for turn in conversation.turns if turn.speaker == "agent"]
    """

    number: int
    speaker: Literal["caller", "agent"]
    text: str
    heard: str | None
    start: float | None
    end: float | None


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    """One call that the agent made to a tool.

    Attributes:
        name: The tool's name.
        arguments: The arguments that the agent passed, usually as a dictionary.
        result: The value that the tool returned.

    Example:
        refunds = [call.arguments for call in conversation.tool_calls if call.name == "refund"]
    """

    name: str
    arguments: Any
    result: Any


@dataclass(frozen=True)
class Score:
    """One metric's result on one call.

    Args:
        status: "pass" or "fail"; "error" if the metric could not be checked; or "not_applicable" if
            the situation that it checks did not arise.
        reason: A sentence that explains the status to the user.
        value: The measured value, which can be anything that JSON can hold.
        evidence: The numbers of the turns that the score is based on.
        advisory: Whether the score had no effect on the call's outcome. This comes from the
            metric's settings, so a value that `Metric.check` sets is ignored.

    Raises:
        ValueError: `status` is not one of the four statuses.
        TypeError: `evidence` is a single number and not a tuple.

    Example:
        api.Score("fail", "The longest reply has 52 words.", value=52, evidence=(3,))
    """

    status: Literal["pass", "fail", "error", "not_applicable"]
    reason: str
    value: Any = None
    evidence: tuple[int, ...] = ()
    advisory: bool = False

    def __post_init__(self) -> None:
        """Validate a new score, so that a traceback points to the metric that created it."""
        if self.status not in ("pass", "fail", "error", "not_applicable"):
            raise ValueError(
                f"status must be pass, fail, error or not_applicable, not {self.status!r}"
            )
        if isinstance(self.evidence, int):
            raise TypeError(f"evidence must be a tuple of turn numbers, such as ({self.evidence},)")


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """The record of one call: its turns, tool calls, timing and audio.

    Attributes:
        turns: The turns of both parties, in order.
        tool_calls: The agent's tool calls, in order.
        state: The state of the agent's back end when the call ended, or None if it is not known.
        ended_by: The party that hung up, or None if neither party did.
        latencies_ms: How long the agent took to begin each of its replies, in milliseconds.
        tracks: The WAV files of a voice call, under the keys "caller" and "agent".
        transcript: The turns and tool calls as text, in order, one on each line.

    Example:
        conversation = results.calls[0].conversation
        print(conversation.transcript)
        print(max(conversation.latencies_ms, default=0))
    """

    turns: tuple[Turn, ...]
    tool_calls: tuple[ToolCall, ...]
    state: Any
    ended_by: Literal["caller", "agent"] | None
    latencies_ms: tuple[float, ...]
    tracks: Mapping[str, Path]
    transcript: str


def build_conversation(record: CallRecord) -> Conversation:
    """Convert the engine's record of a call to the public `Conversation` type."""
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
        # These are copies, so that a metric cannot change the record that later metrics read.
        tool_calls=tuple(
            ToolCall(name=call.name, arguments=call.arguments, result=call.result)
            for call in copy.deepcopy(record.tool_calls)
        ),
        state=copy.deepcopy(record.reported_state),
        ended_by=record.end_event.by if record.end_event else None,
        latencies_ms=tuple(reply.latency_ms for reply in find_replies(record)),
        tracks={str(speaker): path for speaker, path in record.tracks.items()},
        transcript="\n".join(_format_transcript_lines(record)),
    )


def _format_transcript_lines(record: CallRecord) -> list[str]:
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
