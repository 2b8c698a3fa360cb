"""The suite that a request names: ours, another tool's, or one made up to try a scenario."""

from contextlib import suppress
from pathlib import Path
from typing import Any, assert_never

from voicelab_gui.config.loading.loader import ConfigLoader, load_suite
from voicelab_gui.config.loading.project_scanner import identify_project_file
from voicelab_gui.config.models.base import Document
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.scenario import ScenarioOrFile
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.config.models.tool import Tool
from voicelab_gui.config.parsing.header import get_document_kind
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.problems import Problem
from voicelab_gui.runner.planning.overrides import apply_options
from voicelab_gui.runner.planning.resume import restore_request
from voicelab_gui.runner.planning.stored_suite import (
    load_stored_plan,
    load_stored_suite,
    single_call_suite,
)
from voicelab_gui.runner.request import (
    Fork,
    InMemorySuite,
    Rerun,
    RunRequest,
    ScenarioTrial,
    SuiteFile,
    UnfinishedRun,
)
from voicelab_gui.store.run_folder import RunFolder

RERUN_SUFFIX = ", failed calls again"
_LONGEST_FREE_CALL_S = 3600


def load_requested_suite(request: RunRequest) -> tuple[Suite, list[Problem]]:
    """Return the suite as it will be run, and its warnings. Raises InputError."""
    warnings: list[Problem] = []
    match source := request.source:
        case SuiteFile():
            suite, warnings = load_any_suite(source.path)
        case InMemorySuite():
            suite = source.suite
        case ScenarioTrial():
            suite = trial_suite(ConfigLoader(), source.suite_or_agent, source.scenario)
        case Fork():
            suite = _fork_suite(source)
        case Rerun():
            suite = _rerun_suite(source)
        case UnfinishedRun():
            return load_requested_suite(restore_request(request, RunFolder.open(source.run)))
        case _:
            assert_never(source)
    return apply_options(suite, request.options), warnings


def load_any_suite(path: Path) -> tuple[Suite, list[Problem]]:
    """Voice Lab's own, or the tests in another tool's file."""
    if not identify_project_file(path):
        from voicelab_gui.importers.common.in_memory import import_suite_in_memory, is_importable

        if is_importable(path):
            return import_suite_in_memory(path)
    return load_suite(path)


def trial_suite(loader: ConfigLoader, setting: Path, scenario_file: Path | None) -> Suite:
    """One scenario, with the agents and models of the suite `setting`, or against that agent.

    The suite's other scenarios are not read, so one that is half finished does not stop this.
    """
    data = loader.read_document_data(setting)
    scenario = _sound(loader, scenario_file) if scenario_file else _free_call(loader, data, setting)
    if get_document_kind(data) == "agent" and isinstance(agent := _sound(loader, setting), Agent):
        data = {"agents": [agent], "mode": "voice" if agent.NEEDS_SOUND else "text"}
    changes = {
        "name": f"Trial of {scenario.name}" if scenario_file else scenario.name,
        "scenarios": [scenario],
        "tags": [],
    }
    suite: Suite = loader.validate_inline("suite", data | changes, setting)
    matrix = suite.matrix.model_copy(update={"personas": []})
    return suite.model_copy(
        update={"matrix": matrix, "prompts": loader.load_prompts(setting.parent)}
    )


def _free_call(loader: ConfigLoader, suite: dict[str, Any], path: Path) -> Document:
    """For a person with no scenario. The agent gets the tools of the suite's scenarios."""
    tools: dict[str, Tool] = {}
    for written in suite.get("scenarios") or ():
        with suppress(InputError):
            tools = {
                tool.name: tool
                for tool in loader.validate_inline(ScenarioOrFile, written, path).tools
            } | tools
    call = {"name": "A call by hand", "caller": {"type": "human"}, "tools": list(tools.values())}
    scenario: Document = loader.validate_inline(
        "scenario", call | {"time_limit_s": _LONGEST_FREE_CALL_S}, path
    )
    return scenario


def _rerun_suite(rerun: Rerun) -> Suite:
    """Return the suite with the stored run's mode, seed and repeats, so that its calls recur."""
    run = RunFolder.open(rerun.run)
    suite = load_suite(rerun.suite)[0] if rerun.suite else load_stored_suite(run)
    changes = {
        # A name of its own keeps these calls out of the whole suite's trend.
        "name": suite.name.removesuffix(RERUN_SUFFIX) + RERUN_SUFFIX,
        "mode": run.info.mode,
        "seed": run.info.seed,
        "repeats": max(call.repeat for call in run.info.calls),
        "tags": [],
        "min_pass_rate": None,
    }
    return suite.model_copy(update=changes)


def _fork_suite(fork: Fork) -> Suite:
    suite, plan = load_stored_plan(RunFolder.open(fork.run), fork.call_id)
    changes: dict[str, Any] = {"name": f"Fork of {plan.case_name} at turn {fork.turn}"}
    if fork.agent:
        changes["agents"] = [agent := _sound(ConfigLoader(), fork.agent)]
        changes |= {"mode": "voice"} if isinstance(agent, Agent) and agent.NEEDS_SOUND else {}
    return single_call_suite(suite, plan).model_copy(update=changes)


def _sound(loader: ConfigLoader, path: Path) -> Document:
    document, errors = loader.load(path), loader.blocking_errors(path.resolve())
    if document is None or errors:
        raise FileError(errors)
    return document
