"""An agent behind any JSON endpoint."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from voicelab_gui.agents.link import faults
from voicelab_gui.agents.link.http_stream import Event, is_no, read_events, without_reasoning
from voicelab_gui.agents.link.json_paths import PathFinder
from voicelab_gui.agents.link.remote import Remote
from voicelab_gui.agents.link.tool_shapes import ReportedCalls, find_tool_calls
from voicelab_gui.call.party import Party, Seat, TurnTaker
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.config.base import ADVANCED, HIDDEN, Text, invalid
from voicelab_gui.config.kinds import END_OF_TURN_S, Agent
from voicelab_gui.config.placeholders import filled, filled_address
from voicelab_gui.config.remote import Headers, HttpAddress, RemoteAgent
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.secrets import shortened
from voicelab_gui.providers.limits import names_of_agent

_MEANS_HANG_UP = re.compile(
    r"(?!.*(?<![a-z])(not?|un)[\W_])(.*[\W_])?(true|yes|1|end(ed|call)?|h[au]ng.?up"
    r"|completed?|done|finished|closed?|stop(ped)?"
    r"|(good)?bye|transfer(red)?|terminated?|disconnect(ed)?)([\W_].*)?",
    re.IGNORECASE,
)


def _is_path(path: str) -> str:
    import jmespath

    try:
        jmespath.compile(path or "@")
    except jmespath.exceptions.JMESPathError:
        raise invalid("This is not a path.", "Write it like choices[0].message.content.") from None
    return path


_Path = Annotated[str, AfterValidator(_is_path)]


def _path(title: str, description: str) -> Any:
    return Field("", title=title, description=description, json_schema_extra=ADVANCED)


class HttpAgent(RemoteAgent, title="HTTP endpoint"):
    """Any endpoint that takes the caller's words as JSON, and answers at once or as a stream."""

    NEEDS_SOUND = False
    IS_SPOKEN_FOR = True
    PLACEHOLDERS = ("text", "history", "session_id")

    type: Literal["http"]
    url: HttpAddress = Field(
        title="Address", description="Each of the caller's turns is posted here."
    )
    body: dict[str, Any] = Field(
        {"message": "{{text}}", "session_id": "{{session_id}}"},
        title="Request",
        description="It may hold {{text}}, {{session_id}}, {{history}} and {{context.NAME}}.",
    )
    reply_path: Annotated[Text, AfterValidator(_is_path)] = Field(
        "reply", title="Reply at", description="In the answer, or in each piece of a stream."
    )
    headers: Headers = Field({}, json_schema_extra=ADVANCED)
    session_path: _Path = _path("Session at", "If the server gives out the session's id.")
    tool_calls_path: _Path = _path("Tool calls at", "A list with names, arguments and results.")
    hang_up_path: _Path = _path("Hang-up at", "The agent hangs up when this is true.")
    voice: str | None = Agent.model_fields["voice"]  # type: ignore[assignment]
    end_of_turn_s: float = Field(END_OF_TURN_S, json_schema_extra=HIDDEN)

    def tools_seen(self, offered: list[str]) -> list[str] | None:
        return None if self.tool_calls_path else super().tools_seen(offered)

    def how_to_show_tool_calls(self) -> str:
        return 'Set the agent\'s "tool_calls_path" to where its answers list them.'

    def party(self, seat: Seat) -> Party:
        return _Endpoint(seat, self)


