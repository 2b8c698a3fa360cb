"""The read-only record of a call: its turns and tool calls, derived from its events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import assert_never

from pydantic import JsonValue

from voicelab_gui.core import events as ev
from voicelab_gui.core.events import Speaker
from voicelab_gui.util.words import split_words

_SCRIPT_LINE_BULLET = "•  "
"""The prefix of each script line in the caller's notes, as older logs store them."""


@dataclass(frozen=True)
class Turn:
    """One stretch of speech by the caller or the agent."""

    number: int
    speaker: Speaker
    start: float
    end: float
    intended: str = ""
    """The text that the speaker meant to say. It is empty if only the audio is known."""
    played: str | None = None
    """The words that were actually played, if the turn was cut off."""
    heard: str | None = None
    """The transcript of the turn's audio, or None if it was not transcribed."""
    is_finished: bool = False
    """Whether the turn has ended. Until it has, `start` and `end` are when its text arrived."""
    spans: tuple[tuple[float, float], ...] = ()
    sibilant_starts: tuple[float, ...] = ()
    span_texts: tuple[str, ...] = ()
    """The words in each of `spans`. It is empty unless the transcript has the times of words."""
    manner: ev.TurnManner = "turn"
    cut_off: bool = False
    by_human: bool = False
    heard_by_agent: bool = False
    """Whether `heard` is the agent's own transcript, which replaces Voice Lab's transcript."""
    language: str = "en"
    reasoning: str = ""
    """The reasoning that the speaker's model wrote before it replied. It is not in `text`."""

    @property
    def text(self) -> str:
        """The words that the speaker sent, minus any that were cut off before they played.

        If the speaker sent no text, this is the speech-to-text transcript.
        """
        if not self.intended:
            return self.heard or ""
        return (self.intended if self.played is None else self.played).strip()

    @property
    def annotation(self) -> str:
        """A short note on what is unusual about the turn, such as "human caller, interruption".

        It is empty for an ordinary turn.
        """
        notes = ["human caller"] if self.by_human else []
        if self.manner not in ("turn", "keys"):
            notes.append(self.manner)
        return ", ".join(notes)

    @property
    def is_empty(self) -> bool:
        """Whether the speaker produced output that contains no words, such as "..."."""
        return bool(self.intended or self.reasoning) and not split_words(self.intended)

    @property
    def is_misheard(self) -> bool:
        """Whether the transcript differs from what was said. "Five" and "5" count as the same."""
        if self.heard is None or self.heard == self.text:
            return False
        from voicelab_gui.util.values import align_words

        spoken_words, heard_words = align_words(self.text, self.heard, self.language)
        return "".join(spoken_words) != "".join(heard_words)


@dataclass(frozen=True)
class ToolCall:
    """One call of a tool by the agent, with its arguments and result."""

    name: str
    arguments: JsonValue
    at: float
    result: JsonValue = None
    parameters: dict[str, JsonValue] | None = None
    is_unknown: bool = False
    returned_at: float | None = None
    """When the tool returned its result, or None if it has not."""


