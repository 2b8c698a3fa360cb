import json

import pytest

from tests.support.model_server import tool_call
from tests.support.project import said
from voicelab_gui.config.loading.loader import load_suite
from voicelab_gui.core.errors import FileError, InputError
from voicelab_gui.core.problems import has_errors
from voicelab_gui.workflows.import_files import import_files


@pytest.fixture
def originals(shared):
    return shared / "data" / "voice-lab"


def suites_from(source, out):
    imported = import_files(source, out)
    assert not has_errors(imported.problems)
    return [load_suite(path)[0] for path in imported.suites]


@pytest.mark.parametrize(
    "file",
    [
        "matrix/test_scenarios.json",
        "nested/tests_details.json",
        "flat/test_details.json",
        "editor-export/test_scenarios.json",
    ],
)
def test_each_format_keeps_its_meaning(originals, tmp_path, file):
    source = json.loads((originals / file).read_bytes())
    suites = suites_from(originals / file, tmp_path)
    assert [suite.name for suite in suites] == list(source)
    for suite, original in zip(suites, source.values(), strict=True):
        [scenario], agent = suite.scenarios, original.get("agent", original)
        assert (scenario.placed_by, scenario.first_speaker, scenario.max_turns) == (
            "agent",
            "caller",
            50,
        )
        assert scenario.caller.opening_line == original["persona"]["initial_message"]
        assert scenario.caller.context == original["persona"].get("additional_context", {})
        assert suite.agents[0].greeting == agent["initial_message"]
        assert scenario.agent_context == agent.get("additional_context", {})
        assert [tool.parameters for tool in scenario.tools] == [
            tool["function"]["parameters"] for tool in agent.get("tool_calls", [])
        ]
        assert len(scenario.metrics) == len(agent["success_criteria"]["required_confirmations"])


def test_models_and_prompts_are_sorted_crossed_and_numbered_across_the_file(originals, tmp_path):
    suites = suites_from(originals / "matrix", tmp_path)
    assert [len(suite.agents) for suite in suites] == [2, 4, 1]
    assert [agent.name for agent in suites[1].agents] == [
        "variation 3: gpt-3.5-turbo, prompt 1",
        "variation 4: gpt-3.5-turbo, prompt 2",
        "variation 5: gpt-4o-mini, prompt 1",
        "variation 6: gpt-4o-mini, prompt 2",
    ]
    assert suites[1].agents[0].prompt < suites[1].agents[1].prompt
    [scale] = [metric.scale for metric in suites[0].metrics if metric.scale]
    assert (len(suites[0].metrics), scale.passes(6), scale.passes(7)) == (5, False, True)


def test_an_imported_matrix_runs_as_voice_lab_ran_it(originals, project, server, monkeypatch):
    def both_sides(request):
        if "assess a phone call" in request["messages"][0]["content"]:
            return json.dumps({"reason": "Fine.", "evidence": [1], "verdict": "pass", "score": 6})
        if "tools" not in request:
            return "It is $270 a night."
        return "A room, please." if len(request["messages"]) == 2 else tool_call("end_conversation")

    for model in ("gpt-4o-mini", "gpt-3.5-turbo"):
        server.model(model, both_sides)
    monkeypatch.setenv("OPENAI_API_KEY", "not-a-real-key")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    calls = project.run(import_files(originals / "matrix", project.folder).suites[0])["calls"]
    for call in calls:
        assert said(call) == [
            "Hi, I'm John Smith, how can I help you today?",
            "A room, please.",
            "It is $270 a night.",
        ]
        assert call["ended"]["by"] == "agent"
        assert [name for name, score in call["metrics"].items() if score["status"] == "fail"] == [
            "character_adherence"
        ]
    assert len(server.requests["gpt-3.5-turbo"]) == 3  # The persona ran on the tested model too.


