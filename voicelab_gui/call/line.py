"""The base class for the connection between caller and agent.

The connection tracks whose turn it is and how the call ends.
"""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

from voicelab_gui.call.log import CallLog
from voicelab_gui.call.utterance import OutgoingUtterance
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

if TYPE_CHECKING:  # numpy is slow to import, and validating a project does not need it.
    from voicelab_gui.audio.frames import Samples

MAX_SILENT_REPLIES = 3


class Line(ABC):
    """The connection between the caller and the agent in one call.

    A party that works in text uses `listen` and `turn`. A party that makes its own audio uses
    `play`, `clear` and `frames`, which need a voice call. Either kind can talk to the other.
    """

    detector_name: str | None = None
    """The name of the speech detector in use, or None in a text call."""

    def __init__(self, log: CallLog, first_speaker: Speaker, max_turns: int | None) -> None:
        self.log = log
        self.first_speaker = first_speaker
        self.turns_started = 0
        self.ending: asyncio.Future[CallEnded] = asyncio.get_running_loop().create_future()
        self.is_human_in_control = False
        """Whether a person has taken over. The turn limit and reply time-out then do not apply."""
        self.caller_needs_words = True
        """Whether the caller's turn comes only once the agent's words have been transcribed."""
        self.on_key: Callable[[str], object] = lambda key: None
        """A callback that receives each keypad key as the caller presses it."""
        self.speakers_omitting_reasoning_tag: set[Speaker] = set()
        """The speakers that have sent reasoning with a closing tag but no opening tag."""
        self._max_turns = max_turns
        self._turns_counted = 0
        """The turns that count towards the limit, which excludes backchannels and takeovers."""
        self._human_turns: set[int] = set()
        self._silent_replies = 0
        self._last_speaker: Speaker | None = None
        self._latest_turn: dict[Speaker, int | None] = dict.fromkeys(SPEAKERS)
        self._unread_text: dict[Speaker, list[str]] = {speaker: [] for speaker in SPEAKERS}
        self._is_due_to_speak = {speaker: speaker == first_speaker for speaker in SPEAKERS}
        """For each speaker, whether the other party has had a turn since that speaker's last."""
        self._waiters: dict[asyncio.Future[None], Callable[[], object]] = {}

    async def listen(self, listener: Speaker) -> str:
        """Wait for `listener`'s turn, and return what the other party said in the meantime."""
        await self.wait_until(lambda: self.has_floor(listener))
        heard = self._unread_text[listener]
        self._unread_text[listener] = []
        return " ".join(filter(None, heard))

    def has_floor(self, speaker: Speaker) -> bool:
        """Return whether it is `speaker`'s turn to speak."""
        return self._is_due_to_speak[speaker]

    def is_speaking(self, speaker: Speaker) -> bool:
        """Return whether `speaker` is in the middle of a spoken turn or reply."""
        return False

    async def wait_until(self, condition: Callable[[], object]) -> None:
        """Wait until `condition` is true. It is tested after each turn and each audio frame."""
        while not condition():
            waiter: asyncio.Future[None] = asyncio.get_running_loop().create_future()
            self._waiters[waiter] = condition
            try:
                await waiter
            finally:
                del self._waiters[waiter]

    @abstractmethod
    def turn(
        self, speaker: Speaker, manner: TurnManner = "turn"
    ) -> AbstractAsyncContextManager[OutgoingUtterance]:
        """Let `speaker` say one turn inside an `async with` block.

        Leaving the block waits until the turn has been sent.
        """

    @property
    @abstractmethod
    def waiting_for_agent_since(self) -> float | None:
        """The time since which the agent has been expected to start or continue a reply.

        It is None when nobody is waiting for the agent.
        """

    def explain_silence(self) -> str:
        """Return a hint about why the agent seemed silent, or "" if there is no hint."""
        return ""

    async def wait_to_interject(self, speaker: Speaker, seconds: float) -> bool:
        """Wait for the moment at which `speaker` should start talking over the other side.

        Returns True once the other side has been speaking for `seconds`. Returns False if the other
        side finishes sooner, or if this is a text call.
        """
        return False

    async def stay_silent(self, speaker: Speaker, seconds: float) -> None:
        """Make `speaker` say nothing for one turn.

        In a voice call the silence lasts for `seconds`, or until the other side speaks.
        """
        self.log.note(f"The {speaker} stayed silent.")
        async with self.turn(speaker):
            pass

    def play(self, speaker: Speaker, samples: "Samples") -> float:
        """Queue audio from `speaker`, and return the call time at which it will finish playing."""
        raise _needs_voice_call_error()

    def play_microphone(self, speaker: Speaker, samples: "Samples") -> None:
        """Play live microphone audio, and drop it if it cannot be played promptly."""
        raise _needs_voice_call_error()

    async def wait_until_heard(self, speaker: Speaker, *, is_hanging_up: bool = True) -> None:  # noqa: B027
        """Wait until `speaker`'s queued audio has played and its turn has been passed on."""

    async def wait_for_transcripts(self) -> None:  # noqa: B027
        """Wait until all of the agent's finished turns have been transcribed."""

    async def listen_before_hanging_up(self, latest: float) -> None:  # noqa: B027
        """Stay on the line for a while after the agent's last reply, in case the agent says more.

        `latest` is the deadline for the agent to start speaking again, in seconds into the call.
        """

    def report_agent_state(self, *, is_responding: bool | None) -> None:  # noqa: B027
        """Record whether the agent says that it is still preparing or saying its reply.

        False means that the reply is complete, and None that this is not known.
        """

    def clear(self, speaker: Speaker) -> None:
        """Drop the audio that `speaker` has queued but that has not played yet."""
        raise _needs_voice_call_error()

    def report_spoken_text(self, speaker: Speaker, text: str) -> None:
        """Record the words that `speaker` says are in its current or upcoming audio."""
        raise _needs_voice_call_error()

    def report_heard_text(self, text: str) -> None:
        """Append text to the agent's own transcript of what the caller last said."""
        turn = self._latest_turn["caller"]
        if turn is not None and text.strip():
            self.log.emit(AgentHeard(at=self.log.now, turn=turn, text=text))

    def frames(self, listener: Speaker) -> AsyncIterator["Samples"]:
        """Yield the audio that `listener` hears in 20 ms frames, including silence."""
        raise _needs_voice_call_error()

    async def run(self) -> None:
        """Do the connection's background work, such as sending audio on time, until cancelled."""
        await asyncio.Event().wait()

    async def finish(self) -> None:  # noqa: B027
        """Do the work that remains after the call has ended, such as transcribing the last turn."""

    def end(
        self,
        reason: EndReason,
        message: str,
        by: Speaker | None = None,
        cause: FaultCause | None = None,
    ) -> None:
        """End the call. If the call has already ended, the first ending is kept."""
        if not self.ending.done():
            self.ending.set_result(
                CallEnded(at=self.log.now, reason=reason, message=message, by=by, cause=cause)
            )

    def is_human_turn(self, turn: int) -> bool:
        return turn in self._human_turns

    def begin_turn(self, utterance: OutgoingUtterance) -> int:
        """Log the start of a turn, and return the turn's number."""
        number = self.turns_started
        self.turns_started += 1
        speaker = utterance.speaker
        self._latest_turn[speaker] = number
        if utterance.manner != "backchannel":
            self._last_speaker = speaker
            if not (self.is_human_in_control or self._is_continuing_reply(speaker)):
                self._turns_counted += 1
        if speaker == "agent":
            self._silent_replies = 0
        elif utterance.by_human:
            self._human_turns.add(number)
        self.log.emit(
            TurnStarted(at=self.log.now, turn=number, speaker=speaker, by_human=utterance.by_human)
        )
        return number

    def _is_continuing_reply(self, speaker: Speaker) -> bool:
        """Return whether a turn that starts now only continues a reply after a pause."""
        return False

    def deliver_turn(self, utterance: OutgoingUtterance, heard: str) -> None:
        """Pass the text of a finished turn, `heard`, to the listening side of the call.

        The call ends instead if the speaker hung up, the agent has been silent too many times, or
        the turn limit is reached.
        """
        speaker = utterance.speaker
        if speaker == "agent" and utterance.number is None and not utterance.was_cut:
            self._silent_replies += 1
            if self.turns_started and not utterance.hang_up_message:
                self.log.note("The agent said nothing.")
        if utterance.hang_up_message:
            self.end("hung_up", utterance.hang_up_message, by=speaker)
        elif self._silent_replies >= MAX_SILENT_REPLIES:
            self.end("no_reply", f"The agent said nothing {MAX_SILENT_REPLIES} times in a row.")
        elif speaker == "agent" and (self._has_no_room_for_exchange() or self._is_over_limit()):
            self.end(
                "max_turns", f'The call reached its limit of {self._max_turns} turns ("max_turns").'
            )
        if not self.ending.done() and utterance.manner != "backchannel":
            self._unread_text[other_speaker(speaker)].append(heard)
            self._is_due_to_speak[other_speaker(speaker)] = True
        self.wake_waiters()

    def wake_waiters(self) -> None:
        """Resume each `wait_until` whose condition has become true."""
        for waiter, condition in self._waiters.items():
            if not waiter.done() and condition():
                waiter.set_result(None)

    def _has_no_room_for_exchange(self) -> bool:
        """Return whether another caller turn and its reply would exceed the turn limit.

        The result is always False while the caller is waiting for a reply, so that the agent gets
        to answer before the call ends.
        """
        is_answered = self._last_speaker == "agent" or self._silent_replies > 0
        if self._max_turns is None or self.is_human_in_control or not is_answered:
            return False
        return self._turns_counted >= max(2, self._max_turns - 1)

    def _is_over_limit(self) -> bool:
        """Return whether the call already has more turns than its limit.

        Normally a call at its turn limit ends once the agent has answered the caller. If both sides
        keep talking over each other, that moment never comes, so this test ends the call.
        """
        is_over = self._max_turns is not None and self._turns_counted > self._max_turns
        return is_over and not self.is_human_in_control


def _needs_voice_call_error() -> CallFaultError:
    return CallFaultError(
        'This call needs audio, but it was run as a text call. Set the suite\'s "mode" to "voice".'
    )
