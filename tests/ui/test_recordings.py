"""Tests of analysing and correcting recordings in Recordings mode."""

import json

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from tests.support.recordings import CALL, write_call
from tests.support.window import button, click, dialog, pick_file, shown_text, until
from voicelab_gui.audio.frames import decode_audio
from voicelab_gui.recordings.analysis import RecordingAnalysis
from voicelab_gui.ui.recordings.options_dialog import AnalysisOptionsDialog


async def analyse_folder(window, folder):
    """Start analysing a folder without transcripts, and return the Recordings mode."""
    window.show_mode("recordings")
    click(button(window.recordings, "Analyse folder…"))
    await pick_file(window, folder)
    options = await dialog(window, AnalysisOptionsDialog)
    options.form.container_at(("transcript",)).editor.focusProxy().click()
    click(options.ok_button)
    return window.recordings


def click_row(view, row):
    place = view.visualRect(view.model().index(row, 0)).center()
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=place)


def correct_segment(page, at, choice):
    """Choose a correction from the menu of the segment at `at` seconds."""
    page.fill_menu(menu := page.correct_button.menu(), at)
    [action] = [item for item in menu.actions()[0].menu().actions() if item.text() == choice]
    action.trigger()


def test_a_folder_is_analysed_and_its_worst_finding_is_played_and_corrected(
    in_window, project, tmp_path
):
    write_call(tmp_path / "calls/a-fine.wav", CALL[:3])
    segments = write_call(tmp_path / "calls/b-slow.wav")
    write_call(tmp_path / "calls/d-long.wav", [(n % 2, n % 10, 0.8) for n in range(14)])
    (tmp_path / "calls/c.wav").touch()

    async def steps(window):
        mode = await analyse_folder(window, tmp_path / "calls")
        await until(lambda: mode.table_model.row_count == 4)
        assert [mode.table_model.get_cell(n, 0).text for n in range(4)] == [
            "b-slow.wav",
            "a-fine.wav",
            "d-long.wav",
            "c.wav",
        ]
        assert "empty" in mode.table_model.get_cell(3, 9).text
        header = mode.table.horizontalHeader()
        for title, first in (("Length", "d-long.wav"), ("Recording", "b-slow.wav")):
            place = QPoint(header.sectionPosition(mode.table_model.titles.index(title)) + 20, 8)
            QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=place)
            assert mode.table_model.get_cell(0, 0).text == first
        click_row(mode.table, 0)
        page = mode.page
        assert "Repetitions unknown" in shown_text(page)
        click_row(page.table, 0)
        assert page.playback_controls.is_playing
        assert page.waveform.selection == pytest.approx(
            (segments[2][2] - 1, segments[3][1] + 1), abs=0.03
        )

        left = decode_audio(page.folder.track_path("agent"))
        page.agent_picker.setCurrentIndex(1)
        page.agent_picker.activated.emit(1)
        assert (decode_audio(page.folder.track_path("caller")) == left).all()
        assert page.record.turns[0].speaker == "caller"
        correct_segment(page, segments[3][1] + 0.2, "Assign to Left")
        assert RecordingAnalysis.load(page.folder.path).findings[0].kind == "pause"
        click(page.undo_button)
        assert RecordingAnalysis.load(page.folder.path).findings[0].kind == "slow_response"

        mode.tabs.setCurrentIndex(0)
        click(mode.export_button)
        await pick_file(window, tmp_path / "r.json")
        await until((tmp_path / "r.json").exists)
        assert len(json.loads((tmp_path / "r.json").read_bytes())) == 3

    in_window(steps)


def test_recordings_are_listed_as_they_are_done_and_cancelling_keeps_them(
    in_window, project, tmp_path, monkeypatch
):
    monkeypatch.setattr("voicelab_gui.ui.recordings.mode._POLL_INTERVAL_S", 0.05)
    for number in range(40):
        write_call(tmp_path / f"calls/{number}.wav")

    async def steps(window):
        mode = await analyse_folder(window, tmp_path / "calls")
        await until(lambda: mode.table_model.row_count)
        assert all(entry.analysis for entry in mode.model.recordings)
        click(mode.cancel_button)
        await until(lambda: mode.table_model.row_count == 40)
        assert mode.model.recordings[0].analysis
        assert "cancelled" in mode.model.recordings[-1].verdict.reason
        assert not list(project.folder.rglob(".scratch"))

    in_window(steps)
