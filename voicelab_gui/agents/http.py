"""An agent behind any JSON endpoint."""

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
from voicelab_gui.agents.transport.remote_party import RemoteParty
from voicelab_gui.agents.transport.tool_call_parser import ReportedToolCalls, find_tool_calls_key
from voicelab_gui.call.party import Party, PartyContext, TurnTakingParty
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.config.models.base import ADVANCED, HIDDEN, NonBlankText, make_validation_error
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

_NULL = "(null)"
_BEFORE_PROJECTION = re.compile(r".*?(?=\[\*?\]|\[\?|\||[=!]=|\Z)", re.DOTALL)
_HAS_DEFAULT = re.compile(r"\|\|\s*`")


class JsonPathTracker:
    """Searches the answers of one call."""

    def __init__(self) -> None:
        self.matched: set[str] = set()
        """The paths that have named a field, even one that was null or empty."""

    def find(self, path: str, document: Any) -> Any:
        """What is at a path. An empty path finds nothing."""
        from jmespath import search

        found = search(path, document) if path else None
        if (
            path
            and path not in self.matched
            and (_is_data(found) or _names_a_field(path, document))
        ):
            self.matched.add(path)
        return found


def _is_data(found: Any) -> bool:
    """Whether a result came from the answer. True may come from comparing a missing field."""
    return bool(found) and found is not True


def _names_a_field(path: str, document: Any) -> bool:
    from jmespath import exceptions, search

    if _HAS_DEFAULT.search(path):  # Its author knows that the field may be absent.
        return True
    # Over a misspelt field, a projection gives an empty list and a comparison gives false.
    # Only the start of the path can tell.
    start = _BEFORE_PROJECTION.findall(path)[0]
    try:
        found = search(start or "@", _with_nulls_marked(document))
    except exceptions.JMESPathError:
        return False
    is_compared = path[len(start) :].startswith(("==", "!="))
    return found is not None and (start == path or is_compared or found in ([], _NULL))


def _with_nulls_marked(value: Any) -> Any:
    """JMESPath gives null both for a field that is null and for one that is missing."""
    if isinstance(value, dict):
        return {key: _with_nulls_marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_nulls_marked(item) for item in value]
    return _NULL if value is None else value


def _is_path(path: str) -> str:
    import jmespath

    try:
        jmespath.compile(path or "@")
    except jmespath.exceptions.JMESPathError:
        raise make_validation_error(
            "This is not a path.", "Write it like choices[0].message.content."
        ) from None
    return path


_Path = Annotated[str, AfterValidator(_is_path)]


def _path(title: str, description: str) -> Any:
    return Field("", title=title, description=description, json_schema_extra=ADVANCED)


class HttpAgent(RemoteAgent, title="HTTP endpoint"):
    """Any endpoint that takes the caller's words as JSON, and answers at once or as a stream."""

    NEEDS_SOUND = False
    IS_TEXT_BASED = True
    PLACEHOLDERS = ("text", "history", "session_id")

    type: Literal["http"]
    url: HttpEndpointUrl = Field(
        title="Address", description="Each of the caller's turns is posted here."
    )
    body: dict[str, Any] = Field(
        {"message": "{{text}}", "session_id": "{{session_id}}"},
        title="Request",
        description="It may hold {{text}}, {{session_id}}, {{history}} and {{context.NAME}}.",
    )
    reply_path: Annotated[NonBlankText, AfterValidator(_is_path)] = Field(
        "reply", title="Reply at", description="In the answer, or in each piece of a stream."
    )
    headers: Headers = Field({}, json_schema_extra=ADVANCED)
    session_path: _Path = _path("Session at", "If the server gives out the session's id.")
    tool_calls_path: _Path = _path("Tool calls at", "A list with names, arguments and results.")
    hang_up_path: _Path = _path("Hang-up at", "The agent hangs up when this is true.")
    voice: str | None = Agent.model_fields["voice"]  # type: ignore[assignment]
    end_of_turn_s: float = Field(END_OF_TURN_S, json_schema_extra=HIDDEN)

    def observable_tools(self, offered: list[str]) -> list[str] | None:
        return None if self.tool_calls_path else super().observable_tools(offered)

    def tool_visibility_advice(self) -> str:
        return 'Set the agent\'s "tool_calls_path" to where its answers list them.'

    def party(self, context: PartyContext) -> Party:
        return _Endpoint(context, self)


