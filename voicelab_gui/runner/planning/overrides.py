"""Applies a run's options to its suite: filters, overridden settings and embedded models."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import ValidationError

from voicelab_gui.config.loading.validation_errors import explain_validation_error
from voicelab_gui.config.models.base import Document
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.providers import LanguageModel, Models
from voicelab_gui.config.models.remote_agent import HostedAgent
from voicelab_gui.config.models.suite import MAX_CALLS, Suite
from voicelab_gui.config.registry import load_kind_class
from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.request import RunOptions
from voicelab_gui.util.text import suggest_closest

DocumentT = TypeVar("DocumentT", bound=Document)
_OVERRIDES = {"mode", "repeats", "concurrency", "seed", "budget_usd", "batch_judging"}


def apply_options(suite: Suite, options: RunOptions) -> Suite:
    """Return the suite as it will be run. Raises InputError if the options do not fit it."""
    changes = options.model_dump(include=_OVERRIDES, exclude_none=True)
    changes["scenarios"] = _select_by_name("scenario", suite.scenarios, options.scenarios)
    changes["agents"] = _select_by_name("agent", suite.agents, options.agents)
    if options.tags or options.scenarios:
        changes["tags"] = _validate_tags(suite, options.tags)
    suite = suite.model_copy(update=changes)
    if not suite.call_count:
        raise InputError("No call matches the chosen combination of scenarios, tags and agents.")
    if options.first_call_only:
        suite = _keep_first_call(suite)
    if options.embedded_model:
        suite = _use_embedded_model(suite, _parse_embedded_model(options.embedded_model))
    for agent in suite.all_agents:
        if agent.NEEDS_SOUND and suite.mode == "text":
            raise InputError(
                f'The agent "{agent.name}" takes only voice calls. Run the suite in voice mode.'
            )
    if suite.call_count > MAX_CALLS:
        raise InputError(
            f"This run would make {suite.call_count:,} calls, but the limit is {MAX_CALLS:,}."
        )
    return suite


def _select_by_name(
    noun: str, documents: Sequence[DocumentT], names: Sequence[str]
) -> list[DocumentT]:
    """Return the scenarios or agents that have the given names, or all if no name is given."""
    known = [document.name for document in documents]
    for name in names:
        if name not in known:
            raise InputError(
                f'The suite has no {noun} called "{name}". {suggest_closest(name, known)}'
            )
    return [document for document in documents if not names or document.name in names]


def _validate_tags(suite: Suite, tags: Sequence[str]) -> list[str]:
    known = suite.known_tags
    for tag in tags:
        if tag.casefold() not in map(str.casefold, known):
            raise InputError(
                f'No scenario is tagged "{tag}". {suggest_closest(tag, known)}'.strip()
            )
    return list(tags)


def _keep_first_call(suite: Suite) -> Suite:
    scenario = next(filter(suite.agents_for, suite.selected_scenarios))
    first_row = {"variables": scenario.variables[:1]} if scenario.variables else {}
    changes = {
        "scenarios": [scenario.model_copy(update=first_row)],
        "agents": suite.agents_for(scenario)[:1],
        "matrix": suite.matrix.model_copy(
            update={axis: values[:1] for axis, values in suite.matrix}
        ),
        "repeats": 1,
    }
    return suite.model_copy(update=changes)


def _parse_embedded_model(name: str) -> LanguageModel:
    try:
        return LanguageModel(model=name if name.startswith("local/") else f"local/{name}")
    except ValidationError as error:
        _, message, fix = next(explain_validation_error(error))
        raise InputError(f"{message} {fix}") from None


def _use_embedded_model(suite: Suite, model: LanguageModel) -> Suite:
    """Return the suite with `model`, a local language model, as the caller and the judge.

    Agents that consist of a prompt and a language model also use `model`.
    """
    agents = {agent.name: _replace_agent_model(agent, model) for agent in suite.agents}
    scenarios = [
        scenario.model_copy(
            update={
                "only_agents": [agents[agent.name].name for agent in suite.agents_for(scenario)]
            }
        )
        if scenario.only_agents
        else scenario
        for scenario in suite.scenarios
        if suite.agents_for(scenario)
    ]
    changes = {
        "models": Models(caller=model, judge=model),
        "agents": list(agents.values()),
        "scenarios": scenarios,
        "matrix": suite.matrix.model_copy(update={"models": []}),
    }
    return suite.model_copy(update=changes)


def _replace_agent_model(agent: Agent, model: LanguageModel) -> Agent:
    # The agent is renamed so that its results are not mistaken for those of its original model.
    name = f"{agent.name} (on {model.model})"
    fields: dict[str, Any] = {"name": name, "model": model.model}
    if isinstance(agent, HostedAgent) and agent.has_prompt:
        fields |= {"type": "model", "prompt": agent.prompt, "tools": agent.tools}
        substitute: Agent = load_kind_class("agent", "model")(**fields)
        return substitute
    if not isinstance(agent, LanguageModel) or agent.model == model.model:
        return agent
    return agent.model_copy(update=fields | {"api_base": None, "api_key_env": None})
