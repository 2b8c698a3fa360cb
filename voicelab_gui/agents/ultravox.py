"""An agent on Ultravox: a prompt of ours, or one that is set up there."""

from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import quote

from pydantic import Field

from voicelab_gui.agents.link import faults
from voicelab_gui.agents.link.raw import OnPcmSocket
from voicelab_gui.call.party import Party, Seat
from voicelab_gui.call.tools import result_text
from voicelab_gui.config.base import ADVANCED, LONG_TEXT, Finding
from voicelab_gui.config.hosted import HostedAgent
from voicelab_gui.config.models import KeyVariable
from voicelab_gui.config.placeholders import filled
from voicelab_gui.config.remote import key_field
from voicelab_gui.config.tool import Tool
from voicelab_gui.config.tool_schema import standardised
from voicelab_gui.core.events import Usage

_RATE = 16_000


class UltravoxAgent(HostedAgent, title="Ultravox"):
    """A prompt and tools on Ultravox, or an agent that you have set up there."""

    USUAL_BASE = "https://api.ultravox.ai/api"

    type: Literal["ultravox"]
    prompt: str = Field(
        "",
        title="Prompt",
        description="The agent's instructions.",
        json_schema_extra=LONG_TEXT | {"x-order": -1},
    )
    agent_id: str = Field("", title="Or agent ID", description="Of one that is set up there.")
    model: str = Field("", title="Model", description="Empty leaves it to Ultravox.")
    template_context: dict[str, Any] = Field(
        {},
        title="Template context",
        description="For the variables of an agent that is set up there.",
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = key_field("ULTRAVOX_API_KEY")

    @property
    def has_prompt(self) -> bool:
        return not self.agent_id

    def tools_seen(self, offered: list[str]) -> list[str] | None:
        return offered if self.agent_id and not (self.report_from or self.posts_reports) else None

    def review(self) -> Iterator[Finding]:
        yield from super().review()
        if bool(self.prompt.strip()) == bool(self.agent_id):
            yield Finding(("prompt",), "It needs a prompt or an agent ID.", "Give one of the two.")

    def how_to_show_tool_calls(self) -> str:
        return 'Give the scenario each client tool. For a server tool, set "report_from".'

    def party(self, seat: Seat) -> Party:
        return _Call(seat, self, _RATE, _RATE)


class _Call(OnPcmSocket[UltravoxAgent]):
    PROTOCOL = "an Ultravox message"
    FAREWELL = {"type": "hang_up"}  # noqa: RUF012
    _said = ""

    async def connect(self) -> None:
        agent = self.agent
        owner = f"/agents/{quote(agent.agent_id, safe='')}" if agent.agent_id else ""
        headers = self.key_header("X-API-Key", "")
        call = await self.web.json("POST", f"{agent.base}{owner}/calls", headers, self._request())
        with faults.reading("an Ultravox call"):
            url = call["joinUrl"]
        self.log.meter(self.me, self.me).used(Usage(role=self.me, model="ultravox"))
        await self.open(url)

    def _request(self) -> dict[str, Any]:
        agent, scenario = self.agent, self.seat.plan.scenario
        request: dict[str, Any] = {
            "medium": {"serverWebSocket": {"inputSampleRate": _RATE, "outputSampleRate": _RATE}},
            "maxDuration": f"{round(scenario.time_limit_s) + 30}s",
            "firstSpeakerSettings": {"agent" if scenario.first_speaker == self.me else "user": {}},
        }
        if agent.agent_id:
            return request | {"templateContext": filled(agent.template_context, self.values)}
        chosen = {"model": agent.model, "voice": agent.voice}
        tools = [_client_tool(tool) for tool in self.seat.plan.tools]
        request |= {"systemPrompt": self.instructions(), "selectedTools": tools}
        return request | {name: value for name, value in chosen.items() if value}

    async def take(self, event: Any) -> None:
        match event["type"]:
            case "playback_clear_buffer":
                self.clear()
            case "transcript" if event["role"] == "agent":
                # It comes in deltas, or whole so far, and whole again at its end.
                whole = event.get("text") or self._said + (event.get("delta") or "")
                new = whole.removeprefix(self._said) if whole.startswith(self._said) else ""
                self.said(new + " " * bool(event.get("final")))
                self._said = "" if event.get("final") else whole
            case "transcript":
                if event.get("final"):
                    self.heard((event.get("text") or "") + " ")
            case "client_tool_invocation":
                answer = {"type": "client_tool_result", "invocationId": event["invocationId"]}
                self.use_tool(
                    event["toolName"],
                    event.get("parameters") or {},
                    lambda result: self.send(answer | {"result": result_text(result)}),
                )
            case kind:
                self.pass_over(kind, event)


def _client_tool(tool: Tool) -> dict[str, Any]:
    schema = standardised(tool.parameters)
    parameters = [
        {
            "name": name,
            "location": "PARAMETER_LOCATION_BODY",
            "schema": each,
            "required": name in schema.get("required", ()),
        }
        for name, each in schema.get("properties", {}).items()
    ]
    definition = {"modelToolName": tool.name, "description": tool.description, "client": {}}
    return {"temporaryTool": definition | {"dynamicParameters": parameters}}
