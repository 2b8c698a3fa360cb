"""The connector for an assistant on Vapi, a platform that hosts voice agents."""

import asyncio
import re
from typing import Any, Literal
from urllib.parse import quote

from pydantic import Field

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.websocket_party import PcmSocketParty
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.call.tools import parse_tool_arguments
from voicelab_gui.config.models.base import ADVANCED, NonBlankText
from voicelab_gui.config.models.placeholders import fill_placeholders
from voicelab_gui.config.models.providers import KeyVariable
from voicelab_gui.config.models.remote_agent import PlatformAgent, make_key_variable_field
from voicelab_gui.core.events import Usage

_POLL_INTERVAL_S = 1


class VapiAgent(PlatformAgent, title="Vapi"):
    """An assistant that you have set up on Vapi. Tool calls and cost come from Vapi's call log."""

    DEFAULT_BASE_URL = "https://api.vapi.ai"
    SHOWS_TOOL_CALLS = True

    type: Literal["vapi"]
    assistant_id: NonBlankText = Field(
        title="Assistant ID", description="The ID shown on the assistant's page in Vapi."
    )
    variables: dict[str, Any] = Field(
        {},
        title="Variables",
        description="Values for the variables in the assistant's prompt. "
        "Write {{context.NAME}} to use a value from the scenario's agent context.",
    )
    sample_rate: int = Field(
        16_000,
        ge=8000,
        le=48_000,
        title="Sample rate (Hz)",
        description="The sample rate of the audio sent to and from Vapi. "
        "Some of Vapi's models need 24000.",
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = make_key_variable_field("VAPI_API_KEY")

    def party(self, context: PartyContext) -> Party:
        fix = 'Set the agent\'s "sample_rate" to the rate of its audio.'
        return _VapiParty(context, self, self.sample_rate, self.sample_rate, fix)


class _VapiParty(PcmSocketParty[VapiAgent]):
    """Makes one WebSocket call to an assistant on Vapi, a platform that hosts voice agents."""

    MESSAGE_DESCRIPTION = "a Vapi message"
    HANG_UP_MESSAGE = {"type": "end-call"}  # noqa: RUF012

    async def connect(self) -> None:
        agent = self.agent
        audio_format = {"format": "pcm_s16le", "container": "raw", "sampleRate": agent.sample_rate}
        request = {
            "assistantId": agent.assistant_id,
            "assistantOverrides": {
                "variableValues": fill_placeholders(agent.variables, self.placeholder_values)
            },
            "transport": {"provider": "vapi.websocket", "audioFormat": audio_format},
        }
        call = await self.http.request_json(
            "POST", f"{agent.base_url}/call", self.build_auth_header(), request
        )
        with faults.catch_malformed("a Vapi call"):
            self._call_url = f"{agent.base_url}/call/{quote(call['id'], safe='')}"
            url = call["transport"]["websocketCallUrl"]
        await self.open(url)

    async def handle_event(self, event: Any) -> None:
        match event["type"]:
            case "user-interrupted":
                self.clear()
            case "transcript" | "transcript[transcriptType='final']":
                if event["transcriptType"] == "final":
                    text = event["transcript"] + " "
                    if event["role"] == "user":
                        self.report_heard_text(text)
                    else:
                        self.report_spoken_text(text)
            case kind:
                self.log_unhandled_event(kind, event)

    async def fetch_report(self) -> None:
        """Read the cost, the tool calls and any error from Vapi's record of the finished call.

        Tool calls are not read from the WebSocket, because Vapi may not send them all there.
        """
        with faults.catch_malformed("a Vapi call"):
            call = await self.http.request_json("GET", self._call_url, self.build_auth_header())
            while call["status"] != "ended":
                await asyncio.sleep(_POLL_INTERVAL_S)
                call = await self.http.request_json("GET", self._call_url, self.build_auth_header())
            self.log.create_meter("agent", "agent").on_usage(
                Usage(role="agent", model="vapi", cost_usd=call.get("cost"))
            )
            if re.search("error|fault|failed", reason := call.get("endedReason") or ""):
                self.deferred_error = faults.refusal_error(
                    "Vapi", None, reason, classify_by_text=False
                )
            messages = (call.get("artifact") or {}).get("messages") or call.get("messages") or []
            self._record_tool_calls(messages)
        await super().fetch_report()

    def _record_tool_calls(self, messages: list[dict[str, Any]]) -> None:
        results = {
            message["toolCallId"]: message.get("result")
            for message in messages
            if "toolCallId" in message
        }
        for message in messages:
            for tool_call in message.get("toolCalls") or ():
                function = tool_call["function"]
                arguments = function.get("arguments")
                self.toolbox.record_call(
                    function["name"],
                    arguments if isinstance(arguments, dict) else parse_tool_arguments(arguments),
                    results.get(tool_call["id"]),
                    at=message.get("secondsFromStart"),
                )
