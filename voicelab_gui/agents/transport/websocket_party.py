"""The base classes for connectors that reach an agent over a WebSocket."""

import json
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.remote_party import AgentT
from voicelab_gui.agents.transport.sample_rate import SampleRateValidator
from voicelab_gui.agents.transport.streaming_party import StreamingParty
from voicelab_gui.call.party import PartyContext
from voicelab_gui.core.errors import CallFaultError

if TYPE_CHECKING:
    from websockets import ConnectionClosed
    from websockets.asyncio.client import ClientConnection

    from voicelab_gui.audio.frames import Samples

_HTTP_STATUS_BY_CLOSE_CODE = {
    3000: 401,
    4001: 401,
    4003: 403,
    4401: 401,
    4403: 403,
    1013: 429,
    4429: 429,
}
_CLOSE_GOING_AWAY = 1001
_CLOSE_TOO_BIG = 1009


def to_websocket_url(http_url: str) -> str:
    """Convert an http:// or https:// address to the matching ws:// or wss:// address."""
    return f"ws{http_url.removeprefix('http')}"


class WebSocketParty(StreamingParty[AgentT]):
    """The base class for a connector that exchanges JSON events with an agent over a WebSocket.

    A subclass sets `MESSAGE_DESCRIPTION`, and defines `connect`, `send_audio` and `handle_event`.
    This class closes the socket, and turns connection failures into clear errors.

    Example:
        class AcmeParty(WebSocketParty[AcmeAgent]):
            MESSAGE_DESCRIPTION = "an Acme event"

            async def connect(self) -> None:
                self._codec = PcmCodec(16_000)
                await self.open(self.agent.url, self.build_auth_header())

            async def send_audio(self, frame: Samples) -> None:
                await self.send({"audio": b64encode(self._codec.encode(frame)).decode()})

            async def handle_event(self, event: Any) -> None:
                if event["type"] == "audio":
                    self.play(self._codec.decode(b64decode(event["audio"])))
                else:
                    self.log_unhandled_event(event["type"], event)
    """

    MESSAGE_DESCRIPTION: ClassVar[str]
    """What a valid message is called in error messages, such as "a Realtime event"."""
    CLOSES_TO_HANG_UP: ClassVar[bool] = True
    """Whether the agent hangs up by closing the socket. If not, a closed socket is an error."""
    HANG_UP_MESSAGE: ClassVar[dict[str, Any] | None] = None
    """The JSON message to send before closing the socket, if the protocol has one."""
    _socket: "ClientConnection"

    async def open(self, url: str, headers: Mapping[str, str] | None = None) -> None:
        """Open the WebSocket, and arrange to hang up and close it when the call ends.

        Args:
            url: A ws:// or wss:// address. Redirects are not followed.
            headers: Extra HTTP headers for the opening request.

        Raises:
            CallFaultError: The server could not be reached, or it refused the connection.
        """
        import websockets

        class ConnectWithoutRedirects(websockets.connect):
            def process_redirect(self, exc: Exception) -> Exception:
                return exc  # Following a redirect could send an API key to another server.

        self.peer_name = faults.parse_host(url)
        try:
            self._socket = await ConnectWithoutRedirects(
                url,
                additional_headers=headers,
                max_size=faults.MAX_MESSAGE_BYTES,
                compression=None,
                open_timeout=None,
                close_timeout=1,
            )
        except websockets.InvalidStatus as error:
            response = error.response
            body = bytes(response.body or b"").decode(errors="replace")
            response_headers = {name.lower(): value for name, value in response.headers.raw_items()}
            raise faults.http_status_error(
                f"The WebSocket at {self.peer_name}", response.status_code, body, response_headers
            ) from error
        except websockets.InvalidURI as error:
            message = "The server did not give a valid WebSocket address."
            raise CallFaultError(message, "malformed") from error
        except (OSError, websockets.WebSocketException) as error:
            raise faults.unreachable_error(self.peer_name, error) from error
        self.add_cleanup("close the socket", self._socket.close)
        self.add_cleanup("hang up", self.send_hang_up)

    async def send_hang_up(self) -> None:
        """Tell the agent that the call is over, just before the socket is closed."""
        if self.HANG_UP_MESSAGE:
            await self.send(self.HANG_UP_MESSAGE)

    async def send(self, message: bytes | Mapping[str, Any]) -> None:
        """Send bytes as a binary message, or a mapping as JSON text."""
        from websockets.exceptions import ConnectionClosed

        with suppress(ConnectionClosed):  # `receive` decides whether that is a hang-up or an error.
            await self._socket.send(message if isinstance(message, bytes) else json.dumps(message))

    async def receive(self) -> None:
        from websockets.exceptions import ConnectionClosed

        try:
            message = await self._socket.recv()
        except ConnectionClosed as closure:
            self._handle_closure(closure)
            return
        with faults.catch_malformed(self.MESSAGE_DESCRIPTION, message):
            if isinstance(message, bytes):
                await self.handle_bytes(message)
            else:
                await self.handle_event(json.loads(message))

    @abstractmethod
    async def handle_event(self, event: Any) -> None:
        """Handle one JSON message from the agent.

        Args:
            event: The parsed message. Its shape need not be checked, because a KeyError,
                TypeError or similar error is reported as a malformed message.
        """

    async def handle_bytes(self, message: bytes) -> None:
        """Handle one binary message from the agent. By default it is parsed as a JSON event."""
        await self.handle_event(json.loads(message))

    def _handle_closure(self, closure: "ConnectionClosed") -> None:
        """Treat a closed socket as a hang-up if the agent closed it normally, or else raise."""
        from websockets import ConnectionClosedOK

        received, sent = closure.rcvd, closure.sent
        if sent and sent.code == _CLOSE_TOO_BIG and not closure.rcvd_then_sent:
            raise faults.too_large_error(self.peer_name)
        # A server that closes the socket because it is shutting down has not hung up.
        is_deliberate = (
            isinstance(closure, ConnectionClosedOK)
            and received
            and received.code != _CLOSE_GOING_AWAY
        )
        if not (is_deliberate and self.CLOSES_TO_HANG_UP):
            if received:
                status = _HTTP_STATUS_BY_CLOSE_CODE.get(received.code)
                refusal = faults.refusal_error(self.peer_name, status, received.reason)
                if refusal.cause != "rejected":
                    raise refusal
            raise faults.dropped_error(self.peer_name, received or "it was not closed properly")
        self.hang_up()


