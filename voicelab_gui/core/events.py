"""The events that make up the log of a call.

Turns, timing and scores are all derived from these events. Times are in seconds from the start of
the call, unless the field's name ends in `_ms`.

The id of an imported run is a hash of its events' `repr`, so a new field needs `repr=False`.
"""

from operator import not_
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from voicelab_gui.core.errors import FaultCause

Speaker = Literal["caller", "agent"]
SPEAKERS: tuple[Speaker, Speaker] = ("caller", "agent")
CallMode = Literal["text", "voice"]
TurnManner = Literal["turn", "interruption", "backchannel", "aside", "keys"]
"""How the speaker meant a turn.

"turn" is ordinary speech, "interruption" is deliberately spoken over the agent, "backchannel" is an
acknowledgement such as "mm-hm", "aside" is said to somebody else, and "keys" is keypad input.
"""
ModelRole = Literal["caller", "agent", "judge", "stt", "tts"]
Unobservable = Literal[
    "words", "tool_calls", "tool_arguments", "tool_count", "hang_up", "times", "speakers"
]
"""A part of a call that a connector may be unable to observe."""
EndReason = Literal[
    "hung_up", "max_turns", "time_limit", "no_reply", "broke_brief", "fault", "cancelled"
]
"""Why a call ended. "broke_brief" means that the simulated caller ignored its instructions."""


def other_speaker(speaker: Speaker) -> Speaker:
    """Return "agent" for "caller", and "caller" for "agent"."""
    return "agent" if speaker == "caller" else "caller"


class Usage(BaseModel, frozen=True, defer_build=True):
    """The tokens and cost of one request to a model.

    A figure that the provider did not report is None, not zero.
    """

    role: ModelRole
    model: str
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


class Brief(BaseModel, frozen=True, defer_build=True):
    """The instructions and goals of the caller and the agent, which a judge needs to know."""

    agent_instructions: str = ""
    caller_goal: str = ""
    caller_notes: str = ""
    """Notes that are shown to a person who takes over as the caller."""
    expected_outcome: str = ""
    agent_placed_call: bool = False
    """Whether the call is outbound, which means that the agent rang the caller."""
    agent_context: dict[str, JsonValue] = {}
    """The facts that the scenario gave the agent."""


class _BaseEvent(BaseModel, frozen=True, defer_build=True):
    """The base class of all events. `at` is when the event happened."""

    at: float


class CallStarted(_BaseEvent, frozen=True):
    """The first event in a call's log, which records how the call was set up.

    It also records which data this call makes available to metrics, such as the agent's tool calls.
    """

    kind: Literal["call_started"] = "call_started"
    mode: CallMode
    brief: Brief = Field(default_factory=Brief)
    speech_detector: str | None = None
    date: str | None = None
    """The local date of the call, such as 2027-03-21, or None if it is not known."""
    tool_calls_visible: bool = False
    """Whether the log would show every tool call. The code that writes the log must opt in."""
    only_tools_visible: list[str] | None = None
    """The only tools whose calls the log would show, if the agent can call other tools unseen."""
    how_to_show_tool_calls: str = ""
    """A sentence of advice that names the setting which would make hidden tool calls visible."""
    agent_is_spoken_for: bool = False
    """Whether the agent is text-based, so that Voice Lab transcribes and speaks on its behalf."""
    initial_state: JsonValue = None
    """The starting state of the back end behind the agent's tools, if Voice Lab simulates it."""
    language: str = "en"
    region: str = ""
    """The country in the call's language code, such as GB. It decides which date 03/04 means."""
    timed: bool = True
    """Whether event times are real. In a call imported without times, they give only the order."""
    overlaps_visible: bool = True
    """Whether the log can show both speakers talking at once.

    It is False for a recording whose speakers were separated by a method that detects only one
    speaker at a time.
    """


class TurnStarted(_BaseEvent, frozen=True):
    """An event that opens a new turn by the caller or the agent."""

    kind: Literal["turn_started"] = "turn_started"
    turn: int
    speaker: Speaker
    by_human: bool = False


class TextArrived(_BaseEvent, frozen=True):
    """An event that holds the next chunk of a turn's text, such as part of a streamed reply."""

    kind: Literal["text_arrived"] = "text_arrived"
    turn: int
    text: str


class Reasoned(_BaseEvent, frozen=True):
    """An event that records a model's reasoning, which is not spoken, scored or timed."""

    kind: Literal["reasoned"] = "reasoned"
    turn: int | None
    """The number of the turn that the reasoning led to, or None if no speech followed."""
    text: str
    replaces_text: bool = False
    """Whether the text received so far in the turn was really this reasoning, and not speech."""


class TurnEnded(_BaseEvent, frozen=True):
    """An event that closes a turn.

    In a voice call, `start` and `end` are where the speech begins and ends on the speaker's track.
    """

    kind: Literal["turn_ended"] = "turn_ended"
    turn: int
    start: float
    end: float
    played: str | None = None
    """The words that were actually played, if the turn was cut off."""
    spans: list[tuple[float, float]] = []
    """The start and end of each stretch of speech. Pauses of 200 ms or more separate them."""
    sibilant_starts: list[float] = Field(default=[], exclude_if=not_, repr=False)
    """The start of each brief span that begins with a sibilant, such as "s"."""
    manner: TurnManner = "turn"
    cut_off: bool = False
    """Whether some of the turn's queued audio was dropped before it was played."""


