"""Fixtures and settings that every test shares."""

import os

import pytest
from hypothesis import settings

import voicelab_gui  # noqa: F401  This turns off dependencies' telemetry before they load.
from tests.support.model_server import ModelServer
from tests.support.project import SHARED, Project
from tests.support.sound_server import virtual_devices

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path_factory):
    """Hide real API keys and user settings from a test, and restore the environment after it."""
    monkeypatch.setattr("voicelab_gui.util.secrets._secrets", set())
    before = dict(os.environ)
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        del os.environ[name]
    os.environ["VOICELAB_HOME"] = str(tmp_path_factory.mktemp("home"))
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture(autouse=True)
def brisk_caller(request, monkeypatch):
    """Skip the seconds for which a caller waits out a pause, unless a test is about that wait."""
    if not request.node.get_closest_marker("patient_caller"):
        monkeypatch.setattr(
            "voicelab_gui.config.models.remote_agent.RemoteAgent.longest_pause_s",
            lambda agent: None if agent.IS_TEXT_BASED else 0,
        )


@pytest.fixture
def patient_timing(monkeypatch):
    """Raise the lag limits, so that a busy machine does not turn a timing score into an error."""
    for limit in ("MAX_EDGE_LAG_MS", "MAX_LAG_MS"):
        monkeypatch.setattr(f"voicelab_gui.analysis.timing.{limit}", 5000)


@pytest.fixture
def own_kinds(monkeypatch):
    """Unregister any metric or connector types that a test registers, once the test ends."""
    monkeypatch.setattr("voicelab_gui.config.registry._unlisted", {})
    monkeypatch.setattr("voicelab_gui.config.registry._files_begun", set())


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def server():
    """Run a fake OpenAI-compatible model server."""
    with ModelServer() as running:
        yield running


@pytest.fixture
def sound_server(monkeypatch):
    """Run a PulseAudio server with a virtual speaker and microphone."""
    yield from virtual_devices(monkeypatch)


@pytest.fixture
def shared():
    """Return the folder of real third-party files, or skip the test if it is missing."""
    if not SHARED.is_dir():
        pytest.skip("the shared folder of real files was not found next to this checkout")
    return SHARED
