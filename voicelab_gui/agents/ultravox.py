"""An agent on Ultravox: a prompt of ours, or one that is set up there."""

from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import quote

from pydantic import Field

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.websocket_party import PcmSocketParty
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.call.tools import format_tool_result
from voicelab_gui.config.models.base import ADVANCED, LONG_TEXT, FieldProblem
from voicelab_gui.config.models.placeholders import fill_placeholders
from voicelab_gui.config.models.providers import KeyVariable
from voicelab_gui.config.models.remote_agent import HostedAgent, make_key_variable_field
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.config.tools.parameter_schema import normalize_schema
from voicelab_gui.core.events import Usage

_RATE = 16_000


class UltravoxAgent(HostedAgent, title="Ultravox"):
    """A prompt and tools on Ultravox, or an agent that you have set up there."""

    DEFAULT_BASE_URL = "https://api.ultravox.ai/api"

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
    api_key_env: KeyVariable = make_key_variable_field("ULTRAVOX_API_KEY")

    @property
    def has_prompt(self) -> bool:
        return not self.agent_id

    def observable_tools(self, offered: list[str]) -> list[str] | None:
        return offered if self.agent_id and not (self.report_from or self.posts_reports) else None

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from super().find_problems()
        if bool(self.prompt.strip()) == bool(self.agent_id):
            yield FieldProblem(
                ("prompt",), "It needs a prompt or an agent ID.", "Give one of the two."
            )

    def tool_visibility_advice(self) -> str:
        return 'Give the scenario each client tool. For a server tool, set "report_from".'

    def party(self, context: PartyContext) -> Party:
        return _Call(context, self, _RATE, _RATE)


class _Call(PcmSocketParty[UltravoxAgent]):
    MESSAGE_DESCRIPTION = "an Ultravox message"
    HANG_UP_MESSAGE = {"type": "hang_up"}  # noqa: RUF012
    _said = ""

    async def connect(self) -> None:
        agent = self.agent
        owner = f"/agents/{quote(agent.agent_id, safe='')}" if agent.agent_id else ""
        headers = self.build_auth_header("X-API-Key", "")
        call = await self.http.request_json(
            "POST", f"{agent.base_url}{owner}/calls", headers, self._request()
        )
        with faults.catch_malformed("an Ultravox call"):
            url = call["joinUrl"]
        self.log.create_meter(self.speaker, self.speaker).on_usage(
            Usage(role=self.speaker, model="ultravox")
        )
        await self.open(url)

    def _request(self) -> dict[str, Any]:
        agent, scenario = self.agent, self.context.plan.scenario
        request: dict[str, Any] = {
            "medium": {"serverWebSocket": {"inputSampleRate": _RATE, "outputSampleRate": _RATE}},
            "maxDuration": f"{round(scenario.time_limit_s) + 30}s",
            "firstSpeakerSettings": {
                "agent" if scenario.first_speaker == self.speaker else "user": {}
            },
        }
        if agent.agent_id:
            return request | {
                "templateContext": fill_placeholders(
                    agent.template_context, self.placeholder_values
                )
            }
        chosen = {"model": agent.model, "voice": agent.voice}
        tools = [_client_tool(tool) for tool in self.context.plan.tools]
        request |= {"systemPrompt": self.build_system_prompt(), "selectedTools": tools}
        return request | {name: value for name, value in chosen.items() if value}

    async def handle_event(self, event: Any) -> None:
        match event["type"]:
            case "playback_clear_buffer":
                self.clear()
            case "transcript" if event["role"] == "agent":
                # It comes in deltas, or whole so far, and whole again at its end.
                whole = event.get("text") or self._said + (event.get("delta") or "")
                new = whole.removeprefix(self._said) if whole.startswith(self._said) else ""
                self.report_spoken_text(new + " " * bool(event.get("final")))
                self._said = "" if event.get("final") else whole
            case "transcript":
                if event.get("final"):
                    self.report_heard_text((event.get("text") or "") + " ")
            case "client_tool_invocation":
                answer = {"type": "client_tool_result", "invocationId": event["invocationId"]}
                self.use_tool(
                    event["toolName"],
                    event.get("parameters") or {},
                    lambda result: self.send(answer | {"result": format_tool_result(result)}),
                )
            case kind:
                self.log_unhandled_event(kind, event)


def _client_tool(tool: Tool) -> dict[str, Any]:
    schema = normalize_schema(tool.parameters)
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
