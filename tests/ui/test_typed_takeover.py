"""Tests of a person taking over a text call, through the real window and engine."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.support.project import said, scenario, script
from tests.support.window import click, command, until
from voicelab_gui.reports.json_summary import build_run_summary


def test_a_person_types_a_turn_and_then_hands_back_or_hangs_up(in_window, project):
    project.suite()

    async def play_the_caller(window, last_button):
        command(window, "Play this scenario's caller yourself")
        view, model = window.live.call_view, window.run_model
        await until(lambda: model.takeovers and view.takeover_bar.isVisible())
        assert window.run_bar.run_button.text() == "Stop" and not window.live.list.isEnabled()
        QTest.keyClicks(view.takeover_bar.text_input, "coffee")
        QTest.keyClick(view.takeover_bar.text_input, Qt.Key.Key_Return)
        await until(lambda: sum(turn.is_finished for turn in view.record.turns) == 2)
        click(last_button)
        await until(lambda: not model.is_running)
        assert window.live.list.isEnabled() and not view.takeover_bar.isVisible()
        return said(build_run_summary(model.run)["calls"][0], "caller")

    async def steps(window):
        path = project.file("a.json", "scenario", **scenario("a", caller=script("hello", "bye")))
        await window.workspace.rescan()
        window.build.open_file(path)
        bar = window.live.takeover_bar
        assert await play_the_caller(window, bar.hang_up_button) == ["coffee"]
        assert await play_the_caller(window, bar.hand_back_button) == ["coffee", "bye"]

    in_window(steps)
