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

from voicelab_gui.call.party import Party, PartyContext, TurnTakingParty
from voicelab_gui.call.tools import (
    MAX_TOOL_CALLS,
    Toolbox,
    to_json_value,
    too_many_tool_calls_error,
)
from voicelab_gui.call.utterance import Utterance
from voicelab_gui.config.models.base import ADVANCED, FieldProblem, NonBlankText
from voicelab_gui.config.models.hardcoded_keys import find_hardcoded_keys
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.python_source import PythonSource, find_source_problems
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.user_code import deliver_reply, load_module, translate_user_errors


class PythonAgent(Agent, title="Python code"):
    """A function `reply(text, call)`, or a class with that method, in your own code."""

    IS_TEXT_BASED = SHOWS_TOOL_CALLS = True

    type: Literal["python"]
    source: PythonSource = Field(
        title="File or module", description="A .py file, or a module such as my_app.agent."
    )
    callable: NonBlankText = Field(
        "reply", title="Function or class", description="A class is made afresh for each call."
    )
    options: dict[str, Any] = Field(
        {},
        title="Options",
        description="Keyword arguments for the class or the function.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        fix = "Have the agent read it from the environment or a .env file."
        yield from find_hardcoded_keys(self.options, fix, ("options",), "warning")
        if isinstance(self.source, Path):
            yield from find_source_problems(self.source, self.callable, "callable")

    def describe_ci_requirements(self) -> str:
        if isinstance(self.source, Path):
            return ""
        return f"The module {self.source} must be installed there, or lie in the working folder."

    def party(self, context: PartyContext) -> Party:
        return _Host(context, self)


class AgentCall:
    """What a Python agent gets as `call`. It lasts for the whole call."""

    def __init__(self, seat: PartyContext, toolbox: Toolbox) -> None:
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
            self._toolbox.record_call, name, to_json_value(arguments), to_json_value(result)
        )

    def report_state(self, state: Any) -> None:
        """Record the state of the agent's own back end. The last one stands."""
        self._loop.call_soon_threadsafe(self._toolbox.record_state, to_json_value(state))

    def hang_up(self) -> None:
        """End the call once this reply has been heard."""
        self._toolbox.has_ended_call = True

    def _start(self, name: str, arguments: dict[str, Any]) -> Future[Any]:
        self._count_use()
        work = self._toolbox.call(name, to_json_value(arguments))
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _count_use(self) -> None:
        if next(self._uses) > MAX_TOOL_CALLS:
            raise _Stop


class _Stop(BaseException):
    """Ends an agent's endless loop of tool calls. Its own `except Exception` cannot catch this."""


class _Host(TurnTakingParty):
    _reply: partial[Any]

    def __init__(self, seat: PartyContext, agent: PythonAgent) -> None:
        super().__init__(seat)
        self._agent = agent
        self._toolbox = seat.create_toolbox()
        self._call = AgentCall(seat, self._toolbox)
        self._name = f'The agent "{agent.name}"'

    async def prepare(self) -> None:
        limit = self.context.plan.scenario.time_limit_s
        try:
            self._reply = await asyncio.wait_for(run_in_thread(self._load), limit)
        except TimeoutError:
            raise CallFaultError(f"{self._name} was still loading after {limit:g} s.") from None
        if "call" not in self._reply.keywords:
            self._toolbox.record_unobserved(
                "tool_calls",
                f'{self._name} takes no "call", so it cannot show its tool calls. '
                "Make it reply(text, call), and use call.tool() or call.report_tool().",
            )

    def _load(self) -> partial[Any]:
        agent = self._agent
        with translate_user_errors(self._name):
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
                with translate_user_errors(self._name):
                    deliver_reply(self._reply(heard or ""), say)
            except _Stop:
                raise too_many_tool_calls_error() from None
            except (asyncio.CancelledError, GeneratorExit, KeyboardInterrupt) as error:
                raise CallFaultError(f"{self._name} raised {type(error).__name__}.") from None

        try:
            await run_in_thread(answer)
        finally:
            listening = False
        utterance.end_message()
        turns = (("user", heard), ("assistant", utterance.text.strip()))
        self._call.history += [{"role": role, "content": text} for role, text in turns if text]
        if self._toolbox.has_ended_call:
            utterance.hang_up(f"The {self.context.speaker} hung up.")
