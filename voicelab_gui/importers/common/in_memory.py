"""Runs or checks another tool's file as it is, with nothing written."""

from pathlib import Path
from typing import TypeVar

from voicelab_gui.config.models.base import Document
from voicelab_gui.config.models.kind_bases import Agent
from voicelab_gui.config.models.scenario import Scenario
from voicelab_gui.config.models.suite import Suite
from voicelab_gui.config.parsing.header import get_document_kind
from voicelab_gui.core.errors import FileError
from voicelab_gui.core.problems import Problem
from voicelab_gui.importers.common.conversion import convert, find_importer
from voicelab_gui.importers.common.files import read_data_file

DocumentT = TypeVar("DocumentT", bound=Document)


def is_importable(path: Path) -> bool:
    """Whether this is a readable file that an importer converts."""
    try:
        data = read_data_file(path).data if path.is_file() else None
    except FileError:
        return False
    # One of ours that has lost its kind should be told so, though it may look like a definition.
    is_ours = get_document_kind(data) or (
        isinstance(data, dict) and data.keys() >= {"version", "name"}
    )
    return not is_ours and find_importer(data) is not None


def find_import_problems(path: Path) -> list[Problem]:
    try:
        return convert(path).warnings
    except FileError as error:
        return error.problems


def import_suite_in_memory(path: Path) -> tuple[Suite, list[Problem]]:
    """One suite for the whole file, and its warnings. Raises FileError."""
    converted = convert(path)
    if not (suites := converted.suites):
        kinds = dict.fromkeys(f"{document['kind']}s" for document in converted.draft.files.values())
        message = f"This holds {' and '.join(kinds) or 'results'}, but no test to run."
        fix = "Bring it into a project with voicelab import FILE --out FOLDER."
        raise FileError([Problem(path, message, fix)])
    merged = suites[0] if len(suites) == 1 else _merged(path.stem, suites)
    warnings = list(converted.warnings)
    fix = "To keep each as it is, use voicelab import, which makes a suite of each."
    if any(suite.mode != merged.mode for suite in suites):
        message = "Some of these tests are spoken, so all are: one run has one mode."
        warnings.append(Problem(path, message, fix, severity="warning"))
    if any(suite.models != merged.models for suite in suites):
        message = f"These tests differ in their models; {merged.models.judge.model} judges all."
        warnings.append(Problem(path, message, fix, severity="warning"))
    return merged, warnings


def _merged(name: str, suites: list[Suite]) -> Suite:
    agents: dict[str, Agent] = {}
    scenarios: dict[str, Scenario] = {}
    shared = [each for each in suites[0].metrics if all(each in suite.metrics for suite in suites)]
    for suite in suites:
        names = {agent.name: _keep(agent, agents) for agent in suite.agents}
        own = [metric for metric in suite.metrics if metric not in shared]
        for scenario in suite.scenarios:
            changes = {
                "only_agents": [names[agent.name] for agent in suite.agents_for(scenario)],
                "metrics": [*scenario.metrics, *own],
            }
            _keep(scenario.model_copy(update=changes), scenarios)
    base = next((suite for suite in suites if not suite.models.judge.is_embedded), suites[0])
    return base.model_copy(
        update={
            "name": name,
            "mode": "voice" if any(suite.mode == "voice" for suite in suites) else "text",
            "agents": list(agents.values()),
            "scenarios": list(scenarios.values()),
            "metrics": shared,
        }
    )


def _keep(document: DocumentT, kept: dict[str, DocumentT]) -> str:
    """Returns its name, which is numbered if a different one has it."""
    name, number = document.name, 1
    while kept.setdefault(document.name, document) != document:
        number += 1
        document = document.model_copy(update={"name": f"{name} ({number})"})
    return document.name
