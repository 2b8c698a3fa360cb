"""The base class for connectors, which handles time-outs, retries and clean-up."""

import asyncio
import os
import re
import uuid
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from voicelab_gui.agents.transport import agent_reports, faults
from voicelab_gui.agents.transport.http_client import AgentHttpClient
from voicelab_gui.call.party import Party, PartyContext
from voicelab_gui.config.models.placeholders import fill_text_placeholders, fill_url_placeholders
from voicelab_gui.config.models.remote_agent import RemoteAgent
from voicelab_gui.core.errors import CallFaultError, describe_error
from voicelab_gui.core.events import PassedOver
from voicelab_gui.providers.rate_limits import MAX_RETRY_WAIT_S, get_agent_provider_names
from voicelab_gui.util.secrets import redact_and_truncate
from voicelab_gui.util.text import format_duration

AgentT = TypeVar("AgentT", bound=RemoteAgent)
T = TypeVar("T")
_CLEANUP_TIMEOUT_S = 5
_MAX_RETRIES = 4
_MAX_UNHANDLED_KINDS_LOGGED = 100
_ERROR_EVENT = re.compile(r"(^|[._-])(error|exception)$", re.IGNORECASE)


class RemoteParty(Party, Generic[AgentT]):
    """The base class for a party that reaches an agent over a network connection.

    A subclass defines `connect`, and calls `add_cleanup` for everything that it opens. For a text
    agent, also inherit from `TurnTakingParty`. For an audio agent, use `StreamingParty` instead.

    Args:
        context: The call's plan, log and models, and which speaker this party is.
        agent: The agent's settings, which are kept as `self.agent`.

    Example:
        class ChatParty(RemoteParty[ChatAgent], TurnTakingParty):
            async def connect(self) -> None:
                await self.http.request_json("GET", f"{self.agent.url}/health")

            async def respond(self, heard: str | None, utterance: OutgoingUtterance) -> None:
                answer = await self.http.request_json("POST", self.agent.url, body={"text": heard})
                utterance.say(answer["reply"])
    """

    HANDLES_EVERY_EVENT: ClassVar[bool] = False
    """Whether the connector handles every event in its protocol.

    If it does, an unknown event is unexpected, and so is also noted in the transcript.
    """

    def __init__(self, context: PartyContext, agent: AgentT) -> None:
        super().__init__(context)
        self.agent = agent
        self.log = context.log
        self.toolbox = context.create_toolbox()
        self.http = AgentHttpClient(agent.timeout_s)
        agent_context = context.plan.scenario.agent_context
        self.placeholder_values: dict[str, Any] = {
            "call_id": str(uuid.uuid4()),
            "context": agent_context,
            **{f"context.{key}": value for key, value in agent_context.items()},
            **{
                f"env.{name}": os.environ.get(name, "").strip()
                for name in agent.required_key_variables()
            },
        }
        """The values for placeholders, such as {{call_id}}, in the agent's settings."""
        self.peer_name = f'"{agent.name}"'
        """The name that error messages use for the agent or its server."""
        self.awaited_action = "answer"
        """What `connect` is waiting for, worded to fit "The agent did not ... within 30 s"."""
        self._cleanups: list[tuple[str, Callable[[], Awaitable[object]]]] = []
        self._unhandled_kinds: set[str] = set()
        self._is_connected = False

    @abstractmethod
    async def connect(self) -> None:
        """Connect to the agent, before the call's clock starts.

        This must finish within the agent's `timeout_s`. It is called again if the server is busy
        and says when to retry.

        Raises:
            CallFaultError: The connection failed. The functions in `faults` build these errors.
        """

    async def prepare(self) -> None:
        if self.agent.posts_reports:
            endpoint = agent_reports.serve_report_endpoint(self.toolbox)
            self.placeholder_values["report_url"] = await endpoint.__aenter__()
            self.add_cleanup(
                "stop the server for the agent's reports",
                lambda: endpoint.__aexit__(None, None, None),
            )
        await self.run_with_retries(self._connect_with_timeout)
        self._is_connected = True

    async def _connect_with_timeout(self) -> None:
        try:
            async with asyncio.timeout(self.agent.timeout_s):
                await self.connect()
        except TimeoutError:
            raise faults.timeout_error(
                self.peer_name, self.agent.timeout_s, self.awaited_action
            ) from None

    async def run_with_retries(self, request: Callable[[], Awaitable[None]]) -> None:
        """Run `request`, and run it again if the server is busy and sends a Retry-After header.

        No other error is retried, because the agent may already have acted on the request.
        """
        limiter = self.context.models.rate_limiter
        providers = get_agent_provider_names(self.agent)
        for retries_left in reversed(range(_MAX_RETRIES + 1)):
            try:
                await request()
                # Connecting to a text agent may make no request, so it proves nothing about quota.
                if self._is_connected or self.agent.NEEDS_SOUND:
                    limiter.record_success(providers)
                return
            except CallFaultError as error:
                wait_s = error.retry_after_s
                if wait_s is None and error.cause == "rate_limit":
                    raise limiter.record_refusal(providers, error) from None
                if wait_s is None or wait_s > MAX_RETRY_WAIT_S or not retries_left:
                    raise
            limiter.pause(providers, wait_s)
            reason = f"{self.peer_name} is busy; trying again in {format_duration(wait_s)}."
            if self._is_connected:
                speaker = self.context.speaker
                self.log.create_meter(speaker, speaker).on_wait(0, wait_s, reason)
            else:
                self.log.note(reason)
            await asyncio.sleep(wait_s)

    def add_cleanup(self, what: str, step: Callable[[], Awaitable[object]]) -> None:
        """Register a step to run when the call ends, however it ends.

        Steps run in reverse order, and each step runs even if an earlier step failed.

        Args:
            what: What the step does, such as "close the socket". If the step fails, the
                transcript gets the note "Could not close the socket", with the error.
            step: An async function that takes no arguments.
        """
        self._cleanups.append((what, step))

    async def create_with_cleanup(
        self, request: Awaitable[T], what: str, undo: Callable[[T], Awaitable[object]]
    ) -> T:
        """Create a remote resource, such as a room, and make sure that it is deleted afterwards.

        Use this for anything that costs money until it is deleted. The resource is deleted even if
        the call is cancelled while `request` is still running.

        Args:
            request: The request that creates the resource.
            what: What `undo` does, such as "delete the room".
            undo: An async function that deletes the resource, given the result of `request`.

        Returns:
            The result of `request`.
        """
        creation = asyncio.ensure_future(request)

        async def clean_up() -> None:
            await asyncio.wait([creation])
            if not creation.exception():
                await undo(creation.result())

        self.add_cleanup(what, clean_up)
        return await asyncio.shield(creation)

    async def close(self) -> None:
        try:
            while self._cleanups:
                what, step = self._cleanups.pop()
                try:
                    await asyncio.wait_for(step(), _CLEANUP_TIMEOUT_S)
                except Exception as error:
                    self.log.note(f"Could not {what}: {describe_error(error)}")
            if self._is_connected and self.context.speaker == "agent":
                await self._try_fetch_report()
        finally:
            await self.http.close()

    async def fetch_report(self) -> None:
        """After the call, fetch the agent's tool calls and state from its `report_from` address.

        Override this for a platform that stores its own record of each call.

        Raises:
            CallFaultError: The report could not be fetched or read. Metrics that need the tool
                calls then give an error.
        """
        if url := self.agent.report_from:
            headers = self.fill_headers(self.agent.report_headers)
            document = await self.http.request_json(
                "GET", fill_url_placeholders(url, self.placeholder_values), headers
            )
            with faults.catch_malformed(agent_reports.REPORT_DESCRIPTION, document):
                if "tool_calls" not in agent_reports.record_report(document, self.toolbox):
                    self.toolbox.record_unobserved(
                        "tool_calls", agent_reports.NO_TOOL_CALLS_MESSAGE
                    )

    async def _try_fetch_report(self) -> None:
        try:
            await asyncio.wait_for(self.fetch_report(), self.agent.timeout_s)
        except (CallFaultError, TimeoutError) as error:
            reason = f"The agent's tool calls could not be fetched. {describe_error(error)}"
            self.toolbox.record_unobserved("tool_calls", reason)

    def fill_headers(self, templates: Mapping[str, str]) -> dict[str, str]:
        """Return HTTP headers with their placeholders filled in.

        Line breaks become spaces, so that a filled-in value cannot inject another header.
        """
        return {
            name: " ".join(fill_text_placeholders(text, self.placeholder_values).split())
            for name, text in templates.items()
        }

    def build_auth_header(
        self, name: str = "Authorization", prefix: str = "Bearer "
    ) -> dict[str, str]:
        """Return the header with the provider's API key, or {} if the agent uses no key."""
        variables = self.agent.provider_key_variables()
        return {name: prefix + self.placeholder_values[f"env.{variables[0]}"]} if variables else {}

    def build_system_prompt(self) -> str:
        """Return the agent's prompt, plus the facts that the test scenario gives the agent.

        Those facts are the scenario's `agent_context`, such as a customer's order number.
        """
        system, _ = self.context.models.prompts.render_messages(
            "agent", prompt=self.agent.instructions(), context=self.placeholder_values["context"]
        )
        return str(system["content"])

    def log_unhandled_event(self, kind: object, event: object = None) -> None:
        """Log an event that the connector does not handle, once for each kind of event.

        Args:
            kind: The event's name or type in the agent's protocol.
            event: The event itself, which is quoted if it is an error.

        Raises:
            CallFaultError: The last word of the event's name is "error" or "exception".
        """
        name = redact_and_truncate(str(kind), 80)
        if _ERROR_EVENT.search(name):
            raise faults.refusal_error(self.peer_name, None, event or name, classify_by_text=False)
        is_new = name not in self._unhandled_kinds
        if is_new and len(self._unhandled_kinds) < _MAX_UNHANDLED_KINDS_LOGGED:
            self._unhandled_kinds.add(name)
            speaker = self.context.speaker
            self.log.emit(PassedOver(at=self.log.now, speaker=speaker, name=name))
            if self.HANDLES_EVERY_EVENT:
                self.log.note(f'The {speaker} sent an event that is not understood: "{name}".')
