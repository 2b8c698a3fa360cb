import json
import shutil

import jsonschema
import pytest
import soundfile

from tests.support.project import Project, scenario, script
from tests.support.sound import RATE, tone
from voicelab_gui.config.loading import load_suite
from voicelab_gui.config.schemas import schema_of
from voicelab_gui.core.errors import InputError
from voicelab_gui.workflows.export import export_suite


def test_an_export_means_the_same_as_its_source_and_is_repeatable(shared, tmp_path):
    for source in (shared / "contract").glob("*-suite.json"):
        first = export_suite(source, tmp_path / "first.json").file
        second = export_suite(first, tmp_path / "second.json").file
        assert load_suite(first)[0].model_dump() == load_suite(source)[0].model_dump() | {
            "exported": True
        }
        assert first.read_bytes() == second.read_bytes()
        jsonschema.validate(json.loads(first.read_bytes()), schema_of("suite"))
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
