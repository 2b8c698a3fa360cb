"""The connector for an agent behind an HTTP endpoint that takes JSON."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from voicelab_gui.agents.transport import faults
from voicelab_gui.agents.transport.http_stream import (
    HttpStreamEvent,
    is_false_flag,
    read_events,
    strip_reasoning,
)
from voicelab_gui.agents.transport.json_paths import JsonPathTracker
from voicelab_gui.agents.transport.remote_party import RemoteParty
from voicelab_gui.agents.transport.tool_call_parser import ReportedToolCalls, find_tool_calls_key
from voicelab_gui.call.party import Party, PartyContext, TurnTakingParty
from voicelab_gui.call.utterance import OutgoingUtterance
from voicelab_gui.config.models.base import (
    ADVANCED,
    HIDDEN,
    NonBlankText,
    make_field_error,
)
from voicelab_gui.config.models.kind_bases import END_OF_TURN_S, Agent
from voicelab_gui.config.models.placeholders import fill_placeholders, fill_url_placeholders
from voicelab_gui.config.models.remote_agent import Headers, HttpEndpointUrl, RemoteAgent
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.providers.rate_limits import get_agent_provider_names
from voicelab_gui.util.secrets import redact_and_truncate

_MEANS_HANG_UP = re.compile(
    r"(?!.*(?<![a-z])(not?|un)[\W_])(.*[\W_])?(true|yes|1|end(ed|call)?|h[au]ng.?up"
    r"|completed?|done|finished|closed?|stop(ped)?"
    r"|(good)?bye|transfer(red)?|terminated?|disconnect(ed)?)([\W_].*)?",
    re.IGNORECASE,
)
_RESPONSE_DESCRIPTION = "in the format that its JMESPath settings describe"


def _validate_path(path: str) -> str:
    import jmespath

    try:
        jmespath.compile(path or "@")
    except jmespath.exceptions.JMESPathError:
        raise make_field_error(
            "is not a valid JMESPath expression.",
            "Write a path such as choices[0].message.content.",
        ) from None
    return path


_Path = Annotated[str, AfterValidator(_validate_path)]


def _make_path_field(title: str, description: str) -> Any:
    return Field("", title=title, description=description, json_schema_extra=ADVANCED)


class HttpAgent(RemoteAgent, title="HTTP endpoint"):
    """An HTTP endpoint that takes the caller's words as JSON. Its reply can be streamed."""

    NEEDS_SOUND = False
    IS_TEXT_BASED = True
    PLACEHOLDERS = ("text", "history", "session_id")

    type: Literal["http"]
    url: HttpEndpointUrl = Field(
        title="Address",
        description="The URL that receives a POST request for each of the caller's turns.",
    )
    body: dict[str, Any] = Field(
        {"message": "{{text}}", "session_id": "{{session_id}}"},
        title="Request body",
        description="The JSON to send for each turn. {{text}} is replaced with the caller's words. "
        "You can also use {{session_id}}, {{history}} and {{context.NAME}}.",
    )
    reply_path: Annotated[NonBlankText, AfterValidator(_validate_path)] = Field(
        "reply",
        title="Reply field (JMESPath)",
        description="Where the agent's reply is in the JSON response, such as "
        "choices[0].message.content. In a streamed response, the path applies to each event.",
    )
    headers: Headers = Field({}, json_schema_extra=ADVANCED)
    session_path: _Path = _make_path_field(
        "Session ID field (JMESPath)",
        "Where the session ID is in the JSON response, if the server assigns one. "
        "Leave empty to let Voice Lab create a session ID for each call.",
    )
    tool_calls_path: _Path = _make_path_field(
        "Tool calls field (JMESPath)",
        "Where the JSON response lists the agent's tool calls, with their names, arguments and "
        "results.",
    )
    hang_up_path: _Path = _make_path_field(
        "Hang-up field (JMESPath)",
        (
            "The field in the JSON response that is true when the agent hangs up, or a comparison "
            "such as status == 'ended'."
        ),
    )
    voice: str | None = Agent.model_fields["voice"]  # type: ignore[assignment]
    end_of_turn_s: float = Field(END_OF_TURN_S, json_schema_extra=HIDDEN)
    max_pause_s: float = Field(0, json_schema_extra=HIDDEN)

    def observable_tools(self, offered: list[str]) -> list[str] | None:
        return None if self.tool_calls_path else super().observable_tools(offered)

    def tool_visibility_advice(self) -> str:
        return 'Set the agent\'s "tool_calls_path" to the response field that lists its tool calls.'

    def party(self, context: PartyContext) -> Party:
        return _HttpParty(context, self)


