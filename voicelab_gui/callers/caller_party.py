"""What every caller of ours does on the line: take turns, cut in, fall silent, press keys."""

import re
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import TurnManner

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

PAUSE_MARK = re.compile(r"\s*\[pause(?:\s+(\d{1,2}(?:\.\d+)?)\s*s?)?\]\s*", re.IGNORECASE)
_USUAL_PAUSE_S = 1.0
_AFTER_AN_ASIDE_S = 2.0
_ASIDE_VOLUME = 0.35
_OPENING_QUIET_S = 0.4
"""A Pipecat bot misses a short line that begins with the very first frame of a call."""


@dataclass(frozen=True)
class CallerAction:
    text: str = ""
    """It may have [pause 1.5] marks."""
    manner: TurnManner = "turn"
    after_s: float = 1
    """For cutting in: how far into the agent's turn."""
    keys: str = ""
    silence_s: float = 0
    by_human: bool = False
    sounds: "tuple[Samples, ...]" = ()
    """Made beforehand: one for each stretch of the text between pauses."""

    @property
    def is_interjection(self) -> bool:
        return self.manner in ("interruption", "backchannel")

    @property
    def segments(self) -> list[tuple[str, float]]:
        """Words, and the pause after them."""
        parts = PAUSE_MARK.split(self.text)
        pauses = [float(seconds or _USUAL_PAUSE_S) for seconds in parts[1::2]]
        return list(zip(parts[::2], [*pauses, 0], strict=True))


class CallerParty(Party):
    """Can be cancelled and told to `talk` again: so a person takes over and hands back."""

    hang_up_message: str | None = None
    """Set this to hang up after the agent's next turn. It says why."""

    def next_interjection(self) -> CallerAction | None:
        """What to say during the agent's coming turn, if anything."""
        return None

    def finish_interjection(self, action: CallerAction, *, was_in_time: bool) -> None:
        """If the agent finished first, the move was not made."""

    @abstractmethod
    async def take_turn(self, line: Line) -> None: ...

    async def talk(self, line: Line) -> None:
        await self.run_turns(line)
        assert self.hang_up_message
        line.end("hung_up", self.hang_up_message, by="caller")

    async def run_turns(self, line: Line) -> None:
        """Returns once the agent has answered the last turn."""
        plan = self.context.plan
        if plan.mode == "voice" and line.first_speaker == "caller" and not plan.agent.IS_TEXT_BASED:
            await line.wait_until(lambda: line.log.now >= _OPENING_QUIET_S)
        while True:
            if move := self.next_interjection():
                in_time = await line.wait_to_interject("caller", move.after_s)
                self.finish_interjection(move, was_in_time=in_time)
                if in_time:
                    await self.perform_action(line, move)
                continue
            await line.listen("caller")
            if self.hang_up_message:
                return
            await self.take_turn(line)

    async def presynthesize(self, move: CallerAction) -> CallerAction:
        """With its sound ready, so that it can begin at the very moment that it should."""
        speak = self.context.presynthesize
        if (
            speak is None
            or move.sounds
            or not move.text
            or (move.by_human and self.context.takeover)
        ):
            return move
        sounds = [await speak(text) for text, _ in move.segments]
        volume = _ASIDE_VOLUME if move.manner == "aside" else 1
        return replace(move, sounds=tuple(sound * volume for sound in sounds))

    async def perform_action(self, line: Line, move: CallerAction) -> None:
        if move.by_human and self.context.takeover:
            await self.context.takeover.take_over(line, cue=move.text)
        elif move.by_human and not (move.text or move.keys):
            raise CallFaultError(
                "This scenario has a turn for a person. "
                "Run it in the window, or give that turn words."
            )
        elif move.silence_s:
            await line.stay_silent("caller", move.silence_s)
        else:
            async with line.turn("caller", "keys" if move.keys else move.manner) as utterance:
                write_action(move, utterance)
            if move.manner == "aside" and not self.context.plan.agent.IS_TEXT_BASED:
                await line.stay_silent("caller", _AFTER_AN_ASIDE_S)


def write_action(move: CallerAction, utterance: Utterance) -> None:
    if move.keys:
        utterance.press_keys(move.keys)
        return
    for number, (text, pause) in enumerate(move.segments):
        utterance.play(move.sounds[number] if move.sounds else None, text + " " * bool(pause))
        if pause:
            utterance.pause(pause)
