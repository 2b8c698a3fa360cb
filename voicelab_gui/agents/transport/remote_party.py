"""A party at the far end of a connection: connecting in time, and leaving nothing behind."""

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

AgentT = TypeVar("AgentT", bound=RemoteAgent)
T = TypeVar("T")
_TIDYING_S = 5
_RETRIES = 4
_MOST_KINDS_NOTED = 100
_ERROR_EVENT = re.compile(r"(^|[._-])(error|exception)$", re.IGNORECASE)


class RemoteParty(Party, Generic[AgentT]):
    HANDLES_EVERY_EVENT: ClassVar[bool] = False
    """Whether it handles all that its protocol has, so that any other event is worth a note."""

    def __init__(self, seat: PartyContext, agent: AgentT) -> None:
        super().__init__(seat)
        self.agent, self.log = agent, seat.log
        self.toolbox, self.http = seat.create_toolbox(), AgentHttpClient(agent.timeout_s)
        context = seat.plan.scenario.agent_context
        self.placeholder_values: dict[str, Any] = {
            "call_id": str(uuid.uuid4()),
            "context": context,
            **{f"context.{key}": value for key, value in context.items()},
            **{
                f"env.{name}": os.environ.get(name, "").strip()
                for name in agent.required_key_variables()
            },
        }
        self.peer_name = f'"{agent.name}"'
        """What messages call the far end."""
        self.awaited_action = "answer"
        self._tidying: list[tuple[str, Callable[[], Awaitable[object]]]] = []
        self._passed_over: set[str] = set()
        self._connected = False

    @abstractmethod
    async def connect(self) -> None: ...

    async def prepare(self) -> None:
        if self.agent.posts_reports:
            box = agent_reports.serve_report_endpoint(self.toolbox, self.log)
            self.placeholder_values["report_url"] = await box.__aenter__()
            self.add_cleanup("stop taking reports", lambda: box.__aexit__(None, None, None))
        await self.run_with_retries(self._connect_in_time)
        self._connected = True

    async def _connect_in_time(self) -> None:
        try:
            async with asyncio.timeout(self.agent.timeout_s):
                await self.connect()
        except TimeoutError:
            raise faults.timeout_error(
                self.peer_name, self.agent.timeout_s, self.awaited_action
            ) from None

    async def run_with_retries(self, attempt: Callable[[], Awaitable[None]]) -> None:
        """Tries again only where Retry-After says to: an agent may have acted on anything else."""
        limits, names = self.context.models.rate_limiter, get_agent_provider_names(self.agent)
        for retries_left in reversed(range(_RETRIES + 1)):
            try:
                await attempt()
                if self._connected or self.agent.NEEDS_SOUND:  # Others connect without asking.
                    limits.record_success(names)
                return
            except CallFaultError as error:
                seconds = error.retry_after_s
                if seconds is None and error.cause == "rate_limit":
                    raise limits.record_refusal(names, error) from None
                if seconds is None or seconds > MAX_RETRY_WAIT_S or not retries_left:
                    raise
            limits.pause(names, seconds)
            reason = f"{self.peer_name} is busy; trying again in {seconds:.1f} s."
            if self._connected:
                self.log.create_meter(self.context.speaker, self.context.speaker).on_wait(
                    0, seconds, reason
                )
            else:
                self.log.note(reason)
            await asyncio.sleep(seconds)

    def add_cleanup(self, what: str, step: Callable[[], Awaitable[object]]) -> None:
        """Steps are taken last first, each whatever became of the one before."""
        self._tidying.append((what, step))

    async def create_with_cleanup(
        self, request: Awaitable[T], what: str, undo: Callable[[T], Awaitable[object]]
    ) -> T:
        """For what costs money until it is undone, even if this is cancelled while asking."""
        making = asyncio.ensure_future(request)

        async def tidy() -> None:
            await asyncio.wait([making])
            if not making.exception():
                await undo(making.result())

        self.add_cleanup(what, tidy)
        return await asyncio.shield(making)

    async def close(self) -> None:
        try:
            while self._tidying:
                what, step = self._tidying.pop()
                try:
                    await asyncio.wait_for(step(), _TIDYING_S)
                except Exception as error:
                    self.log.note(f"Could not {what}: {describe_error(error)}")
            if self._connected and self.context.speaker == "agent":
                await self._gather_report()
        finally:
            await self.http.close()

    async def fetch_report(self) -> None:
        if url := self.agent.report_from:
            headers = self.fill_headers(self.agent.report_headers)
            document = await self.http.request_json(
                "GET", fill_url_placeholders(url, self.placeholder_values), headers
            )
            with faults.catch_malformed(agent_reports.REPORT_DESCRIPTION, document):
                if "tool_calls" not in agent_reports.record_report(
                    document, self.toolbox, self.log
                ):
                    self.toolbox.record_unobserved(
                        "tool_calls", agent_reports.NO_TOOL_CALLS_MESSAGE
                    )

    async def _gather_report(self) -> None:
        try:
            await asyncio.wait_for(self.fetch_report(), self.agent.timeout_s)
        except (CallFaultError, TimeoutError) as error:
            reason = f"The agent's tool calls could not be fetched. {describe_error(error)}"
            self.toolbox.record_unobserved("tool_calls", reason)

    def fill_headers(self, templates: Mapping[str, str]) -> dict[str, str]:
        """A line break in what is filled in cannot begin another header."""
        return {
            name: " ".join(fill_text_placeholders(text, self.placeholder_values).split())
            for name, text in templates.items()
        }

    def build_auth_header(
        self, name: str = "Authorization", prefix: str = "Bearer "
    ) -> dict[str, str]:
        variables = self.agent.provider_key_variables()
        return {name: prefix + self.placeholder_values[f"env.{variables[0]}"]} if variables else {}

    def build_system_prompt(self) -> str:
        """For an agent with a prompt: that, with the scenario's context."""
        system, _ = self.context.models.prompts.render_messages(
            "agent", prompt=self.agent.instructions(), context=self.placeholder_values["context"]
        )
        return str(system["content"])

    def log_unhandled_event(self, kind: object, event: object = None) -> None:
        """Log the first event of a kind that nothing here uses. An error event is a fault."""
        name = redact_and_truncate(str(kind), 80)
        if _ERROR_EVENT.search(name):
            raise faults.refusal_error(self.peer_name, None, event or name, classify_by_text=False)
        if name not in self._passed_over and len(self._passed_over) < _MOST_KINDS_NOTED:
            self._passed_over.add(name)
            self.log.emit(PassedOver(at=self.log.now, speaker=self.context.speaker, name=name))
            if self.HANDLES_EVERY_EVENT:
                self.log.note(
                    f'The {self.context.speaker} sent an event that is not understood: "{name}".'
                )
