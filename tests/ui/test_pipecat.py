"""Tests that call a real Pipecat bot from the window. Only the bot's models are stand-ins."""

import os
import socket
import subprocess
import time

import pytest
import soxr

from tests.support.model_server import ModelServer, tool_call
from tests.support.project import ROOT, said, scenario, script
from tests.support.standins.bot import pcm
from tests.support.window import click, until
from voicelab_gui.audio.frames import decode_audio
from voicelab_gui.reports.json_summary import build_run_summary
from voicelab_gui.ui.editors.connection_panel import ConnectionTestPanel
from voicelab_gui.util.files import RESOURCES_DIR, SAMPLES_DIR

pytestmark = pytest.mark.real_time

PYTHON = ROOT / ".venv-bots" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
GREETING, ANSWER = "Hill Cycles, how can I help?", "Yes, from ten until four."
QUESTION = "Are you open on Sunday?"


def sample_line_path(number):
    return RESOURCES_DIR / "audio" / f"line-{number}.ogg"


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    """Start the sample Pipecat bot in its own process, and yield its host and port."""
    assert PYTHON.exists(), "make test installs Pipecat"
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def model_reply(request):
        has_tool_result = request["messages"][-1]["role"] == "tool"
        return ANSWER if has_tool_result else tool_call("opening_hours", day="Sunday")

    with ModelServer() as models, (tmp_path_factory.mktemp("bot") / "log").open("w") as log:
        models.model("listener", QUESTION)
        models.model("brain", model_reply)
        models.model("voice", pcm(soxr.resample(decode_audio(sample_line_path(1)), 16_000, 24_000)))
        names = {"STT_MODEL": "listener", "LLM_MODEL": "brain", "TTS_MODEL": "voice"}
        env = os.environ | names | {"OPENAI_BASE_URL": models.url, "OPENAI_API_KEY": "none"}
        command = [
            PYTHON,
            SAMPLES_DIR / "connectors/pipecat_bot.py",
            "--host=127.0.0.1",
            f"--port={port}",
        ]
        with subprocess.Popen(command, env=env, stdout=log, stderr=log) as process:
            try:
                while process.poll() is None:
                    with socket.socket() as probe:
                        if not probe.connect_ex(("127.0.0.1", port)):
                            break
                    time.sleep(0.2)
                assert process.poll() is None, log.name
                yield f"127.0.0.1:{port}"
            finally:
                process.kill()


def write_suite(project, **agent):
    """Write a voice suite of one scenario, whose agent has the given fields."""
    project.file("agents/bot.json", "agent", name="Bot", **agent)
    metrics = [
        {
            "name": "tool",
            "type": "tool_called",
            "tool": "opening_hours",
            "arguments": {"day": "Sunday"},
        },
        {"name": "quick", "type": "talk_ratio", "min_percent": 30, "max_percent": 100},
    ]
    caller = script({"text": QUESTION, "audio": str(sample_line_path(0))})
    case = scenario(first_speaker="agent", caller=caller, metrics=metrics)
    return project.suite("agents/bot.json", case, mode="voice", models={"stt": None})


@pytest.mark.parametrize("transport", ["webrtc", "websocket", "twilio"])
def test_a_bot_is_tested_from_the_window_over_each_transport(in_window, project, bot, transport):
    write_suite(project, type="pipecat", url=f"http://{bot}", transport=transport)
    has_rtvi = transport != "twilio"

    async def steps(window):
        if transport == "webrtc":
            window.build.open_file(project.folder / "agents/bot.json")
            button = window.findChild(ConnectionTestPanel).button
            click(button)
            await until(lambda: button.text() == "Test connection")
            assert GREETING in button.message_label.text()
        click(window.run_bar.run_button)
        await until(lambda: window.run_model.run and not window.run_model.is_running)
        [call] = build_run_summary(window.run_model.run)["calls"]
        assert call["outcome"] == ("pass" if has_rtvi else "error"), call["reason"]
        assert [turn["speaker"] for turn in call["turns"]] == ["agent", "caller", "agent"]
        assert call["metrics"]["tool"]["status"] == ("pass" if has_rtvi else "error")
        if has_rtvi:
            assert said(call) == [GREETING, QUESTION, ANSWER]
            assert call["turns"][1]["heard"] == QUESTION
            assert call["tool_calls"][0]["result"] == {"from": 10, "until": 16}

    in_window(steps)


def test_the_twilio_type_calls_a_bot_through_its_twilio_serializer(project, bot):
    [call] = project.run(write_suite(project, type="twilio", url=f"ws://{bot}/ws"))["calls"]
    assert (call["metrics"]["quick"]["status"], len(call["latencies_ms"])) == ("pass", 1)
    assert (call["outcome"], "report_from" in call["reason"]) == ("error", True)
