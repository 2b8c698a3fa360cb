"""The connector for Ultravox, a voice agent service that runs a prompt or a saved agent."""

from collections.abc import Iterator
from typing import Any, Literal
from urllib.parse import quote

from pydantic import Field

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.streaming_party import RESPONDING_STATES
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

_SAMPLE_RATE = 16_000


class UltravoxAgent(HostedAgent, title="Ultravox"):
    """Runs your prompt on Ultravox, or calls an agent that you have set up on Ultravox."""

    DEFAULT_BASE_URL = "https://api.ultravox.ai/api"

    type: Literal["ultravox"]
    prompt: str = Field(
        "",
        title="Prompt",
        description="The agent's system prompt. Leave empty if you set an agent ID.",
        json_schema_extra=LONG_TEXT | {"x-order": -1},
    )
    agent_id: str = Field(
        "",
        title="Agent ID",
        description="The ID of an agent that you have set up on Ultravox. Use it instead "
        "of a prompt.",
    )
    model: str = Field(
        "",
        title="Model",
        description="The name of the Ultravox model. Leave empty to use Ultravox's default.",
    )
    template_context: dict[str, Any] = Field(
        {},
        title="Template context",
        description="Values for the template variables of an agent that is set up on Ultravox. "
        "They are used only with an agent ID.",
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
                ("prompt",),
                "This Ultravox agent has both a prompt and an agent ID, or has neither.",
                "Either write a prompt, or give the ID of an agent that is saved on Ultravox.",
            )

    def tool_visibility_advice(self) -> str:
        return (
            "Add each of the agent's client tools (tools that Ultravox asks Voice Lab to run) to "
            'the scenario. For tools that run on a server, set the agent\'s "report_from" to a '
            "URL that lists the tool calls."
        )

    def party(self, context: PartyContext) -> Party:
        return _UltravoxParty(context, self, _SAMPLE_RATE, _SAMPLE_RATE)


class _UltravoxParty(PcmSocketParty[UltravoxAgent]):
    """Makes one WebSocket call to an agent on Ultravox, a hosted voice agent service."""

    MESSAGE_DESCRIPTION = "an Ultravox message"
    HANG_UP_MESSAGE = {"type": "hang_up"}  # noqa: RUF012
    _agent_text = ""
    """The transcript of the agent's current turn, as far as it has been reported."""

    async def connect(self) -> None:
        agent = self.agent
        agent_path = f"/agents/{quote(agent.agent_id, safe='')}" if agent.agent_id else ""
        headers = self.build_auth_header("X-API-Key", "")
        call = await self.http.request_json(
            "POST", f"{agent.base_url}{agent_path}/calls", headers, self._build_call_request()
        )
        with faults.catch_malformed("an Ultravox call"):
            url = call["joinUrl"]
        self.log.create_meter(self.speaker, self.speaker).on_usage(
            Usage(role=self.speaker, model="ultravox")
        )
        await self.open(url)

    def _build_call_request(self) -> dict[str, Any]:
        agent = self.agent
        scenario = self.context.plan.scenario
        request: dict[str, Any] = {
            "medium": {
                "serverWebSocket": {
                    "inputSampleRate": _SAMPLE_RATE,
                    "outputSampleRate": _SAMPLE_RATE,
                }
            },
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
        options = {"model": agent.model, "voice": agent.voice}
        tools = [_to_client_tool(tool) for tool in self.context.plan.tools]
        request |= {"systemPrompt": self.build_system_prompt(), "selectedTools": tools}
        return request | {name: value for name, value in options.items() if value}

    async def handle_event(self, event: Any) -> None:
        match event["type"]:
            case "playback_clear_buffer":
                self.clear()
            case "transcript" if event["role"] == "agent":
                # Each event has either a delta or the whole text so far. The final event repeats
                # the whole text.
                full_text = event.get("text") or self._agent_text + (event.get("delta") or "")
                is_continuation = full_text.startswith(self._agent_text)
                new_text = full_text.removeprefix(self._agent_text) if is_continuation else ""
                self.report_spoken_text(f"{new_text} " if event.get("final") else new_text)
                self._agent_text = "" if event.get("final") else full_text
            case "transcript":
                if event.get("final"):
                    self.report_heard_text((event.get("text") or "") + " ")
            case "state":
                self.report_state(is_responding=RESPONDING_STATES.get(event.get("state")))
            case "client_tool_invocation":
                answer = {"type": "client_tool_result", "invocationId": event["invocationId"]}
                self.use_tool(
                    event["toolName"],
                    event.get("parameters") or {},
                    lambda result: self.send(answer | {"result": format_tool_result(result)}),
                )
            case kind:
                self.log_unhandled_event(kind, event)


def _to_client_tool(tool: Tool) -> dict[str, Any]:
    """Convert a tool's definition to the JSON format of Ultravox, a voice agent service.

    The tool is declared as a "client tool". When the agent calls such a tool, Ultravox asks Voice
    Lab for the result.
    """
    schema = normalize_schema(tool.parameters)
    parameters = [
        {
            "name": name,
            "location": "PARAMETER_LOCATION_BODY",
            "schema": parameter_schema,
            "required": name in schema.get("required", ()),
        }
        for name, parameter_schema in schema.get("properties", {}).items()
    ]
    definition = {"modelToolName": tool.name, "description": tool.description, "client": {}}
    return {"temporaryTool": definition | {"dynamicParameters": parameters}}
