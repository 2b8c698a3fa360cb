"""A remote party on a WebSocket."""

import json
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, ClassVar

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.remote_party import AgentT
from voicelab_gui.agents.transport.streaming_party import StreamingParty
from voicelab_gui.core.errors import CallFaultError

if TYPE_CHECKING:
    from websockets import ConnectionClosed
    from websockets.asyncio.client import ClientConnection


from typing import TYPE_CHECKING

from voicelab_gui.agents.transport.sample_rate import SampleRateValidator
from voicelab_gui.call.party import PartyContext

if TYPE_CHECKING:
    from voicelab_gui.audio.frames import Samples

_STATUS_OF_CODE = {3000: 401, 4001: 401, 4003: 403, 4401: 401, 4403: 403, 1013: 429, 4429: 429}
_TOO_BIG = 1009


def to_websocket_url(web_address: str) -> str:
    return f"ws{web_address.removeprefix('http')}"


class WebSocketParty(StreamingParty[AgentT]):
    MESSAGE_DESCRIPTION: ClassVar[str]
    """Ends "The agent sent something that is not…"."""
    CLOSES_TO_HANG_UP: ClassVar[bool] = True
    HANG_UP_MESSAGE: ClassVar[dict[str, Any] | None] = None
    _socket: "ClientConnection"

    async def open(self, url: str, headers: Mapping[str, str] | None = None) -> None:
        import websockets

        class Direct(websockets.connect):
            def process_redirect(self, exc: Exception) -> Exception:
                return exc  # A key would go with it.

        self.peer_name = faults.parse_host(url)
        try:
            self._socket = await Direct(
                url,
                additional_headers=headers,
                max_size=faults.MAX_MESSAGE_BYTES,
                compression=None,
                open_timeout=None,
                close_timeout=1,
            )
        except websockets.InvalidStatus as error:
            body = bytes(error.response.body or b"").decode(errors="replace")
            answer, where = error.response, f"The socket at {self.peer_name}"
            headers = {name.lower(): value for name, value in answer.headers.raw_items()}
            raise faults.http_status_error(where, answer.status_code, body, headers) from error
        except websockets.InvalidURI as error:
            raise CallFaultError("The server gave no WebSocket address.", "malformed") from error
        except (OSError, websockets.WebSocketException) as error:
            raise faults.unreachable_error(self.peer_name, error) from error
        self.add_cleanup("close the socket", self._socket.close)
        self.add_cleanup("hang up", self.send_hang_up)

    async def send_hang_up(self) -> None:
        if self.HANG_UP_MESSAGE:
            await self.send(self.HANG_UP_MESSAGE)

    async def send(self, message: bytes | Mapping[str, Any]) -> None:
        from websockets.exceptions import ConnectionClosed

        with suppress(ConnectionClosed):  # The receiving side says what that means.
            await self._socket.send(message if isinstance(message, bytes) else json.dumps(message))

    async def receive(self) -> None:
        from websockets.exceptions import ConnectionClosed

        try:
            message = await self._socket.recv()
        except ConnectionClosed as closure:
            self._closed(closure)
            return
        with faults.catch_malformed(self.MESSAGE_DESCRIPTION, message):
            if isinstance(message, bytes):
                await self.handle_bytes(message)
            else:
                await self.handle_event(json.loads(message))

    @abstractmethod
    async def handle_event(self, event: Any) -> None: ...

    async def handle_bytes(self, message: bytes) -> None:
        await self.handle_event(json.loads(message))

    def _closed(self, closure: "ConnectionClosed") -> None:
        from websockets import ConnectionClosedOK

        theirs, ours = closure.rcvd, closure.sent
        if ours and ours.code == _TOO_BIG and not closure.rcvd_then_sent:
            raise faults.too_large_error(self.peer_name)
        # A server that is going down has not hung up.
        is_meant = isinstance(closure, ConnectionClosedOK) and theirs and theirs.code != 1001
        if not (is_meant and self.CLOSES_TO_HANG_UP):
            if theirs:
                status = _STATUS_OF_CODE.get(theirs.code)
                if (
                    refusal := faults.refusal_error(self.peer_name, status, theirs.reason)
                ).cause != "rejected":
                    raise refusal
            raise faults.dropped_error(self.peer_name, theirs or "it was not closed properly")
        self.hang_up()


class PcmSocketParty(WebSocketParty[AgentT]):
    def __init__(
        self, seat: PartyContext, agent: AgentT, rate_out: int, rate_in: int, fix: str = ""
    ) -> None:
        from voicelab_gui.audio.codecs import PcmCodec

        super().__init__(seat, agent)
        self._codec, self._checked = PcmCodec(rate_out, rate_in), SampleRateValidator(rate_in, fix)

    async def send_sound(self, frame: "Samples") -> None:
        await self.send(self._codec.encode(frame))

    async def handle_bytes(self, message: bytes) -> None:
        self.play(self._codec.decode(self._checked(message, self.log.clock.now())))
