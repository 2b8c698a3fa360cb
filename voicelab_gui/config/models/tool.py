"""A tool that the agent may call, and what it answers in a test."""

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
_PROVIDERS_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class MockAnswer(Config, json_schema_extra={"x-more": "Delay, failure and state"}):
    """What a mocked tool does."""

    returns: Any = Field(
        {"status": "ok"},
        title="Result",
        description="JSON or plain words.",
        json_schema_extra={"x-order": 1},
    )
    delay_ms: float = Field(
        0,
        ge=0,
        le=MAX_DELAY_MS,
        title="Delay (ms)",
        description="The agent waits this long, as for a slow back end.",
        json_schema_extra=ADVANCED,
    )
    error: str = Field(
        "",
        title="Fails with",
        description='The agent gets {"error": these words} in place of the result.',
        json_schema_extra=ADVANCED,
    )
    error_times: int | None = Field(
        None,
        ge=1,
        title="Fails only (times)",
        description="Then it works, so that you can test a retry. Empty means every time.",
        json_schema_extra=ADVANCED,
    )

    reads: str = Field(
        "",
        title="Result from the state",
        description="A path such as orders.{order}, where {order} is an argument.",
        json_schema_extra=ADVANCED,
    )
    sets: dict[str, Any] = Field(
        {},
        title="Sets in the state",
        description="Paths and their new values. Both may hold {arguments}.",
        json_schema_extra=ADVANCED,
    )
    adds: dict[str, Any] = Field(
        {},
        title="Adds to lists",
        description="Paths, and an item for each.",
        json_schema_extra=ADVANCED,
    )
    removes: list[str] = Field(
        [],
        title="Removes",
        description="Paths, with commas between.",
        json_schema_extra=WORD_LIST | ADVANCED,
    )

    @property
    def uses_state(self) -> bool:
        return bool(self.reads or self.sets or self.adds or self.removes)

    def should_fail(self, attempt: int) -> bool:
        return bool(self.error) and attempt <= (self.error_times or attempt)

    def make_result(self, attempt: int) -> Any:
        """`attempt` counts the uses of this answer in one call, from 1."""
        if self.should_fail(attempt):
            return {"error": self.error}
        return copy.deepcopy(self.returns)


class MockCase(MockAnswer):
    """The result for particular arguments."""

    when: dict[str, Any] = Field(
        title="When the arguments include", description="Text is matched in any letter case."
    )


class Mock(MockAnswer):
    """What the tool answers in a test."""

    cases: list[MockCase] = Field(
        [],
        title="Results by argument",
        description="The first case that matches wins. With no match, the result below is used.",
    )

    source: PythonSource | None = Field(
        None,
        title="Python file or module",
        description="With no matching case, a function there answers.",
        json_schema_extra=ADVANCED,
    )
    function: str = Field(
        "",
        title="Its function",
        description="Empty means the tool's name.",
        json_schema_extra=ADVANCED,
    )
    webhook: OptionalHttpUrl = Field(
        None,
        title="Webhook",
        description="With no matching case, the arguments and the state are posted here.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if sum(map(bool, (self.source, self.webhook, self.uses_state))) > 1:
            yield FieldProblem((), "Only one of code, a webhook and rules can answer.", "Keep one.")

    def select_answer(self, arguments: dict[str, Any]) -> MockAnswer:
        return next((case for case in self.cases if arguments_match(case.when, arguments)), self)


class ToolMock(Mock):
    """What one of the agent's tools answers in one scenario."""

    tool: NonBlankText = Field(
        title="Tool",
        description="The name of a tool that the agent is offered.",
        json_schema_extra=TOOL_NAME_WIDGET | {"x-order": -1},
    )

    def find_tool_problems(self, tools: list["Tool"]) -> Iterator[FieldProblem]:
        return find_unknown_tool_problems(self.tool, tools)


class Tool(Document, json_schema_extra={"x-panel": "try-tool"}):
    """A function that the agent may call, with a mocked result."""

    KIND = "tool"

    kind: Literal["tool"] = Field("tool", json_schema_extra=HIDDEN)
    name: NonBlankText = Field(
        title="Name", description="What the agent calls it, such as look_up_order."
    )
    description: str = Field(
        "",
        title="Description",
        description="Tells the agent's model when to use the tool.",
        json_schema_extra=LONG_TEXT,
    )
    parameters: dict[str, Any] = Field(
        {"type": "object", "properties": {}},
        title="Parameters",
        description="What the agent passes to the tool, as a JSON Schema.",
        json_schema_extra={"x-widget": "parameters"},
    )
    mock: Mock = Field(
        default_factory=Mock, title="Mock", description="No real back end is called in a test."
    )
    ends_call: bool = Field(
        False,
        title="Ends the call",
        description="Calling this tool hangs up.",
        json_schema_extra=ADVANCED,
    )
    strict: bool = Field(
        False,
        title="Strict",
        description="Ask the provider to hold arguments to the schema.",
        json_schema_extra=ADVANCED,
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        if not _PROVIDERS_NAME.fullmatch(self.name):
            message = "OpenAI and Anthropic would refuse this name."
            yield FieldProblem(
                ("name",), message, "Use up to 64 letters, digits, _ and -.", "warning"
            )
        faults = [fault] if (fault := find_schema_problem(self.parameters)) else []
        for place, message, fix in [
            *faults,
            *(find_strict_mode_problems(self.parameters) if self.strict else ()),
        ]:
            yield FieldProblem(("parameters", *place), message, fix, "warning")
        if isinstance(source := self.mock.source, Path):
            for finding in find_source_problems(
                source, self.mock.function or self.name, "function"
            ):
                yield replace(finding, place=("mock", *finding.place))
        for index, case in enumerate(self.mock.cases):
            for name, known in find_unknown_arguments(case.when, self.parameters):
                message = f'The tool has no parameter "{name}", so this case will not match.'
                place = ("mock", "cases", index, "when")
                yield FieldProblem(place, message, suggest_closest(name, known), "warning")


def find_unknown_tool_problems(name: str, tools: list[Tool]) -> Iterator[FieldProblem]:
    """For a `tool` field. An agent with no listed tools may bring its own."""
    names = [tool.name for tool in tools]
    if names and name not in names and "{{" not in name:
        message = f'The agent is offered no tool called "{name}".'
        yield FieldProblem(("tool",), message, suggest_closest(name, names), "warning")


ToolOrFile = Annotated[Tool, OrFile("tool")]