@pytest.mark.embedded
def test_an_imported_scenario_runs_to_its_end_on_the_embedded_models(originals, project):
    [suite] = import_files(originals / "nested", project.folder).suites
    for file in (project.folder / "scenarios").rglob("*.json"):
        project.write(file, json.loads(file.read_text("utf-8")) | {"max_turns": 4})
    [call] = project.run(suite, embedded_model="smollm2-360m", seed=1)["calls"]
    assert call["ended"]["reason"] in ("hung_up", "max_turns")
    assert [turn["speaker"] for turn in call["turns"][:2]] == ["caller", "agent"]
    assert [
        (score["advisory"], score["status"] != "error") for score in call["metrics"].values()
    ] == [(True, True), (True, True)]


def test_a_matrix_gives_an_agent_for_each_model_and_prompt_and_uses_the_metrics_file(project, out):
    agent = {
        "tool_calls": [{"type": "function", "function": {"name": "end_conversation"}}],
        "success_criteria": {"required_confirmations": ["pickup_time"]},
    }
    components = {"underlying_llms": ["gpt-4o", "gpt-4"], "agent_system_prompts": ["B", "A"]}
    persona = {"name": "Ola", "initial_message": "Taxi rank."}
    source = project.write(
        "scenarios.json",
        {
            "matrix": {"tested_components": components, "agent": agent, "persona": persona},
            "nested": {"agent": agent | {"system_prompt": "C"}, "persona": persona},
        },
    )
    metric = {"eval_prompt": "Is it brief?", "eval_output": "range_score"}
    project.write("eval_metrics.json", {"brevity": metric})
    matrix, nested = suites_from(source, out)
    assert [(agent.model, agent.prompt) for agent in matrix.agents] == [
        ("gpt-4", "A"),
        ("gpt-4", "B"),
        ("gpt-4o", "A"),
        ("gpt-4o", "B"),
    ]
    assert [agent.prompt for agent in nested.agents] == ["C"]
    for suite in (matrix, nested):
        [scenario] = suite.scenarios
        assert (scenario.placed_by, scenario.caller.opening_line) == ("agent", "Taxi rank.")
        assert [metric.name for metric in scenario.metrics] == ["confirms pickup time"]
        assert scenario.tools[0].ends_call
        [brevity] = suite.metrics
        assert (brevity.scale.passes(6), brevity.scale.passes(7)) == (False, True)


def write_flat_file(project, **changes):
    entry = {
        "system_prompt": "Book a table.",
        "persona": {"name": "Ana", "mood": "CHILL"},
    } | changes
    return project.write("source/test_details.json", {"table for two": entry})


def test_a_mistake_is_reported_with_its_line_and_nothing_is_written(project):
    with pytest.raises(FileError, match=r"test_details.json:4: error: /table for two/persona/name"):
        import_files(write_flat_file(project, persona={"role": "host"}), project.folder / "out")
    assert not (project.folder / "out").exists()


def test_a_misspelt_field_gets_a_suggestion(project):
    problems = import_files(
        write_flat_file(project, sucess_criteria={"a": 1}), project.folder / "out"
    ).problems
    assert any(
        'Did you mean "success_criteria"?' in problem.message_with_fix for problem in problems
    )


def test_importing_again_never_overwrites_an_edit(project):
    source, out = write_flat_file(project), project.folder / "out"
    [suite] = import_files(source, out).suites
    assert import_files(source, out).suites == [suite]
    suite.write_text("edited")
    with pytest.raises(InputError, match="exists and differs"):
        import_files(source, out)
    assert suite.read_text() == "edited"


def test_names_cannot_lead_out_of_the_project(project):
    entry = {"system_prompt": "Hi.", "persona": {"name": "../../x"}}
    source = project.write("source/a.json", {"../up": entry, "東京": entry, "大阪": entry})
    imported = import_files(source, project.folder / "out")
    assert len(imported.suites) == 3
    assert {path.resolve().parent.parent for path in imported.files} == {project.folder / "out"}
