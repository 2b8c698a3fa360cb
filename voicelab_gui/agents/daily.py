"""An agent that joins a Daily room when its own server is asked."""

from typing import Any, Literal

from pydantic import Field

from voicelab_gui.agents.transport.daily_room import DAILY_API_BASE, DailyRoomParty
from voicelab_gui.agents.transport.rtvi import RtviSettings
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.config.models.base import ADVANCED
from voicelab_gui.config.models.kind_bases import InstallExtra
from voicelab_gui.config.models.placeholders import fill_placeholders, fill_url_placeholders
from voicelab_gui.config.models.providers import KeyVariable
from voicelab_gui.config.models.remote_agent import (
    Headers,
    HttpEndpointUrl,
    PlatformAgent,
    make_key_variable_field,
)


class DailyAgent(PlatformAgent, RtviSettings, title="Daily room"):
    """Each call makes a room, asks your server to send the agent there, and deletes the room."""

    DEFAULT_BASE_URL = DAILY_API_BASE
    SHOWS_TOOL_CALLS = True
    PLACEHOLDERS = ("room_url", "token")

    type: Literal["daily"]
    start_url: HttpEndpointUrl = Field(title="Start at", description="The request is posted here.")
    body: dict[str, Any] = Field(
        {"room_url": "{{room_url}}", "token": "{{token}}"},
        title="Request",
        description="{{room_url}} and {{token}} let the agent in.",
    )
    headers: Headers = Field({}, json_schema_extra=ADVANCED)
    api_key_env: KeyVariable = make_key_variable_field("DAILY_API_KEY")

    def can_join_room(self) -> bool:
        return True

    def required_extras(self) -> list[InstallExtra]:
        return [InstallExtra("daily", "daily", "daily-python")]

    def party(self, context: PartyContext) -> Party:
        return _Guest(context, self)


class _Guest(DailyRoomParty[DailyAgent]):
    async def join_and_start_bot(self) -> None:
        agent = self.agent
        await self.create_and_join_room(
            agent.base_url, next(iter(agent.provider_key_variables()), None)
        )
        url, body = (
            fill_url_placeholders(agent.start_url, self.placeholder_values),
            fill_placeholders(agent.body, self.placeholder_values),
        )
        async with self.http.request("POST", url, self.fill_headers(agent.headers), json=body):
            pass
