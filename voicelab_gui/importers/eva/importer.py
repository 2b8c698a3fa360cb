"""Reads EVA's datasets and agent files, each of which brings the other."""

import re
from collections.abc import Iterator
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
    return any_record_has_keys(
        data, 2, "user_goal", "user_config", "ground_truth", "current_date_time"
    )


class EvaImporter:
    def recognises(self, data: Any) -> bool:
        return is_dataset(data) or is_agent_file(data)

    def convert(self, source: ImportSource) -> None:
        if is_dataset(source.data):
            _convert_dataset(source)
        elif not (path := _dataset_of(source)):
            _convert_lone_agent(source)
        elif source.draft.claim(path) and (dataset := source.open_related(path)):
            _convert_dataset(dataset, source)


def _domain(path: Path) -> str:
    return re.sub(r"(?i)[_ -](dataset|agent)\b.*", "", path.stem) or path.stem


def _dataset_of(agent: ImportSource) -> Path | None:
    folder, domain = agent.path.resolve().parent, _domain(agent.path)
    for place in (folder, *(parent / "data" for parent in (folder, *folder.parents[:2]))):
        if path := find_data_file(place, f"{domain}_dataset"):
            return path
        # The earliest datasets have only their domain for a name.
        if place != folder and (path := find_data_file(place, domain)):
            return path
    return None


def _convert_lone_agent(source: ImportSource) -> None:
    if agent := read_agent(source):
        agent.add_to_draft()
        message = f"There is no data/{_domain(source.path)}_dataset.json for this agent."
        source.warn((), message, "It is imported with no scenarios.")
        warn_missing_model(source, (), "This agent")


def _convert_dataset(source: ImportSource, agent_file: ImportSource | None = None) -> None:
    if not (records := read_records(source)):
        return
    uses = [use for record in records.values() for use in extract_tool_calls(record)]
    if not agent_file and (path := _agent_of(source, uses)):
        source.draft.claim(path)
        if not (agent_file := source.open_related(path)):
            return
    language = next(iter(records.values())).languages[0]
    if agent := read_agent(agent_file, language) if agent_file else _stand_in(source, uses):
        add_suite(source, _domain(source.path), records, agent)


def _agent_folders(dataset: ImportSource) -> Iterator[Path]:
    folder = dataset.path.resolve().parent
    yield from (folder.parent / "configs" / "agents", folder / "configs" / "agents", folder)


def _agent_of(dataset: ImportSource, uses: list[EvaToolCall]) -> Path | None:
    for folder in _agent_folders(dataset):
        if path := find_data_file(folder, f"{_domain(dataset.path)}_agent"):
            return path
    # A dataset that has been renamed belongs to the agent that has its tools.
    used = {use.tool for use in uses}
    for path in (
        each for folder in _agent_folders(dataset) for each in list_data_files(folder, "*agent*")
    ):
        with suppress(FileError, ValueError):
            tools = EvaAgentFile.model_validate(dataset.draft.read(path).data).tools
            if used and used <= {tool.function_name for tool in tools}:
                return path
    return None


def _stand_in(source: ImportSource, uses: list[EvaToolCall]) -> EvaAgent:
    domain = _domain(source.path)
    source.warn(
        (),
        f"There is no configs/agents/{domain}_agent.yaml, so the suite has a stand-in agent "
        "with the tools that the traces use.",
        "Put that file in place and import again, or name your own agent in the suite.",
    )
    prompt = "You answer the phone for a company. Find out what the caller needs, and help them."
    name = f"Stand-in for the {domain} agent"
    return EvaAgent(source, EvaAgentFile(name=name, instructions=prompt, tools=infer_tools(uses)))
