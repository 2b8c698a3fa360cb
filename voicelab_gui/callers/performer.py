"""What every caller of ours does on the line: take turns, cut in, fall silent, press keys."""

import re
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import Manner

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

PAUSE_MARK = re.compile(r"\s*\[pause(?:\s+(\d{1,2}(?:\.\d+)?)\s*s?)?\]\s*", re.IGNORECASE)
_USUAL_PAUSE_S = 1.0
_AFTER_AN_ASIDE_S = 2.0
_ASIDE_VOLUME = 0.35
_OPENING_QUIET_S = 0.4
"""A Pipecat bot misses a short line that begins with the very first frame of a call."""


@dataclass(frozen=True)
class Move:
    text: str = ""
    """It may have [pause 1.5] marks."""
    manner: Manner = "turn"
    after_s: float = 1
    """For cutting in: how far into the agent's turn."""
    keys: str = ""
    silence_s: float = 0
    by_human: bool = False
    sounds: "tuple[Samples, ...]" = ()
    """Made beforehand: one for each stretch of the text between pauses."""

    @property
    def cuts_in(self) -> bool:
        return self.manner in ("interruption", "backchannel")

    @property
    def stretches(self) -> list[tuple[str, float]]:
        """Words, and the pause after them."""
        parts = PAUSE_MARK.split(self.text)
        pauses = [float(seconds or _USUAL_PAUSE_S) for seconds in parts[1::2]]
        return list(zip(parts[::2], [*pauses, 0], strict=True))


class Performer(Party):
    """Can be cancelled and told to `talk` again: so a person takes over and hands back."""

    parting: str | None = None
    """Set this to hang up after the agent's next turn. It says why."""

    def cut_in(self) -> Move | None:
        """What to say during the agent's coming turn, if anything."""
        return None

    def did_cut_in(self, move: Move, *, in_time: bool) -> None:
        """If the agent finished first, the move was not made."""

    @abstractmethod
    async def take_turn(self, line: Line) -> None: ...

    async def talk(self, line: Line) -> None:
        await self.perform(line)
        assert self.parting
        line.end("hung_up", self.parting, by="caller")

    async def perform(self, line: Line) -> None:
        """Returns once the agent has answered the last turn."""
        plan = self.seat.plan
        if plan.mode == "voice" and line.first_speaker == "caller" and not plan.agent.IS_SPOKEN_FOR:
            await line.until(lambda: line.log.now >= _OPENING_QUIET_S)
        while True:
            if move := self.cut_in():
                in_time = await line.cue("caller", move.after_s)
                self.did_cut_in(move, in_time=in_time)
                if in_time:
                    await self.make(line, move)
                continue
            await line.listen("caller")
            if self.parting:
                return
            await self.take_turn(line)

    async def rendered(self, move: Move) -> Move:
        """With its sound ready, so that it can begin at the very moment that it should."""
        speak = self.seat.speak_once
        if speak is None or move.sounds or not move.text or (move.by_human and self.seat.booth):
            return move
        sounds = [await speak(text) for text, _ in move.stretches]
        volume = _ASIDE_VOLUME if move.manner == "aside" else 1
        return replace(move, sounds=tuple(sound * volume for sound in sounds))

    async def make(self, line: Line, move: Move) -> None:
        if move.by_human and self.seat.booth:
            await self.seat.booth.hold(line, cue=move.text)
        elif move.by_human and not (move.text or move.keys):
            raise CallFaultError(
                "This scenario has a turn for a person. "
                "Run it in the window, or give that turn words."
            )
        elif move.silence_s:
            await line.stay_silent("caller", move.silence_s)
        else:
            async with line.turn("caller", "keys" if move.keys else move.manner) as utterance:
                utter(move, utterance)
            if move.manner == "aside" and not self.seat.plan.agent.IS_SPOKEN_FOR:
                await line.stay_silent("caller", _AFTER_AN_ASIDE_S)


def utter(move: Move, utterance: Utterance) -> None:
    if move.keys:
        utterance.press(move.keys)
        return
    for number, (text, pause) in enumerate(move.stretches):
        utterance.play(move.sounds[number] if move.sounds else None, text + " " * bool(pause))
        if pause:
            utterance.pause(pause)
