import asyncio

import pytest

from tests.support.project import contains, scenario
from voicelab_gui import api

WRONG = scenario("wrong", metrics=[contains("goodbye")], tags=["slow"])
UNCHECKED = scenario("unchecked", metrics=[])


def test_loading_plans_the_calls_and_runs_no_code(project):
    agent = project.python_agent("open('ran', 'w')\ndef reply(text): return text")
    suite = api.load_suite(project.suite(agent, scenario(), WRONG), tags="slow", repeats=2)
    assert [(call.scenario, call.repeat) for call in suite.calls] == [("wrong", 1), ("wrong", 2)]
    assert sorted(path.name for path in project.folder.iterdir()) == ["bot.py", "suite.json"]


def test_a_run_gives_each_verdict_and_reads_back_the_same(project):
    suite = api.load_suite(project.suite(None, scenario(), WRONG))
    results = api.run(suite)
    assert results.outcome == "fail" and results.path.parent == project.folder / "runs"
    assert results.counts == {"pass": 1, "fail": 1, "invalid": 0, "error": 0}
    assert [call.id for call in results.calls] == [call.id for call in suite.calls]
    passed, failed = results.calls
    assert [turn.text for turn in passed.conversation.turns] == ["Hello", "You said Hello"]
    assert passed.scores["says hello"].evidence == (1,) and "goodbye" in failed.reason
    assert api.read_run(str(results.path)) == results
    assert results.as_json()["counts"] == results.counts
    results.write_reports(junit="report.xml")
    assert "<failure" in (project.folder / "report.xml").read_text("utf-8")


@pytest.mark.parametrize(
    ("scenarios", "gate", "outcome"),
    [
        ([scenario()], None, "pass"),
        ([scenario(), UNCHECKED], None, "error"),
        ([scenario(), WRONG], 0.5, "pass"),
        ([scenario(), WRONG], 0.6, "fail"),
        ([scenario(), WRONG, UNCHECKED], 0.5, "error"),
    ],
)
def test_the_outcome_follows_the_exit_status(project, scenarios, gate, outcome):
    assert api.run(project.suite(None, *scenarios, min_pass_rate=gate)).outcome == outcome


def test_a_broken_agent_compares_as_worse(project):
    suite = api.load_suite(project.suite(), repeats=10)
    before = api.run(suite, out="before")
    project.write("bot.py", "def reply(text): return 'What?'")
    comparison = api.compare(before, api.run(suite, out="after"))
    assert (comparison.verdict, comparison.difference) == ("worse", -1)


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ({"scenarios": ["helo"]}, "hello"),
        ({"repeats": 0}, "at least 1"),
        ({"mode": "spoken"}, "text"),
    ],
)
def test_an_invalid_argument_is_an_input_error(project, choice, words):
    with pytest.raises(api.InputError, match=words):
        api.load_suite(project.suite(), **choice)


def test_inside_a_loop_run_points_to_run_async(project):
    async def both():
        with pytest.raises(api.InputError, match="run_async"):
            api.run(project.suite())
        return await api.run_async(project.suite())

    assert asyncio.run(both()).outcome == "pass"


def test_cancelling_hangs_up_and_leaves_a_readable_run(project):
    code = "import time\ndef reply(text):\n    open('called', 'w').close()\n    time.sleep(5)"
    suite = project.suite(project.python_agent(code))

    async def cancelled():
        running = asyncio.create_task(api.run_async(suite, out="run"))
        while not (project.folder / "called").exists() and not running.done():
            await asyncio.sleep(0.01)
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running

    asyncio.run(cancelled())
    results = api.read_run("run")
    assert results.stopped and results.counts["error"] == 1


def test_one_projects_env_file_does_not_reach_the_next(project):
    agent = project.python_agent("import os\ndef reply(text): return os.getenv('SHOP', 'none')")
    suite = api.load_suite(project.suite(agent))
    replies = []
    for content in ("SHOP=one", "SHOP=two", ""):
        project.write(".env", content)
        replies.append(api.run(suite).calls[0].conversation.turns[-1].text)
    assert replies == ["one", "two", "none"]


def test_runs_are_compared_by_their_paths_with_a_margin_that_is_a_share(project):
    path = api.run(api.load_suite(project.suite())).path
    assert api.compare(path, str(path)).difference == 0
    with pytest.raises(api.InputError, match="margin"):
        api.compare(path, path, margin=5)
