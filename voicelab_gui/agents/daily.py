"""The connector for an agent that joins a room on Daily, a WebRTC calling service."""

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
    """An agent that takes calls in a room on Daily, a WebRTC calling service.

    For each call, Voice Lab creates a room and sends a request that tells your agent to join it.
    The room is deleted afterwards.
    """

    DEFAULT_BASE_URL = DAILY_API_BASE
    SHOWS_TOOL_CALLS = True
    PLACEHOLDERS = ("room_url", "token")

    type: Literal["daily"]
    start_url: HttpEndpointUrl = Field(
        title="Start address",
        description="The URL on your server that starts the agent. "
        "It receives a POST request at the start of each call.",
    )
    body: dict[str, Any] = Field(
        {"room_url": "{{room_url}}", "token": "{{token}}"},
        title="Request body",
        description="The JSON to send to your server. {{room_url}} and {{token}} are replaced with "
        "the values that the agent needs to join the room.",
    )
    headers: Headers = Field({}, json_schema_extra=ADVANCED)
    api_key_env: KeyVariable = make_key_variable_field("DAILY_API_KEY")

    def can_join_room(self) -> bool:
        return True

    def required_extras(self) -> list[InstallExtra]:
        return [InstallExtra("daily", "daily", "daily-python")]

    def party(self, context: PartyContext) -> Party:
        return _DailyParty(context, self)


class _DailyParty(DailyRoomParty[DailyAgent]):
    """Creates a Daily room for one call, and asks the user's server to make the agent join it."""

    async def join_and_start_bot(self) -> None:
        agent = self.agent
        key_variable = next(iter(agent.provider_key_variables()), None)
        await self.create_and_join_room(agent.base_url, key_variable)
        url = fill_url_placeholders(agent.start_url, self.placeholder_values)
        body = fill_placeholders(agent.body, self.placeholder_values)
        async with self.http.request("POST", url, self.fill_headers(agent.headers), json=body):
            pass
