"""The scripted caller, which says the same lines in every call."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.callers import phrases
from voicelab_gui.callers.caller_party import PAUSE_MARK, CallerAction, CallerParty
from voicelab_gui.config.models.base import (
    ADVANCED,
    Config,
    ExistingFile,
    FieldProblem,
    NonBlankText,
    find_audio_problems,
    make_validation_error,
)
from voicelab_gui.config.models.kind_bases import Caller
from voicelab_gui.core.events import CallEnded
from voicelab_gui.core.record import CallRecord
from voicelab_gui.util.threads import run_in_thread


class ScriptLine(Config, json_schema_extra={"x-choice": "With options"}):
    """One turn of a scripted caller: words, a recording, key presses or a silence."""

    text: str = Field(
        "",
        title="Words",
        description="What the caller says. Write [pause 1.5] to pause for 1.5 seconds.",
    )
    manner: Literal["turn", "interruption", "backchannel", "aside"] = Field(
        "turn",
        title="Type of turn",
        description='An interruption or a backchannel ("mm-hm") is said while the agent is '
        "speaking. An aside is said quietly, as if to somebody else in the room.",
    )
    after_s: float = Field(
        1,
        ge=0.1,
        le=600,
        title="Interrupt after (s)",
        description="For an interruption or a backchannel, how long the agent speaks before the "
        "caller says this line.",
    )
    audio: ExistingFile | None = Field(
        None,
        title="Recording",
        description="An audio file to play in voice calls, instead of using text-to-speech.",
    )
    keys: str = Field(
        "",
        title="Keys to press",
        description="Keypad keys (digits, * and #) that the caller presses instead of speaking.",
        json_schema_extra=ADVANCED,
    )
    silence_s: float = Field(
        0,
        ge=0,
        le=600,
        title="Stay silent (s)",
        description="The caller says nothing for this long, or until the agent speaks.",
        json_schema_extra=ADVANCED,
    )
    human: bool = Field(
        False,
        title="You take this turn",
        description="When the call runs in the window, you speak or type this turn yourself. "
        "In other runs, the caller says the line's words.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_audio_problems("audio", self.audio)
        contents = [bool(self.text.strip() or self.audio), bool(self.keys), self.silence_s > 0]
        if sum(contents) > 1:
            yield FieldProblem(
                (),
                "A line can have only one of these: words, keys to press or a silence.",
                "Put words, key presses and silences on separate lines of the caller's script.",
            )
        elif not any(contents) and not self.human:
            yield FieldProblem(
                ("text",),
                "This line of the caller's script is empty.",
                "Write what the caller says.",
            )
        if "{{" not in self.keys and self.keys.strip("0123456789*# -"):
            yield FieldProblem(
                ("keys",),
                "The keys for the caller to press include one that is not on a phone keypad.",
                "Use only the phone keys 0 to 9, * and #.",
            )

    async def to_action(self, *, with_audio: bool) -> CallerAction:
        """Convert this line of the caller's script to a `CallerAction` that can be performed.

        If `with_audio` is true and the line names a recording, the recording is loaded.
        """
        keys = "".join(key for key in self.keys if key in "0123456789*#")
        action = CallerAction(
            self.text, self.manner, self.after_s, keys, self.silence_s, self.human
        )
        if not (self.audio and with_audio):
            return action
        from voicelab_gui.audio.frames import decode_audio

        audio = await run_in_thread(partial(decode_audio, self.audio))
        return replace(action, text=PAUSE_MARK.sub(" ", self.text), sounds=(audio,))


def _parse_line(line: Any) -> Any:
    """Accept plain text as a script line, and reject text that YAML has read as a mapping."""
    is_single_pair = isinstance(line, dict) and len(line) == 1
    if is_single_pair and not get_close_matches(str(*line), ScriptLine.model_fields):
        raise make_validation_error(
            "This is not a valid script line.",
            "In YAML, put quotes around a line that contains a colon.",
        )
    if isinstance(line, str) and not line.strip():
        raise make_validation_error(
            "This line of the caller's script is empty.", "Write what the caller says."
        )
    return line if isinstance(line, dict | ScriptLine) else {"text": line}


_PlainLine = Annotated[NonBlankText, Field(title="Words")]
_Line = Annotated[
    ScriptLine, BeforeValidator(_parse_line, json_schema_input_type=_PlainLine | ScriptLine)
]


class ScriptCaller(Caller, title="Script"):
    """The caller says the same lines in every call, and hangs up after the agent's last reply."""

    type: Literal["script"]
    lines: list[_Line] = Field(
        min_length=1,
        title="Lines",
        description="What the caller says, in order. It says the next line after each agent reply.",
    )

    def planned_turn_count(self) -> int:
        return len(self.lines)

    def needs_tts(self) -> bool:
        return any(line.text and not line.audio for line in self.lines)

    def default_max_turns(self) -> None:
        return None

    def get_takeover_notes(self) -> str:
        return "\n".join(
            f"•  {line.text or line.keys}" for line in self.lines if line.text or line.keys
        )

    def party(self, context: PartyContext) -> Party:
        return _ScriptParty(context, self.lines)


