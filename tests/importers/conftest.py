import pytest

from voicelab_gui.config.loading.loader import load_suite
from voicelab_gui.workflows.import_files import import_files


@pytest.fixture
def data(shared):
    return shared / "data"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def imported(out):
    """Return a function that imports a file, and returns its loaded suites and warnings text."""

    def import_and_load(source):
        result = import_files(source, out)
        return [load_suite(path)[0] for path in result.suites], "\n".join(map(str, result.problems))

    return import_and_load
