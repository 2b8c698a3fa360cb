"""An agent that is a function or class in the user's own code."""

import asyncio
import copy
import inspect
from collections.abc import Iterator
from concurrent.futures import Future
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from voicelab_gui.call.party import Party, Seat, TurnTaker
from voicelab_gui.call.tools import MOST_TOOL_CALLS, Toolbox, as_json, too_many_tool_calls
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.config.base import ADVANCED, Finding, Text
from voicelab_gui.config.code import Source, code_findings
from voicelab_gui.config.kinds import Agent
from voicelab_gui.config.written_keys import written_keys
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.core.threads import in_thread
from voicelab_gui.core.user_code import blaming, deliver, load_module


class PythonAgent(Agent, title="Python code"):
    """A function `reply(text, call)`, or a class with that method, in your own code."""

    IS_SPOKEN_FOR = SHOWS_TOOL_CALLS = True

    type: Literal["python"]
    source: Source = Field(
        title="File or module", description="A .py file, or a module such as my_app.agent."
    )
    callable: Text = Field(
        "reply", title="Function or class", description="A class is made afresh for each call."
    )
    options: dict[str, Any] = Field(
        {},
        title="Options",
        description="Keyword arguments for the class or the function.",
        json_schema_extra=ADVANCED,
    )

    def review(self) -> Iterator[Finding]:
        fix = "Have the agent read it from the environment or a .env file."
        yield from written_keys(self.options, fix, ("options",), "warning")
        if isinstance(self.source, Path):
            yield from code_findings(self.source, self.callable, "callable")

    def needs_in_ci(self) -> str:
        if isinstance(self.source, Path):
            return ""
        return f"The module {self.source} must be installed there, or lie in the working folder."

    def party(self, seat: Seat) -> Party:
        return _Host(seat, self)


class AgentCall:
    """What a Python agent gets as `call`. It lasts for the whole call."""

    def __init__(self, seat: Seat, toolbox: Toolbox) -> None:
        self.history: list[dict[str, str]] = []
        """The turns before this one as chat messages: `role` is `user` or `assistant`."""
        self.context: dict[str, Any] = copy.deepcopy(seat.plan.scenario.agent_context)
        """The scenario's `agent_context`."""
        self._toolbox = toolbox
        self._loop = asyncio.get_running_loop()
        self._uses = count(1)

    def tool(self, name: str, /, **arguments: Any) -> Any:
        """Call one of the scenario's tools, and get its mocked result."""
        return self._start(name, arguments).result()

    async def atool(self, name: str, /, **arguments: Any) -> Any:
        """`tool`, for async agents."""
        return await asyncio.wrap_future(self._start(name, arguments))

    def report_tool(self, name: str, arguments: dict[str, Any], result: Any = None) -> None:
        """Put a tool that the agent ran by itself on the record, so that metrics can check it."""
        self._count_use()
        self._loop.call_soon_threadsafe(
            self._toolbox.record, name, as_json(arguments), as_json(result)
        )

    def report_state(self, state: Any) -> None:
        """Record the state of the agent's own back end. The last one stands."""
        self._loop.call_soon_threadsafe(self._toolbox.record_state, as_json(state))

    def hang_up(self) -> None:
        """End the call once this reply has been heard."""
        self._toolbox.ended_call = True

    def _start(self, name: str, arguments: dict[str, Any]) -> Future[Any]:
        self._count_use()
        work = self._toolbox.call(name, as_json(arguments))
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _count_use(self) -> None:
        if next(self._uses) > MOST_TOOL_CALLS:
            raise _Stop


class _Stop(BaseException):
    """Ends an agent's endless loop of tool calls. Its own `except Exception` cannot catch this."""


class _Host(TurnTaker):
    _reply: partial[Any]

    def __init__(self, seat: Seat, agent: PythonAgent) -> None:
        super().__init__(seat)
        self._agent = agent
        self._toolbox = seat.toolbox()
        self._call = AgentCall(seat, self._toolbox)
        self._name = f'The agent "{agent.name}"'

    async def prepare(self) -> None:
        limit = self.seat.plan.scenario.time_limit_s
        try:
            self._reply = await asyncio.wait_for(in_thread(self._load), limit)
        except TimeoutError:
            raise CallFaultError(f"{self._name} was still loading after {limit:g} s.") from None
        if "call" not in self._reply.keywords:
            self._toolbox.cannot_see(
                "tool_calls",
                f'{self._name} takes no "call", so it cannot show its tool calls. '
                "Make it reply(text, call), and use call.tool() or call.report_tool().",
            )

    def _load(self) -> partial[Any]:
        agent = self._agent
        with blaming(self._name):
            target = getattr(load_module(agent.source), agent.callable)
            options = copy.deepcopy(agent.options)
            reply = (
                target(**options).reply if isinstance(target, type) else partial(target, **options)
            )
            signature = inspect.signature(reply)
        extras = {"call": self._call} if "call" in signature.parameters else {}
        try:
            signature.bind("", **extras)
        except TypeError as error:
            raise CallFaultError(
                f"{self._name} should take (text) or (text, call), but {error}."
            ) from None
        return partial(reply, **extras)

    async def respond(self, heard: str | None, utterance: Utterance) -> None:
        loop = asyncio.get_running_loop()
        listening = True

        async def add(text: str) -> None:
            if listening:
                utterance.say(text)

        def say(text: str) -> None:
            # Raising here stops a generator that would otherwise never end.
            if not listening:
                raise CallFaultError("The call is over.")
            asyncio.run_coroutine_threadsafe(add(text), loop).result()

        def answer() -> None:
            try:
                with blaming(self._name):
                    deliver(self._reply(heard or ""), say)
            except _Stop:
                raise too_many_tool_calls() from None
            except (asyncio.CancelledError, GeneratorExit, KeyboardInterrupt) as error:
                raise CallFaultError(f"{self._name} raised {type(error).__name__}.") from None

        try:
            await in_thread(answer)
        finally:
            listening = False
        utterance.end_message()
        turns = (("user", heard), ("assistant", utterance.text.strip()))
        self._call.history += [{"role": role, "content": text} for role, text in turns if text]
        if self._toolbox.ended_call:
            utterance.hang_up(f"The {self.seat.speaker} hung up.")
