"""A Pipecat bot under its development runner, or on a socket of its own."""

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

_ITSELF = ("localhost", "127.0.0.1", "0.0.0.0", "::1", "::")


class PipecatAgent(RemoteAgent, RtviSettings, title="Pipecat"):
    """A bot that is running under Pipecat's development runner, or behind a socket of its own."""

    SHOWS_TOOL_CALLS = True

    type: Literal["pipecat"]
    url: HttpOrWebSocketUrl = Field(
        "http://localhost:7860",
        title="Address",
        description="The runner's, or a ws:// one to go straight to the bot's socket.",
    )
    transport: Literal["webrtc", "websocket", "twilio"] = Field(
        "webrtc", title="Transport", description="One that the bot has."
    )
    body: dict[str, Any] = Field(
        {},
        title="Body",
        description="Given to the bot as it starts; over twilio, as custom parameters.",
        json_schema_extra=ADVANCED,
    )
    headers: Headers = Field({}, json_schema_extra=ADVANCED)
    sample_rate: int = Field(
        16_000,
        ge=8000,
        le=48_000,
        title="Sample rate (Hz)",
        description="What the bot listens at over a WebSocket: its audio_in_sample_rate.",
        json_schema_extra=ADVANCED,
    )

    @property
    def is_socket_url(self) -> bool:
        return self.url.lower().startswith("ws")

    @property
    def effective_transport(self) -> str:
        return "websocket" if self.is_socket_url and self.transport == "webrtc" else self.transport

    def required_extras(self) -> list[InstallExtra]:
        return (
            [InstallExtra("webrtc", "aiortc", "aiortc")]
            if self.effective_transport == "webrtc"
            else []
        )

    def observable_tools(self, offered: list[str]) -> list[str] | None:
        is_hidden = self.effective_transport == "twilio" and not (
            self.report_from or self.posts_reports
        )
        return [] if is_hidden else None

    def tool_visibility_advice(self) -> str:
        return 'Use the "webrtc" or "websocket" transport, which carry them, or "report_from".'

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from super().find_problems()
        if self.body and self.effective_transport == "websocket":
            message = "Pipecat gives a bot no body over this transport."
            yield FieldProblem(("body",), message, "Use another, or a header.", "warning")

    def provides_text(self) -> bool:
        return self.effective_transport != "twilio"

    def party(self, context: PartyContext) -> Party:
        if self.effective_transport == "websocket":
            return _OverSocket(context, self, self.sample_rate)
        return (
            _OverWebRtc(context, self)
            if self.effective_transport == "webrtc"
            else _OverTwilio(context, self)
        )


class _Started(RemoteParty[PipecatAgent]):
    @property
    def _runner(self) -> str:
        """People paste the address of the runner's own page."""
        url = fill_url_placeholders(self.agent.url, self.placeholder_values).rstrip("/")
        return url.removesuffix("/client").removesuffix("/start")

    async def _start(self) -> Any:
        agent, self.peer_name = self.agent, faults.parse_host(self.agent.url)
        request = {
            "transport": agent.effective_transport,
            "body": fill_placeholders(agent.body, self.placeholder_values),
        }
        return await self.http.request_json(
            "POST", f"{self._runner}/start", self.fill_headers(agent.headers), request
        )

    async def _socket_and_headers(self) -> tuple[str, dict[str, str]]:
        headers = self.fill_headers(self.agent.headers)
        if self.agent.is_socket_url:
            return fill_url_placeholders(self.agent.url, self.placeholder_values), headers
        started = await self._start()
        with faults.catch_malformed("the address of a socket"):
            given, runner = urlsplit(started["wsUrl"]), urlsplit(self._runner)
            # The runner names the address that it listens on, and says wss for all but localhost.
            if given.hostname in (*_ITSELF, runner.hostname):
                given = given._replace(scheme=f"ws{runner.scheme[4:]}", netloc=runner.netloc)
            else:
                headers = {}
            if token := started.get("token"):
                headers["Authorization"] = f"Bearer {token}"
            return given.geturl(), headers


class _OverSocket(PipecatSocketParty[PipecatAgent], _Started):
    async def start_bot(self) -> tuple[str, dict[str, str]]:
        return await self._socket_and_headers()


class _OverTwilio(MediaStreamParty[PipecatAgent], _Started):
    async def find_stream(self) -> tuple[str, dict[str, str]]:
        for name, value in self.agent.body.items():
            self.parameters[name] = fill_text_placeholders(str(value), self.placeholder_values)
        return await self._socket_and_headers()


class _OverWebRtc(PipecatWebRtcParty[PipecatAgent], _Started):
    async def start_bot(self) -> tuple[str, dict[str, str], list[dict[str, Any]]]:
        started = await self._start()
        with faults.catch_malformed("a Pipecat session"):
            url = f"{self._runner}/sessions/{quote(started['sessionId'], safe='')}/api/offer"
            servers = (started.get("iceConfig") or {}).get("iceServers") or []
        return url, self.fill_headers(self.agent.headers), servers
