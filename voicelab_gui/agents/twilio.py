"""An agent that takes calls from Twilio: by its voice webhook, or straight on its socket."""

import base64
import hmac
from typing import Literal
from xml.etree import ElementTree

from pydantic import Field

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.http_client import read_body
from voicelab_gui.agents.transport.twilio_media_stream import MediaStreamParty
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.config.models.base import ADVANCED
from voicelab_gui.config.models.placeholders import fill_text_placeholders, fill_url_placeholders
from voicelab_gui.config.models.providers import KeyVariable, OptionalHttpUrl
from voicelab_gui.config.models.remote_agent import HttpOrWebSocketUrl, RemoteAgent, WebSocketUrl
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.util.secrets import redact_and_truncate


class TwilioAgent(RemoteAgent, title="Twilio Media Stream"):
    """A running agent, called as Twilio would call it. No phone call is made."""

    type: Literal["twilio"]
    url: HttpOrWebSocketUrl = Field(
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
    signed_url: OptionalHttpUrl = Field(
        None,
        title="Sign as",
        description="The public address that the agent checks signatures against, if another.",
        json_schema_extra=ADVANCED,
    )
    stream_url: WebSocketUrl | None = Field(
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

    def provider_key_variables(self) -> list[str]:
        return [self.auth_token_env] if self.auth_token_env else []

    def provides_text(self) -> bool:
        return False

    def party(self, context: PartyContext) -> Party:
        return _Phone(context, self)


class _Phone(MediaStreamParty[TwilioAgent]):
    async def find_stream(self) -> tuple[str, dict[str, str]]:
        agent, url = self.agent, fill_url_placeholders(self.agent.url, self.placeholder_values)
        if url.lower().startswith("http"):
            url = await self._ring(url)
        for name, text in agent.parameters.items():
            self.parameters[name] = fill_text_placeholders(text, self.placeholder_values)
        return fill_url_placeholders(
            agent.stream_url or "", self.placeholder_values
        ) or url, self._signature(url, {})

    async def _ring(self, url: str) -> str:
        agent, self.peer_name = self.agent, faults.parse_host(url)
        is_outbound = self.context.plan.scenario.placed_by == "agent"
        form = {
            "CallSid": self.twilio_ids["callSid"],
            "AccountSid": self.twilio_ids["accountSid"],
            "From": fill_text_placeholders(agent.from_number, self.placeholder_values),
            "To": fill_text_placeholders(agent.to_number, self.placeholder_values),
            "CallStatus": "in-progress" if is_outbound else "ringing",
            "Direction": "outbound-api" if is_outbound else "inbound",
            "ApiVersion": "2010-04-01",
        }
        headers = self._signature(agent.signed_url or url, form)
        async with self.http.request("POST", url, headers, data=form) as response:
            twiml = await read_body(response)
        try:
            stream = ElementTree.fromstring(twiml.strip()).find("Connect/Stream[@url]")
        except ElementTree.ParseError:
            stream = None
        if stream is None:
            shown = redact_and_truncate(twiml.decode(errors="replace"), 200)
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
        digest = hmac.digest(
            self.placeholder_values[f"env.{variable}"].encode(), signed.encode(), "sha1"
        )
        return {"X-Twilio-Signature": base64.b64encode(digest).decode()}
