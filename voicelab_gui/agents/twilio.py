"""An agent that takes calls from Twilio: by its voice webhook, or straight on its socket."""

import base64
import hmac
from typing import Literal
from xml.etree import ElementTree

from pydantic import Field

from voicelab_gui.agents.link import faults
from voicelab_gui.agents.link.media_stream import MediaStream
from voicelab_gui.agents.link.web import read_all
from voicelab_gui.call.party import Party, Seat
from voicelab_gui.config.base import ADVANCED
from voicelab_gui.config.models import KeyVariable, WebAddress
from voicelab_gui.config.placeholders import filled_address, filled_text
from voicelab_gui.config.remote import AnyAddress, RemoteAgent, SocketAddress
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.secrets import shortened


class TwilioAgent(RemoteAgent, title="Twilio Media Stream"):
    """A running agent, called as Twilio would call it. No phone call is made."""

    type: Literal["twilio"]
    url: AnyAddress = Field(
        title="Address", description="Its voice webhook (http://…), or its socket (ws://…)."
    )
    parameters: dict[str, str] = Field(
        {}, title="Custom parameters", description="Sent at the start, beside any in its TwiML."
    )
    auth_token_env: KeyVariable = Field(
        None,
        title="Auth token variable",
        description="The environment variable with the token to sign requests with.",
        json_schema_extra=ADVANCED,
    )
    signed_url: WebAddress = Field(
        None,
        title="Sign as",
        description="The public address that the agent checks signatures against, if another.",
        json_schema_extra=ADVANCED,
    )
    stream_url: SocketAddress | None = Field(
        None,
        title="Socket",
        description="In place of the one that its TwiML names, such as a tunnel's.",
        json_schema_extra=ADVANCED,
    )
    from_number: str = Field(
        "+15005550006", title="From", description="The caller's number.", json_schema_extra=ADVANCED
    )
    to_number: str = Field(
        "+15005550010", title="To", description="The number dialled.", json_schema_extra=ADVANCED
    )

    def own_keys(self) -> list[str]:
        return [self.auth_token_env] if self.auth_token_env else []

    def gives_words(self) -> bool:
        return False

    def party(self, seat: Seat) -> Party:
        return _Phone(seat, self)


class _Phone(MediaStream[TwilioAgent]):
    async def find_stream(self) -> tuple[str, dict[str, str]]:
        agent, url = self.agent, filled_address(self.agent.url, self.values)
        if url.lower().startswith("http"):
            url = await self._ring(url)
        for name, text in agent.parameters.items():
            self.parameters[name] = filled_text(text, self.values)
        return filled_address(agent.stream_url or "", self.values) or url, self._signature(url, {})

    async def _ring(self, url: str) -> str:
        agent, self.where = self.agent, faults.host_of(url)
        is_outbound = self.seat.plan.scenario.placed_by == "agent"
        form = {
            "CallSid": self.ids["callSid"],
            "AccountSid": self.ids["accountSid"],
            "From": filled_text(agent.from_number, self.values),
            "To": filled_text(agent.to_number, self.values),
            "CallStatus": "in-progress" if is_outbound else "ringing",
            "Direction": "outbound-api" if is_outbound else "inbound",
            "ApiVersion": "2010-04-01",
        }
        headers = self._signature(agent.signed_url or url, form)
        async with self.web.request("POST", url, headers, data=form) as response:
            twiml = await read_all(response)
        try:
            stream = ElementTree.fromstring(twiml.strip()).find("Connect/Stream[@url]")
        except ElementTree.ParseError:
            stream = None
        if stream is None:
            shown = shortened(twiml.decode(errors="replace"), 200)
            raise CallFaultError(
                f"The webhook's answer is not TwiML with <Connect><Stream url>: {shown!r}",
                "malformed",
            )
        for each in stream.iter("Parameter"):
            self.parameters[each.get("name", "")] = each.get("value", "")
        return stream.attrib["url"]

    def _signature(self, url: str, form: dict[str, str]) -> dict[str, str]:
        if not (variable := self.agent.auth_token_env):
            return {}
        signed = url + "".join(name + value for name, value in sorted(form.items()))
        digest = hmac.digest(self.values[f"env.{variable}"].encode(), signed.encode(), "sha1")
        return {"X-Twilio-Signature": base64.b64encode(digest).decode()}
