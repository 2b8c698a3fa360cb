"""A private PulseAudio server for one test, with a virtual speaker and microphone."""

import shutil
import subprocess
import tempfile
import time

import pytest

from voicelab_gui.config.user_settings import UserSettings


def virtual_devices(monkeypatch):
    """Start the server, select its devices in the user settings, and yield its process."""
    if not shutil.which("pulseaudio"):
        pytest.skip("pulseaudio is not installed, so there is no virtual audio device")
    with tempfile.TemporaryDirectory() as home:
        monkeypatch.setenv("PULSE_SERVER", f"unix:{home}/socket")
        monkeypatch.setenv("PULSE_SINK", "speaker")
        monkeypatch.setenv("PULSE_SOURCE", "mic.monitor")
        modules = [f"module-native-protocol-unix socket={home}/socket auth-anonymous=1"]
        modules += [
            f"module-null-sink sink_name={name} rate=48000 channels=1 norewinds=1"
            for name in ("speaker", "mic")
        ]
        command = ["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--use-pid-file=no"]
        command += [f"--load={module}" for module in modules]
        environment = {"HOME": home, "XDG_RUNTIME_DIR": home}
        with subprocess.Popen(
            [shutil.which(command[0]), *command[1:]], env=environment, stderr=subprocess.DEVNULL
        ) as server:
            try:
                while subprocess.run(
                    ["pactl", "info"], capture_output=True, check=False
                ).returncode:
                    assert server.poll() is None
                    time.sleep(0.05)
                UserSettings(input_device="pulse", output_device="pulse", way_to_talk="open").save()
                yield server
            finally:
                server.kill()