class _HttpParty(RemoteParty[HttpAgent], TurnTakingParty):
    """Posts each turn to an HTTP agent, and reads the reply from the response."""

    has_own_timeout = True
    _missed_tool_calls_key = ""
    """The key of a response field that seemed to hold tool calls that `tool_calls_path` missed."""

    async def connect(self) -> None:
        self.peer_name = faults.parse_host(self.agent.url)
        session_id = None if self.agent.session_path else self.placeholder_values["call_id"]
        self.placeholder_values |= {"history": [], "session_id": session_id}
        self._paths = JsonPathTracker()
        self.add_cleanup("check the agent's JMESPath settings", self._report_unmatched_paths)

    async def respond(self, heard: str | None, utterance: OutgoingUtterance) -> None:
        agent = self.agent
        values = self.placeholder_values
        values["text"] = heard or ""
        if heard:
            values["history"].append({"role": "user", "content": heard})
        await self.run_with_retries(lambda: self._request_reply(utterance))
        utterance.end_message()
        if agent.session_path and values["session_id"] is None:
            raise CallFaultError(
                f'The response has no session ID at "{agent.session_path}". '
                'Check the agent\'s "session_path".',
                "malformed",
            )
        if text := utterance.text.strip():
            values["history"].append({"role": "assistant", "content": text})

    async def _request_reply(self, utterance: OutgoingUtterance) -> None:
        """Post one turn, add the reply to `utterance`, and log the tool calls in the response."""
        agent = self.agent
        speaker = self.context.speaker
        url = fill_url_placeholders(agent.url, self.placeholder_values)
        body = fill_placeholders(agent.body, self.placeholder_values)
        limiter = self.context.models.rate_limiter
        on_wait = self.log.create_meter(speaker, speaker).on_wait
        tool_calls = ReportedToolCalls(self.toolbox)
        last_data = None
        has_matched = False
        unmatched_texts: list[str] = []
        try:
            async with (
                limiter.limit_request(get_agent_provider_names(agent), on_wait),
                self.http.request(
                    "POST", url, self.fill_headers(agent.headers), json=body
                ) as response,
            ):
                async for event in read_events(response, self._has_reply):
                    last_data = event.data or last_data
                    with faults.catch_malformed(_RESPONSE_DESCRIPTION, event.data):
                        is_match = self._handle_event(event, utterance, tool_calls)
                    if is_match:
                        has_matched = True
                    else:
                        unmatched_texts += event.untyped_text
        except CallFaultError:
            tool_calls.record(only_complete=True)
            raise
        with faults.catch_malformed('a named tool call, in the field set by "tool_calls_path"'):
            tool_calls.record()
        if last_data and not has_matched:
            raise CallFaultError(
                f'The response has no text at "{agent.reply_path}". '
                f'Check the agent\'s "reply_path". The response was: {_quote(last_data)}',
                "malformed",
            )
        if missed := [text for text in unmatched_texts if text.strip() not in utterance.text]:
            self.toolbox.record_unobserved(
                "words",
                f"A response has the text {_quote(missed[0])} outside the reply field, "
                f'"{agent.reply_path}". If the caller should hear that text, correct the '
                'agent\'s "reply_path".',
            )

    def _has_reply(self, document: Any) -> bool:
        with faults.catch_malformed(_RESPONSE_DESCRIPTION, document):
            return bool(self._paths.find(self.agent.reply_path, document))

    def _handle_event(
        self, event: HttpStreamEvent, utterance: OutgoingUtterance, tool_calls: ReportedToolCalls
    ) -> bool:
        """Handle one JSON document or streamed event from the agent's HTTP response.

        Returns True if the event contained reply text, a tool call or a signal to hang up.
        """
        agent = self.agent
        document = event.data
        find = self._paths.find
        add_text = utterance.add_reasoning if event.is_reasoning else utterance.say
        if isinstance(document, str):
            add_text("" if event.is_housekeeping else document)
            return bool(document) and not event.is_housekeeping
        if (session_id := find(agent.session_path, document)) is not None:
            self.placeholder_values["session_id"] = session_id
        if tools := find(agent.tool_calls_path, document):
            tool_calls.add(tools, self.log.now)
        elif agent.tool_calls_path and (key := find_tool_calls_key(document)):
            self._missed_tool_calls_key = key
        if hangs_up := self._means_hang_up(find(agent.hang_up_path, document)):
            utterance.hang_up(f"The {self.context.speaker} hung up.")
        without_reasoning = strip_reasoning(document, utterance.add_reasoning)
        reply = None if event.is_housekeeping else find(agent.reply_path, without_reasoning)
        reply = " ".join(reply) if isinstance(reply, list) else reply
        if isinstance(reply, str):
            add_text(reply)
        elif reply is not None:
            raise CallFaultError(
                f'The value at "{agent.reply_path}" in the response is not text. '
                f'Check the agent\'s "reply_path". The value was: {_quote(reply)}',
                "malformed",
            )
        return isinstance(reply, str) or bool(tools or hangs_up)

    def _means_hang_up(self, value: Any) -> bool:
        """Return whether a value in the agent's response asks to end the call.

        `value` is what the response holds at the path that the `hang_up_path` setting gives. Raises
        CallFaultError if it is text that is neither clearly true nor clearly false.
        """
        if is_false_flag(value):
            return False
        if not isinstance(value, str) or _MEANS_HANG_UP.fullmatch(value):
            return True
        path = self.agent.hang_up_path
        raise CallFaultError(
            f'The response has {_quote(value)} at "{path}", which is neither true nor false. '
            'Change the agent\'s "hang_up_path" setting to a comparison that is true when the '
            f"agent hangs up, such as {path} == 'ended'.",
            "malformed",
        )

    async def _report_unmatched_paths(self) -> None:
        """Log each path setting, such as `tool_calls_path`, that matched nothing in any response.

        The path may be misspelt. The log entry stops metrics from concluding that the agent called
        no tools or did not hang up.
        """
        agent = self.agent
        tools_path = agent.tool_calls_path
        hang_up_path = agent.hang_up_path
        is_only_source = tools_path and not (agent.report_from or agent.posts_reports)
        if is_only_source and self._missed_tool_calls_key and not self.toolbox.has_calls:
            self.toolbox.record_unobserved(
                "tool_calls",
                f'A response has tool calls under "{self._missed_tool_calls_key}", but none were '
                f'found at "{tools_path}". Correct the agent\'s "tool_calls_path".',
            )
        elif is_only_source and tools_path not in self._paths.matched:
            self.toolbox.record_unobserved(
                "tool_calls",
                f'No response had a field at "{tools_path}", so the agent\'s "tool_calls_path" may '
                "be wrong. If the agent omits that field when it calls no tools, set the path to: "
                f"{tools_path} || `[]`",
            )
        if hang_up_path and hang_up_path not in self._paths.matched:
            self.toolbox.record_unobserved(
                "hang_up",
                f'No response had a field at "{hang_up_path}", so the agent\'s "hang_up_path" may '
                "be wrong. If the agent omits that field until it hangs up, set the path to: "
                f"{hang_up_path} || `false`",
            )


def _quote(value: Any) -> str:
    """Return a value as shortened JSON with secrets hidden, for use in an error message."""
    return redact_and_truncate(json.dumps(value, ensure_ascii=False), 200)
