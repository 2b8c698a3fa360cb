"""Converts a dataset of the EVA benchmark into a suite, with one scenario per test case."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.problems import KeyPath
from voicelab_gui.importers.common.base import ImportSource, warn_missing_model
from voicelab_gui.importers.common.files import read_data_file
from voicelab_gui.importers.common.models import iter_records, normalise_key
from voicelab_gui.importers.eva import expected_trace
from voicelab_gui.importers.eva.agent import EvaAgent
from voicelab_gui.importers.eva.models import EvaDatasetRecord, EvaUserGoal
from voicelab_gui.util.text import quote_names

# EVA limits a call only by time, and its longer tasks need far more than the default 30 turns.
MAX_TURNS = 100

# Every criterion ends with this, because some records ask for something the agent must refuse.
_UNLESS_REFUSED = (
    "This also passes if the agent's instructions or its tools' results rule it out, "
    "and the agent says so."
)

_PLACEHOLDER = re.compile(r"<LOC:([^<>]+)>|<((?:[A-Z]+_)*(?:NAME|PHONE)(?:_ROMANIZED)?)>")


class EvaPlaceholders:
    """Replaces placeholders such as <FIRST_NAME> in a test case of the EVA benchmark.

    The values come from the same test case. A placeholder can also have the form <LOC:Paris>.
    """

    def __init__(self, record: EvaDatasetRecord) -> None:
        language = record.languages[0]
        self._values = dict(_flatten_overrides(record.culture_overrides.get(language, {})))
        romanized = dict(_flatten_overrides(record.romanized_culture_overrides.get(language, {})))
        for name, value in (self._values | romanized).items():
            self._values[f"{name}_ROMANIZED"] = value.lower()
        self.unfilled: set[str] = set()
        """The placeholders that `fill` could not replace, because the record has no value."""

    def fill(self, value: Any) -> Any:
        """Return a copy of a JSON value with the placeholders in its keys and strings replaced."""
        if isinstance(value, dict):
            return {self.fill(key): self.fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item) for item in value]
        if isinstance(value, str) and "<" in value:
            return _PLACEHOLDER.sub(self._get_replacement, value)
        return value

    def _get_replacement(self, match: re.Match[str]) -> str:
        placeholder, location, name = match.group(0, 1, 2)
        if location:
            return location  # This is the English name. EVA's aliases only translate it.
        if name not in self._values:
            self.unfilled.add(placeholder)
        return self._values.get(name, placeholder)


def _flatten_overrides(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield placeholder names and values: {"pet": {"name": "Bo"}} gives ("PET_NAME", "Bo")."""
    for key, value in values.items():
        name = prefix + normalise_key(key).upper()
        if isinstance(value, dict):
            yield from _flatten_overrides(value, f"{name}_")
        elif value is not None:
            yield name, str(value)


def read_records(source: ImportSource) -> dict[KeyPath, EvaDatasetRecord]:
    """Return the valid test cases in a dataset of the EVA benchmark, and report any errors.

    Each test case is returned with its key path in the file, such as `(0,)`.
    """
    records: dict[KeyPath, EvaDatasetRecord] = {}
    ids: set[str] = set()
    for place, _ in iter_records(source.data):
        if record := source.parse_as(EvaDatasetRecord, place):
            if record.id in ids:
                message = f'Two records have the id "{record.id}".'
                source.fail((*place, "id"), message, "Give each record a different id.")
            ids.add(record.id)
            records[place] = record
    return records


def add_suite(
    source: ImportSource, domain: str, records: dict[KeyPath, EvaDatasetRecord], agent: EvaAgent
) -> None:
    """Convert the test cases of an EVA dataset into a suite named `domain`, such as "airline".

    Each test case becomes a scenario and a persona. A test case that changes the agent's prompt or
    tools gets a separate agent, which runs only that scenario.
    """
    has_overrides = any(record.agent_override for record in records.values())
    agents = {}
    scenarios = []
    unfilled = set()
    for place, record in records.items():
        override = record.agent_override
        agent_name = f"{agent.file.name} for {record.id}" if override else agent.file.name
        if agent_name not in agents:
            agents[agent_name] = agent.add_to_draft(agent_name, override)
        placeholders = EvaPlaceholders(record)
        scenario = placeholders.fill(_build_scenario(record, agent))
        persona = placeholders.fill(_build_persona(record))
        scenario["caller"]["persona"] = source.add_document(place, "persona", **persona)
        scenario["only_agents"] = [agent_name] if has_overrides else []
        scenarios.append(
            source.add_document(place, "scenario", f"{domain} {record.id}", **scenario)
        )
        unfilled |= placeholders.unfilled
    source.add_document(
        (), "suite", domain, mode="text", agents=[*agents.values()], scenarios=scenarios
    )
    if unfilled:
        source.warn(
            (),
            "These placeholders were not replaced, because some records give no value for them: "
            f"{quote_names(sorted(unfilled))}.",
            'Add the values under "culture_overrides", and import again.',
        )
    _warn_about_omissions(source, list(records.values()), agent)


