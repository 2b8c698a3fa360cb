"""An assistant that is set up on Vapi."""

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

_ASK_EVERY_S = 1


class VapiAgent(PlatformAgent, title="Vapi"):
    """A Vapi assistant. Its tool calls and cost are read from the call that Vapi stores."""

    DEFAULT_BASE_URL = "https://api.vapi.ai"
    SHOWS_TOOL_CALLS = True

    type: Literal["vapi"]
    assistant_id: NonBlankText = Field(title="Assistant ID", description="From its page at Vapi.")
    variables: dict[str, Any] = Field(
        {}, title="Variables", description="For its prompt. A value may be {{context.NAME}}."
    )
    sample_rate: int = Field(
        16_000,
        ge=8000,
        le=48_000,
        title="Sample rate (Hz)",
        description="Some of Vapi's models need 24000.",
        json_schema_extra=ADVANCED,
    )
    api_key_env: KeyVariable = make_key_variable_field("VAPI_API_KEY")

    def party(self, context: PartyContext) -> Party:
        return _Call(
            context, self, self.sample_rate, self.sample_rate, 'Set "sample_rate" to match.'
        )


class _Call(PcmSocketParty[VapiAgent]):
    MESSAGE_DESCRIPTION = "a Vapi message"
    HANG_UP_MESSAGE = {"type": "end-call"}  # noqa: RUF012

    async def connect(self) -> None:
        agent = self.agent
        sound = {"format": "pcm_s16le", "container": "raw", "sampleRate": agent.sample_rate}
        request = {
            "assistantId": agent.assistant_id,
            "assistantOverrides": {
                "variableValues": fill_placeholders(agent.variables, self.placeholder_values)
            },
            "transport": {"provider": "vapi.websocket", "audioFormat": sound},
        }
        call = await self.http.request_json(
            "POST", f"{agent.base_url}/call", self.build_auth_header(), request
        )
        with faults.catch_malformed("a Vapi call"):
            self._stored = f"{agent.base_url}/call/{quote(call['id'], safe='')}"
            url = call["transport"]["websocketCallUrl"]
        await self.open(url)

    async def handle_event(self, event: Any) -> None:
        match event["type"]:
            case "user-interrupted":
                self.clear()
            case "transcript" | "transcript[transcriptType='final']":
                if event["transcriptType"] == "final":
                    (
                        self.report_heard_text
                        if event["role"] == "user"
                        else self.report_spoken_text
                    )(event["transcript"] + " ")
            case kind:
                self.log_unhandled_event(kind, event)

    async def fetch_report(self) -> None:
        """Vapi does not promise to send tool calls down the socket, so none is taken from it."""
        with faults.catch_malformed("a Vapi call"):
            call = await self.http.request_json("GET", self._stored, self.build_auth_header())
            while call["status"] != "ended":
                await asyncio.sleep(_ASK_EVERY_S)
                call = await self.http.request_json("GET", self._stored, self.build_auth_header())
            self.log.create_meter("agent", "agent").on_usage(
                Usage(role="agent", model="vapi", cost_usd=call.get("cost"))
            )
            if re.search("error|fault|failed", reason := call.get("endedReason") or ""):
                self.late_fault = faults.refusal_error("Vapi", None, reason, classify_by_text=False)
            messages = (call.get("artifact") or {}).get("messages") or call.get("messages") or []
            results = {
                each["toolCallId"]: each.get("result") for each in messages if "toolCallId" in each
            }
            for message in messages:
                for use in message.get("toolCalls") or ():
                    arguments = use["function"].get("arguments")
                    self.toolbox.record_call(
                        use["function"]["name"],
                        arguments
                        if isinstance(arguments, dict)
                        else parse_tool_arguments(arguments),
                        results.get(use["id"]),
                        at=message.get("secondsFromStart"),
                    )
        await super().fetch_report()
