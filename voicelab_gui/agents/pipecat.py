"""A Pipecat bot under its development runner, or on a socket of its own."""

from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import quote, urlsplit

from pydantic import Field

from voicelab_gui.agents.link import faults
from voicelab_gui.agents.link.media_stream import MediaStream
from voicelab_gui.agents.link.pipecat_socket import OnPipecatSocket
from voicelab_gui.agents.link.pipecat_webrtc import OnPipecatWebRtc
from voicelab_gui.agents.link.remote import Remote
from voicelab_gui.agents.link.rtvi import RtviSettings
from voicelab_gui.call.party import Party, Seat
from voicelab_gui.config.base import ADVANCED, Finding
from voicelab_gui.config.kinds import Extra
from voicelab_gui.config.placeholders import filled, filled_address, filled_text
from voicelab_gui.config.remote import AnyAddress, Headers, RemoteAgent

_ITSELF = ("localhost", "127.0.0.1", "0.0.0.0", "::1", "::")


class PipecatAgent(RemoteAgent, RtviSettings, title="Pipecat"):
    """A bot that is running under Pipecat's development runner, or behind a socket of its own."""

    SHOWS_TOOL_CALLS = True

    type: Literal["pipecat"]
    url: AnyAddress = Field(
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
    def is_direct(self) -> bool:
        return self.url.lower().startswith("ws")

    @property
    def route(self) -> str:
        return "websocket" if self.is_direct and self.transport == "webrtc" else self.transport

    def extras(self) -> list[Extra]:
        return [Extra("webrtc", "aiortc", "aiortc")] if self.route == "webrtc" else []

    def tools_seen(self, offered: list[str]) -> list[str] | None:
        is_hidden = self.route == "twilio" and not (self.report_from or self.posts_reports)
        return [] if is_hidden else None

    def how_to_show_tool_calls(self) -> str:
        return 'Use the "webrtc" or "websocket" transport, which carry them, or "report_from".'

    def review(self) -> Iterator[Finding]:
        yield from super().review()
        if self.body and self.route == "websocket":
            message = "Pipecat gives a bot no body over this transport."
            yield Finding(("body",), message, "Use another, or a header.", "warning")

    def gives_words(self) -> bool:
        return self.route != "twilio"

    def party(self, seat: Seat) -> Party:
        if self.route == "websocket":
            return _OverSocket(seat, self, self.sample_rate)
        return _OverWebRtc(seat, self) if self.route == "webrtc" else _OverTwilio(seat, self)


class _Started(Remote[PipecatAgent]):
    @property
    def _runner(self) -> str:
        """People paste the address of the runner's own page."""
        url = filled_address(self.agent.url, self.values).rstrip("/")
        return url.removesuffix("/client").removesuffix("/start")

    async def _start(self) -> Any:
        agent, self.where = self.agent, faults.host_of(self.agent.url)
        request = {"transport": agent.route, "body": filled(agent.body, self.values)}
        return await self.web.json(
            "POST", f"{self._runner}/start", self.headers(agent.headers), request
        )

    async def _socket_and_headers(self) -> tuple[str, dict[str, str]]:
        headers = self.headers(self.agent.headers)
        if self.agent.is_direct:
            return filled_address(self.agent.url, self.values), headers
        started = await self._start()
        with faults.reading("the address of a socket"):
            given, runner = urlsplit(started["wsUrl"]), urlsplit(self._runner)
            # The runner names the address that it listens on, and says wss for all but localhost.
            if given.hostname in (*_ITSELF, runner.hostname):
                given = given._replace(scheme=f"ws{runner.scheme[4:]}", netloc=runner.netloc)
            else:
                headers = {}
            if token := started.get("token"):
                headers["Authorization"] = f"Bearer {token}"
            return given.geturl(), headers


class _OverSocket(OnPipecatSocket[PipecatAgent], _Started):
    async def start_bot(self) -> tuple[str, dict[str, str]]:
        return await self._socket_and_headers()


class _OverTwilio(MediaStream[PipecatAgent], _Started):
    async def find_stream(self) -> tuple[str, dict[str, str]]:
        for name, value in self.agent.body.items():
            self.parameters[name] = filled_text(str(value), self.values)
        return await self._socket_and_headers()


class _OverWebRtc(OnPipecatWebRtc[PipecatAgent], _Started):
    async def start_bot(self) -> tuple[str, dict[str, str], list[dict[str, Any]]]:
        started = await self._start()
        with faults.reading("a Pipecat session"):
            url = f"{self._runner}/sessions/{quote(started['sessionId'], safe='')}/api/offer"
            servers = (started.get("iceConfig") or {}).get("iceServers") or []
        return url, self.headers(self.agent.headers), servers
