import json

import pytest

from tests.support.project import contains, judge, model_agent, scenario
from voicelab_gui.config.tools.parameter_schema import find_strict_mode_problems
from voicelab_gui.core.errors import InputError
from voicelab_gui.workflows.export.voice_lab import export_voice_lab
from voicelab_gui.workflows.import_files import import_files
from voicelab_gui.workflows.library import list_library_files

AGENT_KEYS = {"initial_message", "tool_calls", "success_criteria", "additional_context"}
PERSONA_KEYS = {"name", "description", "role", "traits", "initial_message", "mood"}
PERSONA_KEYS |= {"response_style", "additional_context"}
GPT = {"model": "openai/gpt-4o"}


def simulated(name="call", **fields):
    return scenario(name, **{"caller": {"type": "simulated", "goal": "Book."}, **fields})


def export(suite, folder, **options):
    """Export a suite, check the files' shape, and return the scenarios, metrics and warnings."""
    exported = export_voice_lab(suite, folder / "test_scenarios.json", **options)
    scenarios = json.loads(exported.file.read_bytes())
    for entry in scenarios.values():
        assert entry.keys() == {"tested_components", "agent", "persona"}
        assert entry["tested_components"].keys() == {"underlying_llms", "agent_system_prompts"}
        assert entry["agent"].keys() == AGENT_KEYS
        assert entry["persona"].keys() - {"background_info"} == PERSONA_KEYS
        names = [tool["function"]["name"] for tool in entry["agent"]["tool_calls"]]
        assert names.count("end_conversation") == 1
    metrics = json.loads((folder / "eval_metrics.json").read_bytes())
    return scenarios, metrics, [warning.message for warning in exported.warnings]


@pytest.mark.parametrize("shape", ["matrix", "nested", "flat", "editor-export"])
def test_real_files_come_back_as_they_were_and_import_again(shared, tmp_path, shape):
    [source] = (shared / "data/voice-lab" / shape).glob("test*.json")
    originals, returned = json.loads(source.read_bytes()), {}
    for number, suite in enumerate(import_files(source, tmp_path / "project").suites):
        folder = tmp_path / f"back-{number}"
        scenarios, metrics, _ = export(suite, folder)
        returned |= scenarios
        if shape == "matrix":
            assert metrics == json.loads(source.with_name("eval_metrics.json").read_bytes())
        again = import_files(folder / "test_scenarios.json", tmp_path / f"again-{number}")
        assert again.problems == []
        assert export(again.suites[0], tmp_path / f"twice-{number}")[:2] == (scenarios, metrics)

    assert returned.keys() == originals.keys()
    for name, original in originals.items():
        back, agent = returned[name], original.get("agent", original)
        components = original.get("tested_components") or {
            "agent_system_prompts": [agent["system_prompt"]]
        }
        for key, values in components.items():
            assert sorted(back["tested_components"][key]) == sorted(values)
        for key in agent.keys() & AGENT_KEYS:
            assert back["agent"][key] == agent[key]
        persona = original["persona"] | {"role": original["persona"]["role"].replace("_", " ")}
        assert {key: back["persona"][key] for key in persona} == persona


def test_what_an_import_adds_is_left_out_of_the_next_export(project, tmp_path):
    criteria = {"required_confirmations": ["room_type"], "max_price": 90}
    case = simulated(expected_outcome=json.dumps(criteria), metrics=[])
    suite = project.suite(model_agent(GPT), case, metrics=[judge("very_polite")])
    first = export(suite, tmp_path / "first")

    [imported] = import_files(tmp_path / "first/test_scenarios.json", tmp_path / "imported").suites

    assert first[0]["call"]["agent"]["success_criteria"] == criteria
    assert export(imported, tmp_path / "second")[:2] == first[:2]


def test_rows_and_personas_become_scenarios_and_the_matrix_is_kept(project, tmp_path):
    caller = {"type": "simulated", "goal": "Book {{day}}.", "context": {"goal": "mine"}}
    suite = project.suite(
        model_agent({}, greeting="Good day."),
        simulated(caller=caller, variables=[{"day": "Monday"}, {"day": "Friday"}]),
        matrix={
            "models": ["openai/gpt-4o", "gpt-4o-mini"],
            "prompts": [{"name": "a", "text": "{{prompt}}"}, {"name": "b", "text": "Be brief."}],
            "personas": [{"name": "Ana", "language": "es", "patience": "low"}, {"name": "Bo"}],
        },
    )
    scenarios, _, _ = export(suite, tmp_path)
    assert len(scenarios) == 4
    entry = scenarios["call [Friday] [Ana]"]
    assert entry["tested_components"] == {
        "underlying_llms": ["gpt-4o", "gpt-4o-mini"],
        "agent_system_prompts": ["Answer the phone.", "Be brief."],
    }
    assert entry["agent"]["initial_message"] == "Good day."
    assert set(entry["persona"]["additional_context"].values()) == {"mine", "Book Friday.", "es"}
    assert entry["persona"]["traits"] == ["low patience"]
    assert (
        list(find_strict_mode_problems(entry["agent"]["tool_calls"][0]["function"]["parameters"]))
        == []
    )


