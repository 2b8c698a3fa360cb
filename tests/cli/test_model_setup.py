"""Every command finds the same keys, prompts and models as `run`, from any folder."""

import json
import os

import pytest

from tests.support.project import judge, scenario
from tests.support.terminal import voicelab_here
from voicelab_gui.config.loading.prompts import load_built_in_prompts

CHECK = "import os\ndef check(call): return os.environ.get('DESK_CODE') == 'right'"


@pytest.fixture
def outside(tmp_path):
    """Return a function that runs a command from another folder, which has a different `.env`."""
    (folder := tmp_path / "elsewhere").mkdir()
    (folder / ".env").write_text("DESK_CODE=wrong", "utf-8")

    def run(*arguments):
        for name in ("DESK_CODE", "JUDGE_KEY"):
            os.environ.pop(name, None)
        return voicelab_here(*arguments, cwd=folder)

    return run


@pytest.mark.parametrize("suite_folder", ["suites", "tests/voice"])
def test_a_stored_run_is_scored_again_with_its_projects_env(project, outside, suite_folder):
    project.write(".env", "DESK_CODE=right")
    project.write(f"{suite_folder}/check.py", CHECK)
    project.write(f"{suite_folder}/bot.py", "def reply(text): return 'hello'")
    suite = project.file(
        f"{suite_folder}/suite.json",
        "suite",
        name="Tests",
        agents=[{"name": "bot", "type": "python", "source": "bot.py"}],
        scenarios=[scenario(metrics=[{"name": "Own", "type": "python", "source": "check.py"}])],
    )
    project.run(suite, out=(run := project.folder / "runs/part"), shard=(1, 1))
    assert outside("merge", run, "--out", "deep/whole").returncode == 0
    assert outside("rescore", "deep/whole").returncode == 0

    next(run.glob("calls/*/scores.json")).unlink()
    assert outside("run", run, "--resume").returncode == 0
    assert outside("rescore", run).returncode == 0

    info = json.loads((run / "run.json").read_bytes())
    del info["env_folders"]  # Runs from older releases lack this key.
    (run / "run.json").write_text(json.dumps(info), "utf-8")
    assert outside("rescore", run).returncode == 0


def test_an_intent_set_runs_with_its_projects_env(project, outside):
    project.write(".env", "DESK_CODE=right")
    test_set = project.write("intents/set.csv", "text,intent\nhi,right\n")
    code = project.write("c.py", "import os\ndef classify(text): return os.environ['DESK_CODE']")
    assert outside("run", test_set, "--classifier", code).returncode == 0


def test_analyze_judges_with_the_suites_model_key_and_prompt(project, outside, server):
    asked = []

    def failing(request):
        asked.append(json.dumps(request["messages"]))
        return json.dumps({"reason": "Curt.", "evidence": [1], "verdict": "fail"})

    project.write(".env", "JUDGE_KEY=0123456789abcdef")
    project_prompt = load_built_in_prompts()["judge"].replace(
        "## system\n", "## system\nOur own rules.\n"
    )
    project.write("resources/prompts/judge.md", project_prompt)
    model = server.model("judge", failing) | {"api_key_env": "JUDGE_KEY"}
    suite = project.suite(models={"judge": model})
    metric = project.file("polite.json", "metric", **judge())
    turns = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "What?"}]
    chat = project.write("chat.json", turns)

    done = outside("analyze", chat, "--suite", suite, "--metric", metric, "--out", "run")
    assert (done.returncode, outside("rescore", "run").returncode) == (1, 1), done.stderr
    assert ["Our own rules." in each for each in asked] == [True, True]
