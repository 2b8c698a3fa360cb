"""The line between two parties: whose turn it is, and how the call ended."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

from voicelab_gui.call.log import CallLog
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.core.errors import CallFaultError, FaultCause
from voicelab_gui.core.events import (
    SPEAKERS,
    AgentHeard,
    CallEnded,
    EndReason,
    Speaker,
    TurnManner,
    TurnStarted,
    other_speaker,
)

if TYPE_CHECKING:  # numpy is slow to import, and checking a file needs none of it.
    from voicelab_gui.audio.frames import Samples

MAX_SILENT_REPLIES = 3


class Line(ABC):
    """Carries one call. Parties that think in words use `listen` and `turn`; those that bring
    their own sound use `play`, `clear` and `frames`. Any party can face any other."""

    detector_name: str | None = None

    def __init__(self, log: CallLog, first_speaker: Speaker, max_turns: int | None) -> None:
        self.log = log
        self.first_speaker = first_speaker
        self.turns_started = 0
        self.ending: asyncio.Future[CallEnded] = asyncio.get_running_loop().create_future()
        self.is_human_in_control = False
        """A person ends the call when they choose, so no limit on turns or silence applies."""
        self.on_key: Callable[[str], object] = lambda key: None
        """For an agent that is told of each key as the caller presses it."""
        self.speakers_omitting_reasoning_tag: set[Speaker] = set()
        """The sides whose reasoning has come with only a closing tag in this call."""
        self._max_turns = max_turns
        self._turns_counted = 0
        self._humans_turns: set[int] = set()
        self._silent_replies = 0
        self._last_to_begin: Speaker | None = None
        self._latest: dict[Speaker, int | None] = dict.fromkeys(SPEAKERS)
        """The number of each side's latest turn."""
        self._unheard: dict[Speaker, list[str]] = {who: [] for who in SPEAKERS}
        self._is_due = {who: who == first_speaker for who in SPEAKERS}
        """Whether the other side has had a turn since this one's last."""
        self._awaited: dict[asyncio.Future[None], Callable[[], object]] = {}

    async def listen(self, listener: Speaker) -> str:
        """Waits for `listener`'s turn, and gives what they have heard since they last asked."""
        await self.wait_until(lambda: self.has_floor(listener))
        heard, self._unheard[listener] = self._unheard[listener], []
        return " ".join(filter(None, heard))

    def has_floor(self, speaker: Speaker) -> bool:
        return self._is_due[speaker]

    async def wait_until(self, condition: Callable[[], object]) -> None:
        """It is tested after each turn, and where there is sound at each frame."""
        while not condition():
            self._awaited[news := asyncio.get_running_loop().create_future()] = condition
            try:
                await news
            finally:
                del self._awaited[news]

    @abstractmethod
    def turn(
        self, speaker: Speaker, manner: TurnManner = "turn"
    ) -> AbstractAsyncContextManager[Utterance]:
        """Take a turn. Leaving the block waits until it has gone out."""

    @property
    @abstractmethod
    def waiting_for_agent_since(self) -> float | None:
        """Since when the agent has owed words, before a reply or within one."""

    def explain_silence(self) -> str:
        """Anything that may explain why the agent was not heard."""
        return ""

    async def wait_to_interject(self, speaker: Speaker, seconds: float) -> bool:
        """Waits until the other side is that far into its turn. False if it is over sooner."""
        return False

    async def stay_silent(self, speaker: Speaker, seconds: float) -> None:
        """Let a turn go by. The other side may speak up, which ends the silence."""
        self.log.note(f"The {speaker} stayed silent.")
        async with self.turn(speaker):
            pass

    def play(self, speaker: Speaker, samples: "Samples") -> float:
        """Queue sound. Returns the moment by which it will have been heard."""
        raise self._no_sound()

    def play_microphone(self, speaker: Speaker, samples: "Samples") -> None:
        """As `play`, for a microphone: what cannot go out at once is dropped."""
        raise self._no_sound()

    async def wait_until_heard(self, speaker: Speaker, *, is_hanging_up: bool = True) -> None:  # noqa: B027
        """Wait until what `speaker` has played is a finished turn, as before hanging up."""

    def clear(self, speaker: Speaker) -> None:
        """Drop what `speaker` has sent that has not been heard yet."""
        raise self._no_sound()

    def report_spoken_text(self, speaker: Speaker, text: str) -> None:
        """From a party with its own voice: more of the words that it is playing, or soon will."""
        raise self._no_sound()

    def report_heard_text(self, text: str) -> None:
        """From an agent with its own ears: more of what it made of the caller's latest turn."""
        if self._latest["caller"] is not None and text.strip():
            self.log.emit(AgentHeard(at=self.log.now, turn=self._latest["caller"], text=text))

    def frames(self, listener: Speaker) -> AsyncIterator["Samples"]:
        """The other side's sound, 20 ms at a time, silence included."""
        raise self._no_sound()

    async def run(self) -> None:
        """Do the line's own work, until cancelled."""
        await asyncio.Event().wait()

    def end(
        self,
        reason: EndReason,
        message: str,
        by: Speaker | None = None,
        cause: FaultCause | None = None,
    ) -> None:
        """The first ending stands."""
        if not self.ending.done():
            self.ending.set_result(
                CallEnded(at=self.log.now, reason=reason, message=message, by=by, cause=cause)
            )

    def is_human_turn(self, turn: int) -> bool:
        return turn in self._humans_turns

    def begin_turn(self, utterance: Utterance) -> int:
        number, self.turns_started = self.turns_started, self.turns_started + 1
        speaker = utterance.speaker
        self._latest[speaker] = number
        if utterance.manner != "backchannel":
            self._last_to_begin = speaker
            self._turns_counted += not self.is_human_in_control
        if speaker == "agent":
            self._silent_replies = 0
        elif utterance.by_human:
            self._humans_turns.add(number)
        self.log.emit(
            TurnStarted(at=self.log.now, turn=number, speaker=speaker, by_human=utterance.by_human)
        )
        return number

    def _hand_over(self, utterance: Utterance, heard: str) -> None:
        """Give a finished turn to the other side, unless it was the last."""
        speaker = utterance.speaker
        if speaker == "agent" and utterance.number is None and not utterance.was_cut:
            self._silent_replies += 1
            if self.turns_started and not utterance.hang_up_message:
                self.log.note("The agent said nothing.")
        if utterance.hang_up_message:
            self.end("hung_up", utterance.hang_up_message, by=speaker)
        elif self._silent_replies >= MAX_SILENT_REPLIES:
            self.end("no_reply", f"The agent said nothing {MAX_SILENT_REPLIES} times in a row.")
        elif speaker == "agent" and (self._has_no_room_for_an_exchange() or self._has_run_over()):
            self.end(
                "max_turns", f'The call reached its limit of {self._max_turns} turns ("max_turns").'
            )
        if not self.ending.done() and utterance.manner != "backchannel":
            self._unheard[other_speaker(speaker)].append(heard)
            self._is_due[other_speaker(speaker)] = True
        self._tell_news()

    def _has_run_over(self) -> bool:
        """Two quick agents overlap, and never leave the gap that the limit waits for."""
        is_over = self._max_turns is not None and self._turns_counted > self._max_turns
        return is_over and not self.is_human_in_control

    def _tell_news(self) -> None:
        for news, condition in self._awaited.items():
            if not news.done() and condition():
                news.set_result(None)

    def _has_no_room_for_an_exchange(self) -> bool:
        """The limit never falls between the caller's words and the agent's answer to them."""
        is_answered = self._last_to_begin == "agent" or self._silent_replies > 0
        if self._max_turns is None or self.is_human_in_control or not is_answered:
            return False
        return self._turns_counted >= max(2, self._max_turns - 1)

    def _no_sound(self) -> CallFaultError:
        return CallFaultError('This call needs sound. Set the suite\'s "mode" to "voice".')
