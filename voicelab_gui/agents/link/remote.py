"""A party at the far end of a connection: connecting in time, and leaving nothing behind."""

import asyncio
import os
import re
import uuid
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, ClassVar, Generic, TypeVar

from voicelab_gui.agents.link import faults, reports
from voicelab_gui.agents.link.web import Web
from voicelab_gui.call.party import Party, Seat
from voicelab_gui.config.placeholders import filled_address, filled_text
from voicelab_gui.config.remote import RemoteAgent
from voicelab_gui.core.errors import CallFaultError, describe
from voicelab_gui.core.events import PassedOver
from voicelab_gui.core.secrets import shortened
from voicelab_gui.providers.limits import LONGEST_WAIT_S, names_of_agent

Settings = TypeVar("Settings", bound=RemoteAgent)
T = TypeVar("T")
_TIDYING_S = 5
_RETRIES = 4
_MOST_KINDS_NOTED = 100
_ERROR_EVENT = re.compile(r"(^|[._-])(error|exception)$", re.IGNORECASE)


class Remote(Party, Generic[Settings]):
    KNOWS_EVERY_EVENT: ClassVar[bool] = False
    """Whether it handles all that its protocol has, so that any other event is worth a note."""

    def __init__(self, seat: Seat, agent: Settings) -> None:
        super().__init__(seat)
        self.agent, self.log = agent, seat.log
        self.toolbox, self.web = seat.toolbox(), Web(agent.timeout_s)
        context = seat.plan.scenario.agent_context
        self.values: dict[str, Any] = {
            "call_id": str(uuid.uuid4()),
            "context": context,
            **{f"context.{key}": value for key, value in context.items()},
            **{f"env.{name}": os.environ.get(name, "").strip() for name in agent.key_variables()},
        }
        self.where = f'"{agent.name}"'
        """What messages call the far end."""
        self.awaited = "answer"
        self._tidying: list[tuple[str, Callable[[], Awaitable[object]]]] = []
        self._passed_over: set[str] = set()
        self._connected = False

    @abstractmethod
    async def connect(self) -> None: ...

    async def prepare(self) -> None:
        if self.agent.posts_reports:
            box = reports.letterbox(self.toolbox, self.log)
            self.values["report_url"] = await box.__aenter__()
            self.on_leaving("stop taking reports", lambda: box.__aexit__(None, None, None))
        await self.patiently(self._connect_in_time)
        self._connected = True

    async def _connect_in_time(self) -> None:
        try:
            async with asyncio.timeout(self.agent.timeout_s):
                await self.connect()
        except TimeoutError:
            raise faults.timed_out(self.where, self.agent.timeout_s, self.awaited) from None

    async def patiently(self, attempt: Callable[[], Awaitable[None]]) -> None:
        """Tries again only where Retry-After says to: an agent may have acted on anything else."""
        limits, names = self.seat.models.limits, names_of_agent(self.agent)
        for retries_left in reversed(range(_RETRIES + 1)):
            try:
                await attempt()
                if self._connected or self.agent.NEEDS_SOUND:  # Others connect without asking.
                    limits.note_answer(names)
                return
            except CallFaultError as error:
                seconds = error.retry_after_s
                if seconds is None and error.cause == "rate_limit":
                    raise limits.after_refusal(names, error) from None
                if seconds is None or seconds > LONGEST_WAIT_S or not retries_left:
                    raise
            limits.pause(names, seconds)
            reason = f"{self.where} is busy; trying again in {seconds:.1f} s."
            if self._connected:
                self.log.meter(self.seat.speaker, self.seat.speaker).waited(0, seconds, reason)
            else:
                self.log.note(reason)
            await asyncio.sleep(seconds)

    def on_leaving(self, what: str, step: Callable[[], Awaitable[object]]) -> None:
        """Steps are taken last first, each whatever became of the one before."""
        self._tidying.append((what, step))

    async def create(
        self, request: Awaitable[T], what: str, undo: Callable[[T], Awaitable[object]]
    ) -> T:
        """For what costs money until it is undone, even if this is cancelled while asking."""
        making = asyncio.ensure_future(request)

        async def tidy() -> None:
            await asyncio.wait([making])
            if not making.exception():
                await undo(making.result())

        self.on_leaving(what, tidy)
        return await asyncio.shield(making)

    async def close(self) -> None:
        try:
            while self._tidying:
                what, step = self._tidying.pop()
                try:
                    await asyncio.wait_for(step(), _TIDYING_S)
                except Exception as error:
                    self.log.note(f"Could not {what}: {describe(error)}")
            if self._connected and self.seat.speaker == "agent":
                await self._gather_report()
        finally:
            await self.web.close()

    async def fetch_report(self) -> None:
        if url := self.agent.report_from:
            headers = self.headers(self.agent.report_headers)
            document = await self.web.json("GET", filled_address(url, self.values), headers)
            with faults.reading(reports.SHAPE, document):
                if "tool_calls" not in reports.take_report(document, self.toolbox, self.log):
                    self.toolbox.cannot_see("tool_calls", reports.NO_TOOL_CALLS)

    async def _gather_report(self) -> None:
        try:
            await asyncio.wait_for(self.fetch_report(), self.agent.timeout_s)
        except (CallFaultError, TimeoutError) as error:
            reason = f"The agent's tool calls could not be fetched. {describe(error)}"
            self.toolbox.cannot_see("tool_calls", reason)

    def headers(self, templates: Mapping[str, str]) -> dict[str, str]:
        """A line break in what is filled in cannot begin another header."""
        return {
            name: " ".join(filled_text(text, self.values).split())
            for name, text in templates.items()
        }

    def key_header(self, name: str = "Authorization", prefix: str = "Bearer ") -> dict[str, str]:
        variables = self.agent.own_keys()
        return {name: prefix + self.values[f"env.{variables[0]}"]} if variables else {}

    def instructions(self) -> str:
        """For an agent with a prompt: that, with the scenario's context."""
        system, _ = self.seat.models.prompts.messages(
            "agent", prompt=self.agent.instructions(), context=self.values["context"]
        )
        return str(system["content"])

    def pass_over(self, kind: object, event: object = None) -> None:
        """Log the first event of a kind that nothing here uses. An error event is a fault."""
        name = shortened(str(kind), 80)
        if _ERROR_EVENT.search(name):
            raise faults.refusal(self.where, None, event or name, by_words=False)
        if name not in self._passed_over and len(self._passed_over) < _MOST_KINDS_NOTED:
            self._passed_over.add(name)
            self.log.emit(PassedOver(at=self.log.now, speaker=self.seat.speaker, name=name))
            if self.KNOWS_EVERY_EVENT:
                self.log.note(
                    f'The {self.seat.speaker} sent an event that is not understood: "{name}".'
                )
