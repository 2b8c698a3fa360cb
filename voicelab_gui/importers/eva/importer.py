"""Imports the datasets and agent files of EVA, a benchmark for voice agents."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from voicelab_gui.core.errors import FileError
from voicelab_gui.importers.common.base import ImportSource, warn_missing_model
from voicelab_gui.importers.common.files import find_data_file, list_data_files
from voicelab_gui.importers.common.models import any_record_has_keys
from voicelab_gui.importers.eva.agent import EvaAgent, is_agent_file, read_agent
from voicelab_gui.importers.eva.dataset import add_suite, read_records
from voicelab_gui.importers.eva.expected_trace import EvaToolCall, extract_tool_calls, infer_tools
from voicelab_gui.importers.eva.models import EvaAgentFile


def is_dataset(data: Any) -> bool:
    """Return whether a parsed file is a list of test cases from EVA, a voice agent benchmark."""
    return any_record_has_keys(
        data, 2, "user_goal", "user_config", "ground_truth", "current_date_time"
    )


class EvaImporter:
    """Imports the test cases and agent of EVA, a benchmark for voice agents, as a suite.

    The test cases and the agent are in separate files. Given either file, it finds the other.
    """

    def recognises(self, data: Any) -> bool:
        return is_dataset(data) or is_agent_file(data)

    def convert(self, source: ImportSource) -> None:
        if is_dataset(source.data):
            _convert_dataset(source)
        elif not (path := _find_dataset(source)):
            _convert_agent_without_dataset(source)
        elif source.draft.claim(path) and (dataset := source.open_related(path)):
            _convert_dataset(dataset, source)


def _get_domain(path: Path) -> str:
    """Return the domain in a file's name, such as "airline" for airline_dataset.json."""
    return re.sub(r"(?i)[_ -](dataset|agent)\b.*", "", path.stem) or path.stem


def _find_dataset(agent: ImportSource) -> Path | None:
    agent_folder = agent.path.resolve().parent
    domain = _get_domain(agent.path)
    data_folders = [parent / "data" for parent in (agent_folder, *agent_folder.parents[:2])]
    for folder in (agent_folder, *data_folders):
        if path := find_data_file(folder, f"{domain}_dataset"):
            return path
        # EVA's earliest datasets are named after the domain alone, such as data/airline.json.
        if folder != agent_folder and (path := find_data_file(folder, domain)):
            return path
    return None


def _convert_agent_without_dataset(source: ImportSource) -> None:
    if agent := read_agent(source):
        agent.add_to_draft()
        message = f"There is no data/{_get_domain(source.path)}_dataset.json for this agent."
        source.warn((), message, "The agent was imported without any scenarios.")
        warn_missing_model(source, (), "This agent")


def _convert_dataset(source: ImportSource, agent_file: ImportSource | None = None) -> None:
    if not (records := read_records(source)):
        return
    tool_calls = [call for record in records.values() for call in extract_tool_calls(record)]
    if not agent_file and (path := _find_agent_file(source, tool_calls)):
        source.draft.claim(path)
        if not (agent_file := source.open_related(path)):
            return
    language = next(iter(records.values())).languages[0]
    agent = read_agent(agent_file, language) if agent_file else _build_stand_in(source, tool_calls)
    if agent:
        add_suite(source, _get_domain(source.path), records, agent)


def _find_agent_file(dataset: ImportSource, tool_calls: list[EvaToolCall]) -> Path | None:
    dataset_folder = dataset.path.resolve().parent
    folders = (
        dataset_folder.parent / "configs" / "agents",
        dataset_folder / "configs" / "agents",
        dataset_folder,
    )
    for folder in folders:
        if path := find_data_file(folder, f"{_get_domain(dataset.path)}_agent"):
            return path
    # If the dataset was renamed, choose the agent that has every tool that the dataset calls.
    used_tools = {call.tool for call in tool_calls}
    for folder in folders:
        for path in list_data_files(folder, "*agent*"):
            with suppress(FileError, ValueError):
                tools = EvaAgentFile.model_validate(dataset.draft.read(path).data).tools
                if used_tools and used_tools <= {tool.function_name for tool in tools}:
                    return path
    return None


def _build_stand_in(source: ImportSource, tool_calls: list[EvaToolCall]) -> EvaAgent:
    """Return a generic agent with the dataset's tools, to replace a missing agent file."""
    domain = _get_domain(source.path)
    source.warn(
        (),
        f"There is no configs/agents/{domain}_agent.yaml, so the suite uses a generic agent with "
        "the tools that the dataset expects an agent to call.",
        "Add that file and import again, or put your own agent in the suite.",
    )
    file = EvaAgentFile(
        name=f"Stand-in for the {domain} agent",
        instructions=(
            "You answer the phone for a company. Find out what the caller needs, and help them."
        ),
        tools=infer_tools(tool_calls),
    )
    return EvaAgent(source, file)
