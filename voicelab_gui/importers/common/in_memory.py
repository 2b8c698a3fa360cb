"""Converts another tool's file in memory, so that it can be run or validated directly."""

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
    """Return whether `path` is a readable file that an importer recognises."""
    try:
        data = read_data_file(path).data if path.is_file() else None
    except FileError:
        return False
    # A Voice Lab file without its "kind" can look like a tool definition. It must be reported as
    # a Voice Lab file with a missing field, and not be imported.
    is_voice_lab_file = get_document_kind(data) or (
        isinstance(data, dict) and data.keys() >= {"version", "name"}
    )
    return not is_voice_lab_file and find_importer(data) is not None


def find_import_problems(path: Path) -> list[Problem]:
    """Return the errors and warnings that importing `path` would report."""
    try:
        return convert(path).warnings
    except FileError as error:
        return error.problems


def import_suite_in_memory(path: Path) -> tuple[Suite, list[Problem]]:
    """Convert another tool's file into a single suite, and return the suite with its warnings.

    If the file converts to several suites, they are merged. Raises FileError if the file has
    errors or contains no tests.
    """
    converted = convert(path)
    if not (suites := converted.suites):
        kinds = dict.fromkeys(f"{document['kind']}s" for document in converted.draft.files.values())
        message = f"This file contains {' and '.join(kinds) or 'results'}, but no test to run."
        fix = "Import it into a project with: voicelab import FILE --out FOLDER"
        raise FileError([Problem(path, message, fix)])
    merged = suites[0] if len(suites) == 1 else _merge_suites(path.stem, suites)
    warnings = list(converted.warnings)
    fix = "To keep each test's settings, use voicelab import, which makes a suite for each test."
    if any(suite.mode != merged.mode for suite in suites):
        message = (
            "This file has both voice and text tests. A run has only one mode, "
            "so all of them run as voice calls."
        )
        warnings.append(Problem(path, message, fix, severity="warning"))
    if any(suite.models != merged.models for suite in suites):
        message = (
            "The tests in this file name different models. "
            f"{merged.models.judge.model} is the judge for all of them."
        )
        warnings.append(Problem(path, message, fix, severity="warning"))
    return merged, warnings


def _merge_suites(name: str, suites: list[Suite]) -> Suite:
    """Combine suites into one, in which each scenario keeps its original agents and metrics."""
    agents: dict[str, Agent] = {}
    scenarios: dict[str, Scenario] = {}
    shared_metrics = [
        metric for metric in suites[0].metrics if all(metric in suite.metrics for suite in suites)
    ]
    for suite in suites:
        new_names = {agent.name: _add_with_unique_name(agent, agents) for agent in suite.agents}
        extra_metrics = [metric for metric in suite.metrics if metric not in shared_metrics]
        for scenario in suite.scenarios:
            changes = {
                "only_agents": [new_names[agent.name] for agent in suite.agents_for(scenario)],
                "metrics": [*scenario.metrics, *extra_metrics],
            }
            _add_with_unique_name(scenario.model_copy(update=changes), scenarios)
    base = next((suite for suite in suites if not suite.models.judge.is_embedded), suites[0])
    return base.model_copy(
        update={
            "name": name,
            "mode": "voice" if any(suite.mode == "voice" for suite in suites) else "text",
            "agents": list(agents.values()),
            "scenarios": list(scenarios.values()),
            "metrics": shared_metrics,
        }
    )


def _add_with_unique_name(document: DocumentT, documents: dict[str, DocumentT]) -> str:
    """Add a document to `documents`, and return the name that it is stored under.

    A number is appended to the name if a different document already has that name.
    """
    original_name = document.name
    number = 1
    while documents.setdefault(document.name, document) != document:
        number += 1
        document = document.model_copy(update={"name": f"{original_name} ({number})"})
    return document.name
