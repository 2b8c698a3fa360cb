"""The base classes with which a plug-in connects Voice Lab to a new type of agent."""

import copy
from abc import abstractmethod
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from pydantic import Field

from voicelab_gui.agents.transport.remote_party import RemoteParty
from voicelab_gui.agents.transport.streaming_party import StreamingParty
from voicelab_gui.call.party import Party, PartyContext, TurnTakingParty
from voicelab_gui.call.tools import to_json_value
from voicelab_gui.call.utterance import OutgoingUtterance
from voicelab_gui.config.models.base import HIDDEN
from voicelab_gui.config.models.kind_bases import END_OF_TURN_S, Agent
from voicelab_gui.config.models.placeholders import fill_text_placeholders
from voicelab_gui.config.models.remote_agent import RemoteAgent
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.util.user_code import translate_user_errors

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples


class ConnectorCall:
    """A connector's access to one call: its context, and ways to report events and to hang up.

    Voice Lab creates this object and passes it to `connect`. Use it only from the connector's own
    coroutines, and not from other threads.

    Example:
        async def reply(self, text: str) -> str:
            order = await find_order(self.call.context["order_id"])
            self.call.report_tool("find_order", {"id": order.id}, order.status)
            self.call.hang_up()
            return f"Your order is {order.status}. Goodbye."
    """

    def __init__(
        self, party: RemoteParty[Any], hang_up: Callable[[], None], clear: Callable[[], None]
    ) -> None:
        self._party = party
        self._hang_up = hang_up
        self._clear = clear

    @property
    def id(self) -> str:
        """The call's unique identifier, which a connector can use as a session ID."""
        return str(self._party.placeholder_values["call_id"])

    @property
    def context(self) -> dict[str, Any]:
        """A copy of the scenario's `agent_context`: the facts that the agent is given."""
        return copy.deepcopy(self._party.context.plan.scenario.agent_context)

    def fill(self, setting: str) -> str:
        """Fill in the placeholders, such as `{{env.NAME}}`, in one of the connector's settings.

        API keys that are read in this way are hidden in the stored run.

        Args:
            setting: The value of one of the connector's fields, such as "Bearer {{env.MY_KEY}}".

        Returns:
            The text with each placeholder replaced by its value.

        Raises:
            VoiceLabError: A placeholder has no value.
        """
        return fill_text_placeholders(setting, self._party.placeholder_values)

    def report_tool(self, name: str, arguments: dict[str, Any], result: Any = None) -> None:
        """Record a tool call that the agent made.

        A metric that checks tool calls scores "error" unless the connector class sets
        `SHOWS_TOOL_CALLS = True`, which declares that it reports every tool call.

        Args:
            name: The tool's name.
            arguments: The arguments that the agent passed to the tool.
            result: The value that the tool returned.
        """
        self._party.toolbox.record_call(name, arguments, result)

    def report_state(self, state: Any) -> None:
        """Record the state of the agent's back end, for metrics that check the final state.

        Args:
            state: Any value that JSON can hold. It replaces any state that was reported earlier.
        """
        self._party.toolbox.record_state(to_json_value(state))

    def clear(self) -> None:
        """Discard the agent's audio that has not been played yet, as when it is interrupted.

        This does nothing for a `TextConnector`.
        """
        self._clear()

    def hang_up(self) -> None:
        """End the call after the agent's current reply has been delivered."""
        self._hang_up()


class TextSession(Protocol):
    """One call to an agent that exchanges text. `TextConnector.connect` returns a session.

    The methods run on the event loop that times the call, so they must not block.

    Example:
        class EchoSession:
            async def reply(self, text: str) -> str:
                return f"You said: {text}" if text else "Hello."

            async def close(self) -> None:
                pass
    """

    async def reply(self, text: str, /) -> str:
        """Send the caller's turn to the agent, and return the agent's reply.

        Args:
            text: What the caller said. It is empty when the agent speaks first.

        Returns:
            What the agent says in reply.
        """

    async def close(self) -> None:
        """Release the session's resources. This is called however the call ends."""


class AudioSession(Protocol):
    """One call to an agent that exchanges audio. `AudioConnector.connect` returns a session.

    Audio in both directions is mono 16-bit little-endian PCM at the connector's `SAMPLE_RATE`. The
    methods run on the event loop that times the call, so they must not block.

    Example:
        class SocketSession:
            def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter):
                self.reader = reader
                self.writer = writer

            async def send(self, sound: bytes) -> None:
                self.writer.write(sound)
                await self.writer.drain()

            async def receive(self) -> bytes | None:
                return await self.reader.read(4096) or None

            async def close(self) -> None:
                self.writer.close()
    """

    async def send(self, sound: bytes, /) -> None:
        """Send the next piece of the caller's audio to the agent.

        Args:
            sound: PCM audio. It arrives in real time, and includes the caller's silences.
        """

    async def receive(self) -> bytes | None:
        """Wait for the next piece of the agent's audio.

        Returns:
            PCM audio of any length, or None if the agent has hung up.
        """

    async def close(self) -> None:
        """Release the session's resources. This is called however the call ends."""


