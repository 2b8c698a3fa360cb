"""Tests of a human caller, through the real window, engine and PortAudio streams."""

import asyncio
import json

import numpy as np
import pytest
import soxr
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.support.phone import media, phone_bot
from tests.support.project import said, scenario, script, voicelab
from tests.support.window import click, command, dialog, retype, shown_text, until
from voicelab_gui.audio.frames import decode_audio, encode_wav
from voicelab_gui.config.user_settings import UserSettings
from voicelab_gui.reports.json_summary import build_run_summary
from voicelab_gui.ui.live.fork_dialog import ForkDialog
from voicelab_gui.ui.live.save_as_test_dialog import SaveAsTestDialog
from voicelab_gui.util.files import RESOURCES_DIR

pytestmark = pytest.mark.real_time

LINES = sorted((RESOURCES_DIR / "audio").glob("line-*.ogg"))


def finished_turns(window):
    return [turn for turn in window.live.call_view.record.turns if turn.is_finished]


def type_in(window, text):
    QTest.keyClicks(window.live.call_view.takeover_bar.text_input, text)
    QTest.keyClick(window.live.call_view.takeover_bar.text_input, Qt.Key.Key_Return)


async def wait_for_call(window):
    """Wait for the run to end, and return the summary of its first call."""
    await until(lambda: window.run_model.run and not window.run_model.is_running)
    return build_run_summary(window.run_model.run)["calls"][0]


async def speak(path):
    """Play an audio file into the virtual microphone."""
    player = await asyncio.create_subprocess_exec("paplay", "-d", "mic", path)
    assert await player.wait() == 0


def speech(*numbers):
    """Return the numbered sample lines as one Twilio media message."""
    return media(
        np.concatenate([soxr.resample(decode_audio(LINES[n]), 16000, 8000) for n in numbers])
    )


@pytest.mark.embedded
def test_take_over_speak_hand_back_save_and_run_from_the_command_line(
    in_window, project, server, sound_server
):
    code = (
        "def reply(text):\n    return 'We open at 11.' if 'Sunday' in text else 'Hello, go on.'\n"
    )
    models = {
        "caller": server.model(
            "caller",
            "Hello there.",
            lambda request: "Thanks, goodbye." if "Sunday" in str(request) else "Well now.",
        )
    }
    case = scenario(
        caller={"type": "simulated", "goal": "Ask about hours.", "context": {"day": "the weekend"}}
    )
    suite = project.suite(project.python_agent(code), case, mode="voice", models=models)
    question = project.folder / "question.wav"
    question.write_bytes(encode_wav(decode_audio(LINES[0])))

    async def steps(window):
        click(window.run_bar.run_button)
        view = window.live.call_view
        await until(lambda: len(view.record.turns) == 2)
        assert not window.run_bar.microphone_indicator.isVisible()
        click(view.take_over_button)
        await until(
            lambda: view.takeover_bar.state.microphone_open and len(finished_turns(window)) == 2
        )
        assert window.run_bar.microphone_indicator.isVisible()
        assert "day: the weekend" in shown_text(view.verdict_pane)
        await speak(question)
        await until(lambda: len(view.record.turns) == 4)
        click(view.takeover_bar.hand_back_button)
        await until(lambda: not window.run_bar.microphone_indicator.isVisible())
        call = await wait_for_call(window)
        assert [turn["by_human"] for turn in call["turns"][::2]] == [False, True, False]
        assert said(call)[2:5] == ["Are you open on Sunday?", "We open at 11.", "Thanks, goodbye."]
        click(view.save_button)
        box = await dialog(window, SaveAsTestDialog)
        retype(box.name, "By hand")
        click(box.ok_button)
        await until(window.build.isVisible)
        await window.build.save_all()

    in_window(steps)
    question.unlink()
    request_count = len(server.requests["caller"])
    done = voicelab("run", suite, "--scenario", "By hand", "--json", cwd=project.folder)
    [call] = json.loads(done.stdout)["calls"]
    assert (done.returncode, call["metrics"]["Says 11"]["status"]) == (0, "pass"), call["reason"]
    assert len(server.requests["caller"]) == request_count


