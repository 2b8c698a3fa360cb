"""The suite that a request names: a file of its own, or one made up to try a scenario."""

from pathlib import Path

from voicelab_gui.config.kinds import Agent
from voicelab_gui.config.loading import Loader, load_suite
from voicelab_gui.config.scenario import Scenario
from voicelab_gui.config.suite import Suite
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Problem, has_errors
from voicelab_gui.runner.request import RunRequest


def suite_for(request: RunRequest) -> tuple[Suite, list[Problem]]:
    """The suite as it will be run, and its warnings. Raises InputError."""
    if request.trial:
        return request.apply_to(trial_suite(Loader(), request.suite, request.trial)), []
    suite, warnings = load_suite(request.suite)
    return request.apply_to(suite), warnings


def trial_suite(loader: Loader, setting: Path, scenario_file: Path) -> Suite:
    """One scenario, with the agents and models of the suite `setting`, or against that agent.

    The suite's other scenarios are not read, so one that is half finished does not stop this.
    """
    scenario = loader.load(scenario_file)
    if not isinstance(scenario, Scenario):
        raise FileError(loader.problems)
    data = loader.data(setting)
    if isinstance(agent := None if "agents" in data else loader.load(setting), Agent):
        data = {"agents": [agent], "mode": "voice" if agent.NEEDS_SOUND else "text"}
    if has_errors(loader.problems):
        raise FileError(loader.problems)
    changes = {"name": f"Trial of {scenario.name}", "scenarios": [scenario], "tags": []}
    suite: Suite = loader.resolve("suite", data | changes, setting)
    matrix = suite.matrix.model_copy(update={"personas": []})
    return suite.model_copy(update={"matrix": matrix, "prompts": loader.prompts(setting.parent)})
