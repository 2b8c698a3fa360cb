"""Defines a scenario, which is one test of an agent."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from voicelab_gui.config.models.base import (
    ADVANCED,
    HIDDEN,
    LONG_TEXT,
    WORD_LIST,
    Document,
    ExistingFile,
    FieldProblem,
    find_duplicate_names,
)
from voicelab_gui.config.models.hardcoded_keys import find_hardcoded_keys
from voicelab_gui.config.models.kind_bases import AnyCaller, MetricOrFile
from voicelab_gui.config.models.references import OrFile
from voicelab_gui.config.models.state import find_state_problems
from voicelab_gui.config.models.tool import ToolMock, ToolOrFile
from voicelab_gui.config.models.variable_rows import VariableRows, find_row_problems
from voicelab_gui.core.events import Speaker

MAX_CALL_S = 4 * 3600


class Scenario(Document):
    """One test of an agent: a caller, the tools that the agent may call, and the metrics."""

    KIND = "scenario"

    kind: Literal["scenario"] = Field("scenario", json_schema_extra=HIDDEN)
    first_speaker: Speaker = Field(
        "agent",
        title="Who speaks first",
        description="This party opens the call. Most agents speak first, with a greeting.",
    )
    caller: AnyCaller = Field(
        title="Caller",
        description="Choose who talks to the agent, such as a script of fixed lines or a "
        "language model with a goal.",
    )
    tools: list[ToolOrFile] = Field(
        [],
        title="Tools",
        description="The agent may call these tools, which return mocked results.",
    )
    metrics: list[MetricOrFile] = Field(
        [],
        title="Metrics",
        description="A call passes when every metric passes. Add at least one metric.",
    )
    tags: list[str] = Field(
        [],
        title="Tags",
        description="A suite or a run can select scenarios by their tags. Separate tags with "
        "commas.",
        json_schema_extra=WORD_LIST | {"x-order": -1},
    )
    mocks: list[ToolMock] = Field(
        [],
        title="Mock overrides",
        description="Each override changes what one of the agent's tools returns, in this "
        "scenario only. For example, you can make a tool fail.",
        json_schema_extra=ADVANCED,
    )
    only_agents: list[str] = Field(
        [],
        title="Only these agents",
        description="The scenario is run only with the agents named here. Leave this empty to "
        "run it with every agent in the suite.",
        json_schema_extra=WORD_LIST | ADVANCED,
    )
    description: str = Field(
        "",
        title="Notes",
        description="These notes are for your team. They are not sent to any model.",
        json_schema_extra=LONG_TEXT | ADVANCED,
    )
    expected_outcome: str = Field(
        "",
        title="Expected outcome",
        description="Describe what should happen in a successful call. Only the judge sees this "
        "description.",
        json_schema_extra=LONG_TEXT | ADVANCED,
    )
    placed_by: Speaker = Field(
        "caller",
        title="Who places the call",
        description="Choose Agent to test an outbound call, in which the simulated person "
        "answers the phone.",
        json_schema_extra=ADVANCED,
    )
    agent_context: dict[str, Any] = Field(
        {},
        title="Agent context",
        description="These facts are given to the agent for this call. The caller does not see "
        "them.",
        json_schema_extra=ADVANCED,
    )
    state: dict[str, Any] = Field(
        {},
        title="Initial state",
        description="Mocked tools read and change this data. Each call starts with a fresh copy.",
        json_schema_extra=ADVANCED,
    )
    state_file: ExistingFile | None = Field(
        None,
        title="Initial state file",
        description="The data that mocked tools read and change is loaded from this JSON or YAML "
        "file.",
        json_schema_extra=ADVANCED,
    )
    thresholds: dict[str, float] = Field(
        {},
        title="Threshold overrides",
        description="To change a metric's pass mark in this scenario only, enter the metric's "
        "name and the new value. For example, you can allow a longer latency.",
        json_schema_extra=ADVANCED,
    )
    max_turns: int | None = Field(
        None,
        ge=2,
        le=1000,
        title="Maximum turns",
        description="The call ends after this many turns, counting both the caller's and the "
        "agent's. If this is empty, a call with a simulated caller ends after 30 turns.",
        json_schema_extra=ADVANCED,
    )
    time_limit_s: float = Field(
        600,
        gt=0,
        le=MAX_CALL_S,
        title="Time limit (s)",
        description="The call is ended after this many seconds.",
        json_schema_extra=ADVANCED,
    )
    reply_timeout_s: float = Field(
        30,
        gt=0,
        title="Reply timeout (s)",
        description="The call fails if the agent stays silent for longer than this when it "
        "should reply.",
        json_schema_extra=ADVANCED,
    )
    # This field must come last. Reading a CSV file needs the names of the variables that the other
    # fields use, and pydantic validates fields in order.
    variables: VariableRows = Field(
        [],
        title="Variables",
        description="The scenario is run once for each row of this table. To use the value in a "
        "column called order, write {{order}} in the caller's goal or lines, the "
        "agent context, a mock or a metric.",
        json_schema_extra={"x-widget": "rows"},
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_duplicate_names("tools", self.tools)
        yield from find_duplicate_names("metrics", self.metrics)
        yield from find_state_problems("state_file", self.state_file, self.state)
        fix = (
            "If it is a real key, move it to an environment variable, and write {{env.NAME}} in "
            "the agent's settings, where NAME is that variable's name."
        )
        yield from find_hardcoded_keys(self.agent_context, fix, ("agent_context",), "warning")
        yield from find_row_problems(self, self.variables)


ScenarioOrFile = Annotated[Scenario, OrFile("scenario")]