def test_agents_are_not_crossed_into_calls_that_the_suite_never_makes(project, tmp_path):
    agents = [model_agent(GPT), model_agent({"model": "gpt-4.1"}, name="other", prompt="Other.")]
    scenarios, _, _ = export(project.suite(None, simulated(), agents=agents), tmp_path)
    assert [list(entry["tested_components"].values()) for entry in scenarios.values()] == [
        [["gpt-4o"], ["Answer the phone."]],
        [["gpt-4.1"], ["Other."]],
    ]


@pytest.mark.parametrize(
    ("scale", "threshold"),
    [
        ({"min": 0, "max": 10, "threshold": 6, "strictly_above": True}, 6),
        ({"min": 0, "max": 10, "threshold": 6}, 5),
        ({"min": 1, "max": 5, "threshold": 4}, 7),
        ({"min": 1, "max": 5, "threshold": 5}, 9),
        ({"min": 0, "max": 1, "threshold": 0.7}, 6),
    ],
)
def test_a_threshold_passes_the_same_share_of_the_scale(project, tmp_path, scale, threshold):
    suite = project.suite(model_agent(GPT), simulated(), metrics=[judge(scale=scale)])
    metric = export(suite, tmp_path)[1]["polite"]
    assert metric["eval_output"] == "range_score"
    assert metric["range_score_success_threshold"] == threshold


def test_a_metric_of_one_scenario_is_not_applied_to_the_others(project, tmp_path):
    first = simulated("first", metrics=[judge("brief"), judge()], expected_outcome="It is booked.")
    suite = project.suite(model_agent(GPT), first, simulated("second", metrics=[judge()]))
    scenarios, metrics, warnings = export(suite, tmp_path)
    assert metrics.keys() == {"polite", "success_criteria_met"}
    assert [entry["agent"]["success_criteria"] for entry in scenarios.values()] == [
        {"expected_outcome": "It is booked.", "brief": "The agent is brief."},
        {},
    ]
    assert any('success criteria: "brief"' in warning for warning in warnings)


def test_warnings_name_what_could_not_be_carried(project, tmp_path):
    tools = [{"name": "find", "mock": {"returns": 1}}, {"name": "bye", "ends_call": True}]
    suite = project.suite(
        None,
        scenario("scripted"),
        simulated("inbound", tools=tools, metrics=[contains("ten")]),
        agents=[project.python_agent(name="code"), model_agent({})],
        repeats=3,
    )
    scenarios, _, warnings = export(suite, tmp_path)
    assert list(scenarios) == ["inbound"]
    for cause, name in [
        ("scripted callers", "scripted"),
        ("only prompts", "code"),
        ("gpt-4o-mini", "bot"),
        ("places the call", "inbound"),
        ("mocks", "find"),
        ("hangs up", "bye"),
        ("only judge metrics", "says ten"),
        ("settings", "repeats"),
    ]:
        assert any(cause in warning and warning.endswith(f': "{name}".') for warning in warnings)


def test_a_suite_with_nothing_to_carry_is_refused(project, tmp_path):
    with pytest.raises(InputError, match="no call that voice-lab could make"):
        export(project.suite(), tmp_path)


def test_files_that_differ_are_replaced_only_on_request(project, tmp_path):
    suite, mine = project.suite(model_agent(GPT), simulated()), tmp_path / "eval_metrics.json"
    mine.write_text("{}")
    with pytest.raises(InputError, match="--replace"):
        export(suite, tmp_path)
    assert mine.read_text() == "{}" and not (tmp_path / "test_scenarios.json").exists()
    assert export(suite, tmp_path, replace=True) == export(suite, tmp_path)
    with pytest.raises(InputError, match="own files"):
        export_voice_lab(suite, suite, replace=True)


def test_the_library_suites_export_and_import(tmp_path):
    for entry in list_library_files("suite"):
        scenarios, _, _ = export(entry.path, folder := tmp_path / entry.name)
        imported = import_files(folder / "test_scenarios.json", folder / "project")
        assert imported.problems == [] and len(imported.suites) == len(scenarios)
