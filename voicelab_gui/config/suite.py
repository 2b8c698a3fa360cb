"""What to run: scenarios × agents × repeats."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from pydantic import Field

from voicelab_gui.config.base import ADVANCED, HIDDEN, LONG_TEXT, Document, Finding
from voicelab_gui.config.kinds import AgentOrFile, MetricOrFile
from voicelab_gui.config.models import Models
from voicelab_gui.config.scenario import Scenario, ScenarioOrFile, repeated_names
from voicelab_gui.core.events import Mode
from voicelab_gui.core.problems import Place

MOST_CALLS = 1_000_000


class Suite(Document):
    """Every scenario is run against every agent, as many times as `repeats` says."""

    KIND = "suite"

    kind: Literal["suite"] = Field("suite", json_schema_extra=HIDDEN)
    mode: Mode = Field(
        "text",
        title="Mode",
        description="Text is quick. Voice speaks, listens and records, in real time.",
    )
    repeats: int = Field(1, ge=1, title="Repeats", description="Calls per scenario and agent.")
    agents: list[AgentOrFile] = Field(min_length=1, title="Agents")
    scenarios: list[ScenarioOrFile] = Field(min_length=1, title="Scenarios")
    metrics: list[MetricOrFile] = Field(
        [], title="Metrics", description="Checked in every scenario, beside its own."
    )
    models: Models = Field(default_factory=Models, title="Models")
    description: str = Field("", title="Notes", json_schema_extra=LONG_TEXT | ADVANCED)
    concurrency: int | None = Field(
        None,
        ge=1,
        le=10_000,
        title="Calls at once",
        description="Unless set: 1 when embedded models take part, otherwise 8.",
        json_schema_extra=ADVANCED,
    )
    seed: int | None = Field(
        None,
        ge=0,
        title="Seed",
        description="Fixes the simulated caller's choices. Unless set, each run draws its own.",
        json_schema_extra=ADVANCED,
    )

    exported: bool = Field(
        False,
        description="Written by voicelab export. Edit its source instead, and export again.",
        json_schema_extra=HIDDEN,
    )

    @property
    def call_count(self) -> int:
        return len(self.scenarios) * len(self.agents) * self.repeats

    def review(self) -> Iterator[Finding]:
        yield from repeated_names("agents", self.agents)
        yield from repeated_names("scenarios", self.scenarios)
        yield from repeated_names("metrics", self.metrics)
        if self.call_count > MOST_CALLS:
            yield Finding(
                ("repeats",),
                f"This suite makes {self.call_count:,} calls; the limit is {MOST_CALLS:,}.",
                "Lower the repeats, or split the suite.",
            )
        for agent in self.agents:
            if agent.NEEDS_SOUND and self.mode == "text":
                message = f'The agent "{agent.name}" takes only spoken calls.'
                yield Finding(("mode",), message, 'Set "mode" to "voice".')
        for index, scenario in enumerate(self.scenarios):
            yield from self._review_checks(scenario, ("scenarios", index, "metrics"))

    def _review_checks(self, scenario: Scenario, place: Place) -> Iterator[Finding]:
        metrics = [*scenario.metrics, *self.metrics]
        if not metrics:
            yield Finding(
                place,
                f'Scenario "{scenario.name}" has nothing to check, so it can never pass.',
                "Add a metric.",
                "warning",
            )
        elif all(metric.is_advisory(self.models) for metric in metrics):
            yield Finding(
                place,
                f'Scenario "{scenario.name}" has only advisory metrics, so it can never pass.',
                "Add an exact check, or name a judge model under models.judge.",
                "warning",
            )
        shared = {metric.name for metric in self.metrics}
        tools = [*scenario.tools, *(tool for agent in self.agents for tool in agent.tools)]
        for index, metric in enumerate(scenario.metrics):
            if metric.name in shared:
                yield Finding(
                    (*place, index),
                    f'The suite already checks a metric called "{metric.name}".',
                    "Rename or remove one.",
                )
            for finding in metric.review_against(tools):
                yield replace(finding, place=(*place, index, *finding.place))
