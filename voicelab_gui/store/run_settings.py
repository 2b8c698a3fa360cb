"""What a stored call was made with, read from its run's copy of the suite and nothing else."""

from collections.abc import Mapping
from typing import Any

from voicelab_gui.config.models.matrix import AGENT_PROMPT_PLACEHOLDER


class StoredSettings:
    """Plain data, so that it works when a file that the suite named has gone."""

    def __init__(self, suite: Mapping[str, Any], scoring_suite: Mapping[str, Any]) -> None:
        self._suite, self._scoring = suite, scoring_suite
        self._scenarios, self._checks, self._agents = (
            {each["name"]: each for each in named}
            for named in (
                suite["scenarios"],
                scoring_suite["scenarios"],
                suite.get("agents", []),
            )
        )

    def scenario(self, name: str) -> dict[str, Any]:
        return dict(self._scenarios.get(name, {}))

    def metrics(self, scenario: str) -> dict[str, dict[str, Any]]:
        own = self._checks.get(scenario, {}).get("metrics", [])
        return {each["name"]: each for each in (*own, *self._scoring.get("metrics", []))}

    def agent(self, name: str, axes: Mapping[str, str]) -> dict[str, Any]:
        """With the matrix's model and prompt in place."""
        agent = dict(self._agents.get(axes.get("agent", name), {}))
        matrix = self._suite.get("matrix", {})
        if model := axes.get("model"):
            named, _, number = model.partition(" #")
            given = (
                {"model": each} if isinstance(each, str) else each
                for each in matrix.get("models", [])
            )
            agent |= [*(each for each in given if each.get("model") == named), {}][
                int(number or 1) - 1 :
            ][0]
        for variant in (
            each for each in matrix.get("prompts", []) if each["name"] == axes.get("prompt")
        ):
            agent["prompt"] = variant["text"].replace(
                AGENT_PROMPT_PLACEHOLDER, agent.get("prompt", "")
            )
        return agent

    def call_settings(self, scenario: str, agent: str, axes: Mapping[str, str]) -> dict[str, Any]:
        name, matrix = axes.get("scenario", scenario), self._suite.get("matrix", {})
        chosen = {
            axis: each
            for axis in ("persona", "line")
            for each in matrix.get(f"{axis}s", [])
            if each["name"] == axes.get(axis)
        }
        return {
            "agent": self.agent(agent, axes),
            "scenario": self.scenario(name) | {"metrics": list(self.metrics(name).values())},
            **({"row": axes["row"]} if "row" in axes else {}),
            **chosen,
            **{
                key: self._suite[key]
                for key in ("mode", "models", "prompts")
                if self._suite.get(key)
            },
        }
