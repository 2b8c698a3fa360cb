"""Reads EVA's datasets and agent files, each of which brings the other."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from voicelab_gui.core.errors import FileError
from voicelab_gui.importers.eva_agent import EvaAgent, holds_agent, read_agent
from voicelab_gui.importers.eva_dataset import add_suite, read_records
from voicelab_gui.importers.eva_shapes import AgentFile
from voicelab_gui.importers.eva_trace import Use, tools_seen, uses_in
from voicelab_gui.importers.importer import Source, warn_of_no_model
from voicelab_gui.importers.reading import data_files, named_file
from voicelab_gui.importers.shapes import some_record_has


def holds_dataset(data: Any) -> bool:
    return some_record_has(data, 2, "user_goal", "user_config", "ground_truth", "current_date_time")


class EvaImporter:
    def recognises(self, data: Any) -> bool:
        return holds_dataset(data) or holds_agent(data)

    def convert(self, source: Source) -> None:
        if holds_dataset(source.data):
            _convert_dataset(source)
        elif not (path := _dataset_of(source)):
            _convert_lone_agent(source)
        elif source.draft.claim(path) and (dataset := source.companion(path)):
            _convert_dataset(dataset, source)


def _domain(path: Path) -> str:
    return re.sub(r"(?i)[_ -](dataset|agent)\b.*", "", path.stem) or path.stem


def _dataset_of(agent: Source) -> Path | None:
    folder, domain = agent.path.resolve().parent, _domain(agent.path)
    for place in (folder, *(parent / "data" for parent in (folder, *folder.parents[:2]))):
        if path := named_file(place, f"{domain}_dataset"):
            return path
        # The earliest datasets have only their domain for a name.
        if place != folder and (path := named_file(place, domain)):
            return path
    return None


def _convert_lone_agent(source: Source) -> None:
    if agent := read_agent(source):
        agent.add()
        message = f"There is no data/{_domain(source.path)}_dataset.json for this agent."
        source.warn((), message, "It is imported with no scenarios.")
        warn_of_no_model(source, (), "This agent")


def _convert_dataset(source: Source, agent_file: Source | None = None) -> None:
    if not (records := read_records(source)):
        return
    uses = [use for record in records.values() for use in uses_in(record)]
    if not agent_file and (path := _agent_of(source, uses)):
        source.draft.claim(path)
        if not (agent_file := source.companion(path)):
            return
    language = next(iter(records.values())).languages[0]
    if agent := read_agent(agent_file, language) if agent_file else _stand_in(source, uses):
        add_suite(source, _domain(source.path), records, agent)


def _agent_folders(dataset: Source) -> Iterator[Path]:
    folder = dataset.path.resolve().parent
    yield from (folder.parent / "configs" / "agents", folder / "configs" / "agents", folder)


def _agent_of(dataset: Source, uses: list[Use]) -> Path | None:
    for folder in _agent_folders(dataset):
        if path := named_file(folder, f"{_domain(dataset.path)}_agent"):
            return path
    # A dataset that has been renamed belongs to the agent that has its tools.
    used = {use.tool for use in uses}
    for path in (
        each for folder in _agent_folders(dataset) for each in data_files(folder, "*agent*")
    ):
        with suppress(FileError, ValueError):
            tools = AgentFile.model_validate(dataset.draft.read(path).data).tools
            if used and used <= {tool.called for tool in tools}:
                return path
    return None


def _stand_in(source: Source, uses: list[Use]) -> EvaAgent:
    domain = _domain(source.path)
    source.warn(
        (),
        f"There is no configs/agents/{domain}_agent.yaml, so the suite has a stand-in agent "
        "with the tools that the traces use.",
        "Put that file in place and import again, or name your own agent in the suite.",
    )
    prompt = "You answer the phone for a company. Find out what the caller needs, and help them."
    name = f"Stand-in for the {domain} agent"
    return EvaAgent(source, AgentFile(name=name, instructions=prompt, tools=tools_seen(uses)))
