"""How a comparison, a baseline and `--strict` decide the exit status of the real command."""

import json
from pathlib import Path

import pytest
from junitparser import JUnitXml

from tests.support.project import contains, scenario, script, voicelab
from tests.support.terminal import voicelab_here
from voicelab_gui import api
from voicelab_gui.reports.ranking import rank_agents
from voicelab_gui.reports.run_digest import digest_run
from voicelab_gui.store.run_folder import RunFolder

AGENT = """
    def reply(text):
        if text in {errs!r}:
            raise ConnectionError
        return "no" if text in {fails!r} else "hello"
"""
# A text call has no audio to interrupt.
NEVER_APPLIES = {"name": "Yields", "type": "yields"}


def cli(project, *arguments):
    return voicelab_here(*arguments, cwd=project.folder)


def run(project, name, *options, fails="", errs="", cases="abcdef", repeats=5):
    agent = project.python_agent(AGENT.format(fails=fails, errs=errs), name)
    scenarios = [scenario(case, caller=script(case)) for case in cases]
    suite = project.suite(agent, *scenarios, repeats=repeats)
    return cli(project, "run", suite, "--out", name, *options)


def test_a_broken_scenario_is_reported_as_worse_although_the_average_is_inconclusive(project):
    run(project, "good")
    done = run(project, "bad", "--baseline", "good", "--markdown", "s.md", fails="a")
    assert done.returncode == 1
    assert "Broke: a / bad (passed 5 of 5 before, 0 of 5 now)\n" in done.stdout
    assert "1 scenario got worse by more than chance" in (project.folder / "s.md").read_text(
        "utf-8"
    )

    done = cli(project, "compare", "good", "bad", "--json", "--fail-on", "worse")
    found = json.loads(done.stdout)
    assert (done.returncode, found["verdict"], found["interval"][1] > 0) == (1, "worse", True)
    assert [(each["scenario"], each["passes"]) for each in found["regressed"]] == [("a", [5, 0])]

    good, bad = (project.folder / name for name in ("good", "bad"))
    assert api.compare(good, bad).regressed == ("a",)
    [ranking] = rank_agents([digest_run(RunFolder.open(path))[1][0] for path in (good, bad)])
    assert ranking.agents[1].comparison_text == "Worse in 1 scenario"


def test_unjudged_calls_in_either_run_give_status_3(project):
    run(project, "good")
    options = ("--margin", "0.3", "--fail-on", "worse")
    assert run(project, "down", "--baseline", "good", *options, errs="abc").returncode == 3
    for runs in (("good", "down"), ("down", "good")):
        done = cli(project, "compare", *runs, *options, "--json")
        found = json.loads(done.stdout)
        assert (done.returncode, found["verdict"], sum(found["unjudged"])) == (
            3,
            "inconclusive",
            15,
        )


def test_fail_on_worse_excuses_too_few_calls_but_not_an_agent_that_passes_nothing(project):
    few, lenient = {"cases": "ab", "repeats": 1}, ("--baseline", "good", "--fail-on", "worse")
    run(project, "good", **few)
    assert run(project, "unsure", "--baseline", "good", **few).returncode == 3
    assert run(project, "excused", *lenient, **few).returncode == 0
    assert cli(project, "compare", "good", "excused", "--fail-on", "worse").returncode == 0
    dead = run(project, "dead", *lenient, fails="ab", **few)
    assert dead.returncode == 3 and 'No call to "dead" passed' in dead.stdout
    for shard in "12":
        run(project, "part", "--shard", f"{shard}/2", "--out", f"parts/{shard}", **few)
    assert cli(project, "merge", "parts", "--out", "whole", *lenient).returncode == 0
    assert "Add --baseline" in run(project, "alone", "--fail-on", "worse").stderr


def test_intent_runs_with_errors_are_not_called_the_same(project):
    project.write("set.csv", "text,intent\nhi,greeting\nyo,greeting\n")
    project.write("up.py", "def classify(text): return 'greeting'")
    project.write("down.py", "def classify(text): return {'hi': 'greeting'}[text]")
    for classifier in ("up.py", "down.py"):
        cli(project, "run", "set.csv", "--classifier", classifier)
    done = cli(project, "intents", "evidence", "--compare", "1", "2")
    assert done.returncode == 3 and "1 utterance could not be classified" in done.stdout


def test_every_summary_counts_the_scored_metrics_and_warns_of_a_metric_that_never_applied(project):
    suite = project.suite(repeats=2, metrics=[NEVER_APPLIES, contains("x", advisory=True)])
    reports = ("--html", "r.html", "--markdown", "r.md", "--junit", "r.xml")
    done = cli(project, "run", suite, "--out", "run", *reports)
    assert done.returncode == 0
    written = ((project.folder / name).read_text("utf-8") for name in reports[1::2])
    for text in (done.stdout, cli(project, "compare", "run", "run").stdout, *written):
        assert "2 of 4 metrics ran. 2 did not apply. 2 of 2 advisory metrics ran." in text
        assert "Warning: The metric" in text and "did not apply to any call" in text
    checks = json.loads(cli(project, "show", "run", "--json").stdout)["checks"]
    assert checks == api.read_run(project.folder / "run").checks
    assert [(each["name"], each["agent"]) for each in checks["never_applied"]] == [
        ("Yields", "bot")
    ]
    assert JUnitXml.fromfile(str(project.folder / "r.xml")).errors == 0


