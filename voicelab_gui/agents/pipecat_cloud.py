"""An agent that is deployed on Pipecat Cloud."""

from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import quote, urlencode

from pydantic import Field

from voicelab_gui.agents.link import faults
from voicelab_gui.agents.link.daily_room import DAILY, InDailyRoom
from voicelab_gui.agents.link.pipecat_socket import OnPipecatSocket
from voicelab_gui.agents.link.remote import Remote
from voicelab_gui.agents.link.rtvi import RtviSettings
from voicelab_gui.call.party import Party, Seat
from voicelab_gui.config.base import ADVANCED, Finding, Text
from voicelab_gui.config.kinds import Extra
from voicelab_gui.config.models import KeyVariable, WebAddress
from voicelab_gui.config.placeholders import filled
from voicelab_gui.config.remote import PlatformAgent, key_field


class PipecatCloudAgent(PlatformAgent, RtviSettings, title="Pipecat Cloud"):
    """A deployed agent. Each call starts a session, and joins its Daily room or its socket."""

    USUAL_BASE = "https://api.pipecat.daily.co/v1"
    SHOWS_TOOL_CALLS = True
    PLACEHOLDERS = ("room_url", "token")

    type: Literal["pipecat-cloud"]
    agent_name: Text = Field(title="Agent", description="Its name on Pipecat Cloud.")
    transport: Literal["daily", "websocket"] = Field(
        "daily", title="Transport", description="The agent must have it."
    )
    body: dict[str, Any] = Field(
        {},
        title="Body",
        description="Given to the agent. With {{room_url}} and {{token}}, we make the room.",
    )
    api_key_env: KeyVariable = key_field("PIPECAT_CLOUD_API_KEY", "Public key variable")
    daily_key_env: KeyVariable = key_field(
        "DAILY_API_KEY", "Daily key variable", "For making rooms."
    )
    daily_api_base: WebAddress = Field(
        None,
        title="Daily's address",
        description="Empty means Daily's own.",
        json_schema_extra=ADVANCED,
    )

    def takes_room(self) -> bool:
        return any(name == "room_url" for _, name in self.placeholders())

    @property
    def daily_key(self) -> str | None:
        is_unasked = self.daily_api_base and "daily_key_env" not in self.model_fields_set
        return self.daily_key_env if self.takes_room() and not is_unasked else None

    def key_variables(self) -> list[str]:
        return [*super().key_variables(), *filter(None, [self.daily_key])]

    def extras(self) -> list[Extra]:
        return [Extra("daily", "daily", "daily-python")] if self.transport == "daily" else []

    def review(self) -> Iterator[Finding]:
        yield from super().review()
        if self.takes_room() and self.transport != "daily":
            yield Finding(("transport",), "The body asks for a room.", 'Set this to "daily".')

    def party(self, seat: Seat) -> Party:
        return _InRoom(seat, self) if self.transport == "daily" else _OnSocket(seat, self, 16_000)


class _Session(Remote[PipecatCloudAgent]):
    async def _start(self, **request: Any) -> Any:
        agent = self.agent
        url = f"{agent.base}/public/{quote(agent.agent_name, safe='')}/start"
        request["body"] = filled(agent.body, self.values)
        return await self.web.json("POST", url, self.key_header(), request)


class _InRoom(InDailyRoom[PipecatCloudAgent], _Session):
    async def enter(self) -> None:
        agent = self.agent
        if agent.takes_room():
            await self.join_own_room((agent.daily_api_base or DAILY).rstrip("/"), agent.daily_key)
            await self._start(createDailyRoom=False)
            return
        started = await self._start(createDailyRoom=True, dailyRoomProperties=self.expiry)
        with faults.reading("a Daily room"):
            url, token = started["dailyRoom"], started.get("dailyToken")
        await self.join(url, token)


class _OnSocket(OnPipecatSocket[PipecatCloudAgent], _Session):
    async def start_bot(self) -> tuple[str, dict[str, str]]:
        started = await self._start(transport="websocket")
        with faults.reading("the address of a socket"):
            url, token = started["wsUrl"], started.get("token")
            if body := started.get("body"):
                url += ("&" if "?" in url else "?") + urlencode({"body": body})
        return url, {"Authorization": f"Bearer {token}"} if token else {}
