import asyncio
import json
import os
import random
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.desk import cases, outcomes, until
from tests.support.project import command, contains, judge, scenario, script, voicelab
from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.request import Rerun, RunOptions, RunRequest, ScenarioTrial, SuiteFile
from voicelab_gui.runner.run import Run
from voicelab_gui.runner.updates import CallScored, RunStarted
from voicelab_gui.store.run_folder import RunFolder

on_posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")


def start(project, *arguments, **options):
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command("run", *arguments), cwd=project.folder, **quiet, **options)


def finished(out):
    """Return the stored bytes of each finished call, by its scenario's name."""
    run = RunFolder.open(out)
    return {
        call.scenario: [path.read_bytes() for path in sorted(folder.path.glob("*.json*"))]
        for call in run.info.calls
        if (folder := run.call_folder(call.id)).load_final_verdict()
    }


def stopped_after(calls, project, suite, **options):
    run, scored = Run(RunRequest(SuiteFile(suite), project.folder, RunOptions(**options))), []

    def on_update(update):
        if isinstance(update, CallScored):
            scored.append(update)
        if len(scored) >= calls:
            run.stop()

    return asyncio.run(run.execute(on_update))


@pytest.mark.parametrize("workers", [1, 2])
def test_kills_at_random_moments_lose_no_finished_call_and_double_none(project, desk, workers):
    desk.delay_s, chance = 0.02, random.Random(workers)
    suite = project.suite(desk.agent(), *cases(60, every_nth_fails=7), concurrency=6)
    out, stored, begun = project.folder / "run", {}, {}
    for _ in range(2):
        enough = len(desk.requests) + chance.randrange(14, 30)
        with start(project, suite, "--out", out, "--resume", "--workers", workers) as process:
            until(lambda enough=enough: len(desk.requests) >= enough)
            process.kill()
        stored = finished(out) | stored
        begun = {name: desk.begun()[name] for name in stored} | begun
    assert 0 < len(stored) < 60

    summary = project.run(out, resume=True)

    assert summary["counts"] == {"pass": 51, "fail": 9, "invalid": 0, "error": 0}
    assert {name: finished(out)[name] for name in stored} == stored
    assert {name: desk.begun()[name] for name in stored} == begun
    assert {len(call["turns"]) for call in summary["calls"]} == {4}
    assert not summary["problems"] and not summary["unfinished"]


@on_posix
def test_ctrl_c_hangs_up_in_every_worker_and_leaves_a_run_to_resume(project, desk):
    async def hang(request, body):
        await asyncio.sleep(600 if len(desk.requests) > 8 else 0)

    desk.before = hang
    suite = project.suite(desk.agent(), *cases(12), concurrency=4)
    with start(project, suite, "--json", "--workers", 2, start_new_session=True) as process:
        until(lambda: desk.busy == 4 and len(desk.requests) > 8)
        children = psutil.Process(process.pid).children()
        os.killpg(process.pid, signal.SIGINT)
        printed, stderr = process.communicate()
    summary = json.loads(printed)

    assert process.returncode == 3 and "--resume" in stderr and "Traceback" not in stderr
    assert children and not any(child.is_running() for child in children)
    assert summary["counts"]["fail"] == 0 and summary["unfinished"] == summary["counts"]["error"]
    until(lambda: not desk.busy)
    desk.before = None
    assert project.run(suite, resume=True)["counts"]["pass"] == 12
    assert str(project.last_run.path) == summary["run"]


@on_posix
def test_a_full_disk_stops_the_run_and_spoils_nothing(project, desk):
    import resource

    async def lengthen_reply(request, body):
        if is_full and body["message"] == "Hello case4":
            body["message"] += " and so on" * 9000

    desk.before, is_full, out = lengthen_reply, True, project.folder / "run"
    suite = project.suite(desk.agent(), *cases(8), concurrency=1)
    with start(
        project,
        *(suite, "--out", out),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    ) as process:
        stderr = process.communicate()[1]

    assert process.returncode == 4 and "Traceback" not in stderr
    assert "Could not write" in stderr and "--resume" in stderr
    assert len(stored := finished(out)) == 4 and "case5" not in desk.begun()
    is_full = False
    assert project.run(out, resume=True)["counts"]["pass"] == 8
    assert stored.items() <= finished(out).items()


def test_a_changed_suite_or_agent_is_refused_but_changed_concurrency_is_not(project):
    agent = project.python_agent()
    suite = project.suite(agent, repeats=4, concurrency=1)
    stopped_after(1, project, suite)
    code = (project.folder / "bot.py").read_text()

    project.write("bot.py", code + "# changed")
    with pytest.raises(InputError, match=r'changed since it began: "bot\.py"'):
        project.run(suite, resume=True)
    project.write("bot.py", code)
    project.suite(agent, scenario(metrics=[contains("other")]), repeats=4)
    with pytest.raises(InputError, match='changed since it began: "scenarios"'):
        project.run(suite, resume=True)
    project.suite(agent, repeats=4, concurrency=3)
    assert project.run(suite, resume=True)["counts"]["pass"] == 4
    assert len(list((project.folder / "runs").iterdir())) == 1


