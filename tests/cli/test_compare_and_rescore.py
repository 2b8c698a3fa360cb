"""Comparing, rescoring and probing runs, through the real command."""

import json
import shutil

import pytest

from tests.support.project import contains, scenario, script
from tests.support.terminal import voicelab_here

CASES = [scenario(f"case {number}", caller=script(f"Hello {number}")) for number in range(8)]


def run(project, name, fails_on="", *options, **fields):
    code = f"def reply(text):\n    return 'no' if text[-1] in {fails_on!r} else 'hello'\n"
    suite = project.suite(project.python_agent(code, name), *CASES, repeats=3, **fields)
    return cli(project, "run", suite, "--out", name, *options)


def cli(project, *arguments):
    done = voicelab_here(*arguments, "--json", cwd=project.folder)
    return done.returncode, json.loads(done.stdout)


def test_compare_and_a_baseline_distinguish_worse_same_better_and_inconclusive(project):
    run(project, "good", "0")
    status, same = run(project, "again", "0", "--baseline", "good", "--margin", "0.2")
    assert (status, same["comparison"]["verdict"], same["counts"]["fail"]) == (0, "same", 3)
    assert run(project, "bad", "0123456", "--baseline", "good")[0] == 1
    status, better = cli(project, "compare", "bad", "good")
    assert (status, better["verdict"], better["difference"], better["warnings"]) == (
        0,
        "better",
        0.75,
        [],
    )

    run(project, "one", "07", metrics=[contains("x", never=True)])
    status, inconclusive = cli(project, "compare", "good", "one")
    assert (status, inconclusive["verdict"], inconclusive["more_calls_needed"] > 0) == (
        3,
        "inconclusive",
        True,
    )
    assert [each["scenario"] for each in inconclusive["broke"]] == ["case 7"]
    printed = voicelab_here("compare", "good", "one", cwd=project.folder).stdout
    assert "Broke: case 7" in printed and "These scenarios differ between the runs" in printed


def test_a_baseline_with_nothing_in_common_is_refused_before_any_call(project):
    run(project, "good")
    status, refusal = cli(project, "run", project.suite(), "--baseline", "good")
    assert (status, "no scenario in common" in refusal["error"]) == (2, True)
    assert not (project.folder / "runs").exists()


@pytest.mark.parametrize(("minimum", "status"), [(0.875, 0), (0.9, 1)])
def test_a_minimum_pass_rate_decides_in_place_of_single_calls(project, minimum, status):
    found, summary = run(project, "a", "0", min_pass_rate=minimum)
    assert (found, summary["statistics"][0]["pass_power_k"]) == (status, [0.875] * 3)
    assert cli(project, "show", "a")[0] == status


def test_rescoring_needs_no_agent_and_keeps_the_earlier_scores(project):
    run(project, "a")
    (project.folder / "a.py").unlink()
    assert cli(project, "rescore", "a")[1]["counts"]["pass"] == 24
    metric = project.file("m.json", "metric", **contains("goodbye"))
    for options in (["--metric", metric], []):
        status, summary = cli(project, "rescore", "a", *options)
        assert (status, set(summary["calls"][0]["metrics"])) == (1, {"says hello", "says goodbye"})
    folder = project.folder / "a/calls" / summary["calls"][0]["id"]
    outcomes = [json.loads(file.read_bytes())["outcome"] for file in sorted(folder.glob("scores*"))]
    assert outcomes == ["pass", "pass", "fail", "fail"]
    status, summary = cli(project, "rescore", "a", "--suite", project.suite(None, *CASES))
    assert (status, list(summary["calls"][0]["metrics"])) == (0, ["says hello"])


def test_a_probe_names_the_scenario_that_an_idle_agent_passes(project):
    project.suite(
        None, scenario("real"), scenario("hollow", metrics=[contains("rude", never=True)])
    )
    status, found = cli(project, "validate", ".", "--probe")
    assert (status, [each["message"].split('"')[1] for each in found["problems"]]) == (
        0,
        ["hollow"],
    )


def test_an_eva_call_is_scored_from_its_record_alone(project, shared):
    [original] = (shared / "data/eva/output").iterdir()
    shutil.copytree(
        original, project.folder / "eva", ignore=shutil.ignore_patterns("metrics*", "expected*")
    )
    for dataset, completion in (("data-2026-03", 1), ("data", 0)):
        [truth] = (shared / "data/eva" / dataset).glob("airline_dataset.json*")
        [call] = cli(project, "show", "eva", "--dataset", truth)[1]["calls"]
        assert [score["value"] for score in call["metrics"].values()] == [completion, 0.2696]
    turn_scores = [float(line.split()[-1]) for line in call["metrics"]["turn_taking"]["details"]]
    assert turn_scores == [1, 0.7639, 0, 0, 0, 0, 0, 0, 0.6623]
    assert (len(call["turns"]), len(call["tool_calls"]), call["ended"]["by"]) == (20, 5, "caller")

    metric = project.file("m.json", "metric", **contains("$115"))
    [call] = cli(project, "rescore", original / "records/1.1.2", "--metric", metric)[1]["calls"]
    assert [score["status"] for score in call["metrics"].values()] == ["pass", "fail", "pass"]
