"""Tests of editing and running test sets in Intents mode."""

import asyncio
import json

import pytest
from PySide6.QtWidgets import QApplication, QDialog

from tests.support.window import button, click, dialog, press, reply, shown_text, until
from voicelab_gui.audio.devices import load_sounddevice
from voicelab_gui.audio.frames import decode_audio, encode_wav
from voicelab_gui.config.user_settings import UserSettings
from voicelab_gui.intents.set_files import load_set
from voicelab_gui.ui.intents.dialogs import ClassifierDialog, NoiseDialog
from voicelab_gui.util.files import RESOURCES_DIR


async def new_set(window):
    """Create an empty test set, and return the Intents mode."""
    window.show_mode("intents")
    click(button(mode := window.intents, "New…"))
    await reply(window, "Bank")
    await until(mode.editor.isVisible)
    return mode


async def run(mode):
    """Run the open test set, and return the view of its result."""
    before = mode.result
    mode.tabs.setCurrentIndex(0)
    click(mode.run_button)
    return await until(lambda: mode.result is not before and mode.result)


def test_pasted_rows_are_scored_and_two_classifier_versions_are_compared(in_window, project):
    async def steps(window):
        mode = await new_set(window)
        QApplication.clipboard().setText("Intent\tText\ngreeting\thello <b>you</b>\n\t007\n")
        click(button(mode, "Paste rows"))
        assert "Row 2: This utterance has no intent" in shown_text(mode)
        model = mode.editor.model
        model.setData(model.index(1, 1), "greeting")
        model.setData(model.index(2, 0), "a slip")
        model.setData(model.index(2, 0), "another")
        click(mode.editor.undo_button)
        window.activateWindow()
        await until(window.isActiveWindow)
        press(mode.editor.view, "Ctrl+Z")
        await until(lambda: "007" in mode.editor.document.path.read_text("utf-8"))
        assert [utterance.text for utterance in load_set(mode.editor.document.path).utterances] == [
            "hello <b>you</b>",
            "007",
        ]

        click(mode.editor.noise_button)
        noise = await dialog(window, NoiseDialog)
        previewed = noise.preview.toPlainText()
        click(noise.ok_button)
        await until(lambda: "augmented" in mode.editor.document.path.name)
        assert all(
            utterance.text in previewed for utterance in mode.editor.document.intent_set.utterances
        )
        first = await run(mode)
        first.outcome.setCurrentText("Failed or ambiguous")
        assert 0 < first.model.row_count < len(first.results)
        for number in range(first.tabs.count()):
            first.tabs.setCurrentIndex(number)
            first.grab()

        mode.tabs.setCurrentIndex(0)
        click(button(mode, "Edit this classifier"))
        form = await dialog(window, ClassifierDialog)
        form.form.container_at(("rules", 4, "cues")).editor.focusProxy().setPlainText("hello; 007")
        click(form.ok_button)
        await until(lambda: mode.picker.combo_box.count() == 2)
        assert (await run(mode)).score.parts["clean"].rate == 1

        mode.tabs.setCurrentWidget(mode.evidence)
        mode.evidence.table.selectAll()
        click(button(mode, "Compare runs"))
        compared = await dialog(window, QDialog)
        assert "and 0 regressed" in shown_text(compared)
        compared.accept()
        mode.evidence.tabs.setCurrentIndex(1)
        assert "a trend needs three runs" in shown_text(mode.evidence)

    in_window(steps)


def test_edits_to_a_csv_test_set_are_saved_to_a_copy(in_window, project):
    path = project.write("ours.csv", text := "Our phrases\ntext,intent,owner\nhi,greeting,Zoë\n")

    async def steps(window):
        window.show_mode("intents")
        model = window.intents.editor.model
        await until(lambda: window.intents.editor.document.intent_set.utterances)
        model.setData(model.index(0, 0), "hello")

    in_window(steps)
    assert path.read_text("utf-8") == text
    assert (
        json.loads((project.folder / "fixtures/ours.json").read_bytes())["utterances"][0]["text"]
        == "hello"
    )


@pytest.mark.real_time
def test_a_recorded_utterance_is_saved_and_transcribed(in_window, project, sound_server, server):
    # PortAudio lists devices only when it starts, and an earlier test may have started it before
    # the virtual devices existed. sounddevice has no public way to restart it.
    sounddevice = load_sounddevice()
    sounddevice._terminate()
    sounddevice._initialize()
    models = {"stt": server.model("listener", "Are you open on Sunday?")}
    UserSettings.load().model_copy(update={"models": models}).save()
    audio = decode_audio(RESOURCES_DIR / "audio/line-0.ogg")
    (project.folder / "said.wav").write_bytes(encode_wav(audio))

    async def steps(window):
        editor = (await new_set(window)).editor
        click(editor.record_button)
        await asyncio.sleep(2)
        await (
            await asyncio.create_subprocess_exec("paplay", "-d", "mic", project.folder / "said.wav")
        ).wait()
        await asyncio.sleep(0.5)
        click(editor.record_button)
        [recorded] = await until(lambda: editor.document.intent_set.utterances)
        assert recorded.text == "Are you open on Sunday?"
        assert (
            decode_audio(editor.document.path.parent / recorded.audio) ** 2
        ).sum() == pytest.approx((audio**2).sum(), rel=0.3)

    in_window(steps)
