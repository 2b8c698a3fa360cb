"""The line between two parties: whose turn it is, and how the call ended."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from voicelab_gui.call.log import CallLog
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import (
    SPEAKERS,
    CallEnded,
    EndReason,
    Speaker,
    TextArrived,
    TurnStarted,
    other,
)
from voicelab_gui.core.secrets import unfinished_secret

if TYPE_CHECKING:  # numpy is slow to import, and checking a file needs none of it.
    from voicelab_gui.audio.frames import Samples

MOST_SILENT_REPLIES = 3
LONGEST_TURN_CHARACTERS = 100_000


class Utterance:
    """One turn, as its speaker composes it. It enters the log with its first word."""

    def __init__(self, line: "Line", speaker: Speaker) -> None:
        self._line = line
        self.speaker = speaker
        self.number: int | None = None
        self.text = ""
        self._unlogged = ""
        self.started_at = 0.0
        self.last_words: str | None = None

    def say(self, text: str) -> None:
        """Add to the turn. Pieces are joined as they are, so a stream can be passed straight in."""
        text = text if self.text else text.lstrip()
        if not text:
            return
        if len(self.text) + len(text) > LONGEST_TURN_CHARACTERS:
            raise CallFaultError(
                f"The {self.speaker} said over {LONGEST_TURN_CHARACTERS:,} characters in one turn."
            )
        self.open()
        self.text += text
        self._unlogged += text
        self._line.expect_more(self.speaker, self._line.log.now)
        # A key that arrives in pieces can be hidden only if it is logged in one.
        self.flush(keeping=unfinished_secret(self._unlogged))

    def flush(self, keeping: int = 0) -> None:
        cut, log = len(self._unlogged) - keeping, self._line.log
        if cut:
            text, self._unlogged = self._unlogged[:cut], self._unlogged[cut:]
            log.emit(TextArrived(at=log.now, turn=self.open(), text=text))

    def play(self, recording: Path, text: str) -> None:
        """Say `text`, using a recording of it where the line carries sound."""
        self.say(text)

    def hang_up(self, message: str) -> None:
        """End the call once this turn has been heard."""
        self.last_words = message

    def open(self) -> int:
        if self.number is None:
            self.started_at = self._line.log.now
            self.number = self._line.begin_turn(self.speaker)
        return self.number


class Line(ABC):
    """Carries one call. Parties that think in words use `listen` and `turn`; those that bring
    their own sound use `play`, `clear` and `frames`. Any party can face any other."""

    detector_name: str | None = None

    def __init__(self, log: CallLog, first_speaker: Speaker, max_turns: int | None) -> None:
        self.log = log
        self.first_speaker = first_speaker
        self.turns_begun = 0
        self.ending: asyncio.Future[CallEnded] = asyncio.get_running_loop().create_future()
        self.agent_awaited_since: float | None = 0.0 if first_speaker == "agent" else None
        self._max_turns = max_turns
        self._silent_replies = 0
        self._last_to_begin: Speaker | None = None
        self._inboxes: dict[Speaker, asyncio.Queue[str]] = {s: asyncio.Queue() for s in SPEAKERS}

    async def listen(self, listener: Speaker) -> str:
        """The other side's next turn, as `listener` heard it. Empty if they said nothing."""
        return await self._inboxes[listener].get()

    @abstractmethod
    def turn(self, speaker: Speaker) -> AbstractAsyncContextManager[Utterance]:
        """Take a turn. Leaving the block waits until it has reached the other side."""

    def play(self, speaker: Speaker, samples: "Samples") -> float:
        """Queue sound. Returns the moment by which it will have been heard."""
        raise self._no_sound()

    async def all_heard(self, speaker: Speaker) -> None:
        """Wait until what `speaker` has played is a finished turn, as before hanging up."""
        raise self._no_sound()

    def clear(self, speaker: Speaker) -> None:
        """Drop what `speaker` has sent that has not been heard yet."""
        raise self._no_sound()

    def frames(self, listener: Speaker) -> AsyncIterator["Samples"]:
        """The other side's sound, 20 ms at a time, silence included."""
        raise self._no_sound()

    async def carry(self) -> None:
        """Do the line's own work, until cancelled."""
        await asyncio.Event().wait()

    def end(self, reason: EndReason, message: str, by: Speaker | None = None) -> None:
        """The first ending stands."""
        if not self.ending.done():
            self.ending.set_result(
                CallEnded(at=self.log.now, reason=reason, message=message, by=by)
            )

    def expect_more(self, speaker: Speaker, since: float | None) -> None:
        """An agent that stalls in mid-turn is silent too. None means that no more is due."""
        if speaker == "agent":
            self.agent_awaited_since = since and max(since, self.agent_awaited_since or 0)

    def begin_turn(self, speaker: Speaker) -> int:
        number, self.turns_begun = self.turns_begun, self.turns_begun + 1
        self._last_to_begin = speaker
        if speaker == "agent":
            self.agent_awaited_since, self._silent_replies = None, 0
        self.log.emit(TurnStarted(at=self.log.now, turn=number, speaker=speaker))
        return number

    def hand_over(self, utterance: Utterance, heard: str) -> None:
        """Give a finished turn to the other side, unless it was the last."""
        speaker = utterance.speaker
        if speaker == "agent" and utterance.number is None:
            self._silent_replies += 1
            if self.turns_begun and not utterance.last_words:
                self.log.note("The agent said nothing.")
        if utterance.last_words:
            self.end("hung_up", utterance.last_words, by=speaker)
        elif self._silent_replies >= MOST_SILENT_REPLIES:
            self.end("no_reply", f"The agent said nothing {MOST_SILENT_REPLIES} times in a row.")
        elif speaker == "agent" and self._has_no_room_for_an_exchange():
            self.end(
                "max_turns", f'The call reached its limit of {self._max_turns} turns ("max_turns").'
            )
        if not self.ending.done():
            # An agent that listens for itself may have begun its answer already.
            is_due = speaker == "caller" and self._last_to_begin != "agent"
            self.agent_awaited_since = self.log.now if is_due else None
            self._inboxes[other(speaker)].put_nowait(heard)

    def _has_no_room_for_an_exchange(self) -> bool:
        """The limit never falls between the caller's words and the agent's answer to them."""
        return self._max_turns is not None and self.turns_begun >= max(2, self._max_turns - 1)

    def _no_sound(self) -> CallFaultError:
        return CallFaultError('This call needs sound. Set the suite\'s "mode" to "voice".')
