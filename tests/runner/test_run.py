import asyncio
import json
import os

import psutil
import pytest

from tests.support.project import contains, scenario, script
from voicelab_gui.config.loading.loader import load_suite
from voicelab_gui.core.errors import InputError
from voicelab_gui.runner.ipc.engine_client import EngineProcess
from voicelab_gui.runner.request import InMemorySuite, RunRequest, SuiteFile
from voicelab_gui.runner.run import Run
from voicelab_gui.runner.updates import CallProgressed, CallScored
from voicelab_gui.store.run_folder import RunFolder

STUCK_AFTER_ONE = """
    import itertools, time
    calls = itertools.count()
    def reply(text):
        time.sleep(60 if next(calls) else 0)
        return "Hello"
"""


def test_calls_run_concurrently_up_to_the_limit(project):
    code = """
        import threading
        together = threading.Barrier(4)
        def reply(text):
            together.wait(timeout=20)
            return "Hello"
    """
    active, peak = set(), 0

    def on_update(update):
        nonlocal peak
        if isinstance(update, CallProgressed):
            active.add(update.call_id)
        elif isinstance(update, CallScored):
            active.remove(update.call_id)
        peak = max(peak, len(active))

    summary = project.run(
        project.suite(project.python_agent(code), repeats=12, concurrency=4), on_update
    )
    assert (summary["counts"]["pass"], peak) == (12, 4)
    assert [call["repeat"] for call in summary["calls"]] == list(range(1, 13))


def test_each_event_is_stored_before_its_update_is_sent(project):
    out, stored = project.folder / "out", []

    def on_update(update):
        if isinstance(update, CallProgressed):
            stored.append(
                RunFolder.open(out).call_folder(update.call_id).load_record().events[-1]
                == update.event
            )

    project.run(project.suite(), on_update, out=out)
    assert len(stored) > 5
    assert all(stored)


def test_cancelling_keeps_finished_calls_and_the_call_so_far(project):
    suite = project.suite(project.python_agent(STUCK_AFTER_ONE), repeats=3, concurrency=1)
    run = Run(RunRequest(SuiteFile(suite), project.folder))

    def on_update(update):
        if (
            isinstance(update, CallProgressed)
            and update.call_id.endswith("2")
            and update.event.kind == "turn_ended"
        ):
            asyncio.get_running_loop().call_soon(run.stop)

    done, cut, unmade = asyncio.run(run.execute(on_update)).load_results()
    assert [result.verdict.outcome for result in (done, cut, unmade)] == ["pass", "error", "error"]
    assert (cut.record.end_event.reason, cut.record.turns[0].text) == ("cancelled", "Hello")
    assert unmade.verdict.reason == "The call was not made. The run was cancelled."


def test_a_suite_in_memory_runs_with_the_options_and_needs_no_file(project):
    path = project.suite(None, scenario("good"), scenario("bad", metrics=[contains("never")]))
    suite, _ = load_suite(path)
    path.unlink()

    summary = project.run(InMemorySuite(suite), repeats=2)

    assert [call["outcome"] for call in summary["calls"]] == ["pass", "pass", "fail", "fail"]
    assert project.last_run.path.parent == project.folder / "runs"
    assert project.last_run.info.origin is None
    with pytest.raises(InputError, match="suite file of this run was not found"):
        project.run(project.last_run.path)


def test_a_stored_run_is_never_overwritten(project):
    project.run(project.suite(), out=project.folder / "out")
    with pytest.raises(InputError, match="already holds a run"):
        project.run(project.suite(), out=project.folder / "out")


def test_a_cut_off_or_damaged_call_does_not_spoil_the_run(project):
    project.run(project.suite(repeats=3))
    run = project.last_run
    killed, damaged, _ = (run.call_folder(call.id).path for call in run.info.calls)
    (killed / "scores.json").unlink()
    (killed / "events.jsonl").write_bytes((killed / "events.jsonl").read_bytes()[:-9])
    (damaged / "events.jsonl").write_text(
        json.dumps({"at": 0, "kind": "text_arrived", "turn": 4, "text": ""}) + "\n"
    )
    results = list(run.load_results())
    assert [result.verdict.outcome for result in results] == ["error", "error", "pass"]
    assert [len(result.record.turns) for result in results] == [2, 0, 2]


def through_engine(project, code):
    agent = project.python_agent(code)
    suite = project.suite(agent, scenario(caller=script("a"), metrics=[contains(str(os.getpid()))]))
    updates = []
    asyncio.run(EngineProcess(RunRequest(SuiteFile(suite), project.folder)).run(updates.append))
    return updates


def test_the_engine_is_a_child_process_that_an_agents_printing_cannot_confuse(project):
    updates = through_engine(
        project, "import os\ndef reply(text):\n    print('{')\n    return str(os.getppid())"
    )
    assert (updates[-2].verdict.outcome, updates[-1].stop_reason) == ("pass", None)


def test_an_engine_that_dies_is_reported(project):
    updates = through_engine(project, "import os\ndef reply(text): os._exit(9)")
    assert "stopped unexpectedly (exit status 9)" in updates[-1].stop_reason


def test_an_event_from_a_newer_version_is_skipped(project):
    project.run(project.suite())
    folder = project.last_run.call_folder(project.last_run.info.calls[0].id)
    before, log = folder.load_record().events, folder.path / "events.jsonl"
    log.write_bytes(b'{"at": 0, "kind": "yet_to_come"}\n' + log.read_bytes())
    assert folder.load_record().events == before


def test_the_engine_has_exited_when_an_update_handler_raises(project):
    def fail(update):
        raise ValueError("The handler is broken.")

    children_before = set(psutil.Process().children())
    engine = EngineProcess(RunRequest(SuiteFile(project.suite()), project.folder))
    with pytest.raises(ValueError, match="handler is broken"):
        asyncio.run(engine.run(fail))
    assert set(psutil.Process().children()) <= children_before
