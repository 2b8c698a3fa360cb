import copy
import json
import pickle

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.project import ROOT, contains, judge, model_agent, scenario
from voicelab_gui.config.loading.loader import ConfigLoader, load_suite
from voicelab_gui.config.loading.project_scanner import validate_paths
from voicelab_gui.runner.planning.expand import expand


def problems_of(path):
    return validate_paths([path])[1]


def test_the_samples_have_no_problems():
    assert validate_paths([ROOT / "sample_configs"]) == (25, [])


def test_the_contracts_files_load_unchanged(shared):
    assert validate_paths([shared / "contract"]) == (3, [])
    suite, _ = load_suite(shared / "contract" / "text-suite.json")
    assert suite.scenarios[1].caller.persona.name == "In a hurry"


def test_a_path_is_relative_to_the_file_that_names_it(project):
    project.file("people/sam.json", "persona", name="Sam")
    caller = {"type": "simulated", "goal": "Ask.", "persona": "..\\people\\sam.json"}
    project.file("cases/one.json", "scenario", **scenario(caller=caller))
    suite, _ = load_suite(project.suite(None, "cases/one.json"))
    assert suite.scenarios[0].caller.persona.name == "Sam"


def test_all_problems_come_together_each_in_its_own_file(project):
    metric = project.file("metric.json", "metric", name="m", type="latency", max_ms="soon")
    suite = project.suite(
        None, scenario(metrics=["metric.json"], frist_speaker="agent"), mode="vioce"
    )
    found = {(p.file, p.pointer): p for p in problems_of(suite)}
    assert {place: problem.fix for place, problem in found.items()} == {
        (metric, "/max_ms"): "Write it in digits, with no unit, such as 1.5.",
        (suite, "/mode"): 'Did you mean "voice"?',
        (
            suite,
            "/scenarios/0/frist_speaker",
        ): 'Did you mean "first_speaker" ("Who speaks first" in the form)?',
    }
    for (file, pointer), problem in found.items():
        assert pointer.split("/")[-1] in file.read_text().splitlines()[problem.line - 1]


@pytest.mark.parametrize(
    ("fields", "pointer", "advice"),
    [
        (
            {"metrics": [contains("a", type="contain")]},
            "/metrics/0/type",
            'Did you mean "contains"?',
        ),
        ({"metrics": [contains("a"), contains("a")]}, "/metrics/1", "Two metrics"),
        ({"metrics": [contains("?!")]}, "/metrics/0/text", "no words"),
        ({"metrics": ["nowhere.json"]}, "/metrics/0", 'no file "nowhere.json"'),
        ({"metrics": ["suite.json"]}, "/metrics/0", "kind suite, not metric"),
        (
            {"metrics": [judge(scale={"threshold": 1}), contains("a")]},
            "/metrics/0/scale/threshold",
            "would pass",
        ),
        ({"caller": {"type": "script", "lines": []}}, "/caller/lines", "Add at least one"),
        (
            {"caller": {"type": "simulated"}},
            "/caller/goal",
            '"Goal" ("goal" in the file) is missing',
        ),
        ({"max_turns": 0}, "/max_turns", "at least 2"),
    ],
)
def test_a_mistake_in_a_scenario(project, fields, pointer, advice):
    [problem] = problems_of(project.suite(None, scenario(**fields)))
    assert (problem.severity, problem.pointer) == ("error", f"/scenarios/0{pointer}")
    assert advice in problem.message_with_fix


def test_a_scenario_with_nothing_to_check_is_named_in_its_own_file(project):
    file = project.file("empty.json", "scenario", **scenario("idle", metrics=[]))
    [problem] = problems_of(project.suite(None, "empty.json"))
    assert (problem.file, problem.pointer) == (file, "/metrics")
    assert '"idle" has nothing to check' in problem.message


def test_an_embedded_judge_alone_is_warned_of(project):
    [problem] = problems_of(project.suite(None, scenario(metrics=[judge()])))
    assert "only advisory" in problem.message


