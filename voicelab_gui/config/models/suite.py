"""Defines a suite, which says which scenarios to run against which agents, and how."""

from collections.abc import Iterable, Iterator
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
    describe_field,
    find_duplicate_names,
)
from voicelab_gui.config.models.kind_bases import Agent, AgentOrFile, MetricOrFile
from voicelab_gui.config.models.language import (
    LANGUAGE_EXAMPLES,
    find_embedded_voice,
    find_language_problems,
    suggest_voice,
)
from voicelab_gui.config.models.line_condition import LineCondition
from voicelab_gui.config.models.matrix import Matrix
from voicelab_gui.config.models.providers import LanguageModel, Models, ProviderLimit
from voicelab_gui.config.models.scenario import Scenario, ScenarioOrFile
from voicelab_gui.config.models.scenario_problems import (
    find_metric_problems,
    find_pairing_problems,
    find_tool_reference_problems,
)
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.core.events import CallMode
from voicelab_gui.util.languages import parse_language_code
from voicelab_gui.util.text import suggest_closest

MAX_CALLS = 1_000_000


class Suite(Document, json_schema_extra={"x-panel": "suite-size"}):
    """A set of scenarios and agents. Every scenario is run against every agent."""

    KIND = "suite"

    kind: Literal["suite"] = Field("suite", json_schema_extra=HIDDEN)
    mode: CallMode = Field(
        "text",
        title="Mode",
        description="Text calls exchange text and are quick. Voice calls exchange audio in real "
        "time and are recorded.",
    )
    language: str = Field(
        "",
        title="Language",
        description="Enter a language code, such as es, if calls are not in English. It sets the "
        "language of the callers, the voices and speech-to-text.",
        examples=[*LANGUAGE_EXAMPLES],
    )
    repeats: int = Field(
        1,
        ge=1,
        title="Repeats",
        description="Each combination of scenario and agent is run this many times.",
    )
    tags: list[str] = Field(
        [],
        title="Only these tags",
        description="Only scenarios that have at least one of these tags are run. Leave this "
        "empty to run every scenario.",
        json_schema_extra=WORD_LIST,
    )
    agents: list[AgentOrFile] = Field(
        min_length=1,
        title="Agents",
        description="Every scenario is run against each of these agents.",
    )
    scenarios: list[ScenarioOrFile] = Field(
        min_length=1, title="Scenarios", description="These scenarios are run in the order listed."
    )
    metrics: list[MetricOrFile] = Field(
        [],
        title="Metrics",
        description="These metrics are checked in every scenario, in addition to the scenario's "
        "own metrics.",
    )
    matrix: Matrix = Field(
        default_factory=Matrix,
        title="Matrix",
        description="List the models, prompts, personas and line conditions to compare. Every "
        "combination is run.",
    )
    models: Models = Field(
        default_factory=Models,
        title="Models",
        description="Choose the model for each role, such as playing the caller or judging calls. "
        "A role that you do not set uses an embedded model, which runs on this "
        "machine.",
    )
    description: str = Field(
        "",
        title="Notes",
        description="These notes are for your team. They are not sent to any model.",
        json_schema_extra=LONG_TEXT | ADVANCED,
    )
    concurrency: int | None = Field(
        None,
        ge=1,
        le=10_000,
        title="Concurrent calls",
        description="Up to this many calls run at once. The default is 1 if the suite uses "
        "embedded models, and 8 otherwise.",
        json_schema_extra=ADVANCED,
    )
    limits: list[ProviderLimit] = Field(
        [],
        title="Provider limits",
        description="Requests to a provider are queued to stay within these limits. Time in the "
        "queue does not count towards the agent's latency.",
        json_schema_extra=ADVANCED,
    )
    budget_usd: float | None = Field(
        None,
        gt=0,
        title="Budget (US$)",
        description="No new call is started once model requests have cost this much.",
        json_schema_extra=ADVANCED,
    )
    batch_judging: bool = Field(
        False,
        title="Batch judging",
        description="Judge requests are sent as a batch, which costs half as much but can take "
        "up to a day. Resume the run to collect the scores.",
        json_schema_extra=ADVANCED,
    )
    seed: int | None = Field(
        None,
        ge=0,
        title="Random seed",
        description="The same seed makes simulated callers repeat the same random choices. If "
        "this is empty, each run picks a new seed.",
        json_schema_extra=ADVANCED,
    )
    invalid_retries: int = Field(
        2,
        ge=0,
        le=10,
        title="Retries for invalid calls",
        description="If the simulated caller does not follow its instructions, the call is "
        "invalid and is retried up to this many times.",
        json_schema_extra=ADVANCED,
    )
    min_pass_rate: float | None = Field(
        None,
        gt=0,
        le=1,
        title="Minimum pass rate",
        description="The run passes if each agent passes at least this share of its calls. For "
        "example, 0.9 means 90%. If this is empty, every call must pass.",
        json_schema_extra=ADVANCED,
    )

    prompts: dict[str, str] = Field(
        {},
        description="Each entry replaces one of Voice Lab's own prompts, such as the judge's "
        "prompt. Voice Lab copies the entries from the project's resources/prompts "
        "folder, so that exported suites and stored runs include them.",
        json_schema_extra=HIDDEN,
    )
    exported: bool = Field(
        False,
        description="This is true in a file that voicelab export wrote. To change such a file, "
        "edit the original suite and export it again.",
        json_schema_extra=HIDDEN,
    )

    @property
    def selected_scenarios(self) -> list[Scenario]:
        """The scenarios that have one of the suite's tags, or all of them if it has no tags."""
        if not (wanted := {tag.casefold() for tag in self.tags}):
            return self.scenarios
        return [
            scenario
            for scenario in self.scenarios
            if not wanted.isdisjoint(map(str.casefold, scenario.tags))
        ]

    @property
    def all_agents(self) -> list[Agent]:
        """The agents under test, followed by any agents that play callers."""
        callers = (scenario.caller.get_agent() for scenario in self.selected_scenarios)
        return [*self.agents, *filter(None, callers)]

    @property
    def line_conditions(self) -> list[LineCondition | None]:
        """The line conditions, such as noise, under each of which every call is made.

        The result is [None] if the suite lists no line conditions, or if it makes text calls.
        """
        return [*self.matrix.lines] if self.matrix.lines and self.mode == "voice" else [None]

    @property
    def known_tags(self) -> list[str]:
        """Every tag that the suite's scenarios have, in sorted order."""
        return sorted({tag for scenario in self.scenarios for tag in scenario.tags})

    @property
    def call_count(self) -> int:
        """The number of calls that the suite makes, counted without preparing each call."""
        variant_counts = {agent.name: self.matrix.agent_count(agent) for agent in self.agents}
        all_variants = sum(variant_counts.values())
        combinations = 0
        for scenario in self.selected_scenarios:
            if scenario.only_agents:
                variants = sum(variant_counts.get(name, 0) for name in set(scenario.only_agents))
            else:
                variants = all_variants
            combinations += self.matrix.case_count(scenario) * variants
        return combinations * len(self.line_conditions) * self.repeats

    def agents_for(self, scenario: Scenario) -> list[Agent]:
        """Return the suite's agents that `scenario` is run against."""
        only = scenario.only_agents
        return [agent for agent in self.agents if not only or agent.name in only]

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_duplicate_names("agents", self.agents)
        yield from find_duplicate_names("scenarios", self.scenarios)
        yield from find_duplicate_names("metrics", self.metrics)
        yield from find_language_problems(self.language)
        yield from self._find_size_and_tag_problems()
        yield from self._find_matrix_problems()
        for agent in self.agents:
            yield from self._find_mode_problems(agent)
        if self.mode == "voice" and self._is_voice_for_other_language(self.language, None):
            message = f"Callers would speak {self.language} with a voice made for another language."
            fix = suggest_voice(self.language)
            yield FieldProblem(("models", "tts", "caller_voice"), message, fix, "warning")

    def find_member_problems(self) -> Iterator[FieldProblem]:
        agent_tools = [tool for agent in self.agents for tool in agent.tools]
        scenario_tools = [tool for scenario in self.scenarios for tool in scenario.tools]
        for index, metric in enumerate(self.metrics):
            problems = metric.find_tool_problems([*agent_tools, *scenario_tools])
            yield from _relocate(problems, "metrics", index)
        for index, scenario in enumerate(self.scenarios):
            problems = self._find_scenario_problems(scenario, [*scenario.tools, *agent_tools])
            yield from _relocate(problems, "scenarios", index)
            if calling_agent := scenario.caller.get_agent():
                yield from self._find_mode_problems(calling_agent)

    def _find_scenario_problems(
        self, scenario: Scenario, tools: list[Tool]
    ) -> Iterator[FieldProblem]:
        """Yield the mistakes in `scenario`, given this suite's agents and metrics.

        Each problem's key path is relative to the scenario.
        """
        yield from find_metric_problems(scenario, self.metrics, self.models)
        yield from find_tool_reference_problems(scenario, tools)
        agents = self.agents_for(scenario)
        if scenario.only_agents and not agents:
            message = (
                f'The suite "{self.name}" skips this scenario, because the suite has none of the '
                'agents that the scenario lists in "Only these agents".'
            )
            fix = suggest_closest(scenario.only_agents[0], [agent.name for agent in self.agents])
            yield FieldProblem(("only_agents",), message, fix, "warning")
        if self.mode == "voice":
            yield from self._find_persona_voice_problems(scenario)
        for agent in agents:
            yield from find_pairing_problems(scenario, agent, self.metrics, self.models)

    def _find_mode_problems(self, agent: Agent) -> Iterator[FieldProblem]:
        if agent.NEEDS_SOUND and self.mode == "text":
            message = f'The agent "{agent.name}" takes only voice calls.'
            yield FieldProblem(
                ("mode",), message, f'Set {describe_field(Suite, "mode")} to "voice".'
            )

    def _find_size_and_tag_problems(self) -> Iterator[FieldProblem]:
        if (count := self.call_count) > MAX_CALLS:
            message = f"This suite makes {count:,} calls; the limit is {MAX_CALLS:,}."
            yield FieldProblem(("repeats",), message, 'Lower "Repeats", or split the suite.')
        known = {tag.casefold() for tag in self.known_tags} if self.tags else set()
        for tag in (tag for tag in self.tags if tag.casefold() not in known):
            fix = (
                suggest_closest(tag, self.known_tags)
                or "Add the tag to a scenario, or remove it here."
            )
            message = f'No scenario in this suite is tagged "{tag}".'
            yield FieldProblem(("tags",), message, fix, "warning" if count else "error")

    def _find_matrix_problems(self) -> Iterator[FieldProblem]:
        """Yield a warning for each list of options to compare that would have no effect.

        An example is a list of personas in a suite that has no simulated caller.
        """
        matrix = self.matrix
        if matrix.models and not any(isinstance(agent, LanguageModel) for agent in self.agents):
            message = (
                '"Agent models" has no effect, because no agent has the type "Prompt on a model".'
            )
            fix = 'Add an agent of that type, or empty the "Agent models" list.'
            yield FieldProblem(("matrix", "models"), message, fix, "warning")
        if matrix.prompts and not any(agent.has_prompt for agent in self.agents):
            message = '"Prompt variants" has no effect, because no agent has a prompt.'
            fix = 'Add an agent that has a prompt, or empty the "Prompt variants" list.'
            yield FieldProblem(("matrix", "prompts"), message, fix, "warning")
        callers = (scenario.caller for scenario in self.scenarios)
        if matrix.personas and not any(caller.TAKES_PERSONA for caller in callers):
            message = '"Personas" has no effect, because no scenario has a simulated caller.'
            fix = "Add a scenario with a simulated caller, or remove the personas."
            yield FieldProblem(("matrix", "personas"), message, fix, "warning")

    def _find_persona_voice_problems(self, scenario: Scenario) -> Iterator[FieldProblem]:
        persona = scenario.caller.get_persona()
        if persona and (persona.language or persona.voice):
            language = persona.language or self.language
            if self._is_voice_for_other_language(language, persona.voice):
                message = (
                    f'The persona "{persona.name}" would speak {language} with a voice made for '
                    "another language."
                )
                place = ("caller", "persona", "voice")
                yield FieldProblem(place, message, suggest_voice(language), "warning")

    def _is_voice_for_other_language(self, language: str, voice: str | None) -> bool:
        """Return whether the caller would speak `language` in a voice made for another language.

        Only the voices of the embedded text-to-speech model are checked.
        """
        code = parse_language_code(language)
        tts = self.models.tts
        voice = voice or tts.caller_voice or find_embedded_voice(language, "caller") or "en_"
        return bool(code) and tts.is_embedded and not voice.startswith(f"{code}_")


def _relocate(problems: Iterable[FieldProblem], *place: str | int) -> Iterator[FieldProblem]:
    """Prefix each problem's key path with the position of its scenario or metric in the suite."""
    return (replace(problem, place=(*place, *problem.place)) for problem in problems)
