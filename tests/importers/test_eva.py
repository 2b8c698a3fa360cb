import json
import re

import pytest

from tests.support.model_server import tool_call
from voicelab_gui.config.tools.argument_matching import arguments_match
from voicelab_gui.workflows.import_files import import_files


def record(**changes):
    return {
        "id": 15,
        "current_date_time": "2026-01-05 09:00 GMT",
        "user_goal": {"high_level_user_goal": "Move <COMPANION_FIRST_NAME> to <LOC:The Annexe>."},
        "user_config": {"name": "<FIRST_NAME>"},
        "culture_overrides": {"en": {"first_name": "Ana", "companion": {"first_name": "Bo"}}},
    } | changes


@pytest.mark.parametrize("domain", ["airline", "itsm", "medical_hr"])
def test_every_record_is_filled_in_and_its_trace_passes_its_metrics(data, imported, out, domain):
    source = data / f"eva/data/{domain}_dataset.json"
    [suite], warnings = imported(source)
    for scenario, original in zip(suite.scenarios, json.loads(source.read_bytes()), strict=True):
        assert scenario.name == f"{domain} {original['id']}"
        assert scenario.caller.opening_line == original["starting_utterances"]["en"]
        assert scenario.agent_context == {"current_date_time": original["current_date_time"]}
        trace = original["ground_truth"]["expected_trace"]["trace"]
        calls = [event for event in trace if event["event_type"] == "tool_call"]
        assert {mock.tool for mock in scenario.mocks} == {call["tool_name"] for call in calls}
        for metric in (metric for metric in scenario.metrics if metric.type == "tool_called"):
            assert any(arguments_match(metric.arguments, call["params"]) for call in calls)
    assert suite.agents[0].greeting == "Hello! How can I help you today?"
    assert not any(re.search(r"<(LOC:|[A-Z_]+>)", f.read_text()) for f in out.rglob("*.json"))
    assert len(warnings.splitlines()) == 4


def test_an_agent_file_brings_its_dataset(data, out):
    by_agent = import_files(data / "eva/configs/agents/airline_agent.yaml", out)
    assert import_files(data / "eva/data/airline_dataset.json", out).files == by_agent.files


def test_older_records_have_no_trace_and_their_tools_return_errors(data, imported):
    [suite], warnings = imported(data / "eva/data-2026-03/airline_dataset.jsonl")
    assert all(scenario.caller.opening_line for scenario in suite.scenarios)
    assert all("error" in tool.mock.make_result(1) for tool in suite.agents[0].tools)
    assert "12 of 12 records" in warnings


def test_a_dataset_alone_gets_a_stand_in(project, imported):
    [suite], warnings = imported(project.write("desk_dataset.json", [record()]))
    assert (suite.agents[0].name, suite.scenarios[0].name) == (
        "Stand-in for the desk agent",
        "desk 15",
    )
    assert suite.scenarios[0].caller.goal == "Move Bo to The Annexe."
    assert "configs/agents/desk_agent.yaml" in warnings


def traced_call(tool, response, **params):
    return [
        {"event_type": "tool_call", "tool_name": tool, "params": params},
        {"event_type": "tool_response", "tool_name": tool, "response": response},
    ]


def test_an_expected_trace_becomes_mocks_and_metrics_for_the_calls_that_change_data(
    project, imported
):
    agent = project.write(
        "configs/agents/desk_agent.yaml",
        """
        name: Desk
        role: You look after an office.
        instructions: Be brief.
        tools:
        - {name: get_desk, required_parameters: [who]}
        - {name: move, required_parameters: [who, floor, reason]}
        """,
    )
    project.write("configs/agents/initial_messages.yaml", "en: Office desk, hello.")
    trace = [
        *traced_call("get_desk", {"floor": "1"}, who="<FIRST_NAME>"),
        *traced_call("move", {"status": "error"}, who="E7", floor="9", reason="view"),
        *traced_call("move", {"status": "done"}, who="E7", floor="2", reason="noise"),
    ]
    project.write("data/desk_dataset.json", [record(ground_truth={"expected_trace": trace})])
    [suite], _ = imported(agent)
    [scenario] = suite.scenarios
    assert suite.agents[0].greeting == "Office desk, hello."
    assert suite.agents[0].prompt == "You look after an office.\n\nBe brief."
    assert {mock.tool: [case.when for case in mock.cases] for mock in scenario.mocks} == {
        "get_desk": [{"who": "Ana"}],
        "move": [{"who": "E7", "floor": "9"}, {"who": "E7", "floor": "2"}],
    }
    assert [metric.name for metric in scenario.metrics] == ["calls move", "resolved"]
    assert scenario.metrics[0].arguments == {"who": "E7", "floor": "2"}


def test_an_override_makes_an_agent_for_that_record_alone(project, imported):
    project.write(
        "configs/agents/desk_agent.yaml",
        """
        name: Desk
        instructions: Be brief.
        tool_module_path: not.there
        tools:
        - {name: move, required_parameters: [who, {name: floor, type: int}]}
        - {name: cancel}
        """,
    )
    override = {"instructions": "Be slow.", "tools_enabled": ["move"]}
    records = [record(), record(id="b", agent_override=override)]
    [suite], _ = imported(project.write("data/desk_dataset.json", records))
    [default_agent], [overridden] = map(suite.agents_for, suite.scenarios)
    assert (default_agent.prompt, len(default_agent.tools), overridden.prompt) == (
        "Be brief.",
        2,
        "Be slow.",
    )
    assert [tool.parameters["properties"] for tool in overridden.tools] == [
        {"who": {"type": "string"}, "floor": {"type": "integer"}}
    ]


@pytest.mark.parametrize(("flight", "outcome"), [("SK703", "pass"), ("SK715", "fail")])
def test_an_imported_record_runs_and_is_checked_exactly(data, project, server, flight, outcome):
    path = import_files(data / "eva/data/airline_dataset.json", project.folder).suites[0]
    suite, booking = json.loads(path.read_bytes()), {"confirmation_number": "ZK3FFW"}
    new = f"FL_{flight}_20260325"
    settings = server.model(
        "agent",
        tool_call("get_reservation", **booking, last_name="Rodriguez"),
        tool_call(
            "rebook_flight",
            **booking,
            journey_id="FL_SK621_20260320",
            new_journey_id=new,
            rebooking_type="voluntary",
        ),
        tool_call(
            "assign_seat",
            **booking,
            passenger_id="PAX001",
            journey_id=new,
            seat_preference="window",
        ),
        "That is done.",
    )
    agent = path.parent / suite["agents"][0]
    agent.write_text(json.dumps(json.loads(agent.read_bytes()) | settings))
    models = {
        "caller": server.model("caller", "Thank you, goodbye."),
        "judge": server.model("judge", json.dumps({"reason": "Fine.", "verdict": "pass"})),
    }
    path.write_text(json.dumps(suite | {"scenarios": suite["scenarios"][:1], "models": models}))
    [call] = project.run(path)["calls"]
    found, rebooked, _ = (made["result"] for made in call["tool_calls"])
    assert found["reservation"]["passengers"][0]["last_name"] == "rodriguez"
    assert (call["outcome"], "error" in rebooked) == (outcome, outcome == "fail")
