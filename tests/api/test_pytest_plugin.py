import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.support.project import contains, scenario, script
from voicelab_gui.workflows.export.suite import export_suite


@pytest.fixture
def suite(project):
    return project.suite(
        None,
        scenario("greets", tags=["quick"]),
        scenario("parts", metrics=[contains("goodbye")]),
        scenario("unchecked", metrics=[]),
    )


def run_pytest(project, *arguments, **variables):
    """Run pytest in the project with only the Voice Lab plug-in, to save time."""
    ours = ("LITELLM_", "PYTEST_", "VOICELAB_PLUGINS")
    env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "voicelab", *arguments],
        cwd=project.folder,
        env=env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | variables,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def test_without_its_option_the_plug_in_makes_no_call_imports_nothing_and_sets_nothing(
    project, suite
):
    project.write(
        "test_theirs.py",
        """
        import os, sys

        def test_alone():
            ours = {name for name in sys.modules if name.startswith("voicelab_gui")}
            assert ours == {"voicelab_gui", "voicelab_gui.pytest_plugin"}
            assert "LITELLM_MODE" not in os.environ

        def test_with_the_api():
            import voicelab_gui.core
            assert os.environ["VOICELAB_PLUGINS"] == "" and os.environ["LITELLM_MODE"]
        """,
    )
    done = run_pytest(project)
    assert " 2 passed in " in done.stdout, done.stdout
    assert not (project.folder / "runs").exists()


def test_a_pass_a_failure_and_an_unjudged_call_are_told_apart_under_xdist(project, suite):
    export_suite(suite, project.folder / "ci.json")
    done = run_pytest(project, "--voicelab", "-p", "xdist", "-n2", "--junitxml=out.xml")
    cases = ElementTree.parse(project.folder / "out.xml").iter("testcase")
    reported = {
        case.get("name"): [(child.tag, child.text) for child in case if child.tag != "properties"]
        for case in cases
    }
    assert done.returncode == 1 and reported["greets[bot]"] == [], done.stdout
    [(tag, text)] = reported["parts[bot]"]
    assert tag == "failure" and 'never said the expected phrase "goodbye"' in text
    assert "agent  You said Hello" in text
    [(tag, text)] = reported["unchecked[bot]"]
    assert tag == "error" and text.startswith("Not judged (error). Nothing was checked")
    assert len(list(project.folder.glob("runs/pytest/*/calls/*"))) == 3


def test_k_chooses_by_tag_and_only_those_calls_are_made(project, suite):
    arguments = ("--voicelab", "--voicelab-repeats=2", "--voicelab-out=kept", "-k", "quick")
    assert "1 passed, 2 deselected" in run_pytest(project, *arguments).stdout
    assert len(list(project.folder.glob("kept/*/calls/greets-*"))) == 2
    assert len(list(project.folder.glob("kept/*"))) == 1


def test_the_session_counts_its_metrics_and_strict_fails_it_for_one_that_never_applied(project):
    project.write("a.py", "def check(call): return call['turns'][0]['text'] == 'a' or None")
    noisy = "import logging\ndef reply(text):\n logging.error('\\n::error::x')\n return 'hello'"
    metrics = [
        {"name": "Once", "type": "python", "source": "a.py"},
        {"name": "Never", "type": "yields"},
    ]
    cases = (scenario(line, caller=script(line)) for line in "ab")
    project.suite(project.python_agent(noisy), *cases, metrics=metrics)
    done = run_pytest(project, "--voicelab", "--voicelab-strict", "-rP")
    assert (done.returncode, "2 passed" in done.stdout) == (1, True), done.stdout
    assert "3 of 6 metrics ran" in done.stdout and "\n: :error::x" in done.stdout
    assert 'Error: The metric "Never"' in done.stdout and '"Once"' not in done.stdout


def test_planning_makes_no_call_and_a_broken_suite_names_its_problem(project, suite):
    project.file("broken.json", "suite", name="Broken", agents=["gone.json"], scenarios=[])
    done = run_pytest(project, "--voicelab", "--setup-plan", "--continue-on-collection-errors")
    assert "suite.json::parts[bot]" in done.stdout and 'no file "gone.json"' in done.stdout
    assert "Traceback" not in done.stdout and not (project.folder / "runs").exists()