def test_a_run_is_resumed_with_the_options_it_began_with(project, desk):
    suite = project.suite(desk.agent(), *cases(3), concurrency=1)
    run = stopped_after(1, project, suite, scenarios=("case1",), repeats=3)

    done = voicelab("run", run.path, "--resume", cwd=project.folder)

    assert done.returncode == 0 and "Running 2 calls; 1 had already finished" in done.stderr
    assert desk.begun() == {"case1": 3}


def interrupt_with_stored_request(run, request):
    """Make a run look as if it was killed before its last call, with `request` in its run.json."""
    shutil.rmtree(run.call_folder(run.info.calls[-1].id).path)
    file = run.path / "run.json"
    info = json.loads(file.read_bytes())
    info["origin"]["request"] = request
    file.write_text(json.dumps(info | {"counts": None}))


def test_a_trial_stored_by_an_earlier_release_is_resumed(project, desk):
    suite = project.suite(desk.agent(), *cases(1), repeats=2)
    trial = project.file("trial.json", "scenario", **cases(2)[1])
    project.run(ScenarioTrial(suite, trial), out=project.folder / "run")
    interrupt_with_stored_request(
        project.last_run, {"suite": "../suite.json", "trial": "../trial.json"}
    )

    summary = project.run(project.folder / "run")

    assert [(call["scenario"], call["outcome"]) for call in summary["calls"]] == [
        ("case1", "pass")
    ] * 2
    assert desk.begun() == {"case1": 3}


@pytest.mark.parametrize("suite_path", ["../suite.json", "../first"])
def test_a_rerun_stored_by_an_earlier_release_is_resumed(project, desk, suite_path):
    """`suite` is the first run's folder if the rerun used the suite that is stored there."""
    good, bad = cases(2)
    suite = project.suite(desk.agent(), good, bad | {"metrics": [contains("never")]}, repeats=2)
    project.run(suite, out=project.folder / "first")
    source = Rerun(project.folder / "first", suite if suite_path == "../suite.json" else None)
    project.run(source, out=project.folder / "run")
    interrupt_with_stored_request(project.last_run, {"suite": suite_path, "again": "../first"})

    summary = project.run(project.folder / "run")

    assert [(call["scenario"], call["outcome"]) for call in summary["calls"]] == [
        ("case1", "fail")
    ] * 2
    assert desk.begun() == {"case0": 2, "case1": 5}


def test_a_call_that_was_run_but_not_judged_is_only_judged(project, desk, server):
    passed = json.dumps({"reason": "Fine.", "evidence": [1], "verdict": "pass"})
    models = {"judge": server.model("judge", passed)}
    suite = project.suite(desk.agent(), scenario(metrics=[judge()]), models=models)
    first = project.run(suite)
    next(project.last_run.path.glob("calls/*/scores.json")).unlink()

    assert outcomes(project.run(project.last_run.path, resume=True)) == outcomes(first)
    assert len(desk.requests) == 1 and len(server.requests["judge"]) == 2


def test_a_run_in_progress_cannot_be_resumed(project, desk):
    suite, refusals = project.suite(desk.agent(), *cases(2)), []

    def resume_too(update):
        if isinstance(update, RunStarted):
            with ThreadPoolExecutor() as pool:
                refusals.append(pool.submit(project.run, update.folder, resume=True).exception())

    assert project.run(suite, resume_too)["counts"]["pass"] == 2
    assert "in another process" in str(refusals[0]) and len(desk.requests) == 4


def test_runs_that_begin_together_in_one_project_get_a_folder_each(project, desk):
    desk.delay_s = 0.02
    request = RunRequest(SuiteFile(project.suite(desk.agent(), *cases(5))), project.folder)

    async def together():
        return await asyncio.gather(*(Run(request).execute() for _ in range(3)))

    runs = asyncio.run(together())
    assert len({run.path for run in runs}) == 3
    assert [run.info.counts["pass"] for run in runs] == [5, 5, 5]


def test_a_finished_part_of_a_suite_is_not_taken_for_the_run_to_resume(project):
    suite = project.suite(None, scenario("good"), scenario("bad", metrics=[contains("never")]))
    project.run(suite, scenarios=("good",))
    assert project.run(suite, resume=True)["counts"]["fail"] == 1


def test_a_changed_import_or_a_changed_text_that_looks_like_a_path_is_refused(project):
    def suite_saying(line):
        return project.suite(agent, scenario(caller=script(line)), repeats=4, concurrency=1)

    project.write("wording.py", "HELLO = 'hello'")
    agent = project.python_agent("import wording\ndef reply(text): return wording.HELLO")
    run = stopped_after(1, project, suite_saying("/orders/1/status"))
    with pytest.raises(InputError, match='"scenarios"'):
        project.run(suite_saying("/refunds/2/status"), resume=True)
    project.write("wording.py", "HELLO = 'goodbye'")
    with pytest.raises(InputError, match=r'"wording\.py"'):
        project.run(suite_saying("/orders/1/status"), resume=True, seed=run.info.seed)
