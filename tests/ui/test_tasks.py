"""Tests that every task belongs to a widget, and is cancelled when the widget is deleted."""

import asyncio
import threading

import pytest
from PySide6.QtWidgets import QDialog, QLabel, QMessageBox
from shiboken6 import isValid

from tests.support.stored import desk_run
from tests.support.window import dialog, until
from voicelab_gui.core.errors import InputError
from voicelab_gui.ui.completion import write_in_thread
from voicelab_gui.ui.results import mode as results_mode
from voicelab_gui.ui.widgets import dialogs
from voicelab_gui.ui.widgets.basic import delete_widget


class Gate:
    """A wrapper that blocks a function until the test opens the gate."""

    def __init__(self, function):
        self._function = function
        self.reached = threading.Event()
        self.opened = threading.Event()
        self.passed = threading.Event()

    def __call__(self, *arguments):
        self.reached.set()
        self.opened.wait(60)
        try:
            return self._function(*arguments)
        finally:
            self.passed.set()


def test_deleting_a_widget_cancels_its_tasks_and_those_of_its_children(in_window):
    async def steps(window):
        parent = QLabel(window)
        tasks = [window.tasks.start(owner, asyncio.sleep(60)) for owner in (parent, QLabel(parent))]
        other = window.tasks.start(window, asyncio.sleep(60))
        delete_widget(parent)
        await until(lambda: all(task.cancelled() for task in tasks), 10)
        assert not other.done()

    in_window(steps)


def test_closing_a_dialog_cancels_the_tasks_of_its_widgets(in_window):
    async def steps(window):
        box = QDialog(window)
        box.open()
        task = window.tasks.start(QLabel(box), asyncio.sleep(60))
        box.reject()
        await until(task.cancelled, 10)

    in_window(steps)


def test_deleting_a_widget_while_it_asks_a_question_is_not_an_error(in_window):
    async def steps(window):
        owner = QLabel(window)
        task = window.tasks.start(owner, dialogs.confirm(owner, "Go on?", "Yes"))
        await dialog(window, QMessageBox)
        owner.deleteLater()
        await until(task.cancelled, 10)

    in_window(steps)


def test_the_window_closes_while_a_question_is_open_and_starts_no_more_tasks(in_window):
    began = []

    async def begin():
        began.append(True)

    async def steps(window):
        window.tasks.start(window, dialogs.confirm(window, "Go on?", "Yes"))
        await dialog(window, QMessageBox)
        window.close()
        window.tasks.start(window, begin())

    in_window(steps)
    assert not began


def test_closing_the_window_waits_for_a_file_that_is_being_written(in_window, tmp_path):
    write = Gate((tmp_path / "report.html").touch)
    continued = []

    async def save():
        await write_in_thread(write)
        continued.append(True)

    async def steps(window):
        task = window.tasks.start(window, save())
        await until(write.reached.is_set)
        window.close()
        await asyncio.sleep(0.1)
        assert not task.done()
        write.opened.set()

    in_window(steps)
    assert (tmp_path / "report.html").exists()
    assert not continued


def test_the_error_of_a_task_or_a_guarded_action_appears_in_the_banner(in_window):
    def fail(message):
        raise InputError(message)

    async def fail_later():
        fail("The task failed.")

    async def steps(window):
        await window.tasks.start(window, fail_later())
        assert window.banner.is_showing_error
        assert window.banner.text.text() == "The task failed."
        window.tasks.guard(lambda: fail("The action failed."))()
        assert window.banner.text.text() == "The action failed."

    in_window(steps)


def test_a_task_that_outlives_its_window_fails_the_test(in_window):
    tasks = []

    async def steps(window):
        tasks.append(asyncio.ensure_future(asyncio.sleep(60)))

    with pytest.raises(AssertionError, match="outlived their window"):
        in_window(steps)


def test_a_call_page_can_be_deleted_while_it_is_being_shown(in_window, project, monkeypatch):
    run = desk_run(project, lines=("apples",))
    find_speakers = Gate(lambda device: None)
    monkeypatch.setattr("voicelab_gui.ui.live.playback_controls.find_output_error", find_speakers)

    async def steps(window):
        window.review.call_requested.emit(run.path, run.info.calls[0].id)
        await until(find_speakers.reached.is_set)
        await window.results.refresh()  # This waits for any refresh that is still reading the run.
        page = window.results.call_pages.currentWidget()
        run.path.rename(project.folder.parent / "moved away")
        await window.results.refresh()
        await until(lambda: not isValid(page), 10)
        find_speakers.opened.set()
        await until(find_speakers.passed.is_set)
        await window.tasks.wait_until_idle()
        assert not window.banner.is_showing_error

    in_window(steps)


def test_a_call_is_not_shown_if_its_run_is_removed_while_it_is_read(
    in_window, project, monkeypatch
):
    run = desk_run(project, lines=("apples",))
    read_call = Gate(results_mode.read_call_and_repeats)
    monkeypatch.setattr(results_mode, "read_call_and_repeats", read_call)

    async def steps(window):
        window.review.call_requested.emit(run.path, run.info.calls[0].id)
        await until(read_call.reached.is_set)
        await window.results.refresh()  # This waits for any refresh that is still reading the run.
        moved = run.path.rename(project.folder.parent / "moved away")
        await window.results.refresh()
        moved.rename(run.path)
        read_call.opened.set()
        await window.tasks.wait_until_idle()
        assert window.results.call_pages.count() == 1
        assert not window.banner.is_showing_error

    in_window(steps)