class _Endpoint(RemoteParty[HttpAgent], TurnTakingParty):
    has_own_timeout = True
    _tools_elsewhere = ""
    """A key that held tool calls where the path found none."""

    async def connect(self) -> None:
        self.peer_name = faults.parse_host(self.agent.url)
        session = None if self.agent.session_path else self.placeholder_values["call_id"]
        self.placeholder_values |= {"history": [], "session_id": session}
        self._paths = JsonPathTracker()
        self.add_cleanup("check its paths", self._report_unmatched_paths)

    async def respond(self, heard: str | None, utterance: Utterance) -> None:
        agent, values = self.agent, self.placeholder_values
        values["text"] = heard or ""
        values["history"] += [{"role": "user", "content": heard}] if heard else []
        await self.run_with_retries(lambda: self._ask(utterance))
        utterance.end_message()
        if agent.session_path and values["session_id"] is None:
            raise CallFaultError(
                f'The answer has no session id at "{agent.session_path}" ("session_path").',
                "malformed",
            )
        if text := utterance.text.strip():
            values["history"] += [{"role": "assistant", "content": text}]

    async def _ask(self, utterance: Utterance) -> None:
        agent, me = self.agent, self.context.speaker
        url, body = (
            fill_url_placeholders(agent.url, self.placeholder_values),
            fill_placeholders(agent.body, self.placeholder_values),
        )
        limits, waited = self.context.models.rate_limiter, self.log.create_meter(me, me).on_wait
        calls, last, is_understood = ReportedToolCalls(self.toolbox), None, False
        unread: list[str] = []
        try:
            async with (
                limits.limit_request(get_agent_provider_names(agent), waited),
                self.http.request(
                    "POST", url, self.fill_headers(agent.headers), json=body
                ) as response,
            ):
                async for event in read_events(response, self._has_reply):
                    last = event.data or last
                    with faults.catch_malformed("what its paths describe", event.data):
                        is_taken = self._take(event, utterance, calls)
                    is_understood |= is_taken
                    unread += [] if is_taken else event.untyped_text
        except CallFaultError:
            calls.record(only_complete=True)
            raise
        with faults.catch_malformed('a tool call with a name, at "tool_calls_path"'):
            calls.record()
        if last and not is_understood:
            raise CallFaultError(
                f'The answer has no text at "{agent.reply_path}" ("reply_path"): {_shown(last)}',
                "malformed",
            )
        if text := next((each for each in unread if each.strip() not in utterance.text), None):
            self.toolbox.record_unobserved(
                "words",
                f"A piece of an answer holds {_shown(text)}, but not at "
                f'"{agent.reply_path}". If those words are spoken, correct "reply_path".',
            )

    def _has_reply(self, document: Any) -> bool:
        with faults.catch_malformed("what its paths describe", document):
            return bool(self._paths.find(self.agent.reply_path, document))

    def _take(self, event: HttpStreamEvent, utterance: Utterance, calls: ReportedToolCalls) -> bool:
        """Take what the paths find in one event. Returns whether they found anything."""
        agent, document, find = self.agent, event.data, self._paths.find
        add = utterance.add_reasoning if event.is_reasoning else utterance.say
        if isinstance(document, str):
            add("" if event.is_housekeeping else document)
            return bool(document) and not event.is_housekeeping
        if (session := find(agent.session_path, document)) is not None:
            self.placeholder_values["session_id"] = session
        if tools := find(agent.tool_calls_path, document):
            calls.add(tools, self.log.now)
        elif agent.tool_calls_path and (key := find_tool_calls_key(document)):
            self._tools_elsewhere = key
        if ends := self._means_hang_up(find(agent.hang_up_path, document)):
            utterance.hang_up(f"The {self.context.speaker} hung up.")
        spoken = strip_reasoning(document, utterance.add_reasoning)
        reply = None if event.is_housekeeping else find(agent.reply_path, spoken)
        reply = " ".join(reply) if isinstance(reply, list) else reply
        if isinstance(reply, str):
            add(reply)
        elif reply is not None:
            raise CallFaultError(
                f'What is at "{agent.reply_path}" ("reply_path") is not text: {_shown(reply)}',
                "malformed",
            )
        return isinstance(reply, str) or bool(tools or ends)

    def _means_hang_up(self, value: Any) -> bool:
        if is_false_flag(value):
            return False
        if not isinstance(value, str) or _MEANS_HANG_UP.fullmatch(value):
            return True
        path = self.agent.hang_up_path
        raise CallFaultError(
            f'{_shown(value)} at "{path}" ("hang_up_path") is neither true nor false. '
            f"Compare it with the value that ends a call, as in {path} == 'ended'.",
            "malformed",
        )

    async def _report_unmatched_paths(self) -> None:
        """A path that never led anywhere may be misspelt, so an absence there proves nothing."""
        agent, matched = self.agent, self._paths.matched
        tools, hang_up = agent.tool_calls_path, agent.hang_up_path
        is_only_source = tools and not (agent.report_from or agent.posts_reports)
        if is_only_source and self._tools_elsewhere and not self.toolbox.has_calls:
            self.toolbox.record_unobserved(
                "tool_calls",
                f'An answer has tool calls under "{self._tools_elsewhere}", but there are none at '
                f'"{tools}". Correct the agent\'s "tool_calls_path".',
            )
        elif is_only_source and tools not in matched:
            self.toolbox.record_unobserved(
                "tool_calls",
                f'No answer had anything at "{tools}", so the agent\'s "tool_calls_path" may be '
                f"wrong. If an answer with no tool call leaves that out, write {tools} || `[]`",
            )
        if hang_up and hang_up not in matched:
            self.toolbox.record_unobserved(
                "hang_up",
                f'No answer had anything at "{hang_up}". Correct the agent\'s "hang_up_path". '
                f"If an answer leaves that out until it hangs up, write {hang_up} || `false`",
            )


def _shown(value: Any) -> str:
    return redact_and_truncate(json.dumps(value, ensure_ascii=False), 200)
