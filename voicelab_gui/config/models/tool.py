"""Defines a tool that the agent may call, and the mock that supplies its result in a test."""

import copy
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from voicelab_gui.config.models.base import (
    ADVANCED,
    HIDDEN,
    LONG_TEXT,
    WORD_LIST,
    Config,
    Document,
    FieldProblem,
    NonBlankText,
)
from voicelab_gui.config.models.providers import OptionalHttpUrl
from voicelab_gui.config.models.python_source import PythonSource, find_source_problems
from voicelab_gui.config.models.references import OrFile
from voicelab_gui.config.tools.argument_matching import arguments_match, find_unknown_arguments
from voicelab_gui.config.tools.parameter_schema import (
    find_schema_problem,
    find_strict_mode_problems,
)
from voicelab_gui.util.text import suggest_closest

TOOL_NAME_WIDGET: dict[str, Any] = {"x-widget": "tool-name"}
MAX_DELAY_MS = 600_000
_VALID_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class MockAnswer(Config, json_schema_extra={"x-more": "Delay, error and state"}):
    """The behaviour of a mocked tool: its result, delay, error and changes to the state."""

    returns: Any = Field(
        {"status": "ok"},
        title="Result",
        description="The tool returns this value, which can be JSON or plain text.",
        json_schema_extra={"x-order": 1},
    )
    delay_ms: float = Field(
        0,
        ge=0,
        le=MAX_DELAY_MS,
        title="Delay (ms)",
        description="The tool takes this long to return, to imitate a slow back end.",
        json_schema_extra=ADVANCED,
    )
    error: str = Field(
        "",
        title="Error message",
        description='If this is set, the tool fails: it returns {"error": "your message"} '
        "instead of the result.",
        json_schema_extra=ADVANCED,
    )
    error_times: int | None = Field(
        None,
        ge=1,
        title="Number of failures",
        description="The tool returns the error this many times and then succeeds, so that you "
        "can test retries. Leave this empty to fail every time.",
        json_schema_extra=ADVANCED,
    )

    reads: str = Field(
        "",
        title="Result path in state",
        description="The tool returns part of the state, which is the data that mocks share "
        "during a call. For example, orders.{id} returns the entry under "
        '"orders" that the tool\'s "id" argument names.',
        json_schema_extra=ADVANCED,
    )
    sets: dict[str, Any] = Field(
        {},
        title="Set in state",
        description="The tool sets each of these paths in the scenario's state to the given "
        "value. Paths and values may contain a tool argument in braces, such as {order}.",
        json_schema_extra=ADVANCED,
    )
    adds: dict[str, Any] = Field(
        {},
        title="Append to lists in state",
        description="The tool appends each value to the list at the given path in the scenario's "
        "state.",
        json_schema_extra=ADVANCED,
    )
    removes: list[str] = Field(
        [],
        title="Remove from state",
        description="The tool removes these paths from the scenario's state. Separate paths with "
        "commas.",
        json_schema_extra=WORD_LIST | ADVANCED,
    )

    @property
    def uses_state(self) -> bool:
        return bool(self.reads or self.sets or self.adds or self.removes)

    def should_fail(self, attempt: int) -> bool:
        """Return whether the mocked tool should fail. `attempt` is 1 the first time it is used."""
        return bool(self.error) and attempt <= (self.error_times or attempt)

    def make_result(self, attempt: int) -> Any:
        """Return what the mocked tool gives the agent: its result, or its simulated error.

        `attempt` is 1 the first time that this answer is used in a call, 2 the second time, and so
        on.
        """
        if self.should_fail(attempt):
            return {"error": self.error}
        return copy.deepcopy(self.returns)


class MockCase(MockAnswer):
    """The result that a mocked tool returns when it is called with particular arguments."""

    when: dict[str, Any] = Field(
        title="When the arguments include",
        description="This case applies when the tool is called with these arguments. Text is "
        "matched in any letter case.",
    )


