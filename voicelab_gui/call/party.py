"""Either end of a call."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from voicelab_gui.call.line import Line, Utterance
from voicelab_gui.call.log import CallLog
from voicelab_gui.config.plan import CallPlan
from voicelab_gui.core.events import Speaker
from voicelab_gui.providers.pool import ModelPool


@dataclass(frozen=True)
class Seat:
    """What a party is given: its side of one call."""

    speaker: Speaker
    plan: CallPlan
    log: CallLog
    models: ModelPool


class Party(ABC):
    times_itself_out = False
    """True if a slow reply here is a provider's fault, which the party reports as one."""

    def __init__(self, seat: Seat) -> None:
        self.seat = seat

    async def prepare(self) -> None:  # noqa: B027  Most parties have nothing to prepare.
        """Load or connect, before the call's clock starts."""

    async def close(self) -> None:  # noqa: B027
        """Let go of whatever `prepare` took, however far it got."""

    @abstractmethod
    async def talk(self, line: Line) -> None:
        """Take part until cancelled. To return is to hang up."""


@runtime_checkable
class PartyMaker(Protocol):
    """What the model of each kind of agent or caller must be able to do."""

    def party(self, seat: Seat) -> Party: ...


class TurnTaker(Party):
    """A party that thinks in words, and answers one turn at a time."""

    parting: str | None = None
    """Set this to hang up after the other side's next turn. It says why."""

    @abstractmethod
    async def respond(self, heard: str | None, utterance: Utterance) -> None:
        """`heard` is None when this party opens the call."""

    async def talk(self, line: Line) -> None:
        me = self.seat.speaker
        heard = None if line.first_speaker == me else await line.listen(me)
        while not self.parting:
            async with line.turn(me) as utterance:
                await self.respond(heard, utterance)
            heard = await line.listen(me)
        line.end("hung_up", self.parting, by=me)
