"""Tests of the waveform's vertical zoom, its marks on sounds, and the export of clips."""

import numpy as np
import pytest
import soundfile
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QWheelEvent
from PySide6.QtWidgets import QApplication

from tests.support.sound import RATE, tone
from tests.support.window import click, pick_file, press, until
from voicelab_gui.audio.tracks import encode_clip
from voicelab_gui.core.errors import InputError
from voicelab_gui.core.events import SoundHeard
from voicelab_gui.core.record import CallRecord
from voicelab_gui.store.call_folder import CallFolder
from voicelab_gui.ui.live.audio_panel import AudioPanel
from voicelab_gui.ui.theme import LIGHT


@pytest.fixture
def call(tmp_path):
    """Return the folder of a call whose caller peaks at -44 dBFS, and whose agent at -8 dBFS."""
    folder = CallFolder(tmp_path / "call")
    folder.path.mkdir()
    soundfile.write(folder.track_path("caller"), tone(4, 300) / 63, RATE)
    soundfile.write(folder.track_path("agent"), tone(3, 500), RATE)
    return folder


async def show_panel(window, folder, events=()):
    panel = AudioPanel(window.workspace, window)
    panel.setParent(window)
    panel.setGeometry(0, 200, 900, 300)
    panel.show()
    panel.load_call(folder, is_voice=True, is_external=False)
    panel.read_new_audio(CallRecord(list(events)), "pass")
    window.activateWindow()
    panel.waveform.plot.setFocus()
    await until(panel.waveform.plot.hasFocus)
    return panel


def measure_fill(waveform, colour, lane, seconds=1):
    """Return the share of a lane's height that is drawn in a colour at one moment."""
    image = waveform.plot.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    top, bottom = (
        waveform.view.mapViewToScene(QPointF(seconds, y)).toPoint() for y in (lane, lane + 1)
    )
    column = [image.pixel(top.x(), y) for y in range(top.y(), bottom.y())]
    return column.count(QColor(colour).rgb()) / len(column)


def test_vertical_zoom_shows_a_quiet_caller_and_says_that_it_is_on(in_window, call):
    async def steps(window):
        panel = await show_panel(window, call)
        waveform = panel.waveform
        assert measure_fill(waveform, LIGHT.caller, 0) < 0.05
        press(waveform.plot, "V")
        assert measure_fill(waveform, LIGHT.caller, 0) > 0.9
        assert measure_fill(waveform, LIGHT.agent, 1) > 0.9
        assert waveform.lane_titles == ["Caller\n+44 dB", "Agent\n+8 dB", "Turns"]
        assert panel.vertical_zoom_button.isChecked()
        press(waveform.plot, "Ctrl+Down")
        assert measure_fill(waveform, LIGHT.caller, 0) == pytest.approx(0.5, abs=0.06)

        panel.vertical_zoom_menu.actions()[-1].trigger()
        press(waveform.plot, "Ctrl+Down")
        assert waveform.lane_titles == ["Caller", "Agent", "Turns"]
        assert not panel.vertical_zoom_button.isChecked()
        press(waveform.plot, "Ctrl+Up")
        assert measure_fill(waveform, LIGHT.agent, 1) == pytest.approx(0.8, abs=0.06)

        shown, point = waveform.visible_range, QPointF(300, 50)
        keys = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier
        wheel = QWheelEvent(
            point, waveform.plot.mapToGlobal(point), QPoint(), QPoint(0, 120),
            Qt.MouseButton.NoButton, keys, Qt.ScrollPhase.NoScrollPhase, False,
        )  # fmt: skip
        QApplication.sendEvent(waveform.plot.viewport(), wheel)
        assert (waveform.lane_titles[0], waveform.visible_range) == ("Caller\n+12 dB", shown)

    in_window(steps)


def test_a_sound_is_shaded_and_described_in_its_own_lane(in_window, call):
    async def steps(window):
        panel = await show_panel(
            window, call, [SoundHeard(at=2, speaker="agent", start=0.5, end=2)]
        )
        waveform = panel.waveform
        assert measure_fill(waveform, LIGHT.pause, 1) > 0.5
        assert measure_fill(waveform, LIGHT.pause, 0) == 0
        assert measure_fill(waveform, LIGHT.pause, 1, seconds=2.5) == 0
        waveform.plot.scene().sigMouseMoved.emit(waveform.view.mapViewToScene(QPointF(1, 1.5)))
        assert waveform.hover_label.text() == "Sound, not speech, agent: 0:00.50 to 0:02.00 (1.5 s)"
        click(panel.legend["sounds"])
        assert measure_fill(waveform, LIGHT.pause, 1) == 0

    in_window(steps)


def test_a_selection_is_exported_and_each_failure_is_explained(in_window, call, tmp_path):
    async def steps(window):
        panel = await show_panel(window, call)

        async def export(path, expected):
            click(panel.export_button)
            if path:
                await pick_file(window, path)
            await until(lambda: expected in window.banner.text.text())

        await export(None, "Nothing is selected")
        panel.waveform.select(2.5, 3.5)
        await export(tmp_path / "clip.wav", "The caller is on the left")
        clip, rate = soundfile.read(tmp_path / "clip.wav")
        caller, agent = (soundfile.read(path)[0] for path in call.playable_tracks())
        assert rate == RATE
        assert np.array_equal(clip[:, 0], caller[40_000:56_000])
        assert np.array_equal(clip[:, 1], np.pad(agent[40_000:], (0, 8000)))
        await export(tmp_path / "clip.wav" / "inside-a-file.wav", "Could not write")

    in_window(steps)


def test_a_clip_of_one_track_is_mono_and_stops_with_the_audio(call, tmp_path):
    (tmp_path / "clip.wav").write_bytes(encode_clip([call.track_path("agent")], 2, 30))
    assert soundfile.read(tmp_path / "clip.wav")[0].shape == (RATE,)
    with pytest.raises(InputError, match="no audio in the selection"):
        encode_clip([call.track_path("agent")], 5, 6)
