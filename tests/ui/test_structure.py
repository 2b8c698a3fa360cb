"""Tests of the rules that keep the window's modules independent."""

import re
import subprocess
import sys

import grimp
import pytest

from tests.support.project import ROOT

UI = "voicelab_gui.ui"
MODELS = [
    "live.run_model",
    "results.results_model",
    "review.review_model",
    "recordings.recordings_model",
    "recordings.correction_history",
    "intents.intents_model",
    "intents.set_document",
]


@pytest.fixture(scope="module")
def graph():
    """Return the package's import graph, including late imports and those for type checking."""
    return grimp.build_graph("voicelab_gui", include_external_packages=True, cache_dir=None)


@pytest.mark.parametrize("model", MODELS)
def test_a_model_does_not_import_qt(graph, model):
    assert graph.find_shortest_chain(f"{UI}.{model}", "PySide6") is None


def test_tasks_are_started_only_by_the_task_runner():
    starters = {
        path.name
        for path in (ROOT / "voicelab_gui/ui").rglob("*.py")
        if re.search(r"\b(create_task|ensure_future)\(", path.read_text("utf-8"))
    }
    assert starters == {"tasks.py", "completion.py"}


def test_start_up_imports_no_mode_but_build_and_nothing_of_the_engine():
    code = f"import sys, {UI}.shell.app; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    imported = done.stdout.split()
    modes = [name for name in imported if re.fullmatch(rf"{UI}\.\w+\.mode", name)]
    assert modes == [f"{UI}.build.mode"]
    assert "voicelab_gui.runner.updates" not in imported
