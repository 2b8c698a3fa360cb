"""Either end of a call."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from voicelab_gui.call.human_takeover import HumanTakeover
from voicelab_gui.call.line import Line
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.tools import Toolbox
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import CallEnded, Speaker
from voicelab_gui.core.record import CallRecord
from voicelab_gui.providers.pool import ModelPool

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples


@dataclass(frozen=True)
class ForkPoint:
    """A stored call that this one repeats, up to a turn."""

    record: CallRecord
    before_turn: int


@dataclass(frozen=True)
class PartyContext:
    """What a party is given: its side of one call."""

    speaker: Speaker
    plan: CallPlan
    log: CallLog
    models: ModelPool
    presynthesize: "Callable[[str], Awaitable[Samples]] | None" = None
    """In a spoken call, makes a fixed line's sound beforehand."""
    takeover: HumanTakeover | None = None
    """Where a person can take this side, if there is a window."""
    fork_point: ForkPoint | None = None
    shared: dict[str, Any] = field(default_factory=dict)
    """Between the two parties, for a room that they are both in."""
    initial_state: dict[str, Any] = field(default_factory=dict)
    """What its tools begin with. They change only copies of it."""

    def create_toolbox(self) -> Toolbox:
        return Toolbox(
            self.plan.tools, self.log, self.initial_state, is_under_test=self.speaker == "agent"
        )


class Party(ABC):
    has_own_timeout = False
    """True if a slow reply here is a provider's fault, which the party reports as one."""

    late_fault: CallFaultError | None = None
    """Learnt only while closing: what seemed a hang-up or a silence was this."""

    def __init__(self, seat: PartyContext) -> None:
        self.context = seat

    def count_lines_left(self, ending: CallEnded) -> int:
        """How many lines of its script this ending leaves unsaid, or said but unanswered."""
        return 0

    async def prepare(self) -> None:  # noqa: B027  Most parties have nothing to prepare.
        """Load or connect, before the call's clock starts."""

    async def close(self) -> None:  # noqa: B027
        """Let go of whatever `prepare` took, however far it got."""

    def resume(self, turns_taken: int) -> None:  # noqa: B027
        """Before each `talk`: somebody else has taken this many turns on this side meanwhile."""

    @abstractmethod
    async def talk(self, line: Line) -> None:
        """Take part until cancelled. To return is to hang up."""


@runtime_checkable
class PartyFactory(Protocol):
    """What the model of each kind of agent or caller must be able to do."""

    def party(self, context: PartyContext) -> Party: ...


class TurnTakingParty(Party):
    """A party that thinks in words, and answers one turn at a time."""

    @abstractmethod
    async def respond(self, heard: str | None, utterance: Utterance) -> None:
        """`heard` is None when this party opens the call."""

    async def talk(self, line: Line) -> None:
        me = self.context.speaker
        heard = None if line.first_speaker == me else await line.listen(me)
        while True:
            async with line.turn(me) as utterance:
                await self.respond(heard, utterance)
            heard = await line.listen(me)
