"""The sample project, and the first call to make in it."""

from pathlib import Path

from voicelab_gui.core.files import SAMPLES, write_atomically
from voicelab_gui.runner.request import RunRequest


def prepare_demo(folder: Path) -> RunRequest:
    """Copy the samples, keeping any file that is already there, edits and all."""
    folder = folder.resolve()
    for sample in (*SAMPLES.glob("*/*.json"), *SAMPLES.glob("*/*.py")):
        copy = folder / sample.relative_to(SAMPLES)
        if not copy.exists() and sample.parent.name != "connectors":
            write_atomically(copy, sample.read_bytes())
    suite = folder / "suites" / "pharmacy.json"
    return RunRequest(suite=suite, project=folder, first_call_only=True)
