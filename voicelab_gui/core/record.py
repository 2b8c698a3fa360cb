"""The read-only result of a call, worked out from its events."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from voicelab_gui.core import events as ev
from voicelab_gui.core.events import Speaker
from voicelab_gui.util.words import split_words


@dataclass(frozen=True)
class Turn:
    """One stretch of speech by one side."""

    number: int
    speaker: Speaker
    start: float
    end: float
    intended: str = ""
    played: str | None = None
    heard: str | None = None
    is_finished: bool = False
    """Until then, `start` and `end` are when its text came, not when it was heard."""
    spans: tuple[tuple[float, float], ...] = ()
    manner: ev.TurnManner = "turn"
    cut_off: bool = False
    by_human: bool = False
    heard_by_agent: bool = False
    """Whether `heard` is the agent's own account, which then stands in place of ours."""
    language: str = "en"
    reasoning: str = ""
    """What the speaker's model thought before it answered. It is no part of `text`."""

    @property
    def text(self) -> str:
        """The speaker's own words as far as they went out; failing those, what was heard."""
        if not self.intended:
            return self.heard or ""
        return (self.intended if self.played is None else self.played).strip()

    @property
    def annotation(self) -> str:
        """What sets it apart from a turn that a model took in its place."""
        manner = {"turn": "", "keys": ""}.get(self.manner, self.manner)
        return ", ".join(filter(None, ("a person" * self.by_human, manner)))

    @property
    def is_empty(self) -> bool:
        """Whether its speaker wrote something with no word in it, such as "..."."""
        return bool(self.intended or self.reasoning) and not split_words(self.intended)

    @property
    def is_misheard(self) -> bool:
        """Whether the listener got other words or values than were said, however spelled."""
        if self.heard is None or self.heard == self.text:
            return False
        from voicelab_gui.util.values import align_words

        said, heard = align_words(self.text, self.heard, self.language)
        return "".join(said) != "".join(heard)


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: JsonValue
    at: float
    result: JsonValue = None
    parameters: dict[str, JsonValue] | None = None
    is_unknown: bool = False


