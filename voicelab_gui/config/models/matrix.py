"""The variants that a suite crosses with its agents and scenarios."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BeforeValidator, Field

from voicelab_gui.config.models.base import (
    LONG_TEXT,
    Config,
    FieldProblem,
    NonBlankText,
    find_duplicate_names,
)
from voicelab_gui.config.models.kind_bases import Agent, Metric
from voicelab_gui.config.models.line_condition import LineCondition
from voicelab_gui.config.models.persona import PersonaOrFile
from voicelab_gui.config.models.providers import LanguageModel
from voicelab_gui.config.models.scenario import Scenario
from voicelab_gui.config.models.variables import (
    fill_variables,
    format_cell_value,
    normalize_row_keys,
)

AGENT_PROMPT_PLACEHOLDER = "{{prompt}}"
T = TypeVar("T")


@dataclass(frozen=True)
class MatrixVariant(Generic[T]):
    value: T
    axes: dict[str, str]
    """What it was made from, such as {"agent": "Desk", "model": "local/smollm2-360m"}."""


class PromptVariant(Config):
    """Another wording of the agent's prompt."""

    name: NonBlankText = Field(title="Name", description="Tells it apart in results.")
    text: NonBlankText = Field(
        title="Prompt",
        description=f"Write {AGENT_PROMPT_PLACEHOLDER} to include the agent's own.",
        json_schema_extra=LONG_TEXT,
    )


def _as_model(value: Any) -> Any:
    return {"model": value} if isinstance(value, str) else value


_ModelName = Annotated[
    NonBlankText, Field(title="By name", description="Any litellm or embedded name.")
]
_Model = Annotated[
    LanguageModel, BeforeValidator(_as_model, json_schema_input_type=_ModelName | LanguageModel)
]


class Matrix(Config):
    """Every combination is run."""

    models: list[_Model] = Field(
        [], title="Agent models", description="Each takes the place of a prompted agent's model."
    )
    prompts: list[PromptVariant] = Field(
        [], title="Prompt variants", description="Each takes the place of the agent's prompt."
    )
    personas: list[PersonaOrFile] = Field(
        [], title="Personas", description="Each plays every simulated caller in turn."
    )
    lines: list[LineCondition] = Field(
        [], title="Line conditions", description="Each spoken call is made over each of these."
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_duplicate_names("prompts", self.prompts)
        yield from find_duplicate_names("personas", self.personas)
        yield from find_duplicate_names("lines", self.lines)

    def agent_count(self, agent: Agent) -> int:
        models = len(self.models) if isinstance(agent, LanguageModel) else 0
        return (models or 1) * ((len(self.prompts) if agent.has_prompt else 0) or 1)

    def case_count(self, scenario: Scenario) -> int:
        personas = len(self.personas) if self.personas and scenario.caller.TAKES_PERSONA else 0
        return (personas or 1) * (len(scenario.variables) or 1)

    def expand_agent(self, agent: Agent) -> Iterator[MatrixVariant[Agent]]:
        names = _distinct([model.model for model in self.models])
        models = zip(names, self.models, strict=True) if isinstance(agent, LanguageModel) else ()
        prompts = self.prompts if agent.has_prompt else []
        for model, prompt in product(_or_none(models), _or_none(prompts)):
            axes: dict[str, str] = {}
            changes: dict[str, Any] = {}
            if model:
                assert isinstance(agent, LanguageModel)
                axes["model"], changes = model[0], _model_changes(agent, model[1])
            if prompt:
                axes["prompt"] = prompt.name
                changes["prompt"] = prompt.text.replace(
                    AGENT_PROMPT_PLACEHOLDER, agent.instructions()
                )
            changes["name"] = append_labels(agent.name, *axes.values())
            yield MatrixVariant(agent.model_copy(update=changes), {"agent": agent.name, **axes})

    def expand_scenario(
        self, scenario: Scenario, suite_metrics: list[Metric]
    ) -> Iterator[MatrixVariant[Scenario]]:
        """Each has the suite's `shared` metrics after its own, filled in from its row too."""
        limits = scenario.thresholds
        metrics = [
            metric.with_threshold(limits[metric.name]) if metric.name in limits else metric
            for metric in (*scenario.metrics, *suite_metrics)
        ]
        scenario = scenario.model_copy(update={"metrics": metrics})
        personas = self.personas if scenario.caller.TAKES_PERSONA else []
        for (row, case), persona in product(_rows_of(scenario), _or_none(personas)):
            axes = {"scenario": scenario.name} | ({"row": row} if row else {})
            if persona:
                axes["persona"] = persona.name
                caller = case.caller.model_copy(update={"persona": persona})
                name = append_labels(case.name, persona.name)
                case = case.model_copy(update={"caller": caller, "name": name})
            yield MatrixVariant(case, axes)


def _or_none(choices: Iterable[T]) -> list[T | None]:
    return [*choices] or [None]


def _rows_of(scenario: Scenario) -> list[tuple[str, Scenario]]:
    """Each is known by its first cell, so that adding a row renames no other."""
    rows = scenario.variables
    if not rows:
        return [("", scenario)]
    bare = scenario.model_copy(update={"variables": []})
    cases = [fill_variables(bare, normalize_row_keys(row)) for row in rows]
    labels = _distinct(
        [format_cell_value(next(iter(row.values()), ""))[:40] or "row" for row in rows]
    )
    if bare.name != cases[0].name:
        names = _distinct([case.name for case in cases])
    else:
        names = [append_labels(bare.name, label) for label in labels]
    return [
        (label, case.model_copy(update={"name": name}))
        for label, name, case in zip(labels, names, cases, strict=True)
    ]


def _model_changes(agent: LanguageModel, model: LanguageModel) -> dict[str, Any]:
    """The agent's key goes nowhere but to the agent's own server."""
    changes = model.model_dump(include={"model", *model.model_fields_set})
    same_server = agent.api_base and not model.api_base and not model.is_embedded
    return changes if same_server else {"api_base": None, "api_key_env": None} | changes


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    taken, result = set(names), []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} #{seen[name]}" in taken:
            seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return result


def append_labels(name: str, *labels: str) -> str:
    return f"{name} [{', '.join(labels)}]" if labels else name
