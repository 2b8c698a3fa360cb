"""An assistant that is set up on Vapi."""

import asyncio
import re
from typing import Any, Literal
from urllib.parse import quote

from pydantic import Field

from voicelab_gui.agents.link import faults
from voicelab_gui.agents.link.raw import OnPcmSocket
from voicelab_gui.call.party import Party, Seat
from voicelab_gui.call.tools import parsed_arguments
from voicelab_gui.config.base import ADVANCED, Text
from voicelab_gui.config.models import KeyVariable
from voicelab_gui.config.placeholders import filled
from voicelab_gui.config.remote import PlatformAgent, key_field
from voicelab_gui.core.events import Usage

_ASK_EVERY_S = 1


class VapiAgent(PlatformAgent, title="Vapi"):
    """A Vapi assistant. Its tool calls and cost are read from the call that Vapi stores."""

    USUAL_BASE = "https://api.vapi.ai"
    SHOWS_TOOL_CALLS = True

    type: Literal["vapi"]
    assistant_id: Text = Field(title="Assistant ID", description="From its page at Vapi.")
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
    api_key_env: KeyVariable = key_field("VAPI_API_KEY")

    def party(self, seat: Seat) -> Party:
        return _Call(seat, self, self.sample_rate, self.sample_rate, 'Set "sample_rate" to match.')


class _Call(OnPcmSocket[VapiAgent]):
    PROTOCOL = "a Vapi message"
    FAREWELL = {"type": "end-call"}  # noqa: RUF012

    async def connect(self) -> None:
        agent = self.agent
        sound = {"format": "pcm_s16le", "container": "raw", "sampleRate": agent.sample_rate}
        request = {
            "assistantId": agent.assistant_id,
            "assistantOverrides": {"variableValues": filled(agent.variables, self.values)},
            "transport": {"provider": "vapi.websocket", "audioFormat": sound},
        }
        call = await self.web.json("POST", f"{agent.base}/call", self.key_header(), request)
        with faults.reading("a Vapi call"):
            self._stored = f"{agent.base}/call/{quote(call['id'], safe='')}"
            url = call["transport"]["websocketCallUrl"]
        await self.open(url)

    async def take(self, event: Any) -> None:
        match event["type"]:
            case "user-interrupted":
                self.clear()
            case "transcript" | "transcript[transcriptType='final']":
                if event["transcriptType"] == "final":
                    (self.heard if event["role"] == "user" else self.said)(
                        event["transcript"] + " "
                    )
            case kind:
                self.pass_over(kind, event)

    async def fetch_report(self) -> None:
        """Vapi does not promise to send tool calls down the socket, so none is taken from it."""
        with faults.reading("a Vapi call"):
            call = await self.web.json("GET", self._stored, self.key_header())
            while call["status"] != "ended":
                await asyncio.sleep(_ASK_EVERY_S)
                call = await self.web.json("GET", self._stored, self.key_header())
            self.log.meter("agent", "agent").used(
                Usage(role="agent", model="vapi", cost_usd=call.get("cost"))
            )
            if re.search("error|fault|failed", reason := call.get("endedReason") or ""):
                self.late_fault = faults.refusal("Vapi", None, reason, by_words=False)
            messages = (call.get("artifact") or {}).get("messages") or call.get("messages") or []
            results = {
                each["toolCallId"]: each.get("result") for each in messages if "toolCallId" in each
            }
            for message in messages:
                for use in message.get("toolCalls") or ():
                    arguments = use["function"].get("arguments")
                    self.toolbox.record(
                        use["function"]["name"],
                        arguments if isinstance(arguments, dict) else parsed_arguments(arguments),
                        results.get(use["id"]),
                        at=message.get("secondsFromStart"),
                    )
        await super().fetch_report()
