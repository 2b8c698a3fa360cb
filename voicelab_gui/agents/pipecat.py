"""The connector for a bot built with Pipecat, an open-source voice agent framework.

The bot runs on its own, or under Pipecat's development runner, a server that starts bots.
"""

from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import quote, urlsplit

from pydantic import Field

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.pipecat_socket import PipecatSocketParty
from voicelab_gui.agents.transport.pipecat_webrtc import PipecatWebRtcParty
from voicelab_gui.agents.transport.remote_party import RemoteParty
from voicelab_gui.agents.transport.rtvi import RtviSettings
from voicelab_gui.agents.transport.twilio_media_stream import MediaStreamParty
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.config.models.base import ADVANCED, FieldProblem
from voicelab_gui.config.models.kind_bases import InstallExtra
from voicelab_gui.config.models.placeholders import (
    fill_placeholders,
    fill_text_placeholders,
    fill_url_placeholders,
)
from voicelab_gui.config.models.remote_agent import Headers, HttpOrWebSocketUrl, RemoteAgent

_LOCAL_HOSTS = ("localhost", "127.0.0.1", "0.0.0.0", "::1", "::")


class PipecatAgent(RemoteAgent, RtviSettings, title="Pipecat"):
    """A Pipecat bot, reached through Pipecat's development runner or the bot's own WebSocket."""

    SHOWS_TOOL_CALLS = True

    type: Literal["pipecat"]
    url: HttpOrWebSocketUrl = Field(
        "http://localhost:7860",
        title="Address",
        description="The URL of Pipecat's development runner, or a ws:// URL to connect directly "
        "to the bot's WebSocket.",
    )
    transport: Literal["webrtc", "websocket", "twilio"] = Field(
        "webrtc",
        title="Transport",
        description="How to connect to the bot. Choose a transport that the bot supports.",
    )
    body: dict[str, Any] = Field(
        {},
        title="Start data",
        description="JSON that the bot receives as its body when it starts. "
        "With the twilio transport, it is sent as custom parameters.",
        json_schema_extra=ADVANCED,
    )
    headers: Headers = Field({}, json_schema_extra=ADVANCED)
    sample_rate: int = Field(
        16_000,
        ge=8000,
        le=48_000,
        title="Sample rate (Hz)",
        description="The sample rate of the audio sent to the bot over the websocket transport. "
        "It must match the bot's audio_in_sample_rate.",
        json_schema_extra=ADVANCED,
    )

    @property
    def is_socket_url(self) -> bool:
        return self.url.lower().startswith("ws")

    @property
    def effective_transport(self) -> str:
        """How to connect to the bot: the `transport` setting, corrected to suit the address.

        If the address is a WebSocket URL, the default of "webrtc" becomes "websocket".
        """
        return "websocket" if self.is_socket_url and self.transport == "webrtc" else self.transport

    def required_extras(self) -> list[InstallExtra]:
        if self.effective_transport == "webrtc":
            return [InstallExtra("webrtc", "aiortc", "aiortc")]
        return []

    def observable_tools(self, offered: list[str]) -> list[str] | None:
        is_hidden = self.effective_transport == "twilio" and not (
            self.report_from or self.posts_reports
        )
        return [] if is_hidden else None

    def tool_visibility_advice(self) -> str:
        return (
            'Use the "webrtc" or "websocket" transport, which report tool calls, '
            'or set the agent\'s "report_from".'
        )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from super().find_problems()
        if self.body and self.effective_transport == "websocket":
            message = 'Pipecat does not pass "body" to a bot over the "websocket" transport.'
            fix = "Use another transport, or send the data in a header."
            yield FieldProblem(("body",), message, fix, "warning")

    def provides_text(self) -> bool:
        return self.effective_transport != "twilio"

    def party(self, context: PartyContext) -> Party:
        if self.effective_transport == "websocket":
            return _SocketParty(context, self, self.sample_rate)
        if self.effective_transport == "webrtc":
            return _WebRtcParty(context, self)
        return _TwilioParty(context, self)


class _RunnerParty(RemoteParty[PipecatAgent]):
    """The base class for connectors that start a bot through Pipecat's development server.

    Pipecat is a voice agent framework, and it calls that server the "runner".
    """

    @property
    def _runner_url(self) -> str:
        """The base URL of the server that starts the bot, without a final "/client" or "/start".

        Users often paste the address with one of those endings.
        """
        url = fill_url_placeholders(self.agent.url, self.placeholder_values).rstrip("/")
        return url.removesuffix("/client").removesuffix("/start")

    async def _start_session(self) -> Any:
        """Ask Pipecat's development server to start a bot, and return its JSON response."""
        agent = self.agent
        self.peer_name = faults.parse_host(agent.url)
        request = {
            "transport": agent.effective_transport,
            "body": fill_placeholders(agent.body, self.placeholder_values),
        }
        return await self.http.request_json(
            "POST", f"{self._runner_url}/start", self.fill_headers(agent.headers), request
        )

    async def _find_socket(self) -> tuple[str, dict[str, str]]:
        """Return the URL and HTTP headers with which to open the bot's WebSocket.

        If the bot runs under Pipecat's development server, that server is first asked to start it.
        """
        headers = self.fill_headers(self.agent.headers)
        if self.agent.is_socket_url:
            return fill_url_placeholders(self.agent.url, self.placeholder_values), headers
        started = await self._start_session()
        with faults.catch_malformed("a WebSocket address"):
            socket_url = urlsplit(started["wsUrl"])
            runner = urlsplit(self._runner_url)
            # The runner returns the address that it listens on, such as 0.0.0.0, and uses wss://
            # for any host but localhost. Use the address at which it was actually reached.
            if socket_url.hostname in (*_LOCAL_HOSTS, runner.hostname):
                socket_url = socket_url._replace(
                    scheme=f"ws{runner.scheme[4:]}", netloc=runner.netloc
                )
            else:
                headers = {}  # The headers may hold a key, so they do not go to another host.
            if token := started.get("token"):
                headers["Authorization"] = f"Bearer {token}"
            return socket_url.geturl(), headers


class _SocketParty(PipecatSocketParty[PipecatAgent], _RunnerParty):
    """Calls a Pipecat bot over its WebSocket transport."""

    async def start_bot(self) -> tuple[str, dict[str, str]]:
        return await self._find_socket()


class _TwilioParty(MediaStreamParty[PipecatAgent], _RunnerParty):
    """Calls a Pipecat bot over its Twilio transport."""

    async def find_stream(self) -> tuple[str, dict[str, str]]:
        for name, value in self.agent.body.items():
            self.parameters[name] = fill_text_placeholders(str(value), self.placeholder_values)
        return await self._find_socket()


class _WebRtcParty(PipecatWebRtcParty[PipecatAgent], _RunnerParty):
    """Calls a Pipecat bot over its WebRTC transport."""

    async def start_bot(self) -> tuple[str, dict[str, str], list[dict[str, Any]]]:
        started = await self._start_session()
        with faults.catch_malformed("a Pipecat session"):
            url = f"{self._runner_url}/sessions/{quote(started['sessionId'], safe='')}/api/offer"
            servers = (started.get("iceConfig") or {}).get("iceServers") or []
        return url, self.fill_headers(self.agent.headers), servers
