import json
import shutil

import jsonschema
import pytest
import soundfile

from tests.support.project import ROOT, Project, contains, judge, model_agent, scenario, script
from tests.support.sound import RATE, tone
from voicelab_gui.config.loading.loader import load_suite
from voicelab_gui.config.loading.prompts import load_built_in_prompts
from voicelab_gui.config.schemas.generator import generate_schema
from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.planning.expand import expand
from voicelab_gui.workflows.export.suite import export_suite
from voicelab_gui.workflows.library import list_library_files


def test_an_export_means_the_same_as_its_source_and_is_repeatable(shared, tmp_path):
    for source in (shared / "contract").glob("*-suite.json"):
        first = export_suite(source, tmp_path / "first.json").file
        second = export_suite(first, tmp_path / "second.json").file
        assert load_suite(first)[0].model_dump() == load_suite(source)[0].model_dump() | {
            "exported": True,
            "schema_address": ".voicelab/suite.schema.json",
        }
        assert first.read_bytes() == second.read_bytes()
        jsonschema.validate(json.loads(first.read_bytes()), generate_schema("suite"))
        assert "hurried-persona" not in first.read_text()


def test_an_export_runs_after_the_project_is_gone(project, tmp_path):
    project.write("export_greetings/words.py", "HELLO = 'Hello'")
    project.write("export_greetings/__init__.py", "")
    agent = project.python_agent(
        "from export_greetings.words import HELLO\ndef reply(text): return HELLO"
    )
    soundfile.write(project.folder / "hi.wav", tone(0.1), RATE)
    export_suite(
        project.suite(agent, scenario(caller=script({"text": "Hi", "audio": "hi.wav"}))),
        tmp_path / "ci/suite.json",
    )
    shutil.rmtree(project.folder)
    moved = (tmp_path / "ci").rename(tmp_path / "moved")
    assert Project(tmp_path / "elsewhere").run(moved / "suite.json")["counts"]["pass"] == 1


def test_inside_a_repository_ci_tests_the_agent_as_it_now_is(project):
    (project.folder / ".git").mkdir()
    exported = export_suite(project.suite(), project.folder / "ci/suite.json")
    project.write("bot.py", "def reply(text): return 'Broken'")
    assert exported.companions == []
    assert project.run(exported.file)["counts"]["fail"] == 1


def test_an_export_replaces_only_an_earlier_export(project):
    suite, notes = project.suite(), project.write("notes.json", "{}")
    for _ in range(2):
        export_suite(suite, project.folder / "ci.json")
    with pytest.raises(InputError, match="not an export"):
        export_suite(suite, notes)
    assert notes.read_text() == "{}"
    with pytest.raises(InputError, match="own files"):
        export_suite(suite, suite)


def calls_of(path):
    return [
        (plan.id, plan.seed, plan.axes, *(part.model_dump() for part in parts))
        for plan in expand(load_suite(path)[0], seed=1)
        for parts in [(plan.scenario, plan.agent, plan.models, *plan.metrics, *plan.tools)]
    ]


def assert_fits_the_published_schema(path):
    schema = json.loads((ROOT / "schemas/suite.schema.json").read_bytes())
    jsonschema.validate(json.loads(path.read_bytes()), schema)


@pytest.mark.parametrize("name", ["ci.json", "ci.yaml"])
def test_rows_a_matrix_mocks_and_own_prompts_all_travel_with_an_export(project, tmp_path, name):
    own_prompt = load_built_in_prompts()["judge"] + "Be strict.\n"
    project.write("resources/prompts/judge.md", own_prompt)
    project.write("rows.csv", "Drug,Count\naspirin,2\nibuprofène,3\n")
    project.file("brisk.json", "persona", name="Brisk", speaking_rate=1.5, patience="low")
    project.write("tool.yaml", "version: 1\nkind: tool\nname: find\nmock: {returns: 2026-01-02}\n")
    case = {"when": {"count": "{{count|number}}"}, "error": "Down", "error_times": 1}
    source = project.suite(
        model_agent({}, tools=["tool.yaml"]),
        scenario(
            caller={"type": "simulated", "goal": "Buy {{drug}}."},
            variables="rows.csv",
            tags=["quick"],
            mocks=[{"tool": "find", "cases": [case], "delay_ms": 20, "returns": None}],
            metrics=[contains("{{drug}}", never=True), judge()],
        ),
        scenario("left out by its tags"),
        tags=["quick"],
        repeats=2,
        matrix={
            "models": ["gpt-4o", {"model": "openai/own", "api_key_env": "OWN_KEY"}],
            "prompts": [{"name": "Short", "text": "{{prompt}} Be short."}],
            "personas": ["brisk.json", {"name": "Slow"}],
        },
    )
    expected = calls_of(source)
    exported = export_suite(source, tmp_path / "out" / name).file
    copy = shutil.copytree(project.folder, tmp_path / "copy")
    again = export_suite(copy / "suite.json", tmp_path / "again" / name).file
    shutil.rmtree(project.folder)
    assert len(expected) == 16 and calls_of(exported) == expected
    assert load_suite(exported)[0].prompts == {"judge": own_prompt}
    assert exported.read_bytes() == again.read_bytes()
    assert_fits_the_published_schema(exported)


def test_the_library_suites_export_to_the_same_calls(tmp_path):
    for entry in list_library_files("suite"):
        exported = export_suite(entry.path, tmp_path / entry.path.name).file
        assert calls_of(exported) == calls_of(entry.path)
        assert_fits_the_published_schema(exported)


def test_the_secrets_are_those_of_the_models_really_used(project, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "a-key-that-must-stay-here")
    suite = project.suite(
        agents=[
            model_agent({"model": "groq/a"}),
            {
                "name": "U",
                "type": "http",
                "url": "http://a",
                "headers": {"Key": "{{env.DESK_KEY}}"},
            },
        ],
        matrix={"models": ["gpt-4o", {"model": "openai/own", "api_key_env": "OWN_KEY"}]},
        metrics=[judge()],
        models={
            "judge": {"model": "anthropic/a"},
            "caller": {"model": "mistral/unused-by-a-script"},
            "stt": {"model": "deepgram/unused-in-text"},
        },
        repeats=300_000,
    )
    exported = export_suite(suite, project.folder / "ci.json", ci="github")
    assert exported.secrets == [
        "ANTHROPIC_API_KEY",
        "DESK_KEY",
        "OPENAI_API_KEY",
        "OWN_KEY",
    ]
    assert "must-stay" not in exported.file.read_text() + exported.job.read_text()


def test_a_suite_that_could_not_run_is_not_exported(project):
    rows = scenario("hello", caller=script("{{word}}"), variables=[{"word": "a"}])
    suite = project.suite(None, rows, scenario("hello [a]"))
    with pytest.raises(InputError, match="Two cases"):
        export_suite(suite, project.folder / "ci.json")
    assert not (project.folder / "ci.json").exists()
