"""Runs an agent that is a function or class in the user's Python code."""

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
from voicelab_gui.call.utterance import OutgoingUtterance
from voicelab_gui.config.models.base import ADVANCED, FieldProblem, NonBlankText
from voicelab_gui.config.models.hardcoded_keys import find_hardcoded_keys
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.python_source import PythonSource, find_source_problems
from voicelab_gui.core.errors import CallFaultError
from voicelab_gui.util.text import format_duration
from voicelab_gui.util.threads import run_in_thread
from voicelab_gui.util.user_code import deliver_reply, load_module, translate_user_errors


class PythonAgent(Agent, title="Python code"):
    """An agent in your Python code: a function `reply(text, call)`, or a class with that method."""

    IS_TEXT_BASED = SHOWS_TOOL_CALLS = True

    type: Literal["python"]
    source: PythonSource = Field(
        title="File or module",
        description="The .py file that contains the agent, or a module name such as my_app.agent.",
    )
    callable: NonBlankText = Field(
        "reply",
        title="Function or class",
        description="The name of the agent's function or class. "
        "For a class, a new instance is created for each call.",
    )
    options: dict[str, Any] = Field(
        {},
        title="Options",
        description="Keyword arguments to pass to the function, or to the class's constructor.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        fix = "Make the agent read the key from an environment variable or a .env file."
        yield from find_hardcoded_keys(self.options, fix, ("options",), "warning")
        if isinstance(self.source, Path):
            yield from find_source_problems(self.source, self.callable, "callable")

    def describe_ci_requirements(self) -> str:
        if isinstance(self.source, Path):
            return ""
        return (
            f"The Python module {self.source} must be installed on the machine that runs the "
            "tests, or be in the working folder."
        )

    def party(self, context: PartyContext) -> Party:
        return _PythonParty(context, self)


class AgentCall:
    """The `call` argument that a Python agent receives, for using tools and hanging up.

    Voice Lab creates this object, and passes the same object on every turn of a call.

    Attributes:
        history: The earlier turns as chat messages, such as `{"role": "user", "content": "Hi"}`.
            The role is `user` for the caller and `assistant` for the agent.
        context: A copy of the scenario's `agent_context`.

    Example:
        def reply(text, call):
            if "bye" in text.lower():
                call.hang_up()
                return "Goodbye."
            order = call.tool("look_up_order", order_id=call.context["order_id"])
            return f"Your order is {order['status']}."
    """

    def __init__(self, context: PartyContext, toolbox: Toolbox) -> None:
        self.history: list[dict[str, str]] = []
        self.context: dict[str, Any] = copy.deepcopy(context.plan.scenario.agent_context)
        self._toolbox = toolbox
        self._loop = asyncio.get_running_loop()
        self._tool_call_numbers = count(1)

    def tool(self, name: str, /, **arguments: Any) -> Any:
        """Call one of the scenario's mocked tools, and wait for its result.

        Args:
            name: The name of the tool.
            **arguments: The tool's arguments.

        Returns:
            The mock's result, or `{"error": "..."}` if the scenario has no tool of that name.
        """
        return self._start_tool_call(name, arguments).result()

    async def atool(self, name: str, /, **arguments: Any) -> Any:
        """Call one of the scenario's mocked tools from an async agent.

        Args:
            name: The name of the tool.
            **arguments: The tool's arguments.

        Returns:
            The mock's result, or `{"error": "..."}` if the scenario has no tool of that name.

        Example:
            order = await call.atool("look_up_order", order_id=7)
        """
        return await asyncio.wrap_future(self._start_tool_call(name, arguments))

    def report_tool(self, name: str, arguments: dict[str, Any], result: Any = None) -> None:
        """Record a tool call that the agent ran itself, so that metrics can check it.

        Args:
            name: The name of the tool.
            arguments: The arguments that the agent passed to the tool.
            result: What the tool returned.

        Example:
            call.report_tool("refund", {"order_id": 7}, result="sent")
        """
        self._count_tool_call()
        self._loop.call_soon_threadsafe(
            self._toolbox.record_call, name, to_json_value(arguments), to_json_value(result)
        )

    def report_state(self, state: Any) -> None:
        """Record the state of the agent's own back end, so that metrics can check it.

        Args:
            state: The whole state, as JSON-compatible data. Metrics see the last state reported.

        Example:
            call.report_state({"orders": [{"id": 7, "status": "refunded"}]})
        """
        self._loop.call_soon_threadsafe(self._toolbox.record_state, to_json_value(state))

    def hang_up(self) -> None:
        """End the call after the caller has heard the current reply."""
        self._toolbox.has_ended_call = True

    def _start_tool_call(self, name: str, arguments: dict[str, Any]) -> Future[Any]:
        self._count_tool_call()
        work = self._toolbox.call(name, to_json_value(arguments))
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _count_tool_call(self) -> None:
        if next(self._tool_call_numbers) > MAX_TOOL_CALLS:
            raise _TooManyToolCalls


class _TooManyToolCalls(BaseException):
    """Stops an agent that calls tools endlessly.

    It derives from BaseException so that `except Exception` in the agent cannot catch it.
    """


class _PythonParty(TurnTakingParty):
    """Runs a Python agent's `reply` on a separate thread for each turn of one call."""

    _reply: partial[Any]

    def __init__(self, context: PartyContext, agent: PythonAgent) -> None:
        super().__init__(context)
        self._agent = agent
        self._toolbox = context.create_toolbox()
        self._call = AgentCall(context, self._toolbox)
        self._agent_label = f'The agent "{agent.name}"'

    async def prepare(self) -> None:
        limit = self.context.plan.scenario.time_limit_s
        try:
            self._reply = await asyncio.wait_for(run_in_thread(self._load), limit)
        except TimeoutError:
            waited = format_duration(limit, exact=True)
            raise CallFaultError(f"{self._agent_label} was still loading after {waited}.") from None
        if "call" not in self._reply.keywords:
            self._toolbox.record_unobserved(
                "tool_calls",
                f'{self._agent_label} has no "call" parameter, so its tool calls cannot be seen. '
                "Define it as reply(text, call), and use call.tool() or call.report_tool().",
            )

    def _load(self) -> partial[Any]:
        """Import the user's agent, and return a function that replies to the caller's text."""
        agent = self._agent
        with translate_user_errors(self._agent_label):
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
                f"{self._agent_label} should take (text) or (text, call) as its parameters, "
                f"but calling it that way fails: {error}."
            ) from None
        return partial(reply, **extras)

    async def respond(self, heard: str | None, utterance: OutgoingUtterance) -> None:
        loop = asyncio.get_running_loop()
        is_turn_open = True

        async def add_to_turn(text: str) -> None:
            if is_turn_open:
                utterance.say(text)

        def say(text: str) -> None:
            # Raising here stops a generator that would otherwise never end.
            if not is_turn_open:
                raise CallFaultError("The agent tried to say more after its turn had ended.")
            asyncio.run_coroutine_threadsafe(add_to_turn(text), loop).result()

        def run_reply() -> None:
            try:
                with translate_user_errors(self._agent_label):
                    deliver_reply(self._reply(heard or ""), say)
            except _TooManyToolCalls:
                raise too_many_tool_calls_error() from None
            except (asyncio.CancelledError, GeneratorExit, KeyboardInterrupt) as error:
                raise CallFaultError(
                    f"{self._agent_label} raised {type(error).__name__}."
                ) from None

        try:
            await run_in_thread(run_reply)
        finally:
            is_turn_open = False
        utterance.end_message()
        turns = (("user", heard), ("assistant", utterance.text.strip()))
        self._call.history += [{"role": role, "content": text} for role, text in turns if text]
        if self._toolbox.has_ended_call:
            utterance.hang_up(f"The {self.context.speaker} hung up.")
