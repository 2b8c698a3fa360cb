"""The suite that a request names: ours, another tool's, or one made up to try a scenario."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from voicelab_gui.config.base import Document
from voicelab_gui.config.header import kind_of
from voicelab_gui.config.kinds import Agent
from voicelab_gui.config.loading import Loader, load_suite
from voicelab_gui.config.project import recognise
from voicelab_gui.config.scenario import ScenarioOrFile
from voicelab_gui.config.suite import Suite
from voicelab_gui.config.tool import Tool
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.problems import Problem
from voicelab_gui.runner.request import Fork, RunRequest
from voicelab_gui.runner.stored import stored_plan, stored_suite, suite_of_one
from voicelab_gui.store.runs import RunFolder

AGAIN = ", failed calls again"
_LONGEST_FREE_CALL_S = 3600


def suite_for(request: RunRequest) -> tuple[Suite, list[Problem]]:
    """The suite as it will be run, and its warnings. Raises InputError."""
    if request.fork:
        return request.apply_to(_fork_suite(request.fork)), []
    if request.trial or request.by_hand:
        return request.apply_to(trial_suite(Loader(), request.suite, request.trial)), []
    if request.again:
        run = RunFolder.open(request.again)
        suite = (
            stored_suite(run) if request.suite == request.again else load_suite(request.suite)[0]
        )
        same: dict[str, Any] = {
            "mode": run.info.mode,
            "seed": run.info.seed,
            "repeats": max(call.repeat for call in run.info.calls),
            "tags": [],
        }
        # A name of its own keeps these calls out of the whole suite's trend.
        name = suite.name.removesuffix(AGAIN) + AGAIN
        return request.apply_to(
            suite.model_copy(update=same | {"name": name, "min_pass_rate": None})
        ), []
    suite, warnings = load_any_suite(request.suite)
    return request.apply_to(suite), warnings


def load_any_suite(path: Path) -> tuple[Suite, list[Problem]]:
    """Voice Lab's own, or the tests in another tool's file."""
    if not recognise(path):
        from voicelab_gui.importers.direct import foreign_suite, is_foreign

        if is_foreign(path):
            return foreign_suite(path)
    return load_suite(path)


def trial_suite(loader: Loader, setting: Path, scenario_file: Path | None) -> Suite:
    """One scenario, with the agents and models of the suite `setting`, or against that agent.

    The suite's other scenarios are not read, so one that is half finished does not stop this.
    """
    data = loader.data(setting)
    scenario = _sound(loader, scenario_file) if scenario_file else _free_call(loader, data, setting)
    if kind_of(data) == "agent" and isinstance(agent := _sound(loader, setting), Agent):
        data = {"agents": [agent], "mode": "voice" if agent.NEEDS_SOUND else "text"}
    changes = {
        "name": f"Trial of {scenario.name}" if scenario_file else scenario.name,
        "scenarios": [scenario],
        "tags": [],
    }
    suite: Suite = loader.resolve("suite", data | changes, setting)
    matrix = suite.matrix.model_copy(update={"personas": []})
    return suite.model_copy(update={"matrix": matrix, "prompts": loader.prompts(setting.parent)})


def _free_call(loader: Loader, suite: dict[str, Any], path: Path) -> Document:
    """For a person with no scenario. The agent gets the tools of the suite's scenarios."""
    tools: dict[str, Tool] = {}
    for written in suite.get("scenarios") or ():
        with suppress(InputError):
            tools = {
                tool.name: tool for tool in loader.resolve(ScenarioOrFile, written, path).tools
            } | tools
    call = {"name": "A call by hand", "caller": {"type": "human"}, "tools": list(tools.values())}
    scenario: Document = loader.resolve(
        "scenario", call | {"time_limit_s": _LONGEST_FREE_CALL_S}, path
    )
    return scenario


def _fork_suite(fork: Fork) -> Suite:
    suite, plan = stored_plan(RunFolder.open(fork.run), fork.call_id)
    changes: dict[str, Any] = {"name": f"Fork of {plan.case} at turn {fork.turn}"}
    if fork.agent:
        changes["agents"] = [agent := _sound(Loader(), fork.agent)]
        changes |= {"mode": "voice"} if isinstance(agent, Agent) and agent.NEEDS_SOUND else {}
    return suite_of_one(suite, plan).model_copy(update=changes)


def _sound(loader: Loader, path: Path) -> Document:
    document, errors = loader.load(path), loader.errors_in(path.resolve())
    if document is None or errors:
        raise FileError(errors)
    return document
