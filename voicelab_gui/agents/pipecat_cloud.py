"""An agent that is deployed on Pipecat Cloud."""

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
    """A deployed agent. Each call starts a session, and joins its Daily room or its socket."""

    DEFAULT_BASE_URL = "https://api.pipecat.daily.co/v1"
    SHOWS_TOOL_CALLS = True
    PLACEHOLDERS = ("room_url", "token")

    type: Literal["pipecat-cloud"]
    agent_name: NonBlankText = Field(title="Agent", description="Its name on Pipecat Cloud.")
    transport: Literal["daily", "websocket"] = Field(
        "daily", title="Transport", description="The agent must have it."
    )
    body: dict[str, Any] = Field(
        {},
        title="Body",
        description="Given to the agent. With {{room_url}} and {{token}}, we make the room.",
    )
    api_key_env: KeyVariable = make_key_variable_field(
        "PIPECAT_CLOUD_API_KEY", "Public key variable"
    )
    daily_key_env: KeyVariable = make_key_variable_field(
        "DAILY_API_KEY", "Daily key variable", "For making rooms."
    )
    daily_api_base: OptionalHttpUrl = Field(
        None,
        title="Daily's address",
        description="Empty means Daily's own.",
        json_schema_extra=ADVANCED,
    )

    def can_join_room(self) -> bool:
        return any(name == "room_url" for _, name in self.placeholders())

    @property
    def daily_key_variable(self) -> str | None:
        is_unasked = self.daily_api_base and "daily_key_env" not in self.model_fields_set
        return self.daily_key_env if self.can_join_room() and not is_unasked else None

    def required_key_variables(self) -> list[str]:
        return [*super().required_key_variables(), *filter(None, [self.daily_key_variable])]

    def required_extras(self) -> list[InstallExtra]:
        return [InstallExtra("daily", "daily", "daily-python")] if self.transport == "daily" else []

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from super().find_problems()
        if self.can_join_room() and self.transport != "daily":
            yield FieldProblem(("transport",), "The body asks for a room.", 'Set this to "daily".')

    def party(self, context: PartyContext) -> Party:
        return (
            _InRoom(context, self)
            if self.transport == "daily"
            else _OnSocket(context, self, 16_000)
        )


class _Session(RemoteParty[PipecatCloudAgent]):
    async def _start(self, **request: Any) -> Any:
        agent = self.agent
        url = f"{agent.base_url}/public/{quote(agent.agent_name, safe='')}/start"
        request["body"] = fill_placeholders(agent.body, self.placeholder_values)
        return await self.http.request_json("POST", url, self.build_auth_header(), request)


class _InRoom(DailyRoomParty[PipecatCloudAgent], _Session):
    async def join_and_start_bot(self) -> None:
        agent = self.agent
        if agent.can_join_room():
            await self.create_and_join_room(
                (agent.daily_api_base or DAILY_API_BASE).rstrip("/"), agent.daily_key_variable
            )
            await self._start(createDailyRoom=False)
            return
        started = await self._start(
            createDailyRoom=True, dailyRoomProperties=self.expiry_properties
        )
        with faults.catch_malformed("a Daily room"):
            url, token = started["dailyRoom"], started.get("dailyToken")
        await self.join(url, token)


class _OnSocket(PipecatSocketParty[PipecatCloudAgent], _Session):
    async def start_bot(self) -> tuple[str, dict[str, str]]:
        started = await self._start(transport="websocket")
        with faults.catch_malformed("the address of a socket"):
            url, token = started["wsUrl"], started.get("token")
            if body := started.get("body"):
                url += ("&" if "?" in url else "?") + urlencode({"body": body})
        return url, {"Authorization": f"Bearer {token}"} if token else {}
