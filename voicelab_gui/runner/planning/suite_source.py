"""Loads or builds the suite that a run request names."""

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
"""The ending that is added to a suite's name to make the name of a rerun."""
_UNSCRIPTED_CALL_LIMIT_S = 3600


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
            suite = _build_fork_suite(source)
        case Rerun():
            suite = _build_rerun_suite(source)
        case UnfinishedRun():
            return load_requested_suite(restore_request(request, RunFolder.open(source.run)))
        case _:
            assert_never(source)
    return apply_options(suite, request.options), warnings


def load_any_suite(path: Path) -> tuple[Suite, list[Problem]]:
    """Load a Voice Lab suite, or import another tool's tests as a suite in memory.

    Returns the suite and its warnings.
    """
    if not identify_project_file(path):
        from voicelab_gui.importers.common.in_memory import import_suite_in_memory, is_importable

        if is_importable(path):
            return import_suite_in_memory(path)
    return load_suite(path)


def trial_suite(loader: ConfigLoader, suite_or_agent: Path, scenario_file: Path | None) -> Suite:
    """Build a temporary suite for trying out a single scenario.

    `suite_or_agent` is either a suite file, whose settings are used, or the file of the agent to
    call. Without `scenario_file`, a person plays the caller and says what they like. The suite's
    other scenarios need not be valid, so a half-finished scenario does not block the trial.
    """
    data = loader.read_document_data(suite_or_agent)
    if scenario_file:
        scenario = _load_valid_document(loader, scenario_file)
    else:
        scenario = _build_unscripted_scenario(loader, data, suite_or_agent)
    if get_document_kind(data) == "agent" and isinstance(
        agent := _load_valid_document(loader, suite_or_agent), Agent
    ):
        data = {"agents": [agent], "mode": "voice" if agent.NEEDS_SOUND else "text"}
    changes = {
        "name": f"Trial of {scenario.name}" if scenario_file else scenario.name,
        "scenarios": [scenario],
        "tags": [],
    }
    suite: Suite = loader.validate_inline("suite", data | changes, suite_or_agent)
    matrix = suite.matrix.model_copy(update={"personas": []})
    return suite.model_copy(
        update={"matrix": matrix, "prompts": loader.load_prompts(suite_or_agent.parent)}
    )


def _build_unscripted_scenario(loader: ConfigLoader, suite: dict[str, Any], path: Path) -> Document:
    """Build a scenario for a human caller, with the tools of all the suite's scenarios."""
    tools: dict[str, Tool] = {}
    for entry in suite.get("scenarios") or ():
        with suppress(InputError):
            tools = {
                tool.name: tool
                for tool in loader.validate_inline(ScenarioOrFile, entry, path).tools
            } | tools
    call = {"name": "A call by hand", "caller": {"type": "human"}, "tools": list(tools.values())}
    scenario: Document = loader.validate_inline(
        "scenario", call | {"time_limit_s": _UNSCRIPTED_CALL_LIMIT_S}, path
    )
    return scenario


def _build_rerun_suite(rerun: Rerun) -> Suite:
    """Return the suite for running a stored run's failed calls again.

    It uses that run's text or voice mode, random seed and number of repeats, so that the calls are
    the same.
    """
    run = RunFolder.open(rerun.run)
    suite = load_suite(rerun.suite)[0] if rerun.suite else load_stored_suite(run)
    changes = {
        # A different name keeps this partial run out of the suite's trend.
        "name": suite.name.removesuffix(RERUN_SUFFIX) + RERUN_SUFFIX,
        "mode": run.info.mode,
        "seed": run.info.seed,
        "repeats": max(call.repeat for call in run.info.calls),
        "tags": [],
        "min_pass_rate": None,
    }
    return suite.model_copy(update=changes)


def _build_fork_suite(fork: Fork) -> Suite:
    suite, plan = load_stored_plan(RunFolder.open(fork.run), fork.call_id)
    changes: dict[str, Any] = {"name": f"Fork of {plan.case_name} at turn {fork.turn}"}
    if fork.agent:
        agent = _load_valid_document(ConfigLoader(), fork.agent)
        changes["agents"] = [agent]
        if isinstance(agent, Agent) and agent.NEEDS_SOUND:
            changes["mode"] = "voice"
    return single_call_suite(suite, plan).model_copy(update=changes)


def _load_valid_document(loader: ConfigLoader, path: Path) -> Document:
    document = loader.load(path)
    errors = loader.blocking_errors(path.resolve())
    if document is None or errors:
        raise FileError(errors)
    return document
