"""An agent that joins a Daily room when its own server is asked."""

from typing import Any, Literal

from pydantic import Field

from voicelab_gui.agents.link.daily_room import DAILY, InDailyRoom
from voicelab_gui.agents.link.rtvi import RtviSettings
from voicelab_gui.call.party import Party, Seat
from voicelab_gui.config.base import ADVANCED
from voicelab_gui.config.kinds import Extra
from voicelab_gui.config.models import KeyVariable
from voicelab_gui.config.placeholders import filled, filled_address
from voicelab_gui.config.remote import Headers, HttpAddress, PlatformAgent, key_field


class DailyAgent(PlatformAgent, RtviSettings, title="Daily room"):
    """Each call makes a room, asks your server to send the agent there, and deletes the room."""

    USUAL_BASE = DAILY
    SHOWS_TOOL_CALLS = True
    PLACEHOLDERS = ("room_url", "token")

    type: Literal["daily"]
    start_url: HttpAddress = Field(title="Start at", description="The request is posted here.")
    body: dict[str, Any] = Field(
        {"room_url": "{{room_url}}", "token": "{{token}}"},
        title="Request",
        description="{{room_url}} and {{token}} let the agent in.",
    )
    headers: Headers = Field({}, json_schema_extra=ADVANCED)
    api_key_env: KeyVariable = key_field("DAILY_API_KEY")

    def takes_room(self) -> bool:
        return True

    def extras(self) -> list[Extra]:
        return [Extra("daily", "daily", "daily-python")]

    def party(self, seat: Seat) -> Party:
        return _Guest(seat, self)


class _Guest(InDailyRoom[DailyAgent]):
    async def enter(self) -> None:
        agent = self.agent
        await self.join_own_room(agent.base, next(iter(agent.own_keys()), None))
        url, body = filled_address(agent.start_url, self.values), filled(agent.body, self.values)
        async with self.web.request("POST", url, self.headers(agent.headers), json=body):
            pass
