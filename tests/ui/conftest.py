"""Fixtures that run a test's steps in the real window."""

import asyncio

import pytest

from tests.support.window import until
from voicelab_gui.ui.shell.app import run_windows
from voicelab_gui.ui.shell.event_loop import run_in_qt
from voicelab_gui.ui.shell.main_window import MainWindow
from voicelab_gui.ui.shell.window_request import WindowRequest
from voicelab_gui.ui.theme import apply_theme


def assert_no_task_is_left():
    """Fail if any task other than the test itself is still running after the window closed."""
    leftover = asyncio.all_tasks() - {asyncio.current_task()}
    assert not leftover, f"These tasks outlived their window: {leftover}"


@pytest.fixture
def in_window(qapp, qtbot, project, monkeypatch, caplog):
    """Return a function that opens the project in a window and awaits `steps(window)`.

    The test fails on a Qt warning, an error in a slot or a task, or a task that is left over.
    """
    monkeypatch.setattr(
        "voicelab_gui.ui.live.playback_controls.find_output_error",
        lambda device: "No audio device was found.",
    )
    apply_theme("light")

    async def session(steps):
        window = MainWindow(project.folder)
        window.show()
        try:
            await until(
                lambda: window.build.problems.heading.text() != "Checking the project's files…"
            )
            await steps(window)
        finally:
            window.workspace.discard_edits()
            window.close()
            async with asyncio.timeout(30):
                await window.wait_closed()
            window.deleteLater()
        assert_no_task_is_left()

    def run(steps):
        run_in_qt(qapp, session(steps))
        assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []

    return run


@pytest.fixture
def in_app(qapp, qtbot, monkeypatch, tmp_path, caplog):
    """Return a function that awaits `steps()` while the application opens and closes windows.

    The application starts on `project`, or on the welcome page if no project is given.
    """
    monkeypatch.setattr(
        "voicelab_gui.ui.shell.projects.get_default_projects_folder", lambda: tmp_path / "made"
    )
    apply_theme("light")

    async def session(steps, project):
        windows = asyncio.ensure_future(run_windows(WindowRequest(project)))
        try:
            await steps()
        finally:
            while not windows.done():
                qapp.closeAllWindows()
                await asyncio.wait([windows], timeout=0.05)
            await windows
        assert_no_task_is_left()

    def run(steps, project=None):
        run_in_qt(qapp, session(steps, project))
        assert [record.message for record in caplog.records if record.levelname == "ERROR"] == []

    return run
