"""A tool that the agent may call, and what it answers in a test."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from voicelab_gui.config.base import ADVANCED, HIDDEN, LONG_TEXT, Config, Document, Finding
from voicelab_gui.config.references import OrFile


class MockCase(Config):
    """The result for particular arguments."""

    when: dict[str, Any] = Field(title="When the arguments include")
    returns: Any = Field(title="Result")


class Mock(Config):
    """What the tool answers in a test."""

    cases: list[MockCase] = Field(
        [], title="Results by argument", description="The first case that matches wins."
    )
    returns: Any = Field(
        {"status": "ok"}, title="Result", description="Returned when no case matches."
    )


class Tool(Document):
    """A function that the agent may call, with a mocked result."""

    KIND = "tool"

    kind: Literal["tool"] = Field("tool", json_schema_extra=HIDDEN)
    description: str = Field(
        "",
        title="Description",
        description="Tells the agent's model when to use the tool.",
        json_schema_extra=LONG_TEXT,
    )
    parameters: dict[str, Any] = Field(
        {"type": "object", "properties": {}},
        title="Parameters",
        description="A JSON Schema of the arguments.",
        json_schema_extra={"x-widget": "json"},
    )
    mock: Mock = Field(default_factory=Mock, title="Mock")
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

    def review(self) -> Iterator[Finding]:
        from jsonschema import Draft202012Validator, SchemaError

        try:
            Draft202012Validator.check_schema(self.parameters)
        except SchemaError as error:
            yield Finding(
                ("parameters", *error.absolute_path),
                f"This is not valid JSON Schema: {error.message}.",
                "Providers may refuse the tool. The types are object, array, string, number, "
                "integer, boolean and null.",
                "warning",
            )


ToolOrFile = Annotated[Tool, OrFile("tool")]


def arguments_match(expected: Any, actual: Any) -> bool:
    """Whether `actual` includes `expected`. Text ignores letter case; 7 is not "7"."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(
            key in actual and arguments_match(value, actual[key]) for key, value in expected.items()
        )
    if isinstance(expected, list):
        return (
            isinstance(actual, list)
            and len(actual) == len(expected)
            and all(map(arguments_match, expected, actual))
        )
    if isinstance(expected, str) and isinstance(actual, str):
        return expected.strip().casefold() == actual.strip().casefold()
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)
