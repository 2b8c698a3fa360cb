"""What to run. The window and the command line both make one of these."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from voicelab_gui.config.base import Document
from voicelab_gui.config.explain import explain
from voicelab_gui.config.hosted import HostedAgent
from voicelab_gui.config.kinds import Agent
from voicelab_gui.config.models import LanguageModel, Models
from voicelab_gui.config.registry import kind_class
from voicelab_gui.config.suite import MOST_CALLS, Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Mode
from voicelab_gui.core.problems import suggest

Named = TypeVar("Named", bound=Document)
_IN_PLACE_OF_THE_SUITES = {"mode", "repeats", "concurrency", "seed", "budget_usd", "batch_judging"}


class Fork(BaseModel, frozen=True, defer_build=True):
    run: Path
    call_id: str
    turn: int
    """The first that is not replayed."""
    agent: Path | None = None
    """Another agent's file."""


class RunRequest(BaseModel, frozen=True, defer_build=True):
    suite: Path
    project: Path
    """Its `runs/` folder takes the run unless `out` is given, and its `.env` is read."""
    out: Path | None = None
    env_folders: tuple[Path, ...] = ()
    """Folders whose `.env` comes first, for a suite that was made from a stored run."""
    scenarios: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    trial: Path | None = None
    """A scenario to run in place of the suite's. `suite` may then be an agent's file."""
    fork: Fork | None = None
    """A stored call to go on from. `suite` is then not read."""
    again: Path | None = None
    """A stored run, whose calls that did not pass are the only ones made. If `suite` is that run
    too, they are made as they were set up then."""
    by_hand: bool = False
    """A person takes the caller's end. With no `trial` or `fork`, they have no scenario."""
    first_call_only: bool = False
    mode: Mode | None = None
    repeats: int | None = None
    concurrency: int | None = None
    seed: int | None = None
    embedded_model: str | None = None
    """Stands in for every language model, and brings the embedded speech models with it."""
    budget_usd: float | None = None
    batch_judging: bool | None = None
    wait: bool = False
    """For the judge's batch, however long it takes."""
    resume: bool = False
    """Finish the run in `out`, or else the suite's latest. `suite` may be that run's folder."""
    shard: tuple[int, int] | None = None
    """Only part I of N of the calls, counted from 1."""
    cluster: str | None = None
    """A Dask scheduler's address, or "local"."""
    workers: int | None = None
    """Processes on this machine. Unless set, a large run has one for each core."""

    @property
    def is_on_cluster(self) -> bool:
        """A call that a person may speak in stays on their machine."""
        return bool(self.cluster) and not (self.fork or self.by_hand)

    def apply_to(self, suite: Suite) -> Suite:
        """The suite as it will really be run."""
        changes = self.model_dump(include=_IN_PLACE_OF_THE_SUITES, exclude_none=True)
        changes["scenarios"] = _chosen("scenario", suite.scenarios, self.scenarios)
        changes["agents"] = _chosen("agent", suite.agents, self.agents)
        if self.tags or self.scenarios:
            changes["tags"] = _known_tags(suite, self.tags)
        suite = suite.model_copy(update=changes)
        if not suite.call_count:
            raise InputError("No scenario fits those tags, names and agents together.")
        if self.first_call_only:
            suite = _first_call_of(suite)
        if self.embedded_model:
            suite = _on_embedded(suite, _embedded(self.embedded_model))
        for agent in suite.all_agents:
            if agent.NEEDS_SOUND and suite.mode == "text":
                raise InputError(
                    f'The agent "{agent.name}" takes only spoken calls. Run it as voice.'
                )
        if suite.call_count > MOST_CALLS:
            raise InputError(f"That makes {suite.call_count:,} calls; the limit is {MOST_CALLS:,}.")
        return suite


def _chosen(noun: str, documents: Sequence[Named], names: Sequence[str]) -> list[Named]:
    known = [document.name for document in documents]
    for name in names:
        if name not in known:
            raise InputError(f'The suite has no {noun} called "{name}". {suggest(name, known)}')
    return [document for document in documents if not names or document.name in names]


def _known_tags(suite: Suite, tags: Sequence[str]) -> list[str]:
    known = suite.known_tags
    for tag in tags:
        if tag.casefold() not in map(str.casefold, known):
            raise InputError(f'No scenario is tagged "{tag}". {suggest(tag, known)}'.strip())
    return list(tags)


def _first_call_of(suite: Suite) -> Suite:
    scenario = next(each for each in suite.chosen_scenarios if suite.agents_for(each))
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
        _, message, fix = next(explain(error))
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
        stand_in: Agent = kind_class("agent", "model")(**fields)
        return stand_in
    if not isinstance(agent, LanguageModel) or agent.model == model.model:
        return agent
    return agent.model_copy(update=fields | {"api_base": None, "api_key_env": None})
