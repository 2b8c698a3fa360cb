"""What to run: scenarios × agents × the matrix × repeats."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

from pydantic import Field

from voicelab_gui.config.models.base import (
    ADVANCED,
    HIDDEN,
    LONG_TEXT,
    WORD_LIST,
    Document,
    FieldProblem,
    find_duplicate_names,
)
from voicelab_gui.config.models.kind_bases import Agent, AgentOrFile, Metric, MetricOrFile
from voicelab_gui.config.models.language import (
    LANGUAGE_EXAMPLES,
    find_embedded_voice,
    find_language_problems,
    suggest_voice,
)
from voicelab_gui.config.models.line_condition import LineCondition
from voicelab_gui.config.models.matrix import Matrix
from voicelab_gui.config.models.providers import LanguageModel, Models, ProviderLimit
from voicelab_gui.config.models.remote_agent import RemoteAgent
from voicelab_gui.config.models.scenario import Scenario, ScenarioOrFile
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.core.events import CallMode
from voicelab_gui.core.evidence import MAKE_ADVISORY_HINT
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.util.languages import parse_language_code
from voicelab_gui.util.text import suggest_closest

MAX_CALLS = 1_000_000


def find_pairing_problems(
    scenario: Scenario, agent: Agent, shared: Sequence[Metric], models: Models, place: KeyPath
) -> Iterator[FieldProblem]:
    if scenario.caller.shares_room() and not agent.can_join_room():
        yield FieldProblem((*place, "caller", "same_room"), *agent.explain_cannot_join_room())
    if not isinstance(agent, RemoteAgent):
        return
    seen = agent.observable_tools([tool.name for tool in (*agent.tools, *scenario.tools)])
    for metric in (each for each in (*scenario.metrics, *shared) if not each.advisory):
        if metric.NEEDS_WORDS and models.stt is None and not agent.provides_text():
            message = (
                f'Nothing gives the words of "{agent.name}", so "{metric.name}" will be an error.'
            )
            yield FieldProblem((*place, "metrics"), message, "Turn on models.stt.", "warning")
        for tool in [
            each for each in metric.required_tool_names() if seen is not None and each not in seen
        ][:1]:
            yield FieldProblem(
                (*place, "metrics"),
                f'"{agent.name}" does not show its calls of {tool}, '
                f'so "{metric.name}" will be an error.',
                f"{agent.tool_visibility_advice()} {MAKE_ADVISORY_HINT}",
                "warning",
            )
    for _, name in agent.placeholders():
        if name.startswith("context.") and name[8:] not in scenario.agent_context:
            message = f'"{agent.name}" is sent {{{{{name}}}}}, which this scenario does not give.'
            yield FieldProblem((*place, "agent_context"), message, f'Add "{name[8:]}" here.')


class Suite(Document, json_schema_extra={"x-panel": "suite-size"}):
    """Every scenario is run against every agent, as many times as `repeats` says."""

    KIND = "suite"

    kind: Literal["suite"] = Field("suite", json_schema_extra=HIDDEN)
    mode: CallMode = Field(
        "text",
        title="Mode",
        description="Text is quick. Voice speaks, listens and records, in real time.",
    )
    language: str = Field(
        "",
        title="Language",
        description="Its code, if not English. It sets callers' words, voices and speech to text.",
        examples=[*LANGUAGE_EXAMPLES],
    )
    repeats: int = Field(1, ge=1, title="Repeats", description="Calls for each combination.")
    tags: list[str] = Field(
        [],
        title="Only these tags",
        description="Runs the scenarios that have any of them. Empty runs all.",
        json_schema_extra=WORD_LIST,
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
    def selected_scenarios(self) -> list[Scenario]:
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
        callers = (scenario.caller.get_agent() for scenario in self.selected_scenarios)
        return [*self.agents, *filter(None, callers)]

    @property
    def line_conditions(self) -> list[LineCondition | None]:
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
            * len(self.line_conditions)
            * sum(
                self.matrix.case_count(scenario)
                * (
                    sum(variants.get(name, 0) for name in set(scenario.only_agents))
                    if scenario.only_agents
                    else everyone
                )
                for scenario in self.selected_scenarios
            )
        )

    def agents_for(self, scenario: Scenario) -> list[Agent]:
        only = scenario.only_agents
        return [agent for agent in self.agents if not only or agent.name in only]

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_duplicate_names("agents", self.agents)
        yield from find_duplicate_names("scenarios", self.scenarios)
        yield from find_duplicate_names("metrics", self.metrics)
        yield from find_language_problems(self.language)
        yield from self._review_size()
        yield from self._review_matrix()
        for agent in self.agents:
            yield from self._review_mode(agent)
        if self.mode == "voice" and self._sounds_foreign(self.language, None):
            message = f"Callers would speak {self.language} in a foreign voice."
            fix = suggest_voice(self.language)
            yield FieldProblem(("models", "tts", "caller_voice"), message, fix, "warning")

    def find_member_problems(self) -> Iterator[FieldProblem]:
        tools = [tool for agent in self.agents for tool in agent.tools]
        names = [agent.name for agent in self.agents]
        every_tool = [*tools, *(tool for scenario in self.scenarios for tool in scenario.tools)]
        for index, metric in enumerate(self.metrics):
            for finding in metric.find_tool_problems(every_tool):
                yield replace(finding, place=("metrics", index, *finding.place))
        for index, scenario in enumerate(self.scenarios):
            place = ("scenarios", index)
            yield from self._review_checks(scenario, (*place, "metrics"))
            yield from _review_tool_names(scenario, [*scenario.tools, *tools], place)
            if scenario.only_agents and not self.agents_for(scenario):
                message = f'"{self.name}" has none of these agents, so it skips this scenario.'
                fix = suggest_closest(scenario.only_agents[0], names)
                yield FieldProblem((*place, "only_agents"), message, fix, "warning")
            if self.mode == "voice":
                yield from self._review_voice(scenario, place)
            if caller := scenario.caller.get_agent():
                yield from self._review_mode(caller)
            for agent in self.agents_for(scenario):
                yield from find_pairing_problems(scenario, agent, self.metrics, self.models, place)

    def _review_mode(self, agent: Agent) -> Iterator[FieldProblem]:
        if agent.NEEDS_SOUND and self.mode == "text":
            message = f'The agent "{agent.name}" takes only spoken calls.'
            yield FieldProblem(("mode",), message, 'Set "mode" to "voice".')

    def _review_size(self) -> Iterator[FieldProblem]:
        if (count := self.call_count) > MAX_CALLS:
            message = f"This suite makes {count:,} calls; the limit is {MAX_CALLS:,}."
            yield FieldProblem(("repeats",), message, "Lower the repeats, or split the suite.")
        known = {tag.casefold() for tag in self.known_tags} if self.tags else set()
        for tag in (tag for tag in self.tags if tag.casefold() not in known):
            fix = suggest_closest(tag, self.known_tags) or "Tag a scenario, or remove this."
            message = f'No scenario here is tagged "{tag}".'
            yield FieldProblem(("tags",), message, fix, "warning" if count else "error")

    def _review_matrix(self) -> Iterator[FieldProblem]:
        matrix, fix = self.matrix, "Add one, or remove these."
        if matrix.models and not any(isinstance(agent, LanguageModel) for agent in self.agents):
            message = "No agent here is a prompt on a model, so these change nothing."
            yield FieldProblem(("matrix", "models"), message, fix, "warning")
        if matrix.prompts and not any(agent.has_prompt for agent in self.agents):
            message = "No agent here has a prompt, so these change nothing."
            yield FieldProblem(("matrix", "prompts"), message, fix, "warning")
        if matrix.personas and not any(each.caller.TAKES_PERSONA for each in self.scenarios):
            message = "No scenario here has a simulated caller, so these change nothing."
            yield FieldProblem(("matrix", "personas"), message, fix, "warning")

    def _review_voice(self, scenario: Scenario, place: KeyPath) -> Iterator[FieldProblem]:
        persona = scenario.caller.get_persona()
        if persona and (persona.language or persona.voice):
            language = persona.language or self.language
            if self._sounds_foreign(language, persona.voice):
                message = f'"{persona.name}" would speak {language} in a foreign voice.'
                place = (*place, "caller", "persona", "voice")
                yield FieldProblem(place, message, suggest_voice(language), "warning")

    def _sounds_foreign(self, language: str, voice: str | None) -> bool:
        code, tts = parse_language_code(language), self.models.tts
        voice = voice or tts.caller_voice or find_embedded_voice(language, "caller") or "en_"
        return bool(code) and tts.is_embedded and not voice.startswith(f"{code}_")

    def _review_checks(self, scenario: Scenario, place: KeyPath) -> Iterator[FieldProblem]:
        metrics = [*scenario.metrics, *self.metrics]
        if not metrics:
            yield FieldProblem(
                place,
                f'Scenario "{scenario.name}" has nothing to check, so it can never pass.',
                "Add a metric.",
                "warning",
            )
        elif all(metric.is_advisory(self.models) for metric in metrics):
            yield FieldProblem(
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
                yield FieldProblem(
                    here, f'No metric here is called "{name}".', suggest_closest(name, named)
                )
            except ValueError as error:
                yield FieldProblem(
                    here, f'"{name}" cannot take this: {error}.', "Change or remove it."
                )
        shared = {metric.name for metric in self.metrics}
        for index, metric in enumerate(scenario.metrics):
            if metric.name in shared:
                message = f'The suite already checks a metric called "{metric.name}".'
                yield FieldProblem((*place, index), message, "Rename or remove one.")


def _review_tool_names(
    scenario: Scenario, tools: list[Tool], place: KeyPath
) -> Iterator[FieldProblem]:
    for field in ("metrics", "mocks"):
        for index, part in enumerate(getattr(scenario, field)):
            for finding in part.find_tool_problems(tools):
                yield replace(finding, place=(*place, field, index, *finding.place))