@pytest.mark.parametrize(
    "settings",
    [
        {"api_key": "sk-Secret123"},
        {"api_key_env": "sk-Secret123"},
        {"api_base": "http://u:Secret123@h"},
    ],
)
def test_a_key_in_a_file_is_refused_and_not_repeated(project, settings):
    [problem] = problems_of(project.suite(model_agent(settings)))
    assert problem.severity == "error"
    assert "Secret123" not in str(problem)


def test_choices_are_read_in_any_letter_case(project):
    path = project.suite(
        None,
        scenario(first_speaker="Agent", metrics=[contains("a", type="CONTAINS")]),
        mode="Voice",
    )
    suite, _ = load_suite(path)
    assert (suite.mode, suite.scenarios[0].first_speaker) == ("voice", "agent")


def test_null_stands_for_an_empty_field(project):
    fields = {"version": "1", "kind": "persona", "name": "A", "mood": None, "traits": None}
    assert problems_of(project.write("p.json", fields)) == []


def test_validating_runs_none_of_the_projects_code(project):
    mark = project.folder / "ran"
    agent = project.python_agent(f"open({str(mark)!r}, 'w')\ndef answer(text): ...\n")
    [problem] = problems_of(project.suite(agent))
    assert problem.message_with_fix == 'bot.py does not define "reply". Use one of "answer".'
    assert not mark.exists()


def test_a_newer_format_asks_for_an_upgrade(project):
    [problem] = problems_of(project.write("p.json", {"version": 2, "kind": "persona", "name": "A"}))
    assert "Upgrade" in problem.fix


def test_a_folder_passes_over_other_json_but_not_a_broken_voice_lab_file(project):
    project.write("package.json", {"name": "app"})
    project.write("deploy.json", {"kind": "Deployment"})
    broken = project.write("broken.json", '{"version": 1, "kind": "tool" "name": "x"}')
    misspelt = project.write("misspelt.json", {"version": 1, "kind": "senario"})
    assert [problem.file for problem in problems_of(project.folder)] == [broken, misspelt]


def test_plans_cover_the_matrix_and_can_be_pickled(project):
    agents = [project.python_agent(name=name) for name in "ab"]
    suite, _ = load_suite(
        project.suite(None, scenario("東京"), scenario("大阪"), agents=agents, repeats=3)
    )
    plans = expand(suite, seed=7)
    assert len({plan.id for plan in plans}) == 12
    assert len({plan.seed for plan in plans}) == 6  # Both agents meet the same callers.
    assert pickle.loads(pickle.dumps(plans)) == plans


def places(value, place=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*place, key)
            yield from places(item, (*place, key))


WHOLE = {
    "version": 1,
    "kind": "suite",
    "name": "All",
    "models": {"judge": {"model": "openai/x", "api_base": "http://h"}, "stt": None},
    "agents": [model_agent({}), {"name": "p", "type": "python", "source": "app.agent"}],
    "scenarios": [
        scenario(tools=[{"name": "t", "parameters": {"type": "object"}, "mock": {"returns": 1}}]),
        scenario(
            "two",
            caller={"type": "simulated", "goal": "Ask.", "persona": {"name": "A", "traits": ["b"]}},
            metrics=[judge(scale={"threshold": 3})],
        ),
    ],
}
junk = st.sampled_from(
    [None, "", "x", "\0", "{x}", "http://[", -1, 1.5, 1e308, True, [], [[]], {}, {"type": []}]
)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(places(WHOLE))), junk)
def test_any_wrong_value_gives_a_suite_or_advice(tmp_path, place, value):
    document = parent = copy.deepcopy(WHOLE)
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    path = (tmp_path / "suite.json").resolve()
    loader = ConfigLoader({path: json.dumps(document)})
    assert loader.load(path) or loader.problems
    assert all(problem.message and problem.fix for problem in loader.problems)
