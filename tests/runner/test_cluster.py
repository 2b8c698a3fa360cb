import json
import os
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import psutil
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.desk import cases, outcomes, until
from tests.support.project import contains, scenario, script, voicelab
from voicelab_gui.audio.tracks import TrackWriter
from voicelab_gui.core.errors import InputError, RunFaultError
from voicelab_gui.runner.dask.folder_sync import FileChunk, FolderSync
from voicelab_gui.runner.updates import CallProgressed, CallScored

AGENT = """
import os, time
from words import GREETING

def reply(text):
    time.sleep(0.1)
    return f"{GREETING} {text} from {os.environ['PLACE']} in {__file__}"
"""


@pytest.fixture
def dask(tmp_path):
    """Start a Dask scheduler and two workers as separate processes, as a user would."""
    file = tmp_path / "scheduler.json"
    place = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            words = [sys.executable, "-m", "dask", *arguments, *place, "--scheduler-file", file]
            env = os.environ | {"PLACE": "afar", "DASK_TEMPORARY_DIRECTORY": str(tmp_path / "far")}
            process = subprocess.Popen(words, cwd=tmp_path, env=env, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1") for _ in range(2)]
        until(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], workers


def test_a_worker_killed_in_mid_run_changes_no_outcome(project, dask):
    from distributed import Client

    address, workers = dask
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2)
    project.write("words.py", "GREETING = 'Well'")
    os.environ["PLACE"] = "home"
    suite = project.suite(project.python_agent(AGENT), *cases(24, every_nth_fails=5), concurrency=6)
    local_run, scored, begun, orphans = project.run(suite, concurrency=24), [], [], []

    def kill_one(update):
        if isinstance(update, CallScored):
            scored.append(update.call_id)
        elif isinstance(update, CallProgressed) and update.event.kind == "call_started":
            begun.append(update.call_id)
            if len(begun) == 9:
                orphans.extend(psutil.Process(workers[0].pid).children())
                workers[0].kill()

    cluster_run = project.run(suite, kill_one, cluster=address)

    assert outcomes(cluster_run) == outcomes(local_run) and cluster_run["counts"]["fail"] == 5
    assert sorted(scored) == sorted(call["id"] for call in cluster_run["calls"])
    assert "stopped unexpectedly" in cluster_run["notes"][0] and not cluster_run["problems"]
    for call in cluster_run["calls"]:
        reply = call["turns"][1]["text"]
        assert reply.startswith("Well Hello") and "from afar" in reply
        assert str(project.folder) not in reply
    assert address not in (project.last_run.path / "run.json").read_text()
    assert orphans
    until(lambda: not any(each.is_running() and each.status() != "zombie" for each in orphans))


def test_a_local_cluster_listens_only_on_loopback(project, desk):
    hosts = set()

    async def look(request, body):
        for child in psutil.Process().children(recursive=True):
            listening = (each for each in child.net_connections() if each.status == "LISTEN")
            hosts.update(each.laddr.ip for each in listening)

    desk.before = look
    suite = project.suite(desk.agent(), scenario(caller=script("Olá"), metrics=[contains("olá")]))
    done = voicelab("run", suite, "--cluster", "local", "--repeats", 2, cwd=project.folder)

    assert done.returncode == 0 and "2 pass" in done.stdout
    assert hosts == {"127.0.0.1"}


def test_an_invalid_scheduler_address_is_refused_before_a_run_is_made(project):
    with pytest.raises(InputError, match="Could not reach a Dask scheduler at carrier://pigeon"):
        project.run(project.suite(), cluster="carrier://pigeon")
    assert not (project.folder / "runs").exists()


@settings(max_examples=25)
@given(st.lists(st.one_of(st.integers(1, 4000), st.none()), max_size=20))
def test_a_synced_track_can_always_be_read_and_ends_the_same(tmp_path_factory, steps):
    here, there = tmp_path_factory.mktemp("here"), tmp_path_factory.mktemp("there")
    (here / "call").mkdir()
    track, source = TrackWriter(here / "call/agent.wav"), FolderSync(here)
    for step in steps:
        if step:
            track.write(np.full(step, step / 4000, np.float32))
        for chunk in () if step else source.read_changes():
            FolderSync(there).write([chunk])
            soundfile.read(there / "call/agent.wav")
    track.close()
    FolderSync(there).write(source.read_changes())

    assert (there / "call/agent.wav").read_bytes() == (here / "call/agent.wav").read_bytes()
    assert source.read_changes() == []


def test_scores_are_synced_last_and_nothing_is_written_outside_a_call(tmp_path):
    names = ["a/agent.wav", "a/events.jsonl", "a/scores.json", "a/attempt-2/events.jsonl"]
    FolderSync(tmp_path).write(FileChunk(name, None, b"x") for name in reversed(names))

    assert list(dict.fromkeys(chunk.name for chunk in FolderSync(tmp_path).read_changes())) == names
    with pytest.raises(RunFaultError, match="not a file of a call"):
        FolderSync(tmp_path).write([FileChunk("../run.json", None, b"")])
