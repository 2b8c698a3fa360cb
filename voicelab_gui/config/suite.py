"""What to run: scenarios × agents × the matrix × repeats."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from pydantic import Field

from voicelab_gui.config.base import (
    ADVANCED,
    HIDDEN,
    LONG_TEXT,
    WORDS,
    Document,
    Finding,
    repeated_names,
)
from voicelab_gui.config.kinds import Agent, AgentOrFile, MetricOrFile
from voicelab_gui.config.language import EXAMPLES, embedded_voice, name_a_voice, review_language
from voicelab_gui.config.line import LineCondition
from voicelab_gui.config.matrix import Matrix
from voicelab_gui.config.models import LanguageModel, Models
from voicelab_gui.config.pairing import review_pairing
from voicelab_gui.config.provider_limit import ProviderLimit
from voicelab_gui.config.scenario import Scenario, ScenarioOrFile
from voicelab_gui.config.tool import Tool
from voicelab_gui.core.events import Mode
from voicelab_gui.core.languages import code_of
from voicelab_gui.core.problems import Place, suggest

MOST_CALLS = 1_000_000


class Suite(Document, json_schema_extra={"x-panel": "suite-size"}):
    """Every scenario is run against every agent, as many times as `repeats` says."""

    KIND = "suite"

    kind: Literal["suite"] = Field("suite", json_schema_extra=HIDDEN)
    mode: Mode = Field(
        "text",
        title="Mode",
        description="Text is quick. Voice speaks, listens and records, in real time.",
    )
    language: str = Field(
        "",
        title="Language",
        description="Its code, if not English. It sets callers' words, voices and speech to text.",
        examples=[*EXAMPLES],
    )
    repeats: int = Field(1, ge=1, title="Repeats", description="Calls for each combination.")
    tags: list[str] = Field(
        [],
        title="Only these tags",
        description="Runs the scenarios that have any of them. Empty runs all.",
        json_schema_extra=WORDS,
    )
    agents: list[AgentOrFile] = Field(
        min_length=1, title="Agents", description="Each one takes every call."
    )
    scenarios: list[ScenarioOrFile] = Field(
        min_length=1, title="Scenarios", description="The calls to make, in this order."
    )
    metrics: list[MetricOrFile] = Field(
        [], title="Metrics", description="Checked in every scenario, beside its own."
    )
    matrix: Matrix = Field(
        default_factory=Matrix,
        title="Matrix",
        description="Models, prompts, personas and lines to compare. Every combination is run.",
    )
    models: Models = Field(
        default_factory=Models,
        title="Models",
        description="Who plays each role. One that is left alone is an embedded model.",
    )
    description: str = Field(
        "",
        title="Notes",
        description="For your team. No model sees them.",
        json_schema_extra=LONG_TEXT | ADVANCED,
    )
    concurrency: int | None = Field(
        None,
        ge=1,
        le=10_000,
        title="Calls at once",
        description="Unless set: 1 when embedded models take part, otherwise 8.",
        json_schema_extra=ADVANCED,
    )
    limits: list[ProviderLimit] = Field(
        [],
        title="Provider limits",
        description="Requests wait their turn, and the wait is not counted as the agent's.",
        json_schema_extra=ADVANCED,
    )
    budget_usd: float | None = Field(
        None,
        gt=0,
        title="Budget (US$)",
        description="No new call begins once the models have cost this much.",
        json_schema_extra=ADVANCED,
    )
    batch_judging: bool = Field(
        False,
        title="Judge in a batch",
        description="At half price, within a day. Resuming the run collects the verdicts.",
        json_schema_extra=ADVANCED,
    )
    seed: int | None = Field(
        None,
        ge=0,
        title="Seed",
        description="Fixes the simulated caller's choices. Unless set, each run draws its own.",
        json_schema_extra=ADVANCED,
    )
    invalid_retries: int = Field(
        2,
        ge=0,
        le=10,
        title="Retries when invalid",
        description="Further attempts at a call whose simulated caller broke its brief.",
        json_schema_extra=ADVANCED,
    )
    min_pass_rate: float | None = Field(
        None,
        gt=0,
        le=1,
        title="Least pass rate",
        description="0.9 lets a run pass if each agent passes 90% of its calls. Empty means all.",
        json_schema_extra=ADVANCED,
    )

    prompts: dict[str, str] = Field(
        {},
        description="Versions of the built-in prompts, by name. Filled in from the project's "
        "resources/prompts folder, so that an export or a run carries them.",
        json_schema_extra=HIDDEN,
    )
    exported: bool = Field(
        False,
        description="Written by voicelab export. Edit its source instead, and export again.",
        json_schema_extra=HIDDEN,
    )

    @property
    def chosen_scenarios(self) -> list[Scenario]:
        """Those that the suite's tags let through."""
        if not (wanted := {tag.casefold() for tag in self.tags}):
            return self.scenarios
        return [
            scenario
            for scenario in self.scenarios
            if not wanted.isdisjoint(map(str.casefold, scenario.tags))
        ]

    @property
    def all_agents(self) -> list[Agent]:
        """Those that play callers too."""
        callers = (scenario.caller.own_agent() for scenario in self.chosen_scenarios)
        return [*self.agents, *filter(None, callers)]

    @property
    def lines(self) -> list[LineCondition | None]:
        """A text call has no line to vary."""
        return [*self.matrix.lines] if self.matrix.lines and self.mode == "voice" else [None]

    @property
    def known_tags(self) -> list[str]:
        return sorted({tag for scenario in self.scenarios for tag in scenario.tags})

    @property
    def call_count(self) -> int:
        variants = {agent.name: self.matrix.agent_count(agent) for agent in self.agents}
        everyone = sum(variants.values())
        return (
            self.repeats
            * len(self.lines)
            * sum(
                self.matrix.case_count(scenario)
                * (
                    sum(variants.get(name, 0) for name in set(scenario.only_agents))
                    if scenario.only_agents
                    else everyone
                )
                for scenario in self.chosen_scenarios
            )
        )

    def agents_for(self, scenario: Scenario) -> list[Agent]:
        only = scenario.only_agents
        return [agent for agent in self.agents if not only or agent.name in only]

    def review(self) -> Iterator[Finding]:
        yield from repeated_names("agents", self.agents)
        yield from repeated_names("scenarios", self.scenarios)
        yield from repeated_names("metrics", self.metrics)
        yield from review_language(self.language)
        yield from self._review_size()
        yield from self._review_matrix()
        for agent in self.agents:
            yield from self._review_mode(agent)
        if self.mode == "voice" and self._sounds_foreign(self.language, None):
            message = f"Callers would speak {self.language} in a foreign voice."
            fix = name_a_voice(self.language)
            yield Finding(("models", "tts", "caller_voice"), message, fix, "warning")

    def review_members(self) -> Iterator[Finding]:
        tools = [tool for agent in self.agents for tool in agent.tools]
        names = [agent.name for agent in self.agents]
        every_tool = [*tools, *(tool for scenario in self.scenarios for tool in scenario.tools)]
        for index, metric in enumerate(self.metrics):
            for finding in metric.review_against(every_tool):
                yield replace(finding, place=("metrics", index, *finding.place))
        for index, scenario in enumerate(self.scenarios):
            place = ("scenarios", index)
            yield from self._review_checks(scenario, (*place, "metrics"))
            yield from _review_tool_names(scenario, [*scenario.tools, *tools], place)
            if scenario.only_agents and not self.agents_for(scenario):
                message = f'"{self.name}" has none of these agents, so it skips this scenario.'
                fix = suggest(scenario.only_agents[0], names)
                yield Finding((*place, "only_agents"), message, fix, "warning")
            if self.mode == "voice":
                yield from self._review_voice(scenario, place)
            if caller := scenario.caller.own_agent():
                yield from self._review_mode(caller)
            for agent in self.agents_for(scenario):
                yield from review_pairing(scenario, agent, self.metrics, self.models, place)

    def _review_mode(self, agent: Agent) -> Iterator[Finding]:
        if agent.NEEDS_SOUND and self.mode == "text":
            message = f'The agent "{agent.name}" takes only spoken calls.'
            yield Finding(("mode",), message, 'Set "mode" to "voice".')

    def _review_size(self) -> Iterator[Finding]:
        if (count := self.call_count) > MOST_CALLS:
            message = f"This suite makes {count:,} calls; the limit is {MOST_CALLS:,}."
            yield Finding(("repeats",), message, "Lower the repeats, or split the suite.")
        known = {tag.casefold() for tag in self.known_tags} if self.tags else set()
        for tag in (tag for tag in self.tags if tag.casefold() not in known):
            fix = suggest(tag, self.known_tags) or "Tag a scenario, or remove this."
            message = f'No scenario here is tagged "{tag}".'
            yield Finding(("tags",), message, fix, "warning" if count else "error")

    def _review_matrix(self) -> Iterator[Finding]:
        matrix, fix = self.matrix, "Add one, or remove these."
        if matrix.models and not any(isinstance(agent, LanguageModel) for agent in self.agents):
            message = "No agent here is a prompt on a model, so these change nothing."
            yield Finding(("matrix", "models"), message, fix, "warning")
        if matrix.prompts and not any(agent.has_prompt for agent in self.agents):
            message = "No agent here has a prompt, so these change nothing."
            yield Finding(("matrix", "prompts"), message, fix, "warning")
        if matrix.personas and not any(each.caller.TAKES_PERSONA for each in self.scenarios):
            message = "No scenario here has a simulated caller, so these change nothing."
            yield Finding(("matrix", "personas"), message, fix, "warning")

    def _review_voice(self, scenario: Scenario, place: Place) -> Iterator[Finding]:
        persona = scenario.caller.own_persona()
        if persona and (persona.language or persona.voice):
            language = persona.language or self.language
            if self._sounds_foreign(language, persona.voice):
                message = f'"{persona.name}" would speak {language} in a foreign voice.'
                place = (*place, "caller", "persona", "voice")
                yield Finding(place, message, name_a_voice(language), "warning")

    def _sounds_foreign(self, language: str, voice: str | None) -> bool:
        code, tts = code_of(language), self.models.tts
        voice = voice or tts.caller_voice or embedded_voice(language, "caller") or "en_"
        return bool(code) and tts.embedded and not voice.startswith(f"{code}_")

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
        named = {metric.name: metric for metric in metrics}
        for name, value in scenario.thresholds.items():
            here = (*place[:-1], "thresholds", name)
            try:
                named[name].with_threshold(value)
            except KeyError:
                yield Finding(here, f'No metric here is called "{name}".', suggest(name, named))
            except ValueError as error:
                yield Finding(here, f'"{name}" cannot take this: {error}.', "Change or remove it.")
        shared = {metric.name for metric in self.metrics}
        for index, metric in enumerate(scenario.metrics):
            if metric.name in shared:
                message = f'The suite already checks a metric called "{metric.name}".'
                yield Finding((*place, index), message, "Rename or remove one.")


def _review_tool_names(scenario: Scenario, tools: list[Tool], place: Place) -> Iterator[Finding]:
    for field in ("metrics", "mocks"):
        for index, part in enumerate(getattr(scenario, field)):
            for finding in part.review_against(tools):
                yield replace(finding, place=(*place, field, index, *finding.place))