def test_strict_makes_a_metric_that_never_applied_an_error_in_every_command(project):
    suite = project.suite(metrics=[NEVER_APPLIES])
    for command in (
        ("run", suite, "--shard", "1/1", "--out", "run", "--junit", "run.xml"),
        ("merge", "run", "--out", "whole"),
        ("show", "run"),
        ("rescore", "run"),
        ("compare", "run", "run", "--fail-on", "worse"),
    ):
        done = cli(project, *command, "--strict")
        assert done.returncode == 3 and 'Error: The metric "Yields"' in done.stdout, command
    cli(project, "report", "run", "--junit", "report.xml", "--strict")
    for name in ("run.xml", "report.xml"):
        report = JUnitXml.fromfile(str(project.folder / name))
        assert (report.tests, report.errors) == (2, 1)


@pytest.mark.parametrize(
    ("metrics", "status"),
    [([NEVER_APPLIES | {"advisory": True}], 0), ([NEVER_APPLIES, contains("goodbye")], 1)],
)
def test_strict_ignores_an_advisory_metric_and_does_not_hide_a_failure(project, metrics, status):
    done = cli(project, "run", project.suite(metrics=metrics), "--strict")
    assert done.returncode == status and "did not apply to any call" in done.stdout


def test_a_metric_must_apply_to_each_agent_but_not_in_each_scenario(project):
    project.write(
        "check.py",
        """
        def check(call):
            return True if "said a" in call["turns"][-1]["text"] else None
        """,
    )
    agents = [project.python_agent(), project.python_agent("def reply(text): return text", "terse")]
    scenarios = [scenario(line, caller=script(line), metrics=[contains(line)]) for line in "ab"]
    check = {"name": "Own", "type": "python", "source": "check.py"}
    summary = project.run(project.suite(None, *scenarios, agents=agents, metrics=[check]))
    [unapplied] = summary["checks"]["never_applied"]
    assert (unapplied["agent"], unapplied["scenarios"]) == ("terse", ["a", "b"])


def test_a_killed_run_counts_the_calls_and_metrics_that_are_left(project):
    run(project, "run", cases="abc", repeats=1)
    path = project.folder / "run/run.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"counts": None}), "utf-8")
    for scores in sorted(project.folder.glob("run/calls/*/scores.json"))[1:]:
        scores.unlink()
    summary = json.loads(cli(project, "show", "run", "--json").stdout)
    assert (summary["unfinished"], summary["checks"]["ran"], summary["checks"]["total"]) == (
        2,
        1,
        3,
    )
    hint = "The run has 2 unfinished calls. To finish the run: voicelab run run --resume\n"
    assert hint in cli(project, "show", "run").stdout


@pytest.mark.parametrize("left", ["", '{"version": 1, "na', None])
def test_a_run_that_has_lost_its_plan_cannot_pass(project, left):
    run(project, "run", cases="a")
    path = Path(project.folder, "run/run.json")
    if left is None:
        path.unlink()
    else:
        path.write_text(left, "utf-8")
    assert cli(project, "show", "run").returncode == 3
    assert cli(project, "compare", "run", "run", "--margin=1", "--fail-on=worse").returncode == 3
    assert api.read_run(path.parent).outcome == "error"
    cli(project, "report", "run", "--junit", "r.xml")
    assert JUnitXml.fromfile(str(project.folder / "r.xml")).errors == 1


def test_a_failure_that_the_baseline_has_nothing_to_compare_with_gives_status_3(project):
    cases = [scenario(f"case {number}") for number in range(12)]
    project.run(project.suite(None, *cases, repeats=5))
    suite = project.suite(None, *cases, scenario("new", metrics=[contains("no")]), repeats=5)
    options = ("--baseline", project.last_run.path, "--fail-on", "worse")
    done = voicelab_here("run", suite, *options, cwd=project.folder)
    assert (done.returncode, "nothing in the earlier run" in done.stdout) == (3, True)


@pytest.mark.parametrize("name", ["reward", "Overlaps"])
def test_a_failed_metric_fails_analyze_even_if_it_is_named_like_a_built_in_score(project, name):
    turns = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "What?"}]
    chat = project.write("chat.json", [{"messages": turns, "reward": 0}])
    metric = project.file("m.json", "metric", **contains("goodbye") | {"name": name})
    assert cli(project, "analyze", chat).returncode == 0
    assert cli(project, "analyze", chat, "--metric", metric).returncode == 1


def test_reports_go_where_they_were_asked_for_although_the_agent_changes_folder(project):
    (project.folder / "elsewhere").mkdir()
    agent = project.python_agent(
        "import os\nos.chdir('elsewhere')\ndef reply(text): return 'hello'"
    )
    voicelab("run", project.suite(agent), "--junit", "r.xml", "--out", "out", cwd=project.folder)
    assert all((project.folder / name).exists() for name in ("r.xml", "out/run.json"))
