"""A caller that says fixed lines."""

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
    """A line with a recording, or one that is more than words in their turn."""

    text: str = Field(
        "", title="Words", description="Write [pause 1.5] to stop for that long in mid-sentence."
    )
    manner: Literal["turn", "interruption", "backchannel", "aside"] = Field(
        "turn",
        title="Said as",
        description='An interruption or a backchannel ("mm-hm") comes while the agent speaks. '
        "An aside is said quietly, to somebody else.",
    )
    after_s: float = Field(
        1, ge=0.1, le=600, title="After (s)", description="How far into the agent's turn to cut in."
    )
    audio: ExistingFile | None = Field(
        None, title="Recording", description="Played in spoken calls, in place of synthesis."
    )
    keys: str = Field(
        "",
        title="Keypad",
        description="Digits, * and # to press in place of speaking.",
        json_schema_extra=ADVANCED,
    )
    silence_s: float = Field(
        0,
        ge=0,
        le=600,
        title="Stay silent (s)",
        description="Say nothing for this long, or until the agent speaks up.",
        json_schema_extra=ADVANCED,
    )
    human: bool = Field(
        False,
        title="Said by a person",
        description="In the window you take this turn. Elsewhere the words stand in for you.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_audio_problems("audio", self.audio)
        given = [bool(self.text.strip() or self.audio), bool(self.keys), self.silence_s > 0]
        if sum(given) > 1:
            yield FieldProblem(
                (), "A line is words, keys or a silence.", "Give each a line of its own."
            )
        elif not any(given) and not self.human:
            yield FieldProblem(("text",), "This is empty.", "Fill it in.")
        if "{{" not in self.keys and self.keys.strip("0123456789*# -"):
            yield FieldProblem(("keys",), "A keypad has no such key.", "Use digits, * and #.")

    async def to_action(self, *, with_sound: bool) -> CallerAction:
        keys = "".join(key for key in self.keys if key in "0123456789*#")
        move = CallerAction(self.text, self.manner, self.after_s, keys, self.silence_s, self.human)
        if not (self.audio and with_sound):
            return move
        from voicelab_gui.audio.frames import decode_audio

        sound = await run_in_thread(partial(decode_audio, self.audio))
        return replace(move, text=PAUSE_MARK.sub(" ", self.text), sounds=(sound,))


def _as_line(line: Any) -> Any:
    is_stray = isinstance(line, dict) and len(line) == 1
    if is_stray and not get_close_matches(str(*line), ScriptLine.model_fields):
        raise make_validation_error(
            "This is not a line.", "In YAML, put quotes around one that has a colon."
        )
    if isinstance(line, str) and not line.strip():
        raise make_validation_error("This is empty.", "Fill it in.")
    return line if isinstance(line, dict | ScriptLine) else {"text": line}


_PlainLine = Annotated[NonBlankText, Field(title="Words")]
_Line = Annotated[
    ScriptLine, BeforeValidator(_as_line, json_schema_input_type=_PlainLine | ScriptLine)
]


class ScriptCaller(Caller, title="Script"):
    """Says the same lines every time, one after each reply, and hangs up after the last reply."""

    type: Literal["script"]
    lines: list[_Line] = Field(
        min_length=1, title="Lines", description="One is said after each of the agent's replies."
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
        return _Script(context, self.lines)


class ActionSequenceParty(CallerParty):
    """Makes these moves, in order."""

    def __init__(self, seat: PartyContext, moves: list[CallerAction]) -> None:
        super().__init__(seat)
        self.actions = moves
        self._drop(0)

    def resume(self, turns_taken: int) -> None:
        self._drop(turns_taken)

    def next_interjection(self) -> CallerAction | None:
        return self.actions[0] if self.actions and self.actions[0].is_interjection else None

    def finish_interjection(self, action: CallerAction, *, was_in_time: bool) -> None:
        if was_in_time or action.manner == "backchannel":
            self._drop(1)
        else:
            self.actions[0] = replace(action, manner="turn")
        if not was_in_time and self.context.plan.mode == "voice":
            self.context.log.note(
                f'The agent was done before the caller could cut in with "{action.text}".'
            )

    async def take_turn(self, line: Line) -> None:
        move = self.actions[0]
        self._drop(1)
        await self.perform_action(line, move)

    def _drop(self, count: int) -> None:
        del self.actions[:count]
        self.hang_up_message = (
            None if self.actions else "The caller hung up at the end of the script."
        )


class _Script(ActionSequenceParty):
    def __init__(self, seat: PartyContext, lines: list[ScriptLine]) -> None:
        super().__init__(seat, [CallerAction() for _ in lines])
        self._lines = lines

    def count_lines_left(self, ending: CallEnded) -> int:
        unsaid = sum(move.manner != "backchannel" for move in self.actions)
        return unsaid or int(ending.by == "agent" and self._lacks_last_answer())

    def _lacks_last_answer(self) -> bool:
        """Whether the agent hung up in the middle of the last line, or in place of an answer."""
        record, plan = CallRecord(self.context.log.events), self.context.plan
        asked = [turn for turn in record.turns_by("caller") if turn.manner != "backchannel"]
        # Hanging up does answer a goodbye, or a line that the scenario expects it to answer so.
        if not asked or phrases.CLOSING.search(asked[-1].intended):
            return False
        if asked[-1].played is not None:
            return True
        is_answered = record.was_answered(asked[-1])
        return not is_answered and not any(metric.expects_hang_up() for metric in plan.metrics)

    async def prepare(self) -> None:
        spoken = self.context.plan.mode == "voice"
        self.actions = [
            await self.presynthesize(await line.to_action(with_sound=spoken))
            for line in self._lines
        ]
