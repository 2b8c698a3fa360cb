"""The base class for scripted and simulated callers, and the actions that they can take."""

import re
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from voicelab_gui.call.line import Line
from voicelab_gui.call.party import Party
from voicelab_gui.call.utterance import OutgoingUtterance
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import TurnManner

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

PAUSE_MARK = re.compile(r"\s*\[pause(?:\s+(\d{1,2}(?:\.\d+)?)\s*s?)?\]\s*", re.IGNORECASE)
_DEFAULT_PAUSE_S = 1.0
_SILENCE_AFTER_ASIDE_S = 2.0
_TIME_LIMIT_MARGIN_S = 0.5
_ASIDE_VOLUME = 0.35
_OPENING_SILENCE_S = 0.4
"""How long the caller waits before opening a voice call.

A Pipecat bot misses a short line that starts in the very first frame.
"""


@dataclass(frozen=True)
class CallerAction:
    """One step by the caller: speaking, pressing keys, staying silent or letting a person speak."""

    text: str = ""
    """The words to say, which may contain pause marks such as [pause 1.5]."""
    manner: TurnManner = "turn"
    after_s: float = 1
    """For an interruption or backchannel, how long the agent speaks before the caller does."""
    keys: str = ""
    silence_s: float = 0
    by_human: bool = False
    sounds: "tuple[Samples, ...]" = ()
    """Audio that was recorded or synthesised in advance, with one item for each of `segments`."""

    @property
    def is_interjection(self) -> bool:
        return self.manner in ("interruption", "backchannel")

    @property
    def segments(self) -> list[tuple[str, float]]:
        """The caller's text as (words, seconds) pairs: what to say, and how long to pause after."""
        parts = PAUSE_MARK.split(self.text)
        pauses = [float(seconds or _DEFAULT_PAUSE_S) for seconds in parts[1::2]]
        return list(zip(parts[::2], [*pauses, 0], strict=True))


class CallerParty(Party):
    """The base class for a caller that Voice Lab plays as a series of `CallerAction`s.

    A subclass defines `take_turn`. `talk` can be cancelled and called again, which is how a
    person takes over and hands back.

    Example:
        class OneQuestion(CallerParty):
            async def take_turn(self, line: Line) -> None:
                await self.perform_action(line, CallerAction("When do you open?"))
                self.hang_up_message = "The caller hung up after one question."
    """

    NEEDS_WORDS: ClassVar[bool] = True
    """Whether the caller must wait for a transcript of the agent's turn before it answers."""

    hang_up_message: str | None = None
    """Set this to the reason for hanging up, and the caller hangs up after the agent's reply."""

    def next_interjection(self) -> CallerAction | None:
        """Return what the caller will say over the agent's next turn, such as "mm-hm", if any."""
        return None

    def finish_interjection(self, action: CallerAction, *, was_in_time: bool) -> None:
        """Mark a planned interruption or "mm-hm" as used, so `next_interjection` moves past it.

        Args:
            action: The action that `next_interjection` returned.
            was_in_time: True if the action is about to be performed. False if it is skipped
                because the agent finished speaking first.
        """

    @abstractmethod
    async def take_turn(self, line: Line) -> None:
        """Take the caller's next turn, usually by calling `perform_action`.

        Args:
            line: The line to speak on. The agent has finished speaking.

        Raises:
            InvalidCallerError: The caller cannot follow its instructions, so the call is invalid.
        """

    async def talk(self, line: Line) -> None:
        await self.run_turns(line)
        assert self.hang_up_message
        await self.hang_up(line, self.hang_up_message)

    async def hang_up(self, line: Line, message: str) -> None:
        """End the call, after listening for anything more that the agent has to say."""
        latest = self.context.plan.scenario.time_limit_s - _TIME_LIMIT_MARGIN_S
        await line.listen_before_hanging_up(latest)
        line.end("hung_up", message, by="caller")

    async def run_turns(self, line: Line) -> None:
        """Take turns until `hang_up_message` is set and the agent has answered the last turn."""
        plan = self.context.plan
        line.caller_needs_words = self.NEEDS_WORDS
        if plan.mode == "voice" and line.first_speaker == "caller" and not plan.agent.IS_TEXT_BASED:
            await line.wait_until(lambda: line.log.now >= _OPENING_SILENCE_S)
        while True:
            if action := self.next_interjection():
                in_time = await line.wait_to_interject("caller", action.after_s)
                self.finish_interjection(action, was_in_time=in_time)
                if in_time:
                    await self.perform_action(line, action)
                continue
            await line.listen("caller")
            if self.hang_up_message:
                return
            await self.take_turn(line)

    async def presynthesize(self, action: CallerAction) -> CallerAction:
        """Return `action` with its audio already synthesised, so that it can start on time."""
        synthesize = self.context.presynthesize
        if (
            synthesize is None
            or action.sounds
            or not action.text
            or (action.by_human and self.context.takeover)
        ):
            return action
        sounds = [await synthesize(text) for text, _ in action.segments]
        volume = _ASIDE_VOLUME if action.manner == "aside" else 1
        return replace(action, sounds=tuple(sound * volume for sound in sounds))

    async def perform_action(self, line: Line, action: CallerAction) -> None:
        """Carry out `action` on the line, and wait until it has finished."""
        if action.by_human and self.context.takeover:
            await self.context.takeover.take_over(line, cue=action.text)
        elif action.by_human and not (action.text or action.keys):
            raise CallFaultError(
                "A person must speak one of the caller's turns, but nobody can join this run. "
                "Run the scenario in the window, or write the words for that turn."
            )
        elif action.silence_s:
            await line.stay_silent("caller", action.silence_s)
        else:
            async with line.turn("caller", "keys" if action.keys else action.manner) as utterance:
                write_action(action, utterance)
            if action.manner == "aside" and not self.context.plan.agent.IS_TEXT_BASED:
                await line.stay_silent("caller", _SILENCE_AFTER_ASIDE_S)


def write_action(action: CallerAction, utterance: OutgoingUtterance) -> None:
    """Add an action's key presses, or its words and pauses, to a turn."""
    if action.keys:
        utterance.press_keys(action.keys)
        return
    for number, (text, pause) in enumerate(action.segments):
        audio = action.sounds[number] if action.sounds else None
        utterance.play(audio, f"{text} " if pause else text)
        if pause:
            utterance.pause(pause)