class ActionSequenceParty(CallerParty):
    """A caller that performs a fixed list of actions in order, and then hangs up."""

    NEEDS_WORDS = False

    def __init__(self, context: PartyContext, actions: list[CallerAction]) -> None:
        super().__init__(context)
        self.actions = actions
        self._drop_actions(0)

    def resume(self, turns_taken: int) -> None:
        self._drop_actions(turns_taken)

    def next_interjection(self) -> CallerAction | None:
        return self.actions[0] if self.actions and self.actions[0].is_interjection else None

    def finish_interjection(self, action: CallerAction, *, was_in_time: bool) -> None:
        if was_in_time or action.manner == "backchannel":
            self._drop_actions(1)
        else:
            self.actions[0] = replace(action, manner="turn")
        if not was_in_time and self.context.plan.mode == "voice":
            self.context.log.note(
                f"The agent finished speaking before the caller could interrupt "
                f'with "{action.text}".'
            )

    async def take_turn(self, line: Line) -> None:
        action = self.actions[0]
        self._drop_actions(1)
        await self.perform_action(line, action)

    def _drop_actions(self, count: int) -> None:
        """Remove the next `count` actions, and arrange to hang up if no actions are left."""
        del self.actions[:count]
        self.hang_up_message = (
            None if self.actions else "The caller hung up at the end of the script."
        )


class _ScriptParty(ActionSequenceParty):
    """Plays a scripted caller in one call."""

    def __init__(self, context: PartyContext, lines: list[ScriptLine]) -> None:
        super().__init__(context, [CallerAction() for _ in lines])
        self._lines = lines

    def count_lines_left(self, ending: CallEnded) -> int:
        unsaid = sum(action.manner != "backchannel" for action in self.actions)
        return unsaid or int(ending.by == "agent" and self._lacks_last_answer())

    def _lacks_last_answer(self) -> bool:
        """Return whether the agent hung up without answering the caller's last scripted line.

        That includes hanging up while the line was being said.
        """
        record = CallRecord(self.context.log.events)
        plan = self.context.plan
        turns = [turn for turn in record.turns_by("caller") if turn.manner != "backchannel"]
        # A hang-up counts as an answer if the line was a goodbye, or if a metric expects a hang-up.
        if not turns or phrases.CLOSING.search(turns[-1].intended):
            return False
        if turns[-1].played is not None:
            return True
        is_answered = record.was_answered(turns[-1])
        return not is_answered and not any(metric.expects_hang_up() for metric in plan.metrics)

    async def prepare(self) -> None:
        is_voice_call = self.context.plan.mode == "voice"
        self.actions = [
            await self.presynthesize(await line.to_action(with_audio=is_voice_call))
            for line in self._lines
        ]
