import os

import pytest
from hypothesis import settings

import voicelab_gui  # noqa: F401  Turns dependencies' telemetry off before any is imported.
from tests.support.model_server import ModelServer
from tests.support.project import SHARED, Project
from tests.support.sound_server import virtual_devices

os.environ["QT_QPA_PLATFORM"] = "offscreen"
os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path_factory):
    """No real key is in reach, and what a test's .env sets does not outlive the test."""
    monkeypatch.setattr("voicelab_gui.util.secrets._secrets", set())
    before = dict(os.environ)
    for name in [name for name in os.environ if name.endswith("_API_KEY")]:
        del os.environ[name]
    os.environ["VOICELAB_HOME"] = str(tmp_path_factory.mktemp("home"))
    yield
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture
def patient_timing(monkeypatch):
    """For a test of what a timing metric decides, which a busy machine must not make an error."""
    for bound in ("MAX_EDGE_LAG_MS", "MAX_LAG_MS"):
        monkeypatch.setattr(f"voicelab_gui.analysis.timing.{bound}", 5000)


@pytest.fixture
def own_kinds(monkeypatch):
    """A kind that the test registers does not outlive it."""
    monkeypatch.setattr("voicelab_gui.config.registry._unlisted", {})
    monkeypatch.setattr("voicelab_gui.config.registry._files_begun", set())


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def sound_server(monkeypatch):
    yield from virtual_devices(monkeypatch)


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the shared folder of real files is not beside this checkout")
    return SHARED