@pytest.mark.embedded
def test_an_echo_of_the_agent_does_not_become_a_caller_turn(
    in_window, project, sound_server, monkeypatch
):
    monkeypatch.setenv("PULSE_SINK", "mic")  # The speakers are the microphone.
    question = project.folder / "question.wav"
    question.write_bytes(encode_wav(decode_audio(LINES[0])))
    sockets = []

    async def steps(window):
        click(window.run_bar.call_button)
        bar = window.live.call_view.takeover_bar
        await until(lambda: bar.state.microphone_open)
        for number, lines in enumerate([(1, 3, 5), (7, 9)], 1):
            sockets[0].send(speech(*lines))
            await until(lambda number=number: len(finished_turns(window)) >= number)
        assert [turn.speaker for turn in window.live.call_view.record.turns] == ["agent", "agent"]
        assert "headphones" in bar.message_label.text()
        await speak(question)
        await until(lambda: len(finished_turns(window)) == 3)

        sound_server.kill()
        await until(lambda: "stopped working" in bar.message_label.text())
        assert not window.run_bar.microphone_indicator.isVisible()
        click(bar.hang_up_button)
        call = await wait_for_call(window)
        assert [(turn["by_human"], turn["manner"]) for turn in call["turns"][2:]] == [
            (True, "turn")
        ]
        assert (call["ended"]["by"], call["timing"]["talk_overs"]) == ("caller", 0)

    with phone_bot(lambda socket: None, greet=sockets.append) as (url, _):
        project.suite(
            {"name": "phone", "type": "twilio", "url": url}, mode="voice", models={"stt": None}
        )
        in_window(steps)


def test_push_to_talk_sends_nothing_until_held_and_a_silent_microphone_is_reported(
    in_window, project, sound_server
):
    question = project.folder / "question.wav"
    question.write_bytes(encode_wav(decode_audio(LINES[0])))

    async def steps(window):
        bar = window.live.call_view.takeover_bar
        bar.input_mode_picker.setCurrentText("Push to talk")
        click(window.run_bar.call_button)
        await until(lambda: "microphone is silent" in bar.message_label.text())
        await speak(question)
        await asyncio.sleep(0.5)
        assert window.live.call_view.record.turns == []
        QTest.mousePress(bar.talk_button, Qt.MouseButton.LeftButton)
        await speak(question)
        QTest.mouseRelease(bar.talk_button, Qt.MouseButton.LeftButton)
        await until(lambda: finished_turns(window))
        click(bar.hang_up_button)
        assert len((await wait_for_call(window))["turns"]) == 1

    with phone_bot(lambda socket: None) as (url, _):
        project.suite(
            {"name": "phone", "type": "twilio", "url": url}, mode="voice", models={"stt": None}
        )
        in_window(steps)


def test_with_no_microphone_the_call_continues_by_keypad(in_window, project):
    UserSettings(input_device="Not plugged in").save()

    async def steps(window):
        click(window.run_bar.call_button)
        bar = window.live.call_view.takeover_bar
        await until(lambda: "You can type instead" in bar.message_label.text())
        assert not window.run_bar.microphone_indicator.isVisible()
        QTest.keyClicks(bar.text_input, "42")
        click(bar.keypad_button)
        await until(lambda: finished_turns(window))
        click(bar.hang_up_button)
        assert bar.hang_up_button.text() == "Hanging up…"
        assert said(await wait_for_call(window)) == ["[keypad: 42]"]

    with phone_bot(lambda socket: None) as (url, received):
        project.suite(
            {"name": "phone", "type": "twilio", "url": url}, mode="voice", models={"stt": None}
        )
        in_window(steps)
    assert [m["dtmf"]["digit"] for m in received if m["event"] == "dtmf"] == ["4", "2"]


def test_a_person_types_a_marked_turn_and_takes_over_a_fork(in_window, project):
    project.suite(
        None, scenario(caller=script("hello", {"text": "Order tea", "human": True}, "bye"))
    )

    async def steps(window):
        click(window.run_bar.run_button)
        view = window.live.call_view
        await until(
            lambda: "This turn is yours. Order tea" in view.takeover_bar.message_label.text()
        )
        type_in(window, "coffee")
        assert said(await wait_for_call(window), "caller") == ["hello", "coffee", "bye"]

        first = window.run_model.run
        click(view.transcript.bubbles[2].fork_button)
        click((await dialog(window, ForkDialog)).ok_button)
        await until(lambda: view.takeover_bar.state.held and window.run_model.run is not first)
        type_in(window, "cocoa")
        await until(lambda: len(finished_turns(window)) == 4)
        command(window, "Take over or hand back the caller's role")
        assert said(await wait_for_call(window), "caller") == ["hello", "cocoa", "bye"]

    in_window(steps)
