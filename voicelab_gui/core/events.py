"""The facts of a call. Its log is a list of these, and all else is worked out from them.

Times are seconds from the start of the call, unless the name ends in `_ms`.
"""

from operator import not_
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from voicelab_gui.core.errors import FaultCause

Speaker = Literal["caller", "agent"]
SPEAKERS: tuple[Speaker, Speaker] = ("caller", "agent")
CallMode = Literal["text", "voice"]
TurnManner = Literal["turn", "interruption", "backchannel", "aside", "keys"]
"""How a turn was meant: in its place, over the agent, as "mm-hm", to another, by keypad."""
ModelRole = Literal["caller", "agent", "judge", "stt", "tts"]
Unobservable = Literal["words", "tool_calls", "tool_arguments", "tool_count", "hang_up", "times"]
EndReason = Literal[
    "hung_up", "max_turns", "time_limit", "no_reply", "broke_brief", "fault", "cancelled"
]


def other_speaker(speaker: Speaker) -> Speaker:
    return "agent" if speaker == "caller" else "caller"


class Usage(BaseModel, frozen=True, defer_build=True):
    """One request to a model. What the provider did not report is None, not zero."""

    role: ModelRole
    model: str
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


class Brief(BaseModel, frozen=True, defer_build=True):
    """What the two sides were asked to do, which a judge needs to know."""

    agent_instructions: str = ""
    caller_goal: str = ""
    caller_notes: str = ""
    """For a person who takes the caller's place."""
    expected_outcome: str = ""
    agent_placed_call: bool = False
    agent_context: dict[str, JsonValue] = {}
    """The facts that the scenario gave the agent."""


class _Fact(BaseModel, frozen=True, defer_build=True):
    at: float


class CallStarted(_Fact, frozen=True):
    kind: Literal["call_started"] = "call_started"
    mode: CallMode
    brief: Brief = Field(default_factory=Brief)
    speech_detector: str | None = None
    date: str | None = None
    """The local date of the call, such as 2027-03-21, where it is known."""
    tool_calls_visible: bool = False
    """Whether every tool call would be in the log. Whatever writes a log must claim this."""
    only_tools_visible: list[str] | None = None
    """The tools whose calls would be in the log, if the agent may call others unseen."""
    how_to_show_tool_calls: str = ""
    """The setting that would make hidden tool calls visible, as a sentence of advice."""
    agent_is_spoken_for: bool = False
    """Whether Voice Lab did the agent's hearing and speaking."""
    initial_state: JsonValue = None
    """Of the back end behind its tools, where Voice Lab keeps that."""
    language: str = "en"
    region: str = ""
    """The country in the call's language code, such as GB. It decides how 03/04 is read."""
    timed: bool = True
    """False for a call imported without its times. They then give its order, and no more."""
    overlaps_visible: bool = True
    """False for a recording whose speakers were found by a method that hears one at a time."""


class TurnStarted(_Fact, frozen=True):
    kind: Literal["turn_started"] = "turn_started"
    turn: int
    speaker: Speaker
    by_human: bool = False


class TextArrived(_Fact, frozen=True):
    """More of what the speaker means to say."""

    kind: Literal["text_arrived"] = "text_arrived"
    turn: int
    text: str


class Reasoned(_Fact, frozen=True):
    """A model's reasoning. It is not spoken, checked or timed."""

    kind: Literal["reasoned"] = "reasoned"
    turn: int | None
    """None if no words followed it."""
    text: str
    replaces_text: bool = False
    """Whether the turn's text so far turned out to be this reasoning."""


class TurnEnded(_Fact, frozen=True):
    """In a spoken call, `start` and `end` are the edges of the speech on the track."""

    kind: Literal["turn_ended"] = "turn_ended"
    turn: int
    start: float
    end: float
    played: str | None = None
    """The words that went out, if the turn was cut off."""
    spans: list[tuple[float, float]] = []
    """Its stretches of sound, parted by pauses of 200 ms or more."""
    manner: TurnManner = "turn"
    cut_off: bool = False
    """Whether sound that was waiting to be heard was dropped."""