@dataclass(frozen=True)
class CallRecord:
    """The events and audio tracks of one call, and the facts that are derived from them."""

    events: Sequence[ev.Event]
    tracks: Mapping[Speaker, Path] = field(default_factory=dict)
    mixed_track: Path | None = None
    """A single track with both speakers, for a call whose speakers were not recorded separately."""
    keys_are_hidden: bool = True
    """Whether secrets have been redacted. This is true of stored calls, but not of live calls."""

    @cached_property
    def language(self) -> str:
        """The language code used to parse values in this call, such as "en" or "en-GB"."""
        return "-".join(filter(None, (self.start_event.language, self.start_event.region)))

    @cached_property
    def turns(self) -> list[Turn]:
        """The turns of both speakers, in the order in which they were logged."""
        turns: dict[int, Turn] = {}
        for event in self.events:
            match event:
                case ev.TurnStarted():
                    turns[event.turn] = Turn(
                        event.turn,
                        event.speaker,
                        start=event.at,
                        end=event.at,
                        by_human=event.by_human,
                        language=self.language,
                    )
                case (
                    ev.TextArrived()
                    | ev.TurnEnded()
                    | ev.TurnHeard()
                    | ev.AgentHeard()
                    | ev.Reasoned()
                ):
                    if event.turn is not None:
                        turns[event.turn] = _apply_event(turns[event.turn], event)
                case (
                    ev.ModelUsed()
                    | ev.CallStarted()
                    | ev.CallEnded()
                    | ev.ToolInvoked()
                    | ev.ToolReturned()
                    | ev.StateReported()
                    | ev.StageReported()
                    | ev.Unobserved()
                    | ev.PassedOver()
                    | ev.Waited()
                    | ev.Noted()
                    | ev.Logged()
                    | ev.ControlChanged()
                    | ev.Paced()
                    | ev.SoundHeard()
                ):
                    pass  # These events do not belong to a turn.
                case _:
                    assert_never(event)
        return [
            replace(turn, heard=(turn.heard or "").strip()) if turn.heard_by_agent else turn
            for turn in turns.values()
        ]

    @property
    def has_agent_transcription(self) -> bool:
        """Whether the record shows what the agent heard the caller say."""
        return self.start_event.agent_is_spoken_for or any(
            turn.heard_by_agent for turn in self.turns
        )

    @property
    def reported_state(self) -> JsonValue:
        """The last known data in the back end behind the agent's tools, or its initial data."""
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
                calls[event.number] = replace(
                    calls[event.number], result=event.result, returned_at=event.at
                )
        return list(calls.values())

    @property
    def turns_and_tool_calls(self) -> list[Turn | ToolCall]:
        """The turns and tool calls together, sorted by start time."""
        entries: list[Turn | ToolCall] = [*self.turns, *self.tool_calls]
        return sorted(
            entries, key=lambda entry: entry.start if isinstance(entry, Turn) else entry.at
        )

    @cached_property
    def text_events(self) -> dict[int, list[ev.TextArrived | ev.Reasoned]]:
        """The events that delivered or replaced each turn's text, keyed by the turn's number."""
        events: dict[int, list[ev.TextArrived | ev.Reasoned]] = {}
        for event in self.events:
            if isinstance(event, ev.TextArrived | ev.Reasoned) and event.turn is not None:
                events.setdefault(event.turn, []).append(event)
        return events

    @cached_property
    def stage_reports(self) -> list[ev.StageReported]:
        """The agent's reports of how long each step of a reply took, such as text-to-speech."""
        return [event for event in self.events if isinstance(event, ev.StageReported)]

    @cached_property
    def sounds(self) -> list[ev.SoundHeard]:
        """The sounds on either track that are not speech, such as typing or hold music."""
        return [event for event in self.events if isinstance(event, ev.SoundHeard)]

    @property
    def usage(self) -> list[ev.Usage]:
        """The model requests made during the call. Requests made to score it are not included."""
        return [event.usage for event in self.events if isinstance(event, ev.ModelUsed)]

    @property
    def start_event(self) -> ev.CallStarted:
        """The event that started the call, or a default for a text call if the log has none."""
        starts = (event for event in self.events if isinstance(event, ev.CallStarted))
        return next(starts, ev.CallStarted(at=0, mode="text"))

    @cached_property
    def end_event(self) -> ev.CallEnded | None:
        """The event that ended the call, or None if the call is in progress or was killed."""
        return next(
            (event for event in reversed(self.events) if isinstance(event, ev.CallEnded)), None
        )

    @property
    def was_interrupted(self) -> bool:
        """Whether the run stopped before this call could finish."""
        ending = self.end_event
        return ending is None or ending.reason == "cancelled" or ending.stopped_run

    def was_answered(self, caller_turn: Turn) -> bool:
        """Return whether the agent spoke or called a tool at any time after this turn began."""
        replies = (turn for turn in self.turns_by("agent") if turn.number > caller_turn.number)
        has_spoken = any(not turn.is_empty for turn in replies)
        return has_spoken or any(call.at >= caller_turn.start for call in self.tool_calls)

    @property
    def script_lines_left(self) -> int:
        """The number of lines in the caller's script that were never said or never answered."""
        ending = self.end_event
        if ending is None:
            return 0
        if ending.lines_left is not None:
            return ending.lines_left
        # An older log has no count, but the caller's notes in it list the script's lines.
        brief = self.start_event.brief
        if ending.by == "caller" or brief.caller_goal:
            return 0
        notes = brief.caller_notes.splitlines()
        line_count = sum(line.startswith(_SCRIPT_LINE_BULLET) for line in notes)
        return max(0, line_count - len(self.turns_by("caller")))

    @property
    def is_cut_short(self) -> bool:
        """Whether the call ended early, while the agent might still have said or done more.

        In such a call, the fact that something did not happen proves nothing.
        """
        if self.end_event and self.end_event.reason == "max_turns":
            return self.script_lines_left > 0
        return self.end_event is None or self.end_event.reason not in ("hung_up", "no_reply")


def _apply_event(
    turn: Turn, event: ev.TextArrived | ev.TurnEnded | ev.TurnHeard | ev.AgentHeard | ev.Reasoned
) -> Turn:
    """Return a copy of the turn, updated with one of its events."""
    match event:
        case ev.TextArrived():
            end = turn.end if turn.is_finished else event.at
            return replace(turn, intended=turn.intended + event.text, end=end)
        case ev.TurnEnded():
            return replace(
                turn,
                start=event.start,
                end=event.end,
                played=event.played,
                is_finished=True,
                spans=tuple(event.spans),
                sibilant_starts=tuple(event.sibilant_starts),
                manner=event.manner,
                cut_off=event.cut_off,
            )
        case ev.TurnHeard():
            if turn.heard_by_agent:
                return turn
            return replace(turn, heard=event.text, span_texts=tuple(event.span_texts))
        case ev.AgentHeard():
            heard_so_far = turn.heard if turn.heard_by_agent else ""
            return replace(turn, heard=(heard_so_far or "") + event.text, heard_by_agent=True)
        case ev.Reasoned():
            return replace(
                turn,
                intended="" if event.replaces_text else turn.intended,
                reasoning=f"{turn.reasoning}\n{event.text}".strip(),
            )
        case _:
            assert_never(event)