class Mock(MockAnswer):
    """The settings that decide what a tool returns in a test, in place of a real back end."""

    cases: list[MockCase] = Field(
        [],
        title="Results by argument",
        description="Add cases to make the tool return different results for different arguments. "
        "The first case that matches is used. If no case matches, the result below is "
        "used.",
    )

    source: PythonSource | None = Field(
        None,
        title="Python file or module",
        description="A function in this file or module produces the tool's result, unless a "
        'case in "Results by argument" matches.',
        json_schema_extra=ADVANCED,
    )
    function: str = Field(
        "",
        title="Python function",
        description="This function produces the result. Leave it empty to use the function that "
        "has the tool's name.",
        json_schema_extra=ADVANCED,
    )
    webhook: OptionalHttpUrl = Field(
        None,
        title="Webhook URL",
        description="The tool's arguments and the scenario's state are posted to this "
        "address, which replies with the tool's result. Nothing is posted if a "
        'case in "Results by argument" matches.',
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if sum(map(bool, (self.source, self.webhook, self.uses_state))) > 1:
            yield FieldProblem(
                (),
                "A mock can use only one of Python code, a webhook and state rules.",
                "Keep only one: the Python code, the webhook, or the settings that read and "
                "change the state.",
            )

    def select_answer(self, arguments: dict[str, Any]) -> MockAnswer:
        """Return the first of `cases` that matches a tool call's `arguments`.

        If no case matches, this mock itself is returned, because it holds the default result.
        """
        return next((case for case in self.cases if arguments_match(case.when, arguments)), self)


class ToolMock(Mock):
    """A mock that replaces the usual mock of one of the agent's tools in one scenario."""

    tool: NonBlankText = Field(
        title="Tool",
        description="Enter the name of the tool whose mock is replaced in this scenario.",
        json_schema_extra=TOOL_NAME_WIDGET | {"x-order": -1},
    )

    def find_tool_problems(self, tools: list["Tool"]) -> Iterator[FieldProblem]:
        """Yield a warning if the tool that this mock names is not among `tools`."""
        return find_unknown_tool_problems(self.tool, tools)


class Tool(Document, json_schema_extra={"x-panel": "try-tool"}):
    """A function that the agent may call, with a mocked result."""

    KIND = "tool"

    kind: Literal["tool"] = Field("tool", json_schema_extra=HIDDEN)
    name: NonBlankText = Field(
        title="Name", description="The agent calls the tool by this name, such as look_up_order."
    )
    description: str = Field(
        "",
        title="Description",
        description="This text tells the agent's model when to use the tool.",
        json_schema_extra=LONG_TEXT,
    )
    parameters: dict[str, Any] = Field(
        {"type": "object", "properties": {}},
        title="Parameters",
        description="These are the arguments that the agent passes to the tool, defined as a "
        "JSON Schema.",
        json_schema_extra={"x-widget": "parameters"},
    )
    mock: Mock = Field(
        default_factory=Mock,
        title="Mock",
        description="The mock sets what the tool returns in a test, so that no real back end is "
        "called.",
    )
    ends_call: bool = Field(
        False,
        title="Ends the call",
        description="The call ends when the agent calls this tool.",
        json_schema_extra=ADVANCED,
    )
    strict: bool = Field(
        False,
        title="Strict mode",
        description="The model's provider is asked to make the tool's arguments match the "
        "parameter schema exactly.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if not _VALID_TOOL_NAME.fullmatch(self.name):
            message = "OpenAI and Anthropic would reject this tool name."
            yield FieldProblem(
                ("name",),
                message,
                "Use up to 64 letters, digits, underscores and hyphens.",
                "warning",
            )
        invalid = find_schema_problem(self.parameters)
        schema_problems = [invalid] if invalid else []
        if self.strict:
            schema_problems += find_strict_mode_problems(self.parameters)
        for place, message, fix in schema_problems:
            yield FieldProblem(("parameters", *place), message, fix, "warning")
        if isinstance(source := self.mock.source, Path):
            for problem in find_source_problems(
                source, self.mock.function or self.name, "function"
            ):
                yield replace(problem, place=("mock", *problem.place))
        for index, case in enumerate(self.mock.cases):
            for name, known in find_unknown_arguments(case.when, self.parameters):
                message = f'The tool has no parameter "{name}", so this case will not match.'
                place = ("mock", "cases", index, "when")
                yield FieldProblem(place, message, suggest_closest(name, known), "warning")


def find_unknown_tool_problems(name: str, tools: list[Tool]) -> Iterator[FieldProblem]:
    """Yield a warning if a setting refers to a tool `name` that is not among `tools`.

    Nothing is reported if `tools` is empty, because the agent may define its own tools.
    """
    names = [tool.name for tool in tools]
    if names and name not in names and "{{" not in name:
        message = f'The agent is not offered a tool called "{name}".'
        yield FieldProblem(("tool",), message, suggest_closest(name, names), "warning")


ToolOrFile = Annotated[Tool, OrFile("tool")]
