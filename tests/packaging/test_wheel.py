"""The wheel works without extras, in a new environment outside the checkout."""

import json
import runpy
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import pytest
import soundfile
from websockets import ConnectionClosed
from websockets.sync.server import serve

from tests.support.project import ROOT, scenario, script

# The installer knows which package indexes this machine uses.
INSTALLER = runpy.run_path(str(ROOT / "packaging/installer.py"))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Build and install the wheel, and yield its program. uv's cache makes this take seconds."""
    folder = tmp_path_factory.mktemp("wheel")
    environment = INSTALLER["uv_environment"](INSTALLER["pip_settings"](sys.executable))

    def uv(*arguments):
        command = [sys.executable, "-m", "uv", "--quiet", *arguments]
        subprocess.run(command, cwd=folder, env=environment, check=True)

    # The wheel is built from the source archive, so a file missing from either fails the tests.
    uv("build", ROOT, "--python", sys.executable, "--out-dir", "dist")
    uv("venv", "--python", sys.executable, "venv")
    uv("pip", "install", "--python", "venv", *folder.glob("dist/*.whl"))
    yield shutil.which("voicelab", path=folder / "venv" / Path(sys.executable).parent.name)
    shutil.rmtree(folder)


@pytest.fixture
def installed(program, project, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)

    def run(*arguments, status=0):
        done = subprocess.run(
            [program, *arguments], cwd=project.folder, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def echo():
    """Yield the address of an agent that echoes the caller's audio three seconds later."""

    def answer(socket):
        buffer = bytearray(3 * 16_000 * 2)
        with suppress(ConnectionClosed):
            for audio in socket:
                buffer += audio
                socket.send(buffer[: len(audio)])
                del buffer[: len(audio)]

    with serve(answer, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


def test_demo_copies_the_samples_and_names_the_missing_extra(installed, project):
    error = json.loads(installed("demo", "--json", status=2).stdout)["error"]
    assert "local/whisper-base" in error and "pip install" in error and "[local]" in error
    installed("validate", "voicelab-demo")
    assert (project.folder / "voicelab-demo/agents/pharmacy.py").is_file()


def test_an_exported_text_suite_runs_and_is_reported(installed, project, tmp_path):
    installed("export", project.suite(), "--out", tmp_path / "ci/tests.json")
    (project.folder / "bot.py").unlink()
    installed("run", tmp_path / "ci/tests.json", "--html", "report.html", "--junit", "junit.xml")
    assert "You said Hello" in (project.folder / "report.html").read_text(encoding="utf-8")


def test_an_exported_voice_suite_plays_its_recorded_lines(installed, project, tmp_path, echo):
    shutil.copy(ROOT / "resources/audio/line-0.ogg", project.folder)
    spoken = scenario(
        caller=script({"text": "Hello", "audio": "line-0.ogg"}),
        metrics=[{"name": "answers", "type": "turn_count", "min_turns": 2, "max_turns": 9}],
    )
    agent = {"name": "echo", "type": "websocket", "url": echo, "max_pause_s": 0}
    suite = project.suite(agent, spoken, mode="voice", models={"stt": None})
    installed("export", suite, "--out", tmp_path / "ci/tests.json")
    (project.folder / "line-0.ogg").unlink()
    done = installed("run", tmp_path / "ci/tests.json", "--out", "run", "--json")
    [call] = json.loads(done.stdout)["calls"]
    for track in call["tracks"].values():
        assert abs(soundfile.read(project.folder / "run" / track)[0]).max() > 0.05
