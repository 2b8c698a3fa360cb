"""Expands a suite into every combination of the models, prompts and other options it compares."""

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
    """A copy of an agent or scenario with one combination of the settings being compared.

    An example is an agent with one of several language models and one of several prompts.
    """

    value: T
    axes: dict[str, str]
    """The choices that were applied, such as {"agent": "Desk", "model": "local/smollm2-360m"}."""


class PromptVariant(Config):
    """An alternative prompt for the agent, to compare with other prompts."""

    name: NonBlankText = Field(
        title="Name", description="This name identifies the prompt variant in results."
    )
    text: NonBlankText = Field(
        title="Prompt",
        description="This text replaces the agent's prompt. "
        f"Write {AGENT_PROMPT_PLACEHOLDER} to include the original prompt.",
        json_schema_extra=LONG_TEXT,
    )


def _expand_model_name(value: Any) -> Any:
    return {"model": value} if isinstance(value, str) else value


_ModelName = Annotated[
    NonBlankText,
    Field(
        title="Model name",
        description="Enter the name of an embedded model, or a provider and a model as the "
        "litellm library names them, such as openai/NAME.",
    ),
]
_Model = Annotated[
    LanguageModel,
    BeforeValidator(_expand_model_name, json_schema_input_type=_ModelName | LanguageModel),
]


class Matrix(Config):
    """The models, prompts, personas and line conditions to compare. Every combination is run."""

    models: list[_Model] = Field(
        [],
        title="Agent models",
        description='Each agent of the type "Prompt on a model" is run once with each of these '
        "models instead of its own model.",
    )
    prompts: list[PromptVariant] = Field(
        [],
        title="Prompt variants",
        description="Each agent that has a prompt is run once with each of these prompts instead "
        "of its own prompt.",
    )
    personas: list[PersonaOrFile] = Field(
        [],
        title="Personas",
        description="Each scenario with a simulated caller is run once with each of these "
        "personas.",
    )
    lines: list[LineCondition] = Field(
        [],
        title="Line conditions",
        description="Each voice call is run once under each of these line conditions, such as "
        "noise or packet loss.",
    )

    def find_problems(self) -> Iterator[FieldProblem]:
        yield from find_duplicate_names("prompts", self.prompts)
        yield from find_duplicate_names("personas", self.personas)
        yield from find_duplicate_names("lines", self.lines)

    def agent_count(self, agent: Agent) -> int:
        """Return how many combinations of language model and prompt `agent` is tested with."""
        models = len(self.models) if isinstance(agent, LanguageModel) else 0
        prompts = len(self.prompts) if agent.has_prompt else 0
        return (models or 1) * (prompts or 1)

    def case_count(self, scenario: Scenario) -> int:
        """Return the number of combinations of variable row and persona that `scenario` has."""
        personas = len(self.personas) if self.personas and scenario.caller.TAKES_PERSONA else 0
        return (personas or 1) * (len(scenario.variables) or 1)

    def expand_agent(self, agent: Agent) -> Iterator[MatrixVariant[Agent]]:
        """Yield a copy of `agent` for each combination of language model and prompt under test."""
        names = _number_duplicates([model.model for model in self.models])
        models = zip(names, self.models, strict=True) if isinstance(agent, LanguageModel) else ()
        prompts = self.prompts if agent.has_prompt else []
        for model, prompt in product(_choices_or_none(models), _choices_or_none(prompts)):
            axes: dict[str, str] = {}
            changes: dict[str, Any] = {}
            if model:
                assert isinstance(agent, LanguageModel)
                model_name, settings = model
                axes["model"] = model_name
                changes = _get_model_overrides(agent, settings)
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
        """Yield a variant of `scenario` for each combination of variable row and persona.

        Each variant has the scenario's own metrics, followed by `suite_metrics`. In both groups of
        metrics, the scenario's threshold overrides are applied, and `{{name}}` variables are filled
        in from the row.
        """
        thresholds = scenario.thresholds
        metrics = [
            metric.with_threshold(thresholds[metric.name]) if metric.name in thresholds else metric
            for metric in (*scenario.metrics, *suite_metrics)
        ]
        scenario = scenario.model_copy(update={"metrics": metrics})
        personas = self.personas if scenario.caller.TAKES_PERSONA else []
        for (row, case), persona in product(_expand_rows(scenario), _choices_or_none(personas)):
            axes = {"scenario": scenario.name} | ({"row": row} if row else {})
            if persona:
                axes["persona"] = persona.name
                caller = case.caller.model_copy(update={"persona": persona})
                name = append_labels(case.name, persona.name)
                case = case.model_copy(update={"caller": caller, "name": name})
            yield MatrixVariant(case, axes)


def _choices_or_none(choices: Iterable[T]) -> list[T | None]:
    """Return `choices` as a list, or [None] if there are none.

    An empty list would make `itertools.product` yield no combinations at all.
    """
    return [*choices] or [None]


def _expand_rows(scenario: Scenario) -> list[tuple[str, Scenario]]:
    """Return a label and a copy of the scenario for each row of its table of variables.

    Each copy has its `{{name}}` variables filled in from the row. The label identifies the row in
    results. It is the row's first cell and not the row's number, so that inserting a row does not
    change the labels of the other rows.
    """
    rows = scenario.variables
    if not rows:
        return [("", scenario)]
    template = scenario.model_copy(update={"variables": []})
    cases = [fill_variables(template, normalize_row_keys(row)) for row in rows]
    labels = _number_duplicates(
        [format_cell_value(next(iter(row.values()), ""))[:40] or "row" for row in rows]
    )
    if template.name != cases[0].name:
        names = _number_duplicates([case.name for case in cases])
    else:
        names = [append_labels(template.name, label) for label in labels]
    return [
        (label, case.model_copy(update={"name": name}))
        for label, name, case in zip(labels, names, cases, strict=True)
    ]


def _get_model_overrides(agent: LanguageModel, model: LanguageModel) -> dict[str, Any]:
    """Return the settings to change in `agent` so that it runs on `model`.

    The agent's API key variable is kept only if the model stays on the agent's server, so that the
    key is never sent to another server.
    """
    changes = model.model_dump(include={"model", *model.model_fields_set})
    same_server = agent.api_base and not model.api_base and not model.is_embedded
    return changes if same_server else {"api_base": None, "api_key_env": None} | changes


def _number_duplicates(names: list[str]) -> list[str]:
    """Make names unique by adding " #2", " #3" and so on to repeated names."""
    seen: Counter[str] = Counter()
    taken = set(names)
    result = []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} #{seen[name]}" in taken:
            seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return result


def append_labels(name: str, *labels: str) -> str:
    """Return `name` followed by `labels` in brackets, such as "Receptionist [gpt-4o, polite]"."""
    return f"{name} [{', '.join(labels)}]" if labels else name