class TurnHeard(_BaseEvent, frozen=True):
    """An event that holds the speech-to-text transcript of a turn."""

    kind: Literal["turn_heard"] = "turn_heard"
    turn: int
    text: str
    span_texts: list[str] = Field(default=[], exclude_if=not_, repr=False)
    """The words in each of the turn's spans, if the transcript has the times of its words."""


class SoundHeard(_BaseEvent, frozen=True):
    """An event that marks a sound which is not speech, such as typing, music or ringing."""

    kind: Literal["sound_heard"] = "sound_heard"
    speaker: Speaker
    """The speaker on whose track the sound is."""
    start: float
    end: float


class AgentHeard(_BaseEvent, frozen=True):
    """An event that holds part of what the agent's own speech-to-text heard the caller say."""

    kind: Literal["agent_heard"] = "agent_heard"
    turn: int
    text: str


class StateReported(_BaseEvent, frozen=True):
    """An event that records the state of the back end behind the agent's tools.

    It is logged when a tool changes the state or the agent reports it. The last report is the final
    state.
    """

    kind: Literal["state_reported"] = "state_reported"
    state: JsonValue


class StageReported(_BaseEvent, frozen=True):
    """An event in which the agent reports how long one step of its next reply took, such as TTS.

    The duration is only displayed. No metric checks it.
    """

    kind: Literal["stage_reported"] = "stage_reported"
    name: str
    ms: float = Field(ge=0, allow_inf_nan=False)


class Unobserved(_BaseEvent, frozen=True):
    """An event that marks data as missing from a call's log, such as a tool's arguments.

    A metric that needs the missing data then reports an error instead of passing or failing.
    """

    kind: Literal["unobserved"] = "unobserved"
    what: Unobservable
    reason: str
    """A message that explains why, and names the setting that would make it visible."""
    tool: str | None = None
    """The name of the affected tool, or None if the event is not about one particular tool."""


class PassedOver(_BaseEvent, frozen=True):
    """An event that is logged when a connector receives a type of message that it ignores.

    Only the first message of each type is logged.
    """

    kind: Literal["passed_over"] = "passed_over"
    speaker: Speaker
    name: str


class ToolInvoked(_BaseEvent, frozen=True):
    """An event that records the agent calling a tool."""

    kind: Literal["tool_invoked"] = "tool_invoked"
    number: int
    """The number that links this tool call to its `ToolReturned` event."""
    name: str
    arguments: JsonValue
    parameters: dict[str, JsonValue] | None = None
    """The JSON Schema of the tool's parameters, or None if it is not known."""
    is_unknown: bool = False
    """Whether the agent called a tool that it had not been offered."""


class ToolReturned(_BaseEvent, frozen=True):
    """An event that records a tool's result. `number` links it to the `ToolInvoked` event."""

    kind: Literal["tool_returned"] = "tool_returned"
    number: int
    result: JsonValue


class ModelUsed(_BaseEvent, frozen=True):
    """An event that records the tokens and cost of one request to a model."""

    kind: Literal["model_used"] = "model_used"
    usage: Usage


class Waited(_BaseEvent, frozen=True):
    """An event that records Voice Lab making the caller or agent wait, as for a rate limit.

    The delay begins at `at`. Its cause is a rate limit, a retry, a queue or the caller's script.
    """

    kind: Literal["waited"] = "waited"
    speaker: Speaker
    seconds: float
    reason: str
    is_deliberate: bool = Field(default=False, exclude_if=not_, repr=False)
    """Whether the speaker chose to stay silent, as a script can tell the caller to."""


class Noted(_BaseEvent, frozen=True):
    """An event that adds a note to the transcript."""

    kind: Literal["noted"] = "noted"
    text: str


class Logged(_BaseEvent, frozen=True):
    """An event that holds an entry from the log of another testing tool.

    It appears in the call's trace, but not in the transcript.
    """

    kind: Literal["logged"] = "logged"
    source: Literal["model", "log"]
    text: str
    seconds: float = 0


class ControlChanged(_BaseEvent, frozen=True):
    """An event logged when a person takes the automated caller's place, or gives it back.

    It is also logged when the person opens the microphone.
    """

    kind: Literal["control_changed"] = "control_changed"
    holder: Literal["human", "simulator"]
    device_delay_ms: int | None = None
    """The combined delay of the microphone and speakers. The recorded tracks do not include it."""


class Paced(_BaseEvent, frozen=True):
    """An event that records how far this machine fell behind in handling the 20 ms audio frames."""

    kind: Literal["paced"] = "paced"
    worst_ms: float
    stalls: list[tuple[float, float]] = []
    """The start and end of each period in which this machine was more than 10 ms behind."""


class CallEnded(_BaseEvent, frozen=True):
    """An event that records why the call ended, and who ended it."""

    kind: Literal["call_ended"] = "call_ended"
    reason: EndReason
    message: str
    by: Speaker | None = None
    cause: FaultCause | None = None
    lines_left: int | None = None
    """How many lines of the caller's script went unanswered. Older logs have None."""
    stopped_run: bool = Field(default=False, exclude_if=not_)
    """Whether the error that ended the call, such as an exhausted quota, also stopped the run.

    Resuming the run makes this call again.
    """


Event = Annotated[
    CallStarted
    | TurnStarted
    | TextArrived
    | Reasoned
    | TurnEnded
    | TurnHeard
    | SoundHeard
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
"""Any event in the log of a call. The `kind` field says which class a stored event has."""