class PcmSocketParty(WebSocketParty[AgentT]):
    """The base class for a WebSocket connector whose binary messages are raw mono 16-bit PCM.

    A subclass sets `MESSAGE_DESCRIPTION`, and defines `connect` and `handle_event`.

    Args:
        context: The call's plan, log and models, and which speaker this party is.
        agent: The agent's settings, which are kept as `self.agent`.
        rate_out: The sample rate of the audio that is sent to the agent, in Hz.
        rate_in: The sample rate of the audio that the agent sends, in Hz.
        fix: Advice to show if the agent's audio turns out to have another sample rate.

    Example:
        class AcmeParty(PcmSocketParty[AcmeAgent]):
            MESSAGE_DESCRIPTION = "audio or an Acme event"

            async def connect(self) -> None:
                await self.open(self.agent.url)

            async def handle_event(self, event: Any) -> None:
                self.log_unhandled_event(event["type"], event)
    """

    def __init__(
        self, context: PartyContext, agent: AgentT, rate_out: int, rate_in: int, fix: str = ""
    ) -> None:
        from voicelab_gui.audio.codecs import PcmCodec

        super().__init__(context, agent)
        self._codec = PcmCodec(rate_out, rate_in)
        self._validate_rate = SampleRateValidator(rate_in, fix)

    async def send_audio(self, frame: "Samples") -> None:
        await self.send(self._codec.encode(frame))

    async def handle_bytes(self, message: bytes) -> None:
        self.play(self._codec.decode(self._validate_rate(message, self.log.clock.now())))