@dataclass(frozen=True)
class CallRecord:
    events: Sequence[ev.Event]
    tracks: Mapping[Speaker, Path] = field(default_factory=dict)
    mixed_track: Path | None = None
    """Everybody in one track, where they were not recorded apart."""
    keys_are_hidden: bool = True
    """Whether keys in it have been replaced, as in every stored call. A live call's have not."""

    @cached_property
    def language(self) -> str:
        """The code that values are read by, such as "en" or "en-GB"."""
        return "-".join(filter(None, (self.start_event.language, self.start_event.region)))

    @cached_property
    def turns(self) -> list[Turn]:
        turns: dict[int, Turn] = {}
        for event in self.events:
            match event:
                case ev.TurnStarted(turn=number):
                    turns[number] = Turn(
                        number,
                        event.speaker,
                        event.at,
                        event.at,
                        by_human=event.by_human,
                        language=self.language,
                    )
                case ev.Reasoned(turn=int(number)):
                    turn = turns[number]
                    turns[number] = replace(
                        turn,
                        intended="" if event.replaces_text else turn.intended,
                        reasoning=f"{turn.reasoning}\n{event.text}".strip(),
                    )
                case ev.TextArrived(turn=number):
                    intended = turns[number].intended + event.text
                    until = turns[number].end if turns[number].is_finished else event.at
                    turns[number] = replace(turns[number], intended=intended, end=until)
                case ev.TurnEnded(turn=number, start=start, end=end, played=played):
                    turns[number] = replace(
                        turns[number],
                        start=start,
                        end=end,
                        played=played,
                        is_finished=True,
                        spans=tuple(event.spans),
                        manner=event.manner,
                        cut_off=event.cut_off,
                    )
                case ev.AgentHeard(turn=number):
                    so_far = turns[number].heard if turns[number].heard_by_agent else ""
                    text = (so_far or "") + event.text
                    turns[number] = replace(turns[number], heard=text, heard_by_agent=True)
                case ev.TurnHeard(turn=number) if not turns[number].heard_by_agent:
                    turns[number] = replace(turns[number], heard=event.text)
        return [
            replace(turn, heard=(turn.heard or "").strip()) if turn.heard_by_agent else turn
            for turn in turns.values()
        ]

    @property
    def has_agent_transcription(self) -> bool:
        return self.start_event.agent_is_spoken_for or any(
            turn.heard_by_agent for turn in self.turns
        )

    @property
    def reported_state(self) -> JsonValue:
        reports = (event for event in reversed(self.events) if isinstance(event, ev.StateReported))
        return next((report.state for report in reports), self.start_event.initial_state)

    def turns_by(self, speaker: Speaker) -> list[Turn]:
        return [turn for turn in self.turns if turn.speaker == speaker]

    @cached_property
    def tool_calls(self) -> list[ToolCall]:
        calls: dict[int, ToolCall] = {}
        for event in self.events:
            if isinstance(event, ev.ToolInvoked):
                calls[event.number] = ToolCall(
                    event.name, event.arguments, event.at, None, event.parameters, event.is_unknown
                )
            elif isinstance(event, ev.ToolReturned):
                calls[event.number] = replace(calls[event.number], result=event.result)
        return list(calls.values())

    @property
    def turns_and_tool_calls(self) -> list[Turn | ToolCall]:
        """Turns and tool calls, by when each began."""
        entries: list[Turn | ToolCall] = [*self.turns, *self.tool_calls]
        return sorted(
            entries, key=lambda entry: entry.start if isinstance(entry, Turn) else entry.at
        )

    @property
    def usage(self) -> list[ev.Usage]:
        return [event.usage for event in self.events if isinstance(event, ev.ModelUsed)]

    @property
    def start_event(self) -> ev.CallStarted:
        starts = (event for event in self.events if isinstance(event, ev.CallStarted))
        return next(starts, ev.CallStarted(at=0, mode="text"))

    @cached_property
    def end_event(self) -> ev.CallEnded | None:
        """None while the call goes on, or if the process was killed."""
        return next((e for e in reversed(self.events) if isinstance(e, ev.CallEnded)), None)

    @property
    def was_interrupted(self) -> bool:
        """Whether the run stopped under it."""
        ending = self.end_event
        return ending is None or ending.reason == "cancelled" or ending.stopped_run

    def was_answered(self, asked: Turn) -> bool:
        """Whether the agent spoke or used a tool at any time after this turn began."""
        replies = (turn for turn in self.turns_by("agent") if turn.number > asked.number)
        has_spoken = any(not turn.is_empty for turn in replies)
        return has_spoken or any(call.at >= asked.start for call in self.tool_calls)

    @property
    def script_lines_left(self) -> int:
        """How many lines of the caller's script were never said, or never answered."""
        ending, brief = self.end_event, self.start_event.brief
        if ending is None or ending.lines_left is not None:
            return (ending and ending.lines_left) or 0
        # An older log has no count, but its notes for a person list the script's lines.
        if ending.by == "caller" or brief.caller_goal:
            return 0
        lines = sum(line.startswith("•  ") for line in brief.caller_notes.splitlines())
        return max(0, lines - len(self.turns_by("caller")))

    @property
    def is_cut_short(self) -> bool:
        """Whether the agent might have done more, so that an absence proves nothing."""
        if self.end_event and self.end_event.reason == "max_turns":
            return self.script_lines_left > 0
        return self.end_event is None or self.end_event.reason not in ("hung_up", "no_reply")


def total_cost(usage: Iterable[ev.Usage]) -> float | None:
    """None if the price of any request is unknown."""
    total = 0.0
    for request in usage:
        if request.cost_usd is None:
            return None
        total += request.cost_usd
    return total
