"""The suite that a request names: ours, another tool's, or one made up to try a scenario."""

from pathlib import Path

from voicelab_gui.config.base import Document
from voicelab_gui.config.header import kind_of
from voicelab_gui.config.kinds import Agent
from voicelab_gui.config.loading import Loader, load_suite
from voicelab_gui.config.project import recognise
from voicelab_gui.config.suite import Suite
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Problem
from voicelab_gui.runner.request import RunRequest


def suite_for(request: RunRequest) -> tuple[Suite, list[Problem]]:
    """The suite as it will be run, and its warnings. Raises InputError."""
    if request.trial:
        return request.apply_to(trial_suite(Loader(), request.suite, request.trial)), []
    suite, warnings = load_any_suite(request.suite)
    return request.apply_to(suite), warnings


def load_any_suite(path: Path) -> tuple[Suite, list[Problem]]:
    """Voice Lab's own, or the tests in another tool's file."""
    if not recognise(path):
        from voicelab_gui.importers.direct import foreign_suite, is_foreign

        if is_foreign(path):
            return foreign_suite(path)
    return load_suite(path)


def trial_suite(loader: Loader, setting: Path, scenario_file: Path) -> Suite:
    """One scenario, with the agents and models of the suite `setting`, or against that agent.

    The suite's other scenarios are not read, so one that is half finished does not stop this.
    """
    scenario, data = _sound(loader, scenario_file), loader.data(setting)
    if kind_of(data) == "agent" and isinstance(agent := _sound(loader, setting), Agent):
        data = {"agents": [agent], "mode": "voice" if agent.NEEDS_SOUND else "text"}
    changes = {"name": f"Trial of {scenario.name}", "scenarios": [scenario], "tags": []}
    suite: Suite = loader.resolve("suite", data | changes, setting)
    matrix = suite.matrix.model_copy(update={"personas": []})
    return suite.model_copy(update={"matrix": matrix, "prompts": loader.prompts(setting.parent)})


def _sound(loader: Loader, path: Path) -> Document:
    document, errors = loader.load(path), loader.errors_in(path.resolve())
    if document is None or errors:
        raise FileError(errors)
    return document
