"""One test: a caller, the tools on offer, and what to check."""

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
    """One test: a caller, the tools on offer, and what to check."""

    KIND = "scenario"

    kind: Literal["scenario"] = Field("scenario", json_schema_extra=HIDDEN)
    first_speaker: Speaker = Field(
        "agent",
        title="Who speaks first",
        description="Most agents answer the phone with a greeting.",
    )
    caller: AnyCaller = Field(title="Caller", description="Fixed lines, or a model with a goal.")
    tools: list[ToolOrFile] = Field(
        [], title="Tools", description="What the agent may call, with mocked results."
    )
    metrics: list[MetricOrFile] = Field(
        [], title="Metrics", description="A call passes only if at least one of these checks it."
    )
    tags: list[str] = Field(
        [],
        title="Tags",
        description="A suite or a run can choose scenarios by these. Put commas between.",
        json_schema_extra=WORD_LIST | {"x-order": -1},
    )
    mocks: list[ToolMock] = Field(
        [],
        title="Results for the agent's tools",
        description="What a tool answers in this scenario, in place of its own mock.",
        json_schema_extra=ADVANCED,
    )
    only_agents: list[str] = Field(
        [],
        title="Only these agents",
        description="By name. Empty means every agent of the suite.",
        json_schema_extra=WORD_LIST | ADVANCED,
    )
    description: str = Field(
        "",
        title="Notes",
        description="For your team. No model sees them.",
        json_schema_extra=LONG_TEXT | ADVANCED,
    )
    expected_outcome: str = Field(
        "",
        title="Expected outcome",
        description="What success looks like. Only the judge sees this.",
        json_schema_extra=LONG_TEXT | ADVANCED,
    )
    placed_by: Speaker = Field(
        "caller",
        title="Who places the call",
        description="Choose agent for outbound calls: the simulated person then answers the phone.",
        json_schema_extra=ADVANCED,
    )
    agent_context: dict[str, Any] = Field(
        {},
        title="Agent's context",
        description="Facts given to the agent for this call. The caller does not see them.",
        json_schema_extra=ADVANCED,
    )
    state: dict[str, Any] = Field(
        {},
        title="State",
        description="What the tools read and change. Each call gets a fresh copy.",
        json_schema_extra=ADVANCED,
    )
    state_file: ExistingFile | None = Field(
        None, title="State from a file", description="JSON or YAML.", json_schema_extra=ADVANCED
    )
    thresholds: dict[str, float] = Field(
        {},
        title="Thresholds",
        description="By a metric's name, a limit to use here in place of its own.",
        json_schema_extra=ADVANCED,
    )
    max_turns: int | None = Field(
        None,
        ge=2,
        le=1000,
        title="Most turns",
        description="Counting both sides. A simulated caller stops at 30 unless this is set.",
        json_schema_extra=ADVANCED,
    )
    time_limit_s: float = Field(
        600,
        gt=0,
        le=MAX_CALL_S,
        title="Time limit (s)",
        description="Ends a call that goes on too long.",
        json_schema_extra=ADVANCED,
    )
    reply_timeout_s: float = Field(
        30,
        gt=0,
        title="Longest silence (s)",
        description="An agent that takes longer than this to begin a reply fails.",
        json_schema_extra=ADVANCED,
    )
    # Last, so that the columns which the other fields use are known when a CSV file is read.
    variables: VariableRows = Field(
        [],
        title="Variables",
        description="Each row makes a case. Write {{column}} in the goal, context, lines, "
        "mocks or metrics.",
        json_schema_extra={"x-widget": "rows"},
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_duplicate_names("tools", self.tools)
        yield from find_duplicate_names("metrics", self.metrics)
        yield from find_state_problems("state_file", self.state_file, self.state)
        fix = "If it is a real key, give it to the agent as {{env.NAME}}."
        yield from find_hardcoded_keys(self.agent_context, fix, ("agent_context",), "warning")
        yield from find_row_problems(self, self.variables)


ScenarioOrFile = Annotated[Scenario, OrFile("scenario")]
