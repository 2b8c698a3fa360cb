"""The connector for an agent that is deployed on Pipecat Cloud."""

from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import quote, urlencode

from pydantic import Field

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.daily_room import DAILY_API_BASE, DailyRoomParty
from voicelab_gui.agents.transport.pipecat_socket import PipecatSocketParty
from voicelab_gui.agents.transport.remote_party import RemoteParty
from voicelab_gui.agents.transport.rtvi import RtviSettings
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.config.models.base import ADVANCED, FieldProblem, NonBlankText
from voicelab_gui.config.models.kind_bases import InstallExtra
from voicelab_gui.config.models.placeholders import fill_placeholders
from voicelab_gui.config.models.providers import KeyVariable, OptionalHttpUrl
from voicelab_gui.config.models.remote_agent import PlatformAgent, make_key_variable_field


class PipecatCloudAgent(PlatformAgent, RtviSettings, title="Pipecat Cloud"):
    """An agent that is deployed on Pipecat Cloud. Each call starts a new session of the agent."""

    DEFAULT_BASE_URL = "https://api.pipecat.daily.co/v1"
    SHOWS_TOOL_CALLS = True
    PLACEHOLDERS = ("room_url", "token")

    type: Literal["pipecat-cloud"]
    agent_name: NonBlankText = Field(
        title="Agent name",
        description="The name under which the agent is deployed on Pipecat Cloud.",
    )
    transport: Literal["daily", "websocket"] = Field(
        "daily",
        title="Transport",
        description="How to connect to the agent: in a Daily room or over a WebSocket. "
        "The agent must support the transport.",
    )
    body: dict[str, Any] = Field(
        {},
        title="Start data",
        description="JSON that the agent receives as its body when it starts. If it contains "
        "{{room_url}} and {{token}}, Voice Lab creates the Daily room and fills them in.",
    )
    api_key_env: KeyVariable = make_key_variable_field(
        "PIPECAT_CLOUD_API_KEY", "Public key variable"
    )
    daily_key_env: KeyVariable = make_key_variable_field(
        "DAILY_API_KEY",
        "Daily key variable",
        "The name of the environment variable that holds your Daily API key. "
        "The key is needed only when Voice Lab creates the room.",
    )
    daily_api_base: OptionalHttpUrl = Field(
        None,
        title="Daily API address",
        description="The base URL of the Daily API that creates rooms. "
        "Leave empty to use Daily's public API.",
        json_schema_extra=ADVANCED,
    )

    def can_join_room(self) -> bool:
        return any(name == "room_url" for _, name in self.placeholders())

    @property
    def daily_key_variable(self) -> str | None:
        """The name of the environment variable that holds the key for Daily, a WebRTC service.

        The value is None if no key should be sent. If the user set a custom server
        (`daily_api_base`), the key is sent only if they also set `daily_key_env`. This stops the
        default key from leaking to another server.
        """
        withholds_key = self.daily_api_base and "daily_key_env" not in self.model_fields_set
        return self.daily_key_env if self.can_join_room() and not withholds_key else None

    def required_key_variables(self) -> list[str]:
        return [*super().required_key_variables(), *filter(None, [self.daily_key_variable])]

    def required_extras(self) -> list[InstallExtra]:
        return [InstallExtra("daily", "daily", "daily-python")] if self.transport == "daily" else []

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from super().find_problems()
        if self.can_join_room() and self.transport != "daily":
            message = '"body" contains {{room_url}}, but the chosen transport does not use a room.'
            yield FieldProblem(
                ("transport",),
                message,
                'Set the agent\'s "transport" to "daily", which connects through a Daily room.',
            )

    def party(self, context: PartyContext) -> Party:
        if self.transport == "daily":
            return _CloudRoomParty(context, self)
        return _CloudSocketParty(context, self, 16_000)


class _CloudParty(RemoteParty[PipecatCloudAgent]):
    """The base class for connectors that start an agent's session on Pipecat Cloud."""

    async def _start_session(self, **request: Any) -> Any:
        agent = self.agent
        url = f"{agent.base_url}/public/{quote(agent.agent_name, safe='')}/start"
        request["body"] = fill_placeholders(agent.body, self.placeholder_values)
        return await self.http.request_json("POST", url, self.build_auth_header(), request)


class _CloudRoomParty(DailyRoomParty[PipecatCloudAgent], _CloudParty):
    """Calls a Pipecat Cloud agent in a Daily room."""

    async def join_and_start_bot(self) -> None:
        agent = self.agent
        if agent.can_join_room():
            await self.create_and_join_room(
                (agent.daily_api_base or DAILY_API_BASE).rstrip("/"), agent.daily_key_variable
            )
            await self._start_session(createDailyRoom=False)
            return
        started = await self._start_session(
            createDailyRoom=True, dailyRoomProperties=self.expiry_properties
        )
        with faults.catch_malformed("a Daily room"):
            url, token = started["dailyRoom"], started.get("dailyToken")
        await self.join(url, token)


class _CloudSocketParty(PipecatSocketParty[PipecatCloudAgent], _CloudParty):
    """Calls a Pipecat Cloud agent over a WebSocket."""

    async def start_bot(self) -> tuple[str, dict[str, str]]:
        started = await self._start_session(transport="websocket")
        with faults.catch_malformed("a WebSocket address"):
            url, token = started["wsUrl"], started.get("token")
            if body := started.get("body"):
                url += ("&" if "?" in url else "?") + urlencode({"body": body})
        return url, {"Authorization": f"Bearer {token}"} if token else {}