class TurnHeard(_Fact, frozen=True):
    """What speech-to-text made of a turn."""

    kind: Literal["turn_heard"] = "turn_heard"
    turn: int
    text: str


class AgentHeard(_Fact, frozen=True):
    """More of what an agent with its own ears says that it heard of a turn."""

    kind: Literal["agent_heard"] = "agent_heard"
    turn: int
    text: str


class StateReported(_Fact, frozen=True):
    """The back end's state, after a tool changed it or as the agent tells it. The last stands."""

    kind: Literal["state_reported"] = "state_reported"
    state: JsonValue


class StageReported(_Fact, frozen=True):
    """How long the agent says that a step of its next reply took. No limit applies to this."""

    kind: Literal["stage_reported"] = "stage_reported"
    name: str
    ms: float = Field(ge=0, allow_inf_nan=False)


class Unobserved(_Fact, frozen=True):
    """Something that should have been visible in this call, and was not."""

    kind: Literal["unobserved"] = "unobserved"
    what: Unobservable
    reason: str
    """Why, and the setting that would make it visible."""
    tool: str | None = None
    """The tool that this is about, if it is about only one."""


class PassedOver(_Fact, frozen=True):
    """The first of a kind of event that a connector has no use for."""

    kind: Literal["passed_over"] = "passed_over"
    speaker: Speaker
    name: str


class ToolInvoked(_Fact, frozen=True):
    kind: Literal["tool_invoked"] = "tool_invoked"
    number: int
    name: str
    arguments: JsonValue
    parameters: dict[str, JsonValue] | None = None
    """The tool's schema, if that is known."""
    is_unknown: bool = False
    """Whether it asked for a tool that it was not offered."""


class ToolReturned(_Fact, frozen=True):
    kind: Literal["tool_returned"] = "tool_returned"
    number: int
    result: JsonValue


class ModelUsed(_Fact, frozen=True):
    kind: Literal["model_used"] = "model_used"
    usage: Usage


class Waited(_Fact, frozen=True):
    """Time from `at` that one side lost to the tester: a rate limit, a retry or a queue."""

    kind: Literal["waited"] = "waited"
    speaker: Speaker
    seconds: float
    reason: str


class Noted(_Fact, frozen=True):
    """Something that a reader of the transcript should know."""

    kind: Literal["noted"] = "noted"
    text: str


class Logged(_Fact, frozen=True):
    """An entry of another tool's own log. It shows in the trace, and not in the transcript."""

    kind: Literal["logged"] = "logged"
    source: Literal["model", "log"]
    text: str
    seconds: float = 0


class ControlChanged(_Fact, frozen=True):
    """A person has taken the caller's end, opened the microphone, or handed back."""

    kind: Literal["control_changed"] = "control_changed"
    holder: Literal["human", "simulator"]
    device_delay_ms: int | None = None
    """Of the microphone and speakers together. The tracks are taken on the line, without it."""


class Paced(_Fact, frozen=True):
    """How well the tester kept to its own 20 ms deadlines."""

    kind: Literal["paced"] = "paced"
    worst_ms: float
    stalls: list[tuple[float, float]] = []
    """From when to when it was more than 10 ms behind."""


class CallEnded(_Fact, frozen=True):
    kind: Literal["call_ended"] = "call_ended"
    reason: EndReason
    message: str
    by: Speaker | None = None
    cause: FaultCause | None = None
    lines_left: int | None = None
    """How many of a script's lines went unanswered. None in a log from before this was counted."""
    stopped_run: bool = Field(default=False, exclude_if=not_)
    """The fault was the whole run's, such as a spent quota. Resuming makes the call again."""


Event = Annotated[
    CallStarted
    | TurnStarted
    | TextArrived
    | Reasoned
    | TurnEnded
    | TurnHeard
    | AgentHeard
    | StateReported
    | StageReported
    | Unobserved
    | PassedOver
    | ToolInvoked
    | ToolReturned
    | ModelUsed
    | Waited
    | Noted
    | Logged
    | ControlChanged
    | Paced
    | CallEnded,
    Field(discriminator="kind"),
]
