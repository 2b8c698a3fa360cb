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

Named = TypeVar("Named", bound=Document)
_OVERRIDES = {"mode", "repeats", "concurrency", "seed", "budget_usd", "batch_judging"}


def apply_options(suite: Suite, options: RunOptions) -> Suite:
    """Return the suite as it will be run. Raises InputError if the options do not fit it."""
    changes = options.model_dump(include=_OVERRIDES, exclude_none=True)
    changes["scenarios"] = _chosen("scenario", suite.scenarios, options.scenarios)
    changes["agents"] = _chosen("agent", suite.agents, options.agents)
    if options.tags or options.scenarios:
        changes["tags"] = _known_tags(suite, options.tags)
    suite = suite.model_copy(update=changes)
    if not suite.call_count:
        raise InputError("No scenario fits those tags, names and agents together.")
    if options.first_call_only:
        suite = _first_call_of(suite)
    if options.embedded_model:
        suite = _on_embedded(suite, _embedded(options.embedded_model))
    for agent in suite.all_agents:
        if agent.NEEDS_SOUND and suite.mode == "text":
            raise InputError(f'The agent "{agent.name}" takes only spoken calls. Run it as voice.')
    if suite.call_count > MAX_CALLS:
        raise InputError(f"That makes {suite.call_count:,} calls; the limit is {MAX_CALLS:,}.")
    return suite


def _chosen(noun: str, documents: Sequence[Named], names: Sequence[str]) -> list[Named]:
    known = [document.name for document in documents]
    for name in names:
        if name not in known:
            raise InputError(
                f'The suite has no {noun} called "{name}". {suggest_closest(name, known)}'
            )
    return [document for document in documents if not names or document.name in names]


def _known_tags(suite: Suite, tags: Sequence[str]) -> list[str]:
    known = suite.known_tags
    for tag in tags:
        if tag.casefold() not in map(str.casefold, known):
            raise InputError(
                f'No scenario is tagged "{tag}". {suggest_closest(tag, known)}'.strip()
            )
    return list(tags)


def _first_call_of(suite: Suite) -> Suite:
    scenario = next(each for each in suite.selected_scenarios if suite.agents_for(each))
    first_row = {"variables": scenario.variables[:1]} if scenario.variables else {}
    changes = {
        "scenarios": [scenario.model_copy(update=first_row)],
        "agents": suite.agents_for(scenario)[:1],
        "matrix": suite.matrix.model_copy(update={axis: each[:1] for axis, each in suite.matrix}),
        "repeats": 1,
    }
    return suite.model_copy(update=changes)


def _embedded(name: str) -> LanguageModel:
    try:
        return LanguageModel(model=name if name.startswith("local/") else f"local/{name}")
    except ValidationError as error:
        _, message, fix = next(explain_validation_error(error))
        raise InputError(f"{message} {fix}") from None


def _on_embedded(suite: Suite, model: LanguageModel) -> Suite:
    agents = {agent.name: _on_model(agent, model) for agent in suite.agents}
    scenarios = [
        scenario.model_copy(
            update={"only_agents": [agents[each.name].name for each in suite.agents_for(scenario)]}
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


def _on_model(agent: Agent, model: LanguageModel) -> Agent:
    # Renamed, so that nobody takes the result for one of the model that the suite names.
    name = f"{agent.name} (on {model.model})"
    fields: dict[str, Any] = {"name": name, "model": model.model}
    if isinstance(agent, HostedAgent) and agent.has_prompt:
        fields |= {"type": "model", "prompt": agent.prompt, "tools": agent.tools}
        stand_in: Agent = load_kind_class("agent", "model")(**fields)
        return stand_in
    if not isinstance(agent, LanguageModel) or agent.model == model.model:
        return agent
    return agent.model_copy(update=fields | {"api_base": None, "api_key_env": None})
