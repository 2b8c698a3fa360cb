"""The base classes for a party, which is the caller or the agent while a call is running."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from voicelab_gui.call.human_takeover import HumanTakeover
from voicelab_gui.call.line import Line
from voicelab_gui.call.log import CallLog
from voicelab_gui.call.tools import Toolbox
from voicelab_gui.call.utterance import OutgoingUtterance
from voicelab_gui.config.models.call_plan import CallPlan
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.events import CallEnded, Speaker
from voicelab_gui.core.record import CallRecord
from voicelab_gui.providers.pool import ModelPool

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples


@dataclass(frozen=True)
class ForkPoint:
    """The point from which a call is forked: a stored call, and one of its turns.

    The new call replays the stored call up to that turn, and then continues live.
    """

    record: CallRecord
    before_turn: int


@dataclass(frozen=True)
class PartyContext:
    """Everything that one party (the caller or the agent) needs to take part in a call."""

    speaker: Speaker
    plan: CallPlan
    log: CallLog
    models: ModelPool
    presynthesize: "Callable[[str], Awaitable[Samples]] | None" = None
    """Converts fixed text to audio before the call starts. It is None in a text call."""
    takeover: HumanTakeover | None = None
    """Lets a person take this party's place. It is None unless the call runs in the window."""
    fork_point: ForkPoint | None = None
    shared: dict[str, Any] = field(default_factory=dict)
    """Data that both parties can read and write, such as the Daily room that they both join."""
    initial_state: dict[str, Any] = field(default_factory=dict)
    """The state that this party's mocked tools start with. The tools change only copies of it."""

    def create_toolbox(self) -> Toolbox:
        return Toolbox(
            self.plan.tools, self.log, self.initial_state, is_under_test=self.speaker == "agent"
        )


class Party(ABC):
    """The base class for the caller or the agent in one running call.

    A new party is created for each call. The runner calls `prepare`, then `talk`, and always
    `close`. A party that answers text with text is easier to build on `TurnTakingParty`.

    Args:
        context: The call's plan, log and models, and which speaker this party is.

    Example:
        class OneQuestion(Party):
            async def talk(self, line: Line) -> None:
                speaker = self.context.speaker
                await line.listen(speaker)
                async with line.turn(speaker) as utterance:
                    utterance.say("When do you open?")
                await line.listen(speaker)
    """

    has_own_timeout = False
    """Whether the party times its own requests out, so that `reply_timeout_s` does not apply.

    A slow reply is then reported as an error of the provider, and not as a silent agent.
    """

    deferred_error: CallFaultError | None = None
    """An error that did not stop the call, such as one that was found only while closing.

    If the call ended with a hang-up, a silence or the turn limit, this error replaces that ending.
    """

    def __init__(self, context: PartyContext) -> None:
        self.context = context

    def count_lines_left(self, ending: CallEnded) -> int:
        """Return how many lines of the caller's script were never said or never answered.

        `ending` says how the call ended. The result is 0 for anyone but a scripted caller.
        """
        return 0

    async def prepare(self) -> None:  # noqa: B027  Most parties have nothing to prepare.
        """Load models or open connections. This runs before the call's clock starts."""

    async def close(self) -> None:  # noqa: B027
        """Release whatever `prepare` acquired. This runs even if `prepare` failed or never ran."""

    def resume(self, turns_taken: int) -> None:  # noqa: B027
        """Update this party's state after a person or a replayed call has spoken in its place.

        This runs just before `talk`.

        Args:
            turns_taken: How many turns a person or a replay took while this party was not talking.
        """

    @abstractmethod
    async def talk(self, line: Line) -> None:
        """Take part in the call until cancelled. Returning from this method hangs up.

        Args:
            line: The line on which to listen and speak.

        Raises:
            CallFaultError: The call cannot continue, and the agent's behaviour is not the cause.
        """


@runtime_checkable
class PartyFactory(Protocol):
    """Settings that can create a `Party`, the object that acts as the agent or caller in a call.

    Example:
        class EchoAgent(Agent):
            IS_TEXT_BASED = True
            type: Literal["echo"]

            def party(self, context: PartyContext) -> Party:
                return EchoParty(context)
    """

    def party(self, context: PartyContext) -> Party:
        """Create the party that plays this agent or caller in one call.

        Args:
            context: The call's plan, log and models, to be passed to the party.

        Returns:
            A new party. Slow work, such as connecting, belongs in its `prepare` method.
        """


class TurnTakingParty(Party):
    """The base class for a party that reads text and answers with text, one turn at a time.

    In a voice call, Voice Lab does the speech-to-text and text-to-speech for it.

    Example:
        class EchoParty(TurnTakingParty):
            async def respond(self, heard: str | None, utterance: OutgoingUtterance) -> None:
                utterance.say("Hello." if heard is None else f"You said: {heard}")
    """

    @abstractmethod
    async def respond(self, heard: str | None, utterance: OutgoingUtterance) -> None:
        """Write this party's next turn.

        Args:
            heard: What the other party just said, or None if this party opens the call.
            utterance: The turn to write. Call its `say` method once, or once for each piece of
                a stream, and its `hang_up` method to end the call afterwards.

        Raises:
            CallFaultError: No reply can be obtained, for example because a server is down.
        """

    async def talk(self, line: Line) -> None:
        speaker = self.context.speaker
        heard = None if line.first_speaker == speaker else await line.listen(speaker)
        while True:
            async with line.turn(speaker) as utterance:
                await self.respond(heard, utterance)
            heard = await line.listen(speaker)
