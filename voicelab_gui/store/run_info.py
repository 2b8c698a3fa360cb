"""The pydantic models of run.json, the file that records a run's suite, calls and result."""

from collections.abc import Container
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from voicelab_gui.core.events import CallMode
from voicelab_gui.core.outcomes import Outcome

_NON_CONVERSATION_KEYS = ("metrics", "thresholds", "tags", "description", "only_agents")
"""The keys of a scenario that have no effect on what is said in its calls."""


class PlannedCall(BaseModel, frozen=True, defer_build=True):
    """One call that a run is to make: a scenario, an agent and a repeat number."""

    id: str = Field(pattern=r"^[\w-]+$")
    scenario: str
    agent: str
    repeat: int
    axes: dict[str, str] = {}
    """The names of the scenario, row, persona, agent, model and prompt that the call combines."""


class Rescoring(BaseModel, frozen=True, defer_build=True):
    """A record of one occasion on which a run was scored again."""

    at: datetime
    suite: dict[str, Any]
    """The suite with the metrics and the judge that apply from this rescoring onwards."""


class RunOrigin(BaseModel, frozen=True, defer_build=True):
    """A record of how a run was requested, which is needed to resume or merge the run."""

    request: dict[str, Any]
    """The options that the run was started with. Paths are relative to the run's folder."""
    files: list[tuple[str, str]]
    """The name and SHA-256 of each recording, state and Python file that the suite names."""
    shard: tuple[int, int] | None = None


class RunInfo(BaseModel, frozen=True, defer_build=True):
    """The contents of `run.json`: the settings, planned calls and totals of a run."""

    version: Literal[1] = 1
    kind: Literal["run"] = "run"
    name: str
    mode: CallMode
    started: datetime
    seed: int
    versions: dict[str, str]
    git_commit: str | None = None
    counts: dict[Outcome, int] | None = None
    """The number of calls with each outcome, or None until the run is over."""
    stopped: str | None = None
    """The reason that the run ended early, or None if it did not."""
    unfinished: int = 0
    """The number of calls that had not been run or scored when the run ended."""
    notes: list[str] = []
    """Notes on how the run was made, which are shown with its results."""
    origin: RunOrigin | None = None
    env_folders: list[str] = []
    """The folders that were searched for `.env` files, relative to the run's folder."""
    suite: dict[str, Any]
    calls: list[PlannedCall]
    rescorings: list[Rescoring] = []

    def scoring_suite(self) -> dict[str, Any]:
        """Return the suite that was used the last time that this run's calls were scored."""
        return self.rescorings[-1].suite if self.rescorings else self.suite

    def scenario_definitions(self) -> dict[str, Any]:
        """Return the settings, metrics and thresholds of each scenario, by scenario name.

        File paths are reduced to file names, so that runs from different folders can be compared.
        """
        scoring_suite = self.scoring_suite()
        scored_scenarios = {scenario["name"]: scenario for scenario in scoring_suite["scenarios"]}
        definitions = {}
        for scenario in self.suite["scenarios"]:
            scored = scored_scenarios.get(scenario["name"], {})
            settings = {key: scenario[key] for key in scenario if key not in _NON_CONVERSATION_KEYS}
            metrics = [*scored.get("metrics", []), *scoring_suite.get("metrics", [])]
            definition = [settings, metrics, scored.get("thresholds")]
            definitions[scenario["name"]] = strip_directories(definition)
        return definitions

    def model_and_prompt(self, role: str) -> Any:
        """Return the model name and the custom prompt used for a role, such as "judge"."""
        suite = self.scoring_suite() if role == "judge" else self.suite
        name = (suite.get("models", {}).get(role) or {}).get("model")
        return name, suite.get("prompts", {}).get(role)

    def metric_names(self, call: PlannedCall) -> list[str]:
        """Return the names of a call's metrics as the run was first made, before any rescoring."""
        name = call.axes.get("scenario", call.scenario)
        owners = [scenario for scenario in self.suite["scenarios"] if scenario["name"] == name]
        return [
            metric["name"] for owner in (*owners, self.suite) for metric in owner.get("metrics", [])
        ]

    def caller_type(self, call: PlannedCall) -> str:
        """Return the type of caller in a call's scenario, or "" if it is not stored."""
        name = call.axes.get("scenario", call.scenario)
        callers = (
            scenario.get("caller", {})
            for scenario in self.suite["scenarios"]
            if scenario["name"] == name
        )
        return next((str(caller.get("type", "")) for caller in callers), "")

    @property
    def is_imported(self) -> bool:
        """Whether the calls were made elsewhere and imported, so they cannot be run again."""
        return "imported" in self.versions

    @property
    def can_be_resumed(self) -> bool:
        is_open = self.counts is None or self.unfinished > 0
        return is_open and self.origin is not None and not self.rescorings

    @property
    def result_text(self) -> str:
        """A short summary of the outcomes, such as "3 pass, 1 fail", or "unfinished"."""
        if self.counts is None:
            return "unfinished"
        return ", ".join(f"{count} {outcome}" for outcome, count in self.counts.items() if count)


def strip_directories(value: Any, files: Container[str] | None = None) -> Any:
    """Return a copy of nested data in which each absolute path is reduced to its file name.

    This lets runs from two checkouts be compared. If `files` is given, only paths with those file
    names are reduced, so that other text which begins with a slash is kept.
    """
    if isinstance(value, dict):
        return {key: strip_directories(item, files) for key, item in value.items()}
    if isinstance(value, list):
        return [strip_directories(item, files) for item in value]
    if not isinstance(value, str) or not (path := Path(value)).is_absolute():
        return value
    return path.name if files is None or path.name in files else value
