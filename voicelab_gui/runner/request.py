"""What to run. The window and the command line both make one of these."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from voicelab_gui.config.base import Document
from voicelab_gui.config.explain import explain
from voicelab_gui.config.kinds import Agent
from voicelab_gui.config.models import LanguageModel, Models
from voicelab_gui.config.suite import MOST_CALLS, Suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import Mode
from voicelab_gui.core.problems import suggest

Named = TypeVar("Named", bound=Document)


class RunRequest(BaseModel, frozen=True, defer_build=True):
    suite: Path
    project: Path
    """Its `runs/` folder takes the run unless `out` is given, and its `.env` is read."""
    out: Path | None = None
    scenarios: tuple[str, ...] = ()
    agents: tuple[str, ...] = ()
    first_call_only: bool = False
    mode: Mode | None = None
    repeats: int | None = None
    concurrency: int | None = None
    seed: int | None = None
    embedded_model: str | None = None
    """Stands in for every language model, and brings the embedded speech models with it."""

    def apply_to(self, suite: Suite) -> Suite:
        """The suite as it will really be run."""
        changes = self.model_dump(
            include={"mode", "repeats", "concurrency", "seed"}, exclude_none=True
        )
        changes["scenarios"] = _chosen("scenario", suite.scenarios, self.scenarios)
        changes["agents"] = _chosen("agent", suite.agents, self.agents)
        if self.first_call_only:
            changes.update(
                scenarios=changes["scenarios"][:1], agents=changes["agents"][:1], repeats=1
            )
        if self.embedded_model:
            model = _embedded(self.embedded_model)
            changes["models"] = Models(caller=model, judge=model)
            changes["agents"] = [_on_model(agent, model) for agent in changes["agents"]]
        suite = suite.model_copy(update=changes)
        for agent in suite.agents:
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


def _embedded(name: str) -> LanguageModel:
    try:
        return LanguageModel(model=name if name.startswith("local/") else f"local/{name}")
    except ValidationError as error:
        _, message, fix = next(explain(error))
        raise InputError(f"{message} {fix}") from None


def _on_model(agent: Agent, model: LanguageModel) -> Agent:
    if not isinstance(agent, LanguageModel):
        return agent
    # Renamed, so that nobody takes the result for one of the model that the suite names.
    name = agent.name if agent.model == model.model else f"{agent.name} (on {model.model})"
    changes = {"name": name, "model": model.model, "api_base": None, "api_key_env": None}
    return agent.model_copy(update=changes)
