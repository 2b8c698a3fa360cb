"""The connector for an agent that takes Twilio calls, through its voice webhook or WebSocket."""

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
    """An agent that takes calls from Twilio. Voice Lab acts as Twilio, so no phone call is made."""

    type: Literal["twilio"]
    url: HttpOrWebSocketUrl = Field(
        title="Address",
        description="The URL of the agent's voice webhook (http://…) or of its WebSocket (ws://…).",
    )
    parameters: dict[str, str] = Field(
        {},
        title="Custom parameters",
        description="Parameters to send to the agent when the stream starts, "
        "in addition to any parameters in its TwiML.",
    )
    auth_token_env: KeyVariable = Field(
        None,
        title="Auth token variable",
        description="The name of the environment variable that holds your Twilio auth token. "
        "Set this if the agent checks Twilio's request signatures.",
        json_schema_extra=ADVANCED,
    )
    signed_url: OptionalHttpUrl = Field(
        None,
        title="Address for signatures",
        description="The public webhook URL that the agent uses to check Twilio's signatures. "
        "Set this only if it differs from the agent's address, for example because the agent is "
        "behind a tunnel such as ngrok.",
        json_schema_extra=ADVANCED,
    )
    stream_url: WebSocketUrl | None = Field(
        None,
        title="WebSocket address",
        description="A WebSocket URL to use instead of the URL in the agent's TwiML, "
        "for example to bypass a tunnel.",
        json_schema_extra=ADVANCED,
    )
    from_number: str = Field(
        "+15005550006",
        title="From number",
        description="The caller's phone number, as the agent sees it.",
        json_schema_extra=ADVANCED,
    )
    to_number: str = Field(
        "+15005550010",
        title="To number",
        description="The phone number that the caller dialled, as the agent sees it.",
        json_schema_extra=ADVANCED,
    )

    def provider_key_variables(self) -> list[str]:
        return [self.auth_token_env] if self.auth_token_env else []

    def provides_text(self) -> bool:
        return False

    def party(self, context: PartyContext) -> Party:
        return _TwilioParty(context, self)


class _TwilioParty(MediaStreamParty[TwilioAgent]):
    """Calls an agent as the Twilio phone service would, by streaming audio to its WebSocket.

    If the agent has a voice webhook, the webhook is first asked for the WebSocket's URL.
    """

    async def find_stream(self) -> tuple[str, dict[str, str]]:
        agent = self.agent
        url = fill_url_placeholders(agent.url, self.placeholder_values)
        if url.lower().startswith("http"):
            url = await self._call_webhook(url)
        for name, text in agent.parameters.items():
            self.parameters[name] = fill_text_placeholders(text, self.placeholder_values)
        override_url = fill_url_placeholders(agent.stream_url or "", self.placeholder_values)
        return override_url or url, self._sign_request(url, {})

    async def _call_webhook(self, url: str) -> str:
        """Announce a new call to the agent's webhook as Twilio would, and return a WebSocket URL.

        The URL, which takes the call's audio, is read from the webhook's XML (TwiML) response.
        """
        agent = self.agent
        self.peer_name = faults.parse_host(url)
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
        headers = self._sign_request(agent.signed_url or url, form)
        async with self.http.request("POST", url, headers, data=form) as response:
            twiml = await read_body(response)
        try:
            stream = ElementTree.fromstring(twiml.strip()).find("Connect/Stream[@url]")
        except ElementTree.ParseError:
            stream = None
        if stream is None:
            excerpt = redact_and_truncate(twiml.decode(errors="replace"), 200)
            raise CallFaultError(
                "The agent's Twilio webhook did not say where to stream the call's audio. Its XML "
                f"response must contain <Connect><Stream url>, but it was: {excerpt!r}",
                "malformed",
            )
        for parameter in stream.iter("Parameter"):
            self.parameters[parameter.get("name", "")] = parameter.get("value", "")
        return stream.attrib["url"]

    def _sign_request(self, url: str, form: dict[str, str]) -> dict[str, str]:
        """Return the X-Twilio-Signature header for a request, or {} if no auth token is set."""
        if not (variable := self.agent.auth_token_env):
            return {}
        signed = url + "".join(name + value for name, value in sorted(form.items()))
        digest = hmac.digest(
            self.placeholder_values[f"env.{variable}"].encode(), signed.encode(), "sha1"
        )
        return {"X-Twilio-Signature": base64.b64encode(digest).decode()}