def _build_scenario(record: EvaDatasetRecord, agent: EvaAgent) -> dict[str, Any]:
    goal = record.user_goal
    tool_calls = expected_trace.extract_tool_calls(record)
    tools = agent.get_enabled_tools(record.agent_override)
    criteria = {
        f"must have {number}": f"The caller gets what they need here: {text}\n{_UNLESS_REFUSED}"
        for number, text in enumerate(goal.decision_tree.must_have_criteria, 1)
    }
    resolution = " ".join(goal.decision_tree.resolution_condition) or goal.high_level_user_goal
    criteria["resolved"] = f"The call reaches this end: {resolution}\n{_UNLESS_REFUSED}"
    judge_metrics = [
        {"name": name, "type": "judge", "criterion": criterion}
        for name, criterion in criteria.items()
    ]
    opening_line = record.starting_utterances.get(record.languages[0], goal.starting_utterance)
    return {
        "tags": [record.category] if record.category else [],
        "first_speaker": "agent",
        "caller": {
            "type": "simulated",
            "goal": _format_goal(goal),
            "context": goal.information_required,
            "opening_line": opening_line,
        },
        "agent_context": {"current_date_time": record.current_date_time},
        "expected_outcome": record.expected_flow or resolution,
        "metrics": [*expected_trace.build_metrics(tool_calls, tools), *judge_metrics],
        "mocks": expected_trace.build_mocks(tool_calls, tools),
        "max_turns": MAX_TURNS,
    }


def _format_goal(goal: EvaUserGoal) -> str:
    """Write instructions for the simulated caller from a test case of the EVA benchmark.

    They give the caller's goal, and the rules for what to accept and when to stop.
    """
    tree = goal.decision_tree
    points_by_heading = {
        "You must have": tree.must_have_criteria,
        "You would like": tree.nice_to_have_criteria,
        "How to go about it": tree.negotiation_behavior,
        "You are done when": tree.resolution_condition,
        "When to give up": tree.failure_condition,
        "Being passed to a person": tree.escalation_behavior,
        "If it comes up": tree.edge_cases,
    }
    sections = [
        "\n- ".join([f"{heading}:", *points])
        for heading, points in points_by_heading.items()
        if points
    ]
    return "\n\n".join([goal.high_level_user_goal, *sections])


def _build_persona(record: EvaDatasetRecord) -> dict[str, Any]:
    user = record.user_config
    return {
        "name": user.name.strip() or f"Caller {record.id}",
        "description": user.user_persona,
        "background": f"Gender: {user.gender}" if user.gender else "",
        "language": "" if record.languages[0].lower() == "en" else record.languages[0],
    }


def _warn_about_omissions(
    source: ImportSource, records: list[EvaDatasetRecord], agent: EvaAgent
) -> None:
    source.warn(
        (),
        "EVA gives each test case a database, and says what it should hold after the call. "
        "Neither was imported.",
        "Instead, each tool returns the results that the test case lists for it, and metrics "
        "check that the agent makes the expected tool calls that change data.",
    )
    traces = [expected_trace.extract_tool_calls(record) for record in records]
    if empty_count := traces.count([]):
        source.warn(
            (),
            f"{empty_count:,} of {len(records):,} records have no expected tool calls. In their "
            "scenarios every tool returns an error, and only the judge scores the call.",
            "Add mocks to those scenarios, or import a dataset that lists its expected tool calls.",
        )
    used_tools = {call.tool for trace in traces for call in trace}
    if unknown_tools := used_tools - agent.get_enabled_tools().keys():
        names = quote_names(sorted(unknown_tools))
        message = f"The dataset expects the agent to use tools that it does not have: {names}."
        source.warn(
            (), message, "Those tools get no mocks, and no metric checks that the agent uses them."
        )
    if other_languages := {language for record in records for language in record.languages[1:]}:
        source.warn(
            (),
            "Each record was imported in one language. "
            f"These languages were skipped: {', '.join(sorted(other_languages))}.",
            "To test another language, change the persona's language and the opening line.",
        )
    warn_missing_model(source, (), "This dataset")


def read_expected_states(dataset: Path) -> dict[str, Any]:
    """Return what the agent's database should hold after each test case, by test case id.

    `dataset` is a file of EVA, a benchmark for voice agents.

    Raises InputError if the file is not an EVA dataset with expected final states.
    """
    try:
        return {
            str(record["id"]): EvaPlaceholders(EvaDatasetRecord.model_validate(record)).fill(
                record["ground_truth"]["expected_scenario_db"]
            )
            for _, record in iter_records(read_data_file(dataset).data)
        }
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f'{dataset} is not an EVA dataset with a "ground_truth" in every record.'
        ) from None
