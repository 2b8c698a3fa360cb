"""Looks up the settings of a stored call, using only the copy of the suite in its run."""

from collections.abc import Iterable, Mapping
from typing import Any

from voicelab_gui.config.models.matrix import AGENT_PROMPT_PLACEHOLDER


class StoredSettings:
    """The scenarios, agents and metrics of a stored run, as plain dictionaries.

    They skip pydantic validation, so they can be read even if a file that they name is gone.
    """

    def __init__(self, suite: Mapping[str, Any], scoring_suite: Mapping[str, Any]) -> None:
        self._suite = suite
        self._scoring_suite = scoring_suite
        self._scenarios = _index_by_name(suite["scenarios"])
        self._scored_scenarios = _index_by_name(scoring_suite["scenarios"])
        self._agents = _index_by_name(suite.get("agents", []))

    def scenario(self, name: str) -> dict[str, Any]:
        return dict(self._scenarios.get(name, {}))

    def metrics(self, scenario: str) -> dict[str, dict[str, Any]]:
        """Return the metrics that a scenario was last scored with, including the suite's."""
        scenario_metrics = self._scored_scenarios.get(scenario, {}).get("metrics", [])
        return _index_by_name([*scenario_metrics, *self._scoring_suite.get("metrics", [])])

    def agent(self, name: str, axes: Mapping[str, str]) -> dict[str, Any]:
        """Return the settings of the agent called `name`, as they were in one call.

        A suite can try an agent with several language models or prompts. `axes` names the model and
        the prompt that this call used.
        """
        agent = dict(self._agents.get(axes.get("agent", name), {}))
        if model := axes.get("model"):
            agent |= self._find_matrix_model(model)
        for variant in self._suite.get("matrix", {}).get("prompts", []):
            if variant["name"] == axes.get("prompt"):
                prompt = agent.get("prompt", "")
                agent["prompt"] = variant["text"].replace(AGENT_PROMPT_PLACEHOLDER, prompt)
        return agent

    def call_settings(self, scenario: str, agent: str, axes: Mapping[str, str]) -> dict[str, Any]:
        """Return all the settings that one call was made and scored with."""
        name = axes.get("scenario", scenario)
        settings: dict[str, Any] = {
            "agent": self.agent(agent, axes),
            "scenario": self.scenario(name) | {"metrics": list(self.metrics(name).values())},
        }
        if "row" in axes:
            settings["row"] = axes["row"]
        for axis in ("persona", "line"):
            for variant in self._suite.get("matrix", {}).get(f"{axis}s", []):
                if variant["name"] == axes.get(axis):
                    settings[axis] = variant
        for key in ("mode", "models", "prompts"):
            if self._suite.get(key):
                settings[key] = self._suite[key]
        return settings

    def _find_matrix_model(self, label: str) -> dict[str, Any]:
        """Return the settings of one of the language models that the suite compared.

        The result is empty if the suite does not list that model.

        A label such as "gpt-4o #2" refers to the second entry with that model name.
        """
        name, _, number = label.partition(" #")
        entries = (
            {"model": entry} if isinstance(entry, str) else entry
            for entry in self._suite.get("matrix", {}).get("models", [])
        )
        matches = [entry for entry in entries if entry.get("model") == name]
        index = int(number or 1) - 1
        return matches[index] if index < len(matches) else {}


def _index_by_name(items: Iterable[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    return {item["name"]: item for item in items}
