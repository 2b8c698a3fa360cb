"""An EVA dataset as a suite, with a scenario for each record."""

from pathlib import Path
from typing import Any

from voicelab_gui.core.errors import InputError
from voicelab_gui.core.problems import Place, quoted
from voicelab_gui.importers import eva_trace
from voicelab_gui.importers.eva_agent import EvaAgent
from voicelab_gui.importers.eva_placeholders import Placeholders
from voicelab_gui.importers.eva_shapes import Goal, Record
from voicelab_gui.importers.importer import Source, warn_of_no_model
from voicelab_gui.importers.reading import read_any
from voicelab_gui.importers.shapes import records_in

# EVA stops a call only by the clock, and its longer tasks take well over our usual 30 turns.
MOST_TURNS = 100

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


def read_records(source: Source) -> dict[Place, Record]:
    records: dict[Place, Record] = {}
    ids: set[str] = set()
    for place, _ in records_in(source.data):
        if record := source.read(Record, place):
            if record.id in ids:
                source.fail(
                    (*place, "id"), f'Two records have the id "{record.id}".', "Change one."
                )
            ids.add(record.id)
            records[place] = record
    return records


def add_suite(source: Source, domain: str, records: dict[Place, Record], agent: EvaAgent) -> None:
    has_overrides = any(record.agent_override for record in records.values())
    agents, scenarios, unfilled = {}, [], set()
    for place, record in records.items():
        override = record.agent_override
        name = f"{agent.file.name} for {record.id}" if override else agent.file.name
        if name not in agents:
            agents[name] = agent.add(name, override)
        placeholders = Placeholders(record)
        fields = placeholders.fill(_scenario(record, agent))
        person = placeholders.fill(_persona(record))
        fields["caller"]["persona"] = source.add(place, "persona", **person)
        only = [name] if has_overrides else []
        scenarios.append(
            source.add(place, "scenario", f"{domain} {record.id}", **fields, only_agents=only)
        )
        unfilled |= placeholders.unfilled
    source.add((), "suite", domain, mode="text", agents=[*agents.values()], scenarios=scenarios)
    if unfilled:
        message = f"Some records give no value for {quoted(sorted(unfilled))}, so these stay."
        source.warn((), message, 'Add them under "culture_overrides", and import again.')
    _warn_of_losses(source, list(records.values()), agent)


def _scenario(record: Record, agent: EvaAgent) -> dict[str, Any]:
    goal, tree = record.user_goal, record.user_goal.decision_tree
    uses, tools = eva_trace.uses_in(record), agent.tools(record.agent_override)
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
            *eva_trace.checks(uses, tools),
            *(
                {"name": name, "type": "judge", "criterion": each}
                for name, each in criteria.items()
            ),
        ],
        "mocks": eva_trace.mocks(uses, tools),
        "max_turns": MOST_TURNS,
    }


def _goal(goal: Goal) -> str:
    sections = [goal.high_level_user_goal]
    for field, heading in _HEADINGS.items():
        if points := getattr(goal.decision_tree, field):
            sections.append("\n- ".join([f"{heading}:", *points]))
    return "\n\n".join(sections)


def _persona(record: Record) -> dict[str, Any]:
    user = record.user_config
    return {
        "name": user.name.strip() or f"Caller {record.id}",
        "description": user.user_persona,
        "background": user.gender and f"Gender: {user.gender}",
        "language": "" if record.languages[0].lower() == "en" else record.languages[0],
    }


def _warn_of_losses(source: Source, records: list[Record], agent: EvaAgent) -> None:
    source.warn(
        (),
        "The records' databases and expected final states were left out.",
        "Tools give the results of each expected trace instead, and its changes are checked.",
    )
    uses = [eva_trace.uses_in(record) for record in records]
    if bare := uses.count([]):
        source.warn(
            (),
            f"{bare:,} of {len(records):,} records have no tool calls in an expected trace, so "
            "their tools answer with an error, and only a judge checks them.",
            "Add mocks to those scenarios, or import a dataset that has traces.",
        )
    if unknown := {use.tool for each in uses for use in each} - agent.tools().keys():
        message = f"The traces use tools that the agent lacks: {quoted(sorted(unknown))}."
        source.warn((), message, "Those calls are not mocked or checked.")
    if others := {language for record in records for language in record.languages[1:]}:
        message = f"Each record is imported in one language, without {', '.join(sorted(others))}."
        source.warn((), message, "For another, set the persona's language and the opening line.")
    warn_of_no_model(source, (), "This dataset")


def ground_truths(dataset: Path) -> dict[str, Any]:
    """Each record's expected state, by its id. Raises InputError."""
    try:
        return {
            str(each["id"]): Placeholders(Record.model_validate(each)).fill(
                each["ground_truth"]["expected_scenario_db"]
            )
            for _, each in records_in(read_any(dataset).data)
        }
    except (LookupError, TypeError, ValueError):
        raise InputError(f"{dataset} is not a dataset of EVA's, with a ground truth.") from None