class _Endpoint(Remote[HttpAgent], TurnTaker):
    times_itself_out = True
    _tools_elsewhere = ""
    """A key that held tool calls where the path found none."""

    async def connect(self) -> None:
        self.where = faults.host_of(self.agent.url)
        session = None if self.agent.session_path else self.values["call_id"]
        self.values |= {"history": [], "session_id": session}
        self._paths = PathFinder()
        self.on_leaving("check its paths", self._report_unmatched_paths)

    async def respond(self, heard: str | None, utterance: Utterance) -> None:
        agent, values = self.agent, self.values
        values["text"] = heard or ""
        values["history"] += [{"role": "user", "content": heard}] if heard else []
        await self.patiently(lambda: self._ask(utterance))
        utterance.end_message()
        if agent.session_path and values["session_id"] is None:
            raise CallFaultError(
                f'The answer has no session id at "{agent.session_path}" ("session_path").',
                "malformed",
            )
        if text := utterance.text.strip():
            values["history"] += [{"role": "assistant", "content": text}]

    async def _ask(self, utterance: Utterance) -> None:
        agent, me = self.agent, self.seat.speaker
        url, body = filled_address(agent.url, self.values), filled(agent.body, self.values)
        limits, waited = self.seat.models.limits, self.log.meter(me, me).waited
        calls, last, is_understood = ReportedCalls(self.toolbox), None, False
        unread: list[str] = []
        try:
            async with (
                limits.request(names_of_agent(agent), waited),
                self.web.request("POST", url, self.headers(agent.headers), json=body) as response,
            ):
                async for event in read_events(response, self._has_reply):
                    last = event.data or last
                    with faults.reading("what its paths describe", event.data):
                        is_taken = self._take(event, utterance, calls)
                    is_understood |= is_taken
                    unread += [] if is_taken else event.loose_text
        except CallFaultError:
            calls.record(only_whole=True)
            raise
        with faults.reading('a tool call with a name, at "tool_calls_path"'):
            calls.record()
        if last and not is_understood:
            raise CallFaultError(
                f'The answer has no text at "{agent.reply_path}" ("reply_path"): {_shown(last)}',
                "malformed",
            )
        if text := next((each for each in unread if each.strip() not in utterance.text), None):
            self.toolbox.cannot_see(
                "words",
                f"A piece of an answer holds {_shown(text)}, but not at "
                f'"{agent.reply_path}". If those words are spoken, correct "reply_path".',
            )

    def _has_reply(self, document: Any) -> bool:
        with faults.reading("what its paths describe", document):
            return bool(self._paths.find(self.agent.reply_path, document))

    def _take(self, event: Event, utterance: Utterance, calls: ReportedCalls) -> bool:
        """Take what the paths find in one event. Returns whether they found anything."""
        agent, document, find = self.agent, event.data, self._paths.find
        add = utterance.think if event.is_reasoning else utterance.say
        if isinstance(document, str):
            add("" if event.is_housekeeping else document)
            return bool(document) and not event.is_housekeeping
        if (session := find(agent.session_path, document)) is not None:
            self.values["session_id"] = session
        if tools := find(agent.tool_calls_path, document):
            calls.add(tools, self.log.now)
        elif agent.tool_calls_path and (key := find_tool_calls(document)):
            self._tools_elsewhere = key
        if ends := self._means_hang_up(find(agent.hang_up_path, document)):
            utterance.hang_up(f"The {self.seat.speaker} hung up.")
        spoken = without_reasoning(document, utterance.think)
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
        if is_no(value):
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
            self.toolbox.cannot_see(
                "tool_calls",
                f'An answer has tool calls under "{self._tools_elsewhere}", but there are none at '
                f'"{tools}". Correct the agent\'s "tool_calls_path".',
            )
        elif is_only_source and tools not in matched:
            self.toolbox.cannot_see(
                "tool_calls",
                f'No answer had anything at "{tools}", so the agent\'s "tool_calls_path" may be '
                f"wrong. If an answer with no tool call leaves that out, write {tools} || `[]`",
            )
        if hang_up and hang_up not in matched:
            self.toolbox.cannot_see(
                "hang_up",
                f'No answer had anything at "{hang_up}". Correct the agent\'s "hang_up_path". '
                f"If an answer leaves that out until it hangs up, write {hang_up} || `false`",
            )


def _shown(value: Any) -> str:
    return shortened(json.dumps(value, ensure_ascii=False), 200)