class TextConnector(RemoteAgent):
    """The base class of a connector to an agent that exchanges text.

    In a voice call, Voice Lab transcribes the caller for the agent and speaks the agent's replies.
    A subclass declares a `type`, declares its settings as pydantic fields, and implements
    `connect`.

    Attributes:
        SHOWS_TOOL_CALLS: Set this to True if the connector reports every tool call through
            `ConnectorCall.report_tool`. Otherwise metrics on tool calls are errors.

    Example:
        @api.register
        class Echo(api.TextConnector, title="Echo"):
            '''Repeats whatever the caller says.'''

            type: Literal["echo"]

            async def connect(self, call: api.ConnectorCall) -> api.TextSession:
                return EchoSession()
    """

    NEEDS_SOUND = False
    IS_TEXT_BASED = True

    voice: str | None = Agent.model_fields["voice"]  # type: ignore[assignment]
    end_of_turn_s: float = Field(END_OF_TURN_S, json_schema_extra=HIDDEN)
    max_pause_s: float = Field(0, json_schema_extra=HIDDEN)

    @abstractmethod
    async def connect(self, call: ConnectorCall) -> TextSession:
        """Open a session for one call. This runs before the call's clock starts.

        Args:
            call: The call's context, and the means to report tool calls and to hang up.

        Returns:
            The session through which Voice Lab exchanges text with the agent.
        """

    def party(self, context: PartyContext) -> Party:
        return _TextParty(context, self)


class AudioConnector(RemoteAgent):
    """The base class of a connector to an agent that exchanges audio.

    A subclass declares a `type`, declares its settings as pydantic fields, and implements
    `connect`. Such an agent takes only voice calls.

    Attributes:
        SAMPLE_RATE: The sample rate of the audio in both directions, in Hz.
        SHOWS_TOOL_CALLS: Set this to True if the connector reports every tool call through
            `ConnectorCall.report_tool`. Otherwise metrics on tool calls are errors.

    Example:
        @api.register
        class RawSocket(api.AudioConnector, title="Raw socket"):
            '''Exchanges 8 kHz PCM audio over a TCP connection.'''

            SAMPLE_RATE = 8000
            type: Literal["raw_socket"]
            port: int = Field(title="Port", description="The agent listens on this port.")

            async def connect(self, call: api.ConnectorCall) -> api.AudioSession:
                return SocketSession(*await asyncio.open_connection("localhost", self.port))
    """

    SAMPLE_RATE: ClassVar[int] = 16_000

    @abstractmethod
    async def connect(self, call: ConnectorCall) -> AudioSession:
        """Open a session for one call. This runs before the call's clock starts.

        Args:
            call: The call's context, and the means to report tool calls and to hang up.

        Returns:
            The session through which Voice Lab exchanges audio with the agent.
        """

    def provides_text(self) -> bool:
        return False

    def party(self, context: PartyContext) -> Party:
        return _AudioParty(context, self)


class _TextParty(RemoteParty[TextConnector], TurnTakingParty):
    """Takes the agent's turns in a call by asking a plug-in's `TextSession` for each reply."""

    _should_hang_up = False

    async def connect(self) -> None:
        with translate_user_errors(f"The connector of {self.peer_name}"):
            self._session = await self.agent.connect(
                ConnectorCall(self, self._request_hang_up, lambda: None)
            )
            self.add_cleanup("close the session", self._session.close)

    async def respond(self, heard: str | None, utterance: OutgoingUtterance) -> None:
        with translate_user_errors(f"The connector of {self.peer_name}"):
            reply = await self._session.reply(heard or "")
        if not isinstance(reply, str):
            raise CallFaultError(
                f"The connector's reply() returned {type(reply).__name__}, but it must return a "
                "string."
            )
        utterance.say(reply)
        if self._should_hang_up:
            utterance.hang_up(f"The {self.context.speaker} hung up.")

    def _request_hang_up(self) -> None:
        self._should_hang_up = True


class _AudioParty(StreamingParty[AudioConnector]):
    """Streams a call's audio to and from a plug-in's `AudioSession`."""

    async def connect(self) -> None:
        from voicelab_gui.audio.codecs import PcmCodec

        self._codec = PcmCodec(self.agent.SAMPLE_RATE, self.agent.SAMPLE_RATE)
        with translate_user_errors(f"The connector of {self.peer_name}"):
            self._session = await self.agent.connect(ConnectorCall(self, self.hang_up, self.clear))
            self.add_cleanup("close the session", self._session.close)

    async def send_audio(self, frame: "Samples") -> None:
        if audio := self._codec.encode(frame):
            with translate_user_errors(f"The connector of {self.peer_name}"):
                await self._session.send(audio)

    async def receive(self) -> None:
        with translate_user_errors(f"The connector of {self.peer_name}"):
            audio = await self._session.receive()
        if audio is None:
            self.hang_up()
        else:
            self.play(self._codec.decode(audio))
