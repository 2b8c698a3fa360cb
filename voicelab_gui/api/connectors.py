"""The bases of a connector that somebody else adds, and the parties that drive its sessions."""

import copy
from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from pydantic import Field

from voicelab_gui.agents.transport.remote_party import RemoteParty
from voicelab_gui.agents.transport.streaming_party import StreamingParty
from voicelab_gui.call.party import Party, PartyContext, TurnTakingParty
from voicelab_gui.call.tools import to_json_value
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.config.models.base import HIDDEN
from voicelab_gui.config.models.kind_bases import END_OF_TURN_S, Agent
from voicelab_gui.config.models.placeholders import fill_text_placeholders
from voicelab_gui.config.models.remote_agent import RemoteAgent
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.util.user_code import translate_user_errors

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples


class ConnectorCall:
    """What a connector is given for one call. Use it from the connector's own coroutines."""

    def __init__(
        self, party: RemoteParty[Any], hang_up: Callable[[], None], clear: Callable[[], None]
    ) -> None:
        self._party, self._hang_up, self._clear = party, hang_up, clear

    @property
    def id(self) -> str:
        """Another for each call."""
        return str(self._party.placeholder_values["call_id"])

    @property
    def context(self) -> dict[str, Any]:
        """The scenario's `agent_context`."""
        return copy.deepcopy(self._party.context.plan.scenario.agent_context)

    def fill(self, setting: str) -> str:
        """One of the connector's settings, with `{{env.NAME}}` and the like filled in."""
        return fill_text_placeholders(setting, self._party.placeholder_values)

    def report_tool(self, name: str, arguments: dict[str, Any], result: Any = None) -> None:
        """Put a tool call on the record. Checks apply if the connector has `SHOWS_TOOL_CALLS`."""
        self._party.toolbox.record_call(name, arguments, result)

    def report_state(self, state: Any) -> None:
        """Record the state of the agent's back end. The last one stands."""
        self._party.toolbox.record_state(to_json_value(state))

    def clear(self) -> None:
        """Drop the agent's sound that has not been heard yet, as when it is interrupted."""
        self._clear()

    def hang_up(self) -> None:
        """End the call once the agent's reply has been heard."""
        self._hang_up()


class TextSession(Protocol):
    """One call to an agent that works in words."""

    async def reply(self, text: str, /) -> str:
        """`text` is empty when the agent speaks first."""

    async def close(self) -> None:
        """Called however the call ends."""


class AudioSession(Protocol):
    """One call to an agent with its own ears and voice. Sound is mono 16-bit little-endian PCM."""

    async def send(self, sound: bytes, /) -> None:
        """The caller's sound as it happens, silence included."""

    async def receive(self) -> bytes | None:
        """Wait for more of the agent's sound, of any length. None means that it hung up."""

    async def close(self) -> None:
        """Called however the call ends."""


class TextConnector(RemoteAgent):
    """Calls an agent that works in words. In voice mode, Voice Lab hears and speaks for it."""

    NEEDS_SOUND = False
    IS_TEXT_BASED = True

    voice: str | None = Agent.model_fields["voice"]  # type: ignore[assignment]
    end_of_turn_s: float = Field(END_OF_TURN_S, json_schema_extra=HIDDEN)

    @abstractmethod
    async def connect(self, call: ConnectorCall) -> TextSession:
        """Runs before the call's clock starts."""

    def party(self, seat: PartyContext) -> Party:
        return _TextParty(seat, self)


class AudioConnector(RemoteAgent):
    """Calls an agent that takes and gives sound, at `SAMPLE_RATE`."""

    SAMPLE_RATE: ClassVar[int] = 16_000

    @abstractmethod
    async def connect(self, call: ConnectorCall) -> AudioSession:
        """Runs before the call's clock starts."""

    def provides_text(self) -> bool:
        return False

    def party(self, seat: PartyContext) -> Party:
        return _AudioParty(seat, self)


class _TextParty(RemoteParty[TextConnector], TurnTakingParty):
    _is_leaving = False

    async def connect(self) -> None:
        with translate_user_errors(f"The connector of {self.peer_name}"):
            self._session = await self.agent.connect(ConnectorCall(self, self._leave, lambda: None))
            self.add_cleanup("close the session", self._session.close)

    async def respond(self, heard: str | None, utterance: Utterance) -> None:
        with translate_user_errors(f"The connector of {self.peer_name}"):
            reply = await self._session.reply(heard or "")
        if not isinstance(reply, str):
            raise CallFaultError(f"reply() gave {type(reply).__name__}; it should be text.")
        utterance.say(reply)
        if self._is_leaving:
            utterance.hang_up(f"The {self.context.speaker} hung up.")

    def _leave(self) -> None:
        self._is_leaving = True


class _AudioParty(StreamingParty[AudioConnector]):
    async def connect(self) -> None:
        from voicelab_gui.audio.codecs import PcmCodec

        self._codec = PcmCodec(self.agent.SAMPLE_RATE, self.agent.SAMPLE_RATE)
        with translate_user_errors(f"The connector of {self.peer_name}"):
            self._session = await self.agent.connect(ConnectorCall(self, self.hang_up, self.clear))
            self.add_cleanup("close the session", self._session.close)

    async def send_sound(self, frame: "Samples") -> None:
        if sound := self._codec.encode(frame):
            with translate_user_errors(f"The connector of {self.peer_name}"):
                await self._session.send(sound)

    async def receive(self) -> None:
        with translate_user_errors(f"The connector of {self.peer_name}"):
            sound = await self._session.receive()
        if sound is None:
            self.hang_up()
        else:
            self.play(self._codec.decode(sound))
