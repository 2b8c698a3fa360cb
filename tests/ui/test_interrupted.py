"""Tests of interrupted runs and of runs on a cluster, in the real window."""

import asyncio
import os
import subprocess
import sys

import psutil
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.support import desk as desks
from tests.support.window import click, retype, until
from voicelab_gui.store.run_folder import find_runs

WINDOW_SCRIPT = """
import sys
from pathlib import Path
from voicelab_gui.runner.request import RunOptions, RunRequest, SuiteFile
from voicelab_gui.ui.shell.app import run_app

suite = Path(sys.argv[1])
run_app(suite.parent, RunRequest(SuiteFile(suite), suite.parent, RunOptions(workers=2)))
"""


def hang_after(desk, requests):
    """Make the stand-in agent hang on every request after the first `requests`."""

    async def hang(request, body):
        if len(desk.requests) > requests:
            await asyncio.sleep(3600)

    desk.before = hang


def test_when_the_engine_dies_the_window_resumes_the_run_on_a_cluster(in_window, project):
    async def steps(window):
        window.show_mode("settings")
        window.settings.tabs.setCurrentWidget(page := window.settings.cluster)
        assert not window.run_bar.cluster_picker.isVisible()
        retype(page.address, "local")
        QTest.keyClick(page.address, Qt.Key.Key_Return)
        await until(window.run_bar.cluster_picker.isVisible)

        click(window.run_bar.run_button)
        await until(
            lambda: len(desk.requests) == 5 and window.run_model.statuses.count("pass") == 2
        )
        resume = window.live.notes.resume_button
        assert not resume.isVisible()
        [engine] = [
            child for child in psutil.Process().children() if "engine" in child.cmdline()[-1]
        ]
        engine.kill()
        await until(resume.isVisible)
        message = window.banner.text.text()
        assert "stopped unexpectedly" in message and "Resume" in message

        desk.before = None
        window.run_bar.cluster_picker.setCurrentText("On the cluster")
        click(resume)
        await until(lambda: window.run_model.is_running)
        window.live.take_over_or_hand_back()
        assert "To take over a call, run it on this machine" in window.banner.text.text()
        await until(
            lambda: window.run_model.statuses == ["pass"] * 4 and not window.run_model.is_running
        )
        assert not resume.isVisible() and window.run_bar.build_request().options.cluster == "local"

    with desks.Desk() as desk:
        hang_after(desk, 4)
        project.suite(desk.agent(), *desks.cases(4), concurrency=1)
        in_window(steps)
    assert desk.begun() == {"case0": 1, "case1": 1, "case2": 2, "case3": 1}
    assert len(find_runs(project.folder)) == 1


def test_when_the_window_is_killed_no_call_is_left_running(project):
    with desks.Desk() as desk:
        hang_after(desk, 0)
        suite = project.suite(desk.agent(), *desks.cases(6), concurrency=4)
        env = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
        with subprocess.Popen([sys.executable, "-c", WINDOW_SCRIPT, suite], env=env) as window:
            try:
                desks.until(lambda: desk.busy == 4)
                children = psutil.Process(window.pid).children(recursive=True)
            finally:
                window.kill()
        assert len(children) == 2
        desks.until(lambda: not any(p.is_running() and p.status() != "zombie" for p in children))
        desks.until(lambda: not desk.busy)
    [run] = find_runs(project.folder)
    assert run.info.unfinished == 6 and run.info.can_be_resumed
