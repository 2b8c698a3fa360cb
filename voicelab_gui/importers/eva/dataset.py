"""An EVA dataset as a suite, with a scenario for each record."""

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

# EVA stops a call only by the clock, and its longer tasks take well over our usual 30 turns.
MAX_TURNS = 100

_HEADINGS = {
    "must_have_criteria": "You must have",
    "nice_to_have_criteria": "You would like",
    "negotiation_behavior": "How to go about it",
    "resolution_condition": "You are done when",
    "failure_condition": "When to give up",
    "escalation_behavior": "Being passed to a person",
    "edge_cases": "If it comes up",
}
# Some records ask for what the agent has to refuse.
_UNLESS_REFUSED = (
    "This also passes if the agent's instructions or its tools' results rule it out, "
    "and the agent says so."
)

_PLACEHOLDER = re.compile(r"<LOC:([^<>]+)>|<((?:[A-Z]+_)*(?:NAME|PHONE)(?:_ROMANIZED)?)>")


class EvaPlaceholders:
    def __init__(self, record: EvaDatasetRecord) -> None:
        language = record.languages[0]
        self._values = dict(_flattened(record.culture_overrides.get(language, {})))
        romanized = dict(_flattened(record.romanized_culture_overrides.get(language, {})))
        for name, value in (self._values | romanized).items():
            self._values[f"{name}_ROMANIZED"] = value.lower()
        self.unfilled: set[str] = set()

    def fill(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.fill(key): self.fill(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.fill(item) for item in value]
        is_open = isinstance(value, str) and "<" in value
        return _PLACEHOLDER.sub(self._value, value) if is_open else value

    def _value(self, match: re.Match[str]) -> str:
        if match[1]:
            return match[1]  # A place goes by its English name; its aliases only translate it.
        if match[2] not in self._values:
            self.unfilled.add(match[0])
        return self._values.get(match[2], match[0])


def _flattened(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        name = prefix + normalise_key(key).upper()
        if isinstance(value, dict):
            yield from _flattened(value, f"{name}_")
        elif value is not None:
            yield name, str(value)


def read_records(source: ImportSource) -> dict[KeyPath, EvaDatasetRecord]:
    records: dict[KeyPath, EvaDatasetRecord] = {}
    ids: set[str] = set()
    for place, _ in iter_records(source.data):
        if record := source.parse_as(EvaDatasetRecord, place):
            if record.id in ids:
                source.fail(
                    (*place, "id"), f'Two records have the id "{record.id}".', "Change one."
                )
            ids.add(record.id)
            records[place] = record
    return records


def add_suite(
    source: ImportSource, domain: str, records: dict[KeyPath, EvaDatasetRecord], agent: EvaAgent
) -> None:
    has_overrides = any(record.agent_override for record in records.values())
    agents, scenarios, unfilled = {}, [], set()
    for place, record in records.items():
        override = record.agent_override
        name = f"{agent.file.name} for {record.id}" if override else agent.file.name
        if name not in agents:
            agents[name] = agent.add_to_draft(name, override)
        placeholders = EvaPlaceholders(record)
        fields = placeholders.fill(_scenario(record, agent))
        person = placeholders.fill(_persona(record))
        fields["caller"]["persona"] = source.add_document(place, "persona", **person)
        only = [name] if has_overrides else []
        scenarios.append(
            source.add_document(
                place, "scenario", f"{domain} {record.id}", **fields, only_agents=only
            )
        )
        unfilled |= placeholders.unfilled
    source.add_document(
        (), "suite", domain, mode="text", agents=[*agents.values()], scenarios=scenarios
    )
    if unfilled:
        message = f"Some records give no value for {quote_names(sorted(unfilled))}, so these stay."
        source.warn((), message, 'Add them under "culture_overrides", and import again.')
    _warn_of_losses(source, list(records.values()), agent)


def _scenario(record: EvaDatasetRecord, agent: EvaAgent) -> dict[str, Any]:
    goal, tree = record.user_goal, record.user_goal.decision_tree
    uses, tools = (
        expected_trace.extract_tool_calls(record),
        agent.get_enabled_tools(record.agent_override),
    )
    criteria = {
        f"must have {number}": f"The caller gets what they need here: {text}\n{_UNLESS_REFUSED}"
        for number, text in enumerate(tree.must_have_criteria, 1)
    }
    resolution = " ".join(tree.resolution_condition) or goal.high_level_user_goal
    criteria["resolved"] = f"The call reaches this end: {resolution}\n{_UNLESS_REFUSED}"
    opening = record.starting_utterances.get(record.languages[0], goal.starting_utterance)
    return {
        "tags": [record.category] if record.category else [],
        "first_speaker": "agent",
        "caller": {
            "type": "simulated",
            "goal": _goal(goal),
            "context": goal.information_required,
            "opening_line": opening,
        },
        "agent_context": {"current_date_time": record.current_date_time},
        "expected_outcome": record.expected_flow or resolution,
        "metrics": [
            *expected_trace.build_metrics(uses, tools),
            *(
                {"name": name, "type": "judge", "criterion": each}
                for name, each in criteria.items()
            ),
        ],
        "mocks": expected_trace.build_mocks(uses, tools),
        "max_turns": MAX_TURNS,
    }


def _goal(goal: EvaUserGoal) -> str:
    sections = [goal.high_level_user_goal]
    for field, heading in _HEADINGS.items():
        if points := getattr(goal.decision_tree, field):
            sections.append("\n- ".join([f"{heading}:", *points]))
    return "\n\n".join(sections)


def _persona(record: EvaDatasetRecord) -> dict[str, Any]:
    user = record.user_config
    return {
        "name": user.name.strip() or f"Caller {record.id}",
        "description": user.user_persona,
        "background": user.gender and f"Gender: {user.gender}",
        "language": "" if record.languages[0].lower() == "en" else record.languages[0],
    }


def _warn_of_losses(source: ImportSource, records: list[EvaDatasetRecord], agent: EvaAgent) -> None:
    source.warn(
        (),
        "The records' databases and expected final states were left out.",
        "Tools give the results of each expected trace instead, and its changes are checked.",
    )
    uses = [expected_trace.extract_tool_calls(record) for record in records]
    if bare := uses.count([]):
        source.warn(
            (),
            f"{bare:,} of {len(records):,} records have no tool calls in an expected trace, so "
            "their tools answer with an error, and only a judge checks them.",
            "Add mocks to those scenarios, or import a dataset that has traces.",
        )
    if unknown := {use.tool for each in uses for use in each} - agent.get_enabled_tools().keys():
        message = f"The traces use tools that the agent lacks: {quote_names(sorted(unknown))}."
        source.warn((), message, "Those calls are not mocked or checked.")
    if others := {language for record in records for language in record.languages[1:]}:
        message = f"Each record is imported in one language, without {', '.join(sorted(others))}."
        source.warn((), message, "For another, set the persona's language and the opening line.")
    warn_missing_model(source, (), "This dataset")


def read_expected_states(dataset: Path) -> dict[str, Any]:
    """Each record's expected state, by its id. Raises InputError."""
    try:
        return {
            str(each["id"]): EvaPlaceholders(EvaDatasetRecord.model_validate(each)).fill(
                each["ground_truth"]["expected_scenario_db"]
            )
            for _, each in iter_records(read_data_file(dataset).data)
        }
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{dataset} is not a dataset of EVA's, with a ground truth.") from None
